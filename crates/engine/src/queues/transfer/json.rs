//! JSON and JSON Lines. An object's keys are read as a table's columns are.

use std::io::{BufRead, BufReader};

use muster_model::transfer::RowProblem;
use muster_model::{Error, Json, Result};
use serde::de::{self, Deserializer as _, MapAccess, SeqAccess, Visitor};

use super::read::{ReadRow, Sink, unreadable};
use super::record::{self, Field, Value};
use super::text::{Text, decode};
use super::times::Clock;

/// With `data`, these and the fields' own names mark an item as the API takes it or an export gives it.
const ITEM_KEYS: [&str; 16] = [
    "data",
    "id",
    "queue",
    "status",
    "progress",
    "attempt",
    "attempts_used",
    "max_attempts",
    "output",
    "error",
    "read_lock",
    "write_lock",
    "created_at",
    "updated_at",
    "revision",
    "content_withheld",
];

pub(super) fn read_lines(text: Text, clock: Clock, sink: Sink) -> Result<()> {
    let in_row = text.in_row.clone();
    for (line, row) in BufReader::new(text).split(b'\n').zip(1..) {
        in_row.set(0);
        let line =
            line.map_err(|cause| unreadable(format!("Row {row} cannot be read: {cause}.")))?;
        match decode(&line, row)?.trim() {
            "" => {}
            line => sink(match Json::parse(line.to_owned()) {
                Ok(value) => item(row, value, clock),
                Err(cause) => {
                    let cause =
                        format!("It is not valid JSON, from character {} on.", cause.column());
                    Err(RowProblem { row, column: None, cause })
                }
            })?,
        }
    }
    Ok(())
}

pub(super) fn read_array(text: Text, clock: Clock, sink: Sink) -> Result<()> {
    let (in_row, mut stopped) = (text.in_row.clone(), None::<Error>);
    let mut each = |row, value| {
        in_row.set(0);
        stopped = sink(item(row, value, clock)).err();
        stopped.is_none()
    };
    let mut reader = serde_json::Deserializer::from_reader(BufReader::new(text));
    let read = reader.deserialize_seq(Elements(&mut each)).and_then(|()| reader.end());
    read.map_err(|cause| {
        stopped.unwrap_or_else(|| {
            unreadable(format!("The file is not a JSON array in UTF-8: {cause}."))
        })
    })
}

/// Hands over an array's elements one by one, for as long as the function says to go on.
struct Elements<'a>(&'a mut dyn FnMut(u64, Json) -> bool);

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an array with one element for each item")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        for row in 1.. {
            let Some(value) = elements.next_element()? else { break };
            if !(self.0)(row, value) {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// An object's entries, in their order and with their values as written. None for other JSON.
pub(super) fn entries(value: &Json) -> Option<Vec<(String, Json)>> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Json)>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    serde_json::Deserializer::from_str(value.as_str()).deserialize_map(Entries).ok()
}

fn item(row: u64, value: Json, clock: Clock) -> ReadRow {
    let Some(mut entries) = entries(&value) else {
        return record::item(row, std::iter::empty(), Some(value), clock);
    };
    let has =
        |key: &str| entries.iter().find(|(name, _)| name == key).map(|(_, value)| value.clone());
    // Only a whole export may have keys that are dropped, or a user's own `status` would be lost.
    let known = if has("attempts_used").and(has("write_lock")).is_some() {
        &ITEM_KEYS[..]
    } else {
        &ITEM_KEYS[..1]
    };
    let is_item = entries
        .iter()
        .all(|(name, _)| known.contains(&name.as_str()) || Field::named(name).is_some());
    let data = has("data").filter(|_| is_item);
    entries.retain(|(name, _)| data.is_none() || Field::named(name).is_some());
    record::item(
        row,
        entries.iter().map(|(name, value)| (name.as_str(), Value::Json(value.clone()))),
        data,
        clock,
    )
}
