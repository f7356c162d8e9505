//! Which types a queue's JSON Schema takes for each key of the data.

use std::collections::BTreeSet;

use muster_model::transfer::ValueType;
use serde_json::Value;

/// References can lead in a circle, or fan out, so only so many schemas are looked at for a key.
const VISITS: usize = 200;

#[derive(Default)]
pub struct Schema(Value);

/// With no types, the schema takes any.
#[derive(Clone, Default)]
pub struct Wanted {
    types: Vec<ValueType>,
    /// Its dates have a time of day.
    pub has_time: bool,
    /// Its values are a fixed list, and the empty text is not among them.
    pub refuses_empty: bool,
}

impl Wanted {
    pub fn takes(&self, kind: ValueType) -> bool {
        self.types.is_empty() || self.types.contains(&kind)
    }

    pub fn of(kind: ValueType) -> Self {
        Self { types: vec![kind, ValueType::Null], ..Self::default() }
    }
}

impl Schema {
    pub fn new(schema: Option<&str>) -> Self {
        Self(schema.and_then(|schema| serde_json::from_str(schema).ok()).unwrap_or_default())
    }

    /// The schema's own spelling of a key that differs from `name` only in letter case. Under the
    /// file's spelling, the value would pass the schema unchecked and the robot would not find it.
    pub fn spelling_of(&self, name: &str) -> Option<&str> {
        let (objects, lower) = (self.with_parts(vec![&self.0]), name.to_lowercase());
        let keys = objects
            .into_iter()
            .filter_map(|object| object["properties"].as_object())
            .flat_map(|keys| keys.keys());
        let alike = BTreeSet::from_iter(keys.filter(|key| key.to_lowercase() == lower));
        alike.first().filter(|_| alike.len() == 1).map(|key| key.as_str())
    }

    pub fn wanted(&self, key: &str) -> Wanted {
        let objects = self.with_parts(vec![&self.0]);
        let mut own =
            Vec::from_iter(objects.iter().filter_map(|object| object["properties"].get(key)));
        if own.is_empty() {
            own.extend(objects.iter().filter_map(|object| object.get("additionalProperties")));
        }
        let mut wanted = Wanted::default();
        for schema in self.with_parts(own) {
            let format = schema["format"].as_str();
            let text = if matches!(format, Some("date" | "date-time")) {
                ValueType::Date
            } else {
                ValueType::Text
            };
            let named = one_or_many(&schema["type"]).filter_map(|name| match name.as_str()? {
                "string" => Some(text),
                "number" | "integer" => Some(ValueType::Number),
                "boolean" => Some(ValueType::Boolean),
                "null" => Some(ValueType::Null),
                _ => Some(ValueType::Json),
            });
            let choices = Vec::from_iter(
                schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")),
            );
            wanted.types.extend(named.chain(choices.iter().map(|choice| match choice {
                Value::String(_) => ValueType::Text,
                Value::Number(_) => ValueType::Number,
                Value::Bool(_) => ValueType::Boolean,
                Value::Null => ValueType::Null,
                _ => ValueType::Json,
            })));
            wanted.types.extend((text == ValueType::Date).then_some(text));
            wanted.has_time |= format == Some("date-time");
            wanted.refuses_empty |=
                !choices.is_empty() && choices.iter().all(|choice| *choice != "");
        }
        wanted
    }

    /// These schemas, and those that they refer to or are made of.
    fn with_parts<'a>(&'a self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        for next in 0..VISITS {
            let Some(&schema) = schemas.get(next) else { break };
            schemas.extend(
                schema["$ref"]
                    .as_str()
                    .and_then(|target| self.0.pointer(target.strip_prefix('#')?)),
            );
            schemas.extend(
                ["allOf", "anyOf", "oneOf"]
                    .iter()
                    .filter_map(|word| schema[word].as_array())
                    .flatten(),
            );
        }
        schemas.truncate(VISITS);
        schemas
    }
}

fn one_or_many(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}
