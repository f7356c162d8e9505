//! Checks on single fields, shared by forms and the server. Each error names its field.

use std::ops::RangeInclusive;

use chrono::{Datelike, SubsecRound};

use crate::{Code, DateTime, Error, Result, durations, limits};

/// A trimmed name that can stand as one segment of a URL's path.
pub fn name(field: &str, value: &str, most_chars: usize) -> Result<String> {
    let value = value.trim();
    filled(field, value, most_chars)?;
    if value.chars().any(char::is_control) {
        let detail = format!("{} may not contain control characters.", label(field));
        return Err(Error::invalid(field, detail));
    }
    // Browsers and HTTP clients resolve these two, even when they are percent-encoded.
    if value == "." || value == ".." {
        return Err(Error::invalid(field, format!("{} may not be “{value}”.", label(field))));
    }
    Ok(value.to_owned())
}

/// Text that may not be empty.
pub fn filled(field: &str, value: &str, most_chars: usize) -> Result<()> {
    if value.is_empty() {
        return Err(Error::invalid(field, format!("{} is required.", label(field))));
    }
    text(field, value, most_chars)
}

/// Text that Postgres can store.
pub fn text(field: &str, value: &str, most_chars: usize) -> Result<()> {
    if value.chars().nth(most_chars).is_some() {
        let detail = format!("{} may have at most {most_chars} characters.", label(field));
        return Err(Error { limit: Some(most_chars as u64), ..Error::invalid(field, detail) });
    }
    if value.contains('\0') {
        let detail = format!("{} may not contain the NUL character.", label(field));
        return Err(Error::invalid(field, detail));
    }
    Ok(())
}

/// Optional text, for which empty means none.
pub fn optional(field: &str, value: Option<String>, most_chars: usize) -> Result<Option<String>> {
    text(field, value.as_deref().unwrap_or_default(), most_chars)?;
    Ok(value.filter(|value| !value.is_empty()))
}

/// Trimmed tags, each once.
pub fn tags(values: &[String]) -> Result<Vec<String>> {
    if values.len() > limits::TAGS {
        let detail = format!("There may be at most {} tags.", limits::TAGS);
        return Err(Error::too_large(limits::TAGS, detail).in_field("tags"));
    }
    let mut tags: Vec<String> = Vec::new();
    for tag in values.iter().map(|tag| tag.trim()) {
        text("tags", tag, limits::TAG_CHARS)?;
        if !tag.is_empty() && !tags.iter().any(|seen| seen == tag) {
            tags.push(tag.to_owned());
        }
    }
    Ok(tags)
}

pub fn range<T: PartialOrd + std::fmt::Display>(
    field: &str,
    value: T,
    bounds: RangeInclusive<T>,
) -> Result<T> {
    if bounds.contains(&value) {
        return Ok(value);
    }
    let detail = format!("{} must be from {} to {}.", label(field), bounds.start(), bounds.end());
    Err(Error::invalid(field, detail))
}

pub fn duration_within(field: &str, value: i64, bounds: RangeInclusive<i64>) -> Result<i64> {
    if value <= *bounds.end() {
        return duration_ms(field, value, *bounds.start());
    }
    let most = durations::in_words(*bounds.end());
    Err(Error::invalid(field, format!("{} may be at most {most}.", label(field))))
}

pub fn duration_ms(field: &str, value: i64, least: i64) -> Result<i64> {
    let bound = match value {
        _ if value > limits::DURATION_MS => "may be at most 100 years".to_owned(),
        _ if value >= least => return Ok(value),
        _ if least == 0 => "may not be negative".to_owned(),
        _ if least == 1 => "must be longer than zero".to_owned(),
        _ => format!("must be at least {}", durations::in_words(least)),
    };
    Err(Error::invalid(field, format!("{} {bound}.", label(field))))
}

/// A time as Postgres will return it: to the microsecond, and with no leap second.
pub fn time(field: &str, value: DateTime) -> Result<DateTime> {
    DateTime::from_timestamp_micros(value.trunc_subsecs(6).timestamp_micros())
        .filter(|time| (1..=9999).contains(&time.year()))
        .ok_or_else(|| {
            Error::invalid(field, format!("{} must be in the years 1 to 9999.", label(field)))
        })
}

pub fn optional_time(field: &str, value: Option<DateTime>) -> Result<Option<DateTime>> {
    value.map(|value| time(field, value)).transpose()
}

/// Refuses an edit that was made to an older revision than the stored one.
pub fn revision(edited: Option<i64>, stored: i64) -> Result<()> {
    if edited.is_none_or(|edited| edited == stored) {
        return Ok(());
    }
    let detail =
        "Someone else changed this in the meantime. Load it again, then repeat your change.";
    Err(Error::new(Code::Conflict, detail).in_field("revision"))
}

/// `retry_delay_ms` reads "Retry delay" at the start of a sentence. An abbreviation is spelt out.
fn label(field: &str) -> String {
    let mut label = match field {
        "max_attempts" => "the number of attempts".to_owned(),
        "cron" => "the cron expression".to_owned(),
        _ => field.trim_end_matches("_ms").replace('_', " "),
    };
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_trimmed_and_measured_in_characters() {
        assert_eq!(name("name", "  請求書 A/B ", 7).unwrap(), "請求書 A/B");
        for refused in ["", "  ", "..", "a\nb", "a\0b", "12345678"] {
            assert_eq!(name("name", refused, 7).unwrap_err().field.unwrap(), "name");
        }
    }

    #[test]
    fn a_duration_is_refused_in_words() {
        let refusal = |ms, least| duration_ms("retention_ms", ms, least).unwrap_err().detail;
        assert_eq!(refusal(0, 1), "Retention must be longer than zero.");
        assert_eq!(refusal(5, 60_000), "Retention must be at least 1 minute.");
        assert_eq!(refusal(limits::DURATION_MS + 1, 1), "Retention may be at most 100 years.");
    }

    #[test]
    fn a_refusal_spells_out_an_abbreviated_field() {
        let refusal = range("max_attempts", 0, 1..=9).unwrap_err();
        assert_eq!(refusal.detail, "The number of attempts must be from 1 to 9.");
    }

    #[test]
    fn times_are_cut_to_what_postgres_keeps() {
        let at = |text: &str| text.parse::<DateTime>().unwrap();
        let kept = time("until", at("2027-01-02T03:04:05.123456789Z")).unwrap();
        assert_eq!(kept, at("2027-01-02T03:04:05.123456Z"));
        assert!(time("until", at("+10000-01-01T00:00:00Z")).is_err());
    }
}
