//! Users' JSON as names and values. Numbers and the order of keys stay as they were sent.

use leptos::prelude::*;
use muster_model::Json;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};

use super::{Table, code, column, row, text, wide};

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, Json)>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Every value in nested objects, under its dotted path. Anything else is one value with no name.
pub fn leaves(json: &Json) -> Vec<(String, String)> {
    let members = serde_json::Deserializer::from_str(json.as_str())
        .deserialize_map(Members)
        .unwrap_or_default();
    if members.is_empty() {
        let text = serde_json::from_str(json.as_str()).unwrap_or_else(|_| json.as_str().to_owned());
        return vec![(String::new(), text)];
    }
    let under = |(name, value): (String, Json)| {
        let path = move |rest: String| {
            if rest.is_empty() { name.clone() } else { format!("{name}.{rest}") }
        };
        leaves(&value).into_iter().map(move |(rest, text)| (path(rest), text))
    };
    members.into_iter().flat_map(under).collect()
}

/// The start of it, on one line.
pub fn summary(json: &Json) -> String {
    let pair = |(name, value): (String, String)| {
        if name.is_empty() { value } else { format!("{name}: {value}") }
    };
    let all = leaves(json).into_iter().take(8).map(pair).collect::<Vec<_>>().join(" · ");
    if json.is_null() { String::new() } else { all.chars().take(200).collect() }
}

pub fn data_table(label: &'static str, json: impl Fn() -> Json + Send + Sync + 'static) -> AnyView {
    let json = Memo::new(move |_| json());
    Table::new(label, &[column("Field"), wide("Value")]).rows(move || {
        let leaves = json.with(|json| if json.is_null() { Vec::new() } else { leaves(json) });
        let row = |(index, (name, value)): (usize, (String, String))| row![index; [code(name)], [text(value).class("verbatim")]];
        leaves.into_iter().enumerate().map(row).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_long_numbers_survive() {
        let json =
            Json::parse(r#"{"z": 12345678901234567890123, "a": {"b": "x\ny", "c": [1]}}"#.into())
                .unwrap();
        assert_eq!(summary(&json), "z: 12345678901234567890123 · a.b: x\ny · a.c: [1]");
    }
}
