//! JSON and JSON Lines. Each element is a row of one cell.

use std::io::{BufRead, BufReader};

use muster_model::transfer::ImportFormat;
use muster_model::{Error, Json, Result};
use serde::de::{self, Deserializer as _, SeqAccess, Visitor};

use super::sink::Sink;
use super::text::{Text, decode};
use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::import::refusals::unreadable;

pub fn is_json(format: ImportFormat) -> bool {
    matches!(format, ImportFormat::Json | ImportFormat::Jsonl)
}

/// A line that is not JSON is found later, where it can be one invalid row among valid ones.
pub fn read_lines(text: Text, sink: &mut Sink) -> Result<()> {
    let in_row = text.in_row.clone();
    for (line, row) in BufReader::new(text).split(b'\n').zip(1..) {
        in_row.set(0);
        let line =
            line.map_err(|cause| unreadable(format!("Row {row} cannot be read: {cause}.")))?;
        sink.push(row, false, vec![Cell::new(Kind::Json, decode(&line, row)?.trim())])?;
    }
    Ok(())
}

pub fn read_array(text: Text, sink: &mut Sink) -> Result<()> {
    let (in_row, mut stopped) = (text.in_row.clone(), None::<Error>);
    let mut each = |row, value: Json| {
        in_row.set(0);
        stopped = sink.push(row, false, vec![Cell::new(Kind::Json, value.as_str())]).err();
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
