//! .xls, which calamine holds in memory whole. The records' names and fields are those of
//! Microsoft's [MS-XLS].

use std::fs::File;
use std::io::{BufReader, Read};

use calamine::{Reader, Xls, XlsOptions};
use muster_model::{Error, Result};

use super::formats::Styles;
use super::grid::{Grid, Layout, Note, cell_of};
use super::package::{KEPT_BYTES, broken};
use super::record::Record;
use super::sheets;
use crate::queues::transfer::import::rows::sink::Sink;

/// Of all sheets, each as the rectangle around its cells.
const MOST_CELLS: usize = 4_000_000;

const FORMULA: u32 = 0x06;
const EOF: u32 = 0x0a;
const FILE_PASS: u32 = 0x2f;
const CONTINUE: u32 = 0x3c;
const BOUND_SHEET: u32 = 0x85;
const MUL_RK: u32 = 0xbd;
const XF: u32 = 0xe0;
const SST: u32 = 0xfc;
const LABEL_SST: u32 = 0xfd;
const RECALC_ID: u32 = 0x1c1;
const NUMBER: u32 = 0x203;
const ROW: u32 = 0x208;
const RK: u32 = 0x27e;
const FORMAT: u32 = 0x41e;
const BOF: u32 = 0x809;
/// The version of Excel 97 and later.
const BIFF8: u32 = 0x600;
/// `fDyZero`, in the thirteenth byte of a row.
const HIDDEN: u32 = 0x20;

pub fn read(file: &File, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    let stream = workbook_stream(file)?;
    let globals = Globals::read(&stream)?;
    let mut options = XlsOptions::default();
    options.max_cells = MOST_CELLS;
    let mut workbook = Xls::new_with_options(BufReader::new(file), options).map_err(broken)?;
    let all = workbook.sheets_metadata().to_vec();
    let chosen = sheets::choose(&all, sheet, |name| {
        Ok(workbook.worksheet_range(name).map_err(broken)?.used_cells().next().is_some())
    })?;
    let name = &all[chosen].name;
    let start = globals.sheets.get(chosen).and_then(|&start| stream.get(start..));
    let mut layout = globals.layout(start.ok_or_else(|| broken("it lacks a sheet"))?)?;
    for area in workbook.merge_cells_by_sheet_name(name).map_err(broken)? {
        layout.merge(area.start, area.end)?;
    }
    let (mut grid, range) =
        (Grid::new(layout, sink), workbook.worksheet_range(name).map_err(broken)?);
    let (top, left) = range.start().unwrap_or_default();
    for (row, values) in (top..).zip(range.into_rows()) {
        (left..)
            .zip(values)
            .try_for_each(|(column, value)| grid.put((row, column), cell_of(value)))?;
    }
    grid.finish()
}

fn too_large() -> Error {
    let detail = format!(
        "An .xls file and its texts may each be {} MiB. Save it as .xlsx.",
        KEPT_BYTES >> 20
    );
    Error::too_large(KEPT_BYTES as usize, detail)
}

fn workbook_stream(file: &File) -> Result<Vec<u8>> {
    if file.metadata().map_err(Error::internal)?.len() > KEPT_BYTES {
        return Err(too_large());
    }
    let mut compound = cfb::CompoundFile::open(BufReader::new(file)).map_err(broken)?;
    if compound.exists("EncryptedPackage") {
        return Err(broken("it has a password"));
    }
    let part = compound.open_stream("Workbook").or_else(|_| compound.open_stream("Book"));
    let mut stream = Vec::new();
    part.and_then(|part| part.take(KEPT_BYTES).read_to_end(&mut stream)).map_err(broken)?;
    Ok(stream)
}

fn records(mut stream: &[u8]) -> impl Iterator<Item = (u32, Record<'_>)> {
    std::iter::from_fn(move || {
        let (kind, size) = (Record(stream).number(0, 2).ok()?, Record(stream).number(2, 2).ok()?);
        let (record, rest) = stream[4..].split_at_checked(size as usize)?;
        stream = rest;
        Some((kind, Record(record)))
    })
}

/// Those of the part that `stream` begins with, without those of the charts inside it.
fn own_records(stream: &[u8]) -> impl Iterator<Item = (u32, Record<'_>)> {
    let with_depth = records(stream).scan(0, |depth, (kind, record)| {
        *depth += i32::from(kind == BOF) - i32::from(kind == EOF);
        (*depth > 0).then_some((*depth == 1).then_some((kind, record)))
    });
    with_depth.flatten()
}

/// What the workbook's first part says of all its sheets.
#[derive(Default)]
struct Globals {
    styles: Styles,
    /// Where each begins.
    sheets: Vec<usize>,
    /// Spreadsheets note which engine calculated the formulas. Libraries that cannot calculate
    /// leave that out, and store an empty text as the value of each.
    is_calculated: bool,
}

