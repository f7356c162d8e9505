//! A sheet as a workbook, with real numbers and dates. It is written row by row, in bounded memory.

use std::fs::File;
use std::io::BufWriter;

use chrono::NaiveTime;
use muster_model::{Error, Result};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::sheet::Sheet;
use crate::queues::transfer::cell::{Cell, Kind, iso_date};
use crate::queues::transfer::layout;

/// A cell holds 32,767 UTF-16 units, and no text has more of those than it has bytes.
const CELL_BYTES: usize = 32_767;
/// A cut may come three bytes early, so that it falls between two letters.
const SURE_CELL_BYTES: usize = CELL_BYTES - 3;
const COLUMNS: usize = 16_384;
/// In letters. The least leaves room for a date and a time.
const WIDTHS: (usize, usize) = (19, 40);
/// Excel's General format shows a longer whole number with an exponent.
const GENERAL_DIGITS: usize = 11;

pub fn write(sheet: &Sheet, file: &mut BufWriter<File>) -> Result<()> {
    // For each column of the sheet, how many of the workbook's it needs.
    let spans =
        Vec::from_iter(sheet.longest.iter().map(|bytes| bytes.div_ceil(SURE_CELL_BYTES).max(1)));
    if spans.iter().sum::<usize>() > COLUMNS {
        let detail = "These items need more columns than a workbook has. Export CSV or JSON Lines.";
        return Err(Error::too_large(COLUMNS, detail));
    }
    let mut workbook = Workbook::new();
    let page = workbook.add_worksheet_with_constant_memory().map_err(Error::internal)?;
    let last_column = write_header(page, sheet, &spans).map_err(Error::internal)?;
    let (formats, mut row) = (Formats::new(), 0);
    for cells in sheet.rows() {
        row += 1;
        let mut column = 0;
        for (cell, &span) in cells?.iter().zip(&spans) {
            formats.write(page, (row, column), cell).map_err(Error::internal)?;
            column += span as u16;
        }
    }
    page.autofilter(0, 0, row, last_column).map_err(Error::internal)?;
    workbook.save_to_writer(file).map_err(Error::internal)
}

/// Returns its last column.
fn write_header(page: &mut Worksheet, sheet: &Sheet, spans: &[usize]) -> Result<u16, XlsxError> {
    let (bold, mut column) = (Format::new().set_bold(), 0);
    page.set_name("Items")?.set_freeze_panes(1, 0)?;
    for ((name, &span), longest) in sheet.header.iter().zip(spans).zip(&sheet.longest) {
        let rest = (2..=span).map(|part| layout::continuation(name, part));
        for name in [name.clone()].into_iter().chain(rest) {
            page.set_column_width(column, (longest + 1).clamp(WIDTHS.0, WIDTHS.1) as f64)?;
            page.write_string_with_format(0, column, name, &bold)?;
            column += 1;
        }
    }
    Ok(column - 1)
}

struct Formats {
    /// With this, what a person types over 000123 stays text too.
    text: Format,
    day: Format,
    time: Format,
    long_number: Format,
    cents: Format,
}

impl Formats {
    fn new() -> Self {
        let of = |code: &str| Format::new().set_num_format(code);
        Self {
            text: of("@"),
            day: of("yyyy-mm-dd"),
            time: of("yyyy-mm-dd hh:mm:ss"),
            long_number: of("0"),
            cents: of("0.00##########"),
        }
    }

    fn write(
        &self,
        page: &mut Worksheet,
        (row, column): (u32, u16),
        cell: &Cell,
    ) -> Result<(), XlsxError> {
        let text = cell.text.as_str();
        let number = (cell.kind == Kind::Number).then(|| text.parse::<f64>().ok()).flatten();
        let date = (cell.kind == Kind::Date).then(|| iso_date(text)).flatten();
        if let Some(number) = number {
            match text.split_once('.') {
                Some((_, fraction)) if fraction.len() == 2 => {
                    page.write_with_format(row, column, number, &self.cents)
                }
                None if text.len() > GENERAL_DIGITS => {
                    page.write_with_format(row, column, number, &self.long_number)
                }
                _ => page.write(row, column, number),
            }?;
        } else if let Some(date) = date {
            let format = if date.time() == NaiveTime::MIN { &self.day } else { &self.time };
            page.write_datetime_with_format(row, column, date, format)?;
        } else if cell.kind == Kind::Boolean {
            page.write_boolean(row, column, text == "true")?;
        } else {
            let (mut rest, mut column) = (text, column);
            while !rest.is_empty() {
                let (part, after) = rest.split_at(rest.floor_char_boundary(CELL_BYTES));
                page.write_string_with_format(row, column, part, &self.text)?;
                (rest, column) = (after, column + 1);
            }
        }
        Ok(())
    }
}
