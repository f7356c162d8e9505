//! A sheet as CSV that a spreadsheet opens safely.

use std::fs::File;
use std::io::{BufWriter, Write};

use muster_model::{Error, Result};

use super::sheet::Sheet;
use crate::queues::transfer::layout::guard;

pub fn write(sheet: &Sheet, file: &mut BufWriter<File>) -> Result<()> {
    // Without the mark, Excel reads UTF-8 as the machine's own code page.
    file.write_all("\u{feff}".as_bytes()).map_err(Error::internal)?;
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(file);
    let guarded = |mut text: String| {
        guard(&mut text);
        text
    };
    csv.write_record(sheet.header.iter().cloned().map(guarded)).map_err(Error::internal)?;
    for cells in sheet.rows() {
        let texts = cells?.into_iter().map(|cell| guarded(cell.text));
        csv.write_record(texts).map_err(Error::internal)?;
    }
    csv.flush().map_err(Error::internal)
}
