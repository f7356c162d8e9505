//! Excel workbooks, read cell by cell.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};
use muster_model::{Error, Json, Result, limits};

use super::read::unreadable;
use super::record::Value;
use super::table::Table;
use super::text::ROW_BYTES;

/// The reader keeps a workbook's shared texts in memory.
const SHARED_BYTES: u64 = 128 << 20;
const COLUMNS: u32 = 16_384;

type Workbook<'a> = Xlsx<BufReader<&'a File>>;

fn broken(cause: impl std::fmt::Display) -> Error {
    unreadable(format!(
        "This cannot be read as a workbook ({cause}). Save it as .xlsx, without a password."
    ))
}

pub(super) fn read(file: &File, sheet: Option<&str>, table: &mut Table) -> Result<()> {
    check_unpacked_size(file)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(broken)?;
    let sheet = choose_sheet(&mut workbook, sheet.filter(|sheet| !sheet.is_empty()))?;
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(broken)?;
    let (mut number, mut row, mut row_bytes, mut bytes) = (0, Vec::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(broken)? {
        let (at_row, column) = cell.get_position();
        if u64::from(at_row) + 1 != number {
            table.push(
                std::mem::replace(&mut number, u64::from(at_row) + 1),
                std::mem::take(&mut row),
            )?;
            row_bytes = 0;
        }
        if column < COLUMNS && *cell.get_value() != DataRef::Empty {
            let (value, width) = (value(cell.get_value()), row.len().max(column as usize + 1));
            // A few bytes of the file can name a long shared text, or a cell far to the right.
            let size = value.text().len() + width - row.len();
            (row_bytes, bytes) = (row_bytes + size, bytes + size);
            if row_bytes > ROW_BYTES {
                return Err(unreadable(format!(
                    "Row {number} is longer than {} MiB.",
                    ROW_BYTES >> 20
                )));
            }
            if bytes > limits::IMPORT_BYTES {
                return Err(too_large());
            }
            row.resize(width, Value::Text(String::new()));
            row[column as usize] = value;
        }
    }
    table.push(number, row)
}

/// Unpacks it once into nothing, since the sizes that a zip file declares may be false.
fn check_unpacked_size(file: &File) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(broken)?;
    let mut left = limits::IMPORT_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(broken)?;
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/");
        let most = if is_sheet { left } else { left.min(SHARED_BYTES) };
        let bytes = io::copy(&mut part.take(most + 1), &mut io::sink()).map_err(broken)?;
        if bytes > most {
            return Err(too_large());
        }
        left -= bytes;
    }
    Ok(())
}

fn too_large() -> Error {
    let detail = format!(
        "Unpacked, a workbook may be {} MiB, and its texts {} MiB. Save it as CSV.",
        limits::IMPORT_BYTES >> 20,
        SHARED_BYTES >> 20
    );
    Error::too_large(limits::IMPORT_BYTES, detail)
}

fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Result<String> {
    let mut filled = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if wanted.is_some_and(|wanted| wanted.to_lowercase() == sheet.name.to_lowercase()) {
            return Ok(sheet.name);
        }
        if sheet.visible == SheetVisible::Visible
            && has_content(workbook, &sheet.name).unwrap_or(false)
        {
            filled.push(sheet.name);
        }
    }
    match (wanted, &filled[..]) {
        (None, [only]) => Ok(only.clone()),
        (_, []) => Err(unreadable("The workbook is empty.")),
        _ => Err(Error::invalid(
            "sheet",
            format!("Say which sheet to import: {}.", filled.join(", ")),
        )),
    }
}

fn has_content(workbook: &mut Workbook, sheet: &str) -> std::result::Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

fn value(cell: &DataRef) -> Value {
    let json = |text: String| Json::parse(text.clone()).map_or(Value::Text(text), Value::Json);
    match cell {
        DataRef::Int(number) => json(number.to_string()),
        // Excel shows 15 digits, and what lies beyond them is noise from its arithmetic.
        DataRef::Float(number) => {
            json(format!("{number:.14e}").parse().unwrap_or(*number).to_string())
        }
        DataRef::Bool(truth) => json(truth.to_string()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Value::Text(text.clone())
        }
        DataRef::SharedString(text) => Value::Text((*text).to_owned()),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
            Value::Text(format!(
                "{sign}{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            ))
        }
        DataRef::DateTime(time) => match time.as_datetime() {
            Some(time) if time.time() == chrono::NaiveTime::MIN => {
                Value::Text(time.date().to_string())
            }
            Some(time) => Value::Text(time.format("%FT%T%.f").to_string()),
            None => Value::Broken("a date that is out of range".to_owned()),
        },
        DataRef::Error(error) => Value::Broken(error.to_string()),
        DataRef::Empty => Value::Text(String::new()),
    }
}