impl Globals {
    fn read(stream: &[u8]) -> Result<Self> {
        let (mut globals, mut is_biff8) = (Self::default(), true);
        for (kind, record) in own_records(stream) {
            match kind {
                BOF => is_biff8 = record.number(0, 2)? == BIFF8,
                FILE_PASS => return Err(broken("it has a password")),
                BOUND_SHEET => globals.sheets.push(record.number(0, 4)? as usize),
                RECALC_ID => globals.is_calculated = true,
                XF => globals.styles.add_style(record.number(2, 2)? as u16),
                FORMAT => {
                    if let Ok(code) = format_code(record, is_biff8) {
                        globals.styles.add_format(record.number(0, 2)? as u16, &code);
                    }
                }
                _ => {}
            }
        }
        globals.is_calculated |= !is_biff8;
        // Calamine copies a shared text for each cell that has it, so a small file could fill the memory.
        let lengths = shared_lengths(stream);
        let sheets = globals.sheets.iter().filter_map(|&start| stream.get(start..));
        let mut bytes = 0;
        for (kind, record) in sheets.flat_map(own_records) {
            let shared = (kind == LABEL_SST).then(|| record.number(6, 4)).transpose()?;
            bytes += shared
                .and_then(|index| lengths.get(index as usize))
                .map_or(1, |&length| length.into());
            if bytes > KEPT_BYTES {
                return Err(too_large());
            }
        }
        Ok(globals)
    }

    fn layout(&self, sheet: &[u8]) -> Result<Layout> {
        let mut layout = Layout::default();
        for (kind, record) in own_records(sheet) {
            let style_offsets = match kind {
                ROW if record.number(12, 1)? & HIDDEN != 0 => {
                    layout.hide(record.number(0, 2)?)?;
                    continue;
                }
                NUMBER | RK | FORMULA => 4..5,
                MUL_RK => 4..record.0.len().saturating_sub(2),
                _ => continue,
            };
            let (row, first) = (record.number(0, 2)?, record.number(2, 2)?);
            for (column, at) in (first..).zip(style_offsets.step_by(6)) {
                if let Some(format) = self.styles.format_of(record.number(at, 2)? as usize) {
                    layout.note((row, column), Note::Format(format))?;
                }
            }
            if kind == FORMULA
                && !self.is_calculated
                && matches!(record.bytes(6, 8)?, [3, .., 0xff, 0xff])
            {
                layout.note((row, first), Note::Uncalculated)?;
            }
        }
        Ok(layout)
    }
}

fn format_code(record: Record, is_biff8: bool) -> Result<String> {
    let (at, letters) =
        if is_biff8 { (5, record.number(2, 2)?) } else { (3, record.number(2, 1)?) };
    if is_biff8 && record.number(4, 1)? & 1 != 0 {
        return record.utf16(at, letters);
    }
    Ok(encoding_rs::mem::decode_latin1(record.bytes(at, letters as usize)?).into_owned())
}

/// How many letters each shared text has. They fill one record and the continuations after it.
fn shared_lengths(stream: &[u8]) -> Vec<u32> {
    let table = own_records(stream).skip_while(|&(kind, _)| kind != SST);
    let mut parts =
        table.take_while(|&(kind, _)| kind == SST || kind == CONTINUE).map(|(_, part)| part.0);
    let mut part = parts.next().and_then(|first| first.get(8..)).unwrap_or_default();
    let next_length = || {
        if part.is_empty() {
            part = parts.next()?;
        }
        let head = Record(part);
        let (letters, flags) = (head.number(0, 2).ok()?, head.number(2, 1).ok()?);
        let (runs_size, phonetics_size) = (flags as usize >> 2 & 2, flags as usize & 4);
        let mut extras = 4 * head.number(3, runs_size).ok()? as usize
            + head.number(3 + runs_size, phonetics_size).ok()? as usize;
        part = part.get(3 + runs_size + phonetics_size..)?;
        let (mut left, mut letter_bytes) = (letters as usize, 1 + (flags as usize & 1));
        while left * letter_bytes > part.len() {
            left -= part.len() / letter_bytes;
            // A continuation in the middle of a text says again how wide its letters are.
            let (flags, rest) = parts.next()?.split_first()?;
            (part, letter_bytes) = (rest, 1 + usize::from(flags & 1));
        }
        part = &part[left * letter_bytes..];
        while extras > part.len() {
            extras -= part.len();
            part = parts.next()?;
        }
        part = &part[extras..];
        Some(letters)
    };
    std::iter::from_fn(next_length).collect()
}
