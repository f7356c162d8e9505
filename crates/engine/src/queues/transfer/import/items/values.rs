//! A cell as a value of the data: as it is, or as the type that is wanted there.

use std::borrow::Cow;

use chrono::{NaiveTime, SecondsFormat};
use muster_model::Json;
use muster_model::transfer::ValueType;

use super::notation::Notation;
use super::schema::Wanted;
use crate::queues::transfer::cell::{Cell, Kind};
use crate::zones::Zone;

/// A spreadsheet saves a truth value as CSV in its own language.
const TRUE: [&str; 14] = [
    "true",
    "yes",
    "y",
    "1",
    "x",
    "wahr",
    "ja",
    "vrai",
    "oui",
    "verdadero",
    "sí",
    "vero",
    "waar",
    "истина",
];
const FALSE: [&str; 13] = [
    "false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee", "ложь",
    "nej",
];

pub enum Value<'a> {
    /// The key is left out.
    Absent,
    Text(Cow<'a, str>),
    Json(Cow<'a, str>),
}

impl<'a> Value<'a> {
    pub const NULL: Self = Self::Json(Cow::Borrowed("null"));

    fn as_it_is(cell: &'a Cell) -> Self {
        match cell.kind {
            Kind::Number | Kind::Boolean | Kind::Json => Self::Json(cell.text.as_str().into()),
            _ => Self::Text(cell.text.as_str().into()),
        }
    }

    /// As the sheet shows it, and as it would save it in CSV.
    pub fn shown(cell: &'a Cell) -> Self {
        Self::Text(if cell.kind == Kind::Boolean {
            cell.text.to_uppercase().into()
        } else {
            cell.text.as_str().into()
        })
    }

    pub fn write(&self, json: &mut Vec<u8>) {
        match self {
            Self::Absent => json.extend(b"null"),
            Self::Text(text) => serde_json::to_writer(json, text).expect("a vector takes any text"),
            Self::Json(text) => json.extend(text.as_bytes()),
        }
    }
}

/// Builds an object, with its keys in the order in which they are given.
#[derive(Default)]
pub struct Object(Vec<u8>);

impl Object {
    pub fn insert(&mut self, key: &str, value: &Value) {
        if !matches!(value, Value::Absent) {
            self.0.push(if self.0.is_empty() { b'{' } else { b',' });
            Value::Text(key.into()).write(&mut self.0);
            self.0.push(b':');
            value.write(&mut self.0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(mut self) -> Json {
        self.0.extend(if self.0.is_empty() { &b"{}"[..] } else { b"}" });
        json_of(self.0)
    }
}

pub fn json_of(written: Vec<u8>) -> Json {
    let json = String::from_utf8(written).ok().and_then(|text| Json::parse(text).ok());
    json.expect("only whole values were written")
}

pub struct Converter<'a> {
    pub notation: Notation<'a>,
    pub zone: &'a Zone,
}

impl Converter<'_> {
    /// The value of a `cell` of `column`, as one of the `wanted` types. Ok(Err) is the complaint about a
    /// cell that is none of them, and Err that about one that could be read in two ways.
    pub fn convert<'c>(
        &self,
        column: &str,
        cell: &'c Cell,
        wanted: &Wanted,
    ) -> Result<Result<Value<'c>, String>, String> {
        let own_type = match cell.kind {
            Kind::Number => ValueType::Number,
            Kind::Boolean => ValueType::Boolean,
            _ => ValueType::Text,
        };
        let text = cell.text.trim();
        if text.is_empty() && (wanted.refuses_empty || !wanted.takes(ValueType::Text)) {
            return Ok(Ok(if wanted.takes(ValueType::Null) { Value::NULL } else { Value::Absent }));
        }
        if wanted.takes(own_type) {
            return Ok(Ok(Value::as_it_is(cell)));
        }
        if wanted.takes(ValueType::Number)
            && let Some(number) = self.notation.number(column, text)?
        {
            return Ok(Ok(Value::Json(number.into())));
        }
        if wanted.takes(ValueType::Boolean) {
            let word = text.to_lowercase();
            if let Some(place) =
                [&FALSE[..], &TRUE].iter().position(|words| words.contains(&word.as_str()))
            {
                return Ok(Ok(Value::Json(["false", "true"][place].into())));
            }
        }
        if wanted.takes(ValueType::Json) && text.starts_with(['[', '{']) {
            let json = Json::parse(text.to_owned())
                .map_err(|cause| format!("It is not valid JSON: {cause}."))?;
            return Ok(Ok(Value::Json(json.as_str().to_owned().into())));
        }
        if wanted.takes(ValueType::Text) {
            return Ok(Ok(Value::shown(cell)));
        }
        if wanted.takes(ValueType::Date) {
            return self
                .date(column, text, wanted.has_time)
                .map(|date| Ok(Value::Text(date.into())));
        }
        let kinds = [
            (ValueType::Number, "a number"),
            (ValueType::Boolean, "true or false"),
            (ValueType::Json, "JSON"),
        ];
        let kinds = Vec::from_iter(
            kinds.into_iter().filter(|&(kind, _)| wanted.takes(kind)).map(|(_, name)| name),
        );
        let asked = if kinds.is_empty() { "empty".to_owned() } else { kinds.join(" or ") };
        Ok(Err(format!("“{text}” is not {asked}, which the queue's schema asks for.")))
    }

    /// As JSON Schema's formats `date` and `date-time` spell it.
    fn date(&self, column: &str, text: &str, has_time: bool) -> Result<String, String> {
        if has_time && text.contains('T') && chrono::DateTime::parse_from_rfc3339(text).is_ok() {
            return Ok(text.to_owned());
        }
        let time = self.notation.time(column, text)?;
        if has_time {
            Ok(time.moment(self.zone)?.to_rfc3339_opts(SecondsFormat::AutoSi, true))
        } else if time.local().time() == NaiveTime::MIN {
            Ok(time.local().date().to_string())
        } else {
            Err(format!(
                "“{text}” has a time of day, and the queue's schema asks for a date alone."
            ))
        }
    }
}
