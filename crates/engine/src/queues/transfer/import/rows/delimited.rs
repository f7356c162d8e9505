//! CSV and its relatives.

use std::fs::File;
use std::io::{BufReader, ErrorKind};

use muster_model::Result;
use muster_model::transfer::ImportOptions;

use super::sink::Sink;
use super::{quotes, separator, text};
use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::refusals::{COLUMNS, unreadable};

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
    // Rows are numbered as a spreadsheet does: an empty line counts, a break inside a cell does not.
    for row in 1.. {
        let has_more =
            reader.read_byte_record(&mut record).map_err(|cause| match cause.kind() {
                csv::ErrorKind::Io(fault) if fault.kind() == ErrorKind::InvalidData => {
                    unreadable(format!("Row {row} {fault}."))
                }
                _ => unreadable(format!("Row {row} cannot be read: {cause}.")),
            })?;
        if !has_more {
            break;
        }
        in_row.set(0);
        if record.len() > COLUMNS {
            return Err(unreadable(format!("Row {row} has more than {COLUMNS} columns.")));
        }
        let cells = record.iter().map(|cell| text::decode(cell, row).map(Cell::text));
        sink.push(row, false, cells.collect::<Result<_>>()?)?;
    }
    Ok(())
}
