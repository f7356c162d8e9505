//! .xlsb, read cell by cell. The records' names and fields are those of Microsoft's [MS-XLSB].

use std::fs::File;
use std::io::{BufRead, Read};

use calamine::{Reader, Xlsb};
use muster_model::Result;

use super::formats::Styles;
use super::grid::{Grid, Layout, Note, cell_of};
use super::package::{Package, broken};
use super::record::Record;
use super::sheets;
use crate::queues::transfer::import::rows::sink::Sink;

const WORKBOOK: &str = "xl/workbook.bin";
const STYLES: &str = "xl/styles.bin";

const ROW_HDR: u32 = 0;
/// These begin with their column, and then their style.
const CELLS: std::ops::RangeInclusive<u32> = 1..=11;
/// These begin with their style, and follow the cell before them.
const SHORT_CELLS: std::ops::RangeInclusive<u32> = 12..=18;
const FMT: u32 = 44;
const XF: u32 = 47;
const BUNDLE_SH: u32 = 156;
const MERGE_CELL: u32 = 176;
const BEGIN_CELL_XFS: u32 = 617;
/// `fDyZero`, in the twelfth byte of a row's header.
const HIDDEN: u32 = 0x10;

pub fn read(file: &File, mut package: Package, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    let mut workbook = Xlsb::new(file).map_err(broken)?;
    let all = workbook.sheets_metadata().to_vec();
    let chosen = sheets::choose(&all, sheet, |name| {
        let first = workbook.worksheet_cells_reader(name).and_then(|mut cells| cells.next_cell());
        Ok(first.map_err(broken)?.is_some())
    })?;
    let name = &all[chosen].name;
    let mut grid = Grid::new(layout(&mut package, name)?, sink);
    let mut cells = workbook.worksheet_cells_reader(name).map_err(broken)?;
    while let Some(cell) = cells.next_cell().map_err(broken)? {
        grid.put(cell.get_position(), cell_of(cell.get_value().clone()))?;
    }
    grid.finish()
}

fn layout(package: &mut Package, sheet: &str) -> Result<Layout> {
    let (styles, part) = (styles(package)?, part_of(package, sheet)?);
    let (mut layout, mut row, mut next_column) = (Layout::default(), 0, 0_u32);
    each_record(package.part(&part)?, |kind, record| {
        let (column, style) = match kind {
            ROW_HDR => {
                (row, next_column) = (record.number(0, 4)?, 0);
                return if record.number(11, 1)? & HIDDEN == 0 { Ok(()) } else { layout.hide(row) };
            }
            MERGE_CELL => {
                let [top, bottom, left, right] = [0, 4, 8, 12].map(|at| record.number(at, 4));
                return layout.merge((top?, left?), (bottom?, right?));
            }
            _ if CELLS.contains(&kind) => (record.number(0, 4)?, record.number(4, 3)?),
            _ if SHORT_CELLS.contains(&kind) => (next_column, record.number(0, 3)?),
            _ => return Ok(()),
        };
        next_column = column.saturating_add(1);
        let format = styles.format_of(style as usize);
        format.map_or(Ok(()), |format| layout.note((row, column), Note::Format(format)))
    })?;
    Ok(layout)
}

fn styles(package: &mut Package) -> Result<Styles> {
    let (mut styles, mut are_of_cells) = (Styles::default(), false);
    if package.has(STYLES) {
        each_record(package.part(STYLES)?, |kind, record| {
            match kind {
                FMT => styles.add_format(
                    record.number(0, 2)? as u16,
                    &record.utf16(6, record.number(2, 4)?)?,
                ),
                BEGIN_CELL_XFS => are_of_cells = true,
                XF if are_of_cells => styles.add_style(record.number(2, 2)? as u16),
                _ => {}
            }
            Ok(())
        })?;
    }
    Ok(styles)
}

fn part_of(package: &mut Package, sheet: &str) -> Result<String> {
    let (mut targets, mut part) = (package.relationships(WORKBOOK)?, None);
    each_record(package.part(WORKBOOK)?, |kind, record| {
        // The greatest length stands for no text at all.
        if kind == BUNDLE_SH && record.number(8, 4)? != u32::MAX {
            let id_units = record.number(8, 4)?;
            let name_at = 12 + id_units as usize * 2;
            if record.utf16(name_at + 4, record.number(name_at, 4)?)? == sheet {
                part = targets.remove(&record.utf16(12, id_units)?);
            }
        }
        Ok(())
    })?;
    Ok(part.ok_or_else(|| broken("it lacks a sheet"))?.part)
}

fn each_record(
    mut part: impl BufRead,
    mut visit: impl FnMut(u32, Record) -> Result<()>,
) -> Result<()> {
    let mut body = Vec::new();
    while !part.fill_buf().map_err(broken)?.is_empty() {
        let (kind, size) = (packed_number(&mut part)?, packed_number(&mut part)?);
        body.clear();
        part.by_ref().take(size.into()).read_to_end(&mut body).map_err(broken)?;
        visit(kind, Record(&body))?;
    }
    Ok(())
}

/// Seven bits a byte, the least first. The eighth says that another byte follows.
fn packed_number(part: &mut impl Read) -> Result<u32> {
    let (mut number, mut byte) = (0, [0]);
    for shift in [0, 7, 14, 21] {
        part.read_exact(&mut byte).map_err(broken)?;
        number |= u32::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            break;
        }
    }
    Ok(number)
}
