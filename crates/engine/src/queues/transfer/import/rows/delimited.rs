//! CSV and its relatives.

use std::fs::File;
use std::io::{BufReader, ErrorKind};

use muster_model::Result;
use muster_model::transfer::{ImportOptions, RowChoice};

use super::damage::Watch;
use super::sink::Sink;
use super::{quotes, separator, text};
use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::refusals::{COLUMNS, undecided, unreadable};

/// `usual` is the separator that the file's format names, if it names one.
pub fn read(
    file: &File,
    options: &ImportOptions,
    usual: Option<u8>,
    sink: &mut Sink,
) -> Result<()> {
    let start = text::start(file, options)?;
    let separator = separator::choose(&start, options, usual)?;
    let trims = separator::is_followed_by_spaces(&start, separator);
    let text = text::open(file, options)?;
    let in_row = text.in_row.clone();
    let mut reader = quotes::records(BufReader::new(text), separator, trims);
    let mut record = csv::ByteRecord::new();
    let mut watch = Watch::new(separator);
    let refuse = |row: u64, damage: &str| match options.doubtful_rows {
        Some(RowChoice::Import) => Ok(()),
        _ => Err(undecided(
            "doubtful_rows",
            format!(
                "Row {row} {damage}. Correct the file, or set `doubtful_rows` to import if it is right."
            ),
        )),
    };
    // Rows are numbered as a spreadsheet does: an empty line counts, a break inside a cell does not.
    for row in 1.. {
        let has_more =
            reader.read_byte_record(&mut record).map_err(|cause| match cause.kind() {
                csv::ErrorKind::Io(fault) if fault.kind() == ErrorKind::InvalidData => {
                    unreadable(format!("Row {row} {fault}."))
                }
                _ => unreadable(format!("Row {row} cannot be read: {cause}.")),
            })?;
        // A file that ends with a line break has one more, empty, record. So this one does not.
        if !has_more && watch.ends_short() {
            refuse(
                row - 1,
                "has too few cells and no line break after it, so the file may be cut off",
            )?;
        }
        if !has_more {
            break;
        }
        in_row.set(0);
        if record.len() > COLUMNS {
            return Err(unreadable(format!("Row {row} has more than {COLUMNS} columns.")));
        }
        watch.check(&record).map_or(Ok(()), |damage| refuse(row, damage))?;
        let cells = record.iter().map(|cell| text::decode(cell, row).map(as_shown));
        sink.push(row, false, cells.collect::<Result<_>>()?)?;
    }
    Ok(())
}

/// Programs write `="000123"` so that a spreadsheet keeps the zeros, and it then shows 000123.
fn as_shown(text: &str) -> Cell {
    let quoted = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    Cell::text(quoted.filter(|inner| !inner.contains('"')).unwrap_or(text))
}
