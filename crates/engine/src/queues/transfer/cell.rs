//! The value of one cell, whichever format it came from or goes to.

use borsh::{BorshDeserialize, BorshSerialize};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use indexmap::IndexMap;
use muster_model::Json;
use muster_model::transfer::ValueType;

#[derive(Clone, Copy, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Kind {
    #[default]
    Text,
    /// Its text is a JSON number.
    Number,
    /// Its text is `true` or `false`.
    Boolean,
    /// Its text is `2027-03-31` or `2027-03-31T17:30:00`.
    Date,
    /// Its text is one whole element of a JSON file.
    Json,
    /// It has no usable value, and its text says why.
    Broken,
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Cell {
    pub kind: Kind,
    pub text: String,
}

impl Cell {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Kind::Text, text)
    }

    /// A spreadsheet shows 15 digits of a fraction, and what lies beyond them is noise from its
    /// arithmetic. A whole number keeps every digit.
    pub fn number(number: f64) -> Self {
        if !number.is_finite() {
            return Self::new(Kind::Broken, "a number that is out of range");
        }
        let is_exact = number.fract() == 0.0 || number.abs() >= 1e14;
        let shown =
            if is_exact { number } else { format!("{number:.14e}").parse().unwrap_or(number) };
        // Adding zero turns -0 into 0.
        Self::new(Kind::Number, (shown + 0.0).to_string())
    }

    pub fn boolean(truth: bool) -> Self {
        Self::new(Kind::Boolean, truth.to_string())
    }

    pub fn date(time: NaiveDateTime) -> Self {
        let format = if time.time() == NaiveTime::MIN { "%F" } else { "%FT%T%.f" };
        Self::new(Kind::Date, time.format(format).to_string())
    }

    /// A time of day, or a length of time.
    pub fn duration(seconds: f64) -> Self {
        let (sign, all) = (if seconds <= -0.5 { "-" } else { "" }, seconds.abs().round() as u64);
        Self::text(format!("{sign}{:02}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60))
    }

    /// As a person would read it: a JSON string without its quotes, and null as nothing.
    pub fn of_json(value: &Json) -> Self {
        let text = value.as_str();
        match type_of(value) {
            ValueType::Null => Self::default(),
            ValueType::Number => Self::new(Kind::Number, text),
            ValueType::Boolean => Self::new(Kind::Boolean, text),
            ValueType::Json => Self::new(Kind::Json, text),
            // Half of a surrogate pair is valid JSON, but cannot be text.
            ValueType::Text | ValueType::Date => serde_json::from_str::<String>(text)
                .map_or_else(|_| Self::new(Kind::Json, text), Self::text),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }
}

/// Reads what [`Cell::date`] writes.
pub fn iso_date(text: &str) -> Option<NaiveDateTime> {
    if !matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..]) {
        return None;
    }
    text.parse::<NaiveDate>().map(Into::into).or_else(|_| text.parse()).ok()
}

/// Every string counts as text here, a date too.
pub fn type_of(value: &Json) -> ValueType {
    match value.as_str().as_bytes().first() {
        Some(b'"') => ValueType::Text,
        Some(b'{' | b'[') => ValueType::Json,
        Some(b't' | b'f') => ValueType::Boolean,
        Some(b'n') => ValueType::Null,
        _ => ValueType::Number,
    }
}

/// An object's entries, in their order and with their values as written. None for other JSON.
pub fn entries(value: &Json) -> Option<IndexMap<String, Json>> {
    value.as_str().starts_with('{').then(|| serde_json::from_str(value.as_str()).ok())?
}
