//! Text files: their encoding, and CSV with whichever separator it was saved with.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::rc::Rc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use muster_model::transfer::ImportOptions;
use muster_model::{Error, Result, limits};

use super::read::unreadable;
use super::record::Value;
use super::table::Table;

const SAMPLE_BYTES: u64 = 256 * 1024;
const SAMPLE_ROWS: usize = 50;
/// Well above any row that could become an item.
pub(super) const ROW_BYTES: usize = 8 * limits::DATA_BYTES;
/// Appended to a file. If it does not come back as a row of its own, a quote was left open.
const END: &str = "\u{4}";

/// A file's text as UTF-8. It fails if one row goes on for too long, so memory stays bounded.
pub(super) struct Text<'a> {
    bytes: Box<dyn Read + 'a>,
    /// Bytes read since the reader of rows last set this to zero.
    pub in_row: Rc<Cell<usize>>,
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_row.get() > ROW_BYTES {
            return Err(io::Error::other(format!(
                "it is longer than {} MiB; is a quote left open?",
                ROW_BYTES >> 20
            )));
        }
        self.bytes.read(buffer).inspect(|read| self.in_row.set(self.in_row.get() + read))
    }
}

pub(super) fn open<'a>(mut file: &'a File, options: &ImportOptions) -> Result<Text<'a>> {
    let encoding = options.encoding.as_ref().filter(|label| !label.is_empty()).map(|label| {
        let unknown = || {
            Error::invalid(
                "encoding",
                format!("“{label}” is not an encoding. One that is: windows-1252."),
            )
        };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
    });
    // UTF-8 passes through unchanged, so that a fault in it is reported and not papered over.
    let encoding = encoding.transpose()?.filter(|&encoding| encoding != encoding_rs::UTF_8);
    file.rewind().map_err(Error::internal)?;
    let bytes = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    Ok(Text { bytes: Box::new(bytes), in_row: Rc::default() })
}

pub(super) fn start(file: &File, options: &ImportOptions) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    open(file, options)?.take(SAMPLE_BYTES).read_to_end(&mut start).map_err(Error::internal)?;
    Ok(start)
}

pub(super) fn decode(bytes: &[u8], row: u64) -> Result<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        unreadable(format!(
            "Row {row} is not UTF-8 text. Save the file as UTF-8, or name its encoding (such as windows-1252 or utf-16le)."
        ))
    })
}

fn csv<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text)
}

/// The separator that splits the most rows into the same number of cells.
fn delimiter(start: &[u8], candidates: &[u8]) -> u8 {
    let score = |&&delimiter: &&u8| {
        let mut rows_by_width = HashMap::<usize, usize>::new();
        for record in csv(start, delimiter)
            .byte_records()
            .take(SAMPLE_ROWS)
            .flatten()
            .filter(|record| record.len() > 1)
        {
            *rows_by_width.entry(record.len()).or_default() += 1;
        }
        rows_by_width.into_iter().map(|(width, rows)| (rows, width)).max()
    };
    *candidates.iter().rev().max_by_key(score).expect("there is a candidate")
}

pub(super) fn read_delimited(
    file: &File,
    options: &ImportOptions,
    delimiters: &[u8],
    table: &mut Table,
) -> Result<()> {
    let delimiter = delimiter(&start(file, options)?, delimiters);
    let text = open(file, options)?;
    let in_row = text.in_row.clone();
    let mut reader = csv(text.chain(io::Cursor::new(format!("\n{END}"))), delimiter);
    let mut record = csv::ByteRecord::new();
    // Rows are numbered as a spreadsheet does: an empty line counts, a break inside a cell does not.
    let (mut row, mut line) = (0, 1);
    loop {
        let unfinished = |cause| unreadable(format!("Row {} cannot be read: {cause}.", row + 1));
        reader.read_byte_record(&mut record).map_err(unfinished)?;
        in_row.set(0);
        if record.as_slice() == END.as_bytes() {
            return Ok(());
        }
        let breaks = record.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        row += (reader.position().line() - line).saturating_sub(breaks).max(1);
        line = reader.position().line();
        if reader.is_done() || record.as_slice().ends_with(END.as_bytes()) {
            return Err(unreadable(format!("Row {row} opens a quote that is never closed.")));
        }
        let cells = record.iter().map(|cell| Ok(Value::Text(decode(cell, row)?.to_owned())));
        table.push(row, cells.collect::<Result<_>>()?)?;
    }
}
