//! .xlsx and .xlsm, read cell by cell.

use std::fs::File;

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use muster_model::Result;
use quick_xml::events::{BytesStart, Event};

use super::formats::CodeFormat;
use super::grid::{Grid, Layout, Note, Place, cell_of};
use super::package::{Package, attributes, broken, is_true};
use super::sheets;
use crate::queues::transfer::import::rows::sink::Sink;

/// A float holds every whole number of so many digits.
const EXACT_DIGITS: usize = 15;

pub fn read(file: &File, mut package: Package, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    // The two readers share the file's position, so each seeks before it reads a part.
    let mut workbook = Xlsx::new(file).map_err(broken)?;
    let all = workbook.sheets_metadata().to_vec();
    let chosen =
        sheets::choose(&all, sheet, |name| has_content(&mut workbook, name).map_err(broken))?;
    let name = &all[chosen].name;
    let mut grid = Grid::new(layout(&mut package, name)?, sink);
    let mut cells = workbook.worksheet_cells_reader(name).map_err(broken)?;
    let codes = cells
        .styles()
        .iter()
        .map(|style| CodeFormat::new(&style.number_format.as_ref()?.format_code));
    let codes = Vec::from_iter(codes);
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(broken)? {
        let value = cell_of(cell.get_value().clone());
        match codes.get(style) {
            Some(Some(code)) => grid.put_formatted(cell.get_position(), value, code)?,
            _ => grid.put(cell.get_position(), value)?,
        }
    }
    grid.finish()
}

fn has_content(workbook: &mut Xlsx<&File>, sheet: &str) -> Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

fn layout(package: &mut Package, sheet: &str) -> Result<Layout> {
    let main =
        package.relationships("")?.into_values().find(|target| target.kind == "officeDocument");
    let main = main.ok_or_else(|| broken("it names no workbook"))?.part;
    let (mut scan, mut id) = (Scan::default(), None);
    package.walk(&main, |event| {
        if let Event::Start(element) = event {
            let [name, own_id, on_load] = attributes(&element, ["name", "id", "fullCalcOnLoad"]);
            scan.is_uncalculated |= is_true(on_load.as_deref());
            if element.local_name().as_ref() == "sheet" && name.as_deref() == Some(sheet) {
                id = own_id.map(String::from);
            }
        }
        Ok(())
    })?;
    let mut targets = package.relationships(&main)?;
    let target = id.and_then(|id| targets.remove(&id)).ok_or_else(|| broken("it lacks a sheet"))?;
    package.walk(&target.part, |event| scan.take(event))?;
    Ok(scan.layout)
}

/// Goes through a sheet's XML for its layout.
#[derive(Default)]
struct Scan {
    layout: Layout,
    /// The workbook asks to be calculated when it is opened. Libraries that cannot calculate do
    /// that, and some of them store 0 or an empty text as the value of every formula.
    is_uncalculated: bool,
    /// Of the present cell, or between cells of the next. A cell need not name its own.
    place: Place,
    cell: Scanned,
    /// The text of the present cell's `v`.
    value: String,
}

#[derive(Default)]
struct Scanned {
    is_text: bool,
    has_formula: bool,
    has_value: bool,
    has_inline_text: bool,
    is_in_value: bool,
}

impl Scan {
    fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Start(element) => return self.start(&element),
            Event::Text(text) if self.cell.is_in_value => self.value.push_str(text.as_ref()),
            Event::GeneralRef(_) | Event::CData(_) if self.cell.is_in_value => self.value.push('&'),
            Event::End(element) => match element.local_name().as_ref() {
                "v" => self.cell.is_in_value = false,
                "c" => return self.end_cell(),
                "row" => self.place = (self.place.0.saturating_add(1), 0),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart) -> Result<()> {
        match element.local_name().as_ref() {
            "c" => {
                let [place, kind] = attributes(element, ["r", "t"]);
                self.place = place.and_then(|place| place_of(&place)).unwrap_or(self.place);
                self.cell =
                    Scanned { is_text: kind.as_deref() == Some("str"), ..Scanned::default() };
                self.value.clear();
            }
            "v" => (self.cell.has_value, self.cell.is_in_value) = (true, true),
            "f" => self.cell.has_formula = true,
            "is" => self.cell.has_inline_text = true,
            "row" => {
                let [number, hidden, height] = attributes(element, ["r", "hidden", "ht"]);
                let index = number.and_then(|number| number.parse::<u32>().ok()?.checked_sub(1));
                self.place = (index.unwrap_or(self.place.0), 0);
                if is_true(hidden.as_deref())
                    || height.is_some_and(|height| height.parse() == Ok(0.0))
                {
                    self.layout.hide(self.place.0)?;
                }
            }
            "mergeCell" => {
                if let [Some(area)] = attributes(element, ["ref"])
                    && let Some((start, end)) = area.split_once(':')
                    && let Some((start, end)) = place_of(start).zip(place_of(end))
                {
                    self.layout.merge(start, end)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn end_cell(&mut self) -> Result<()> {
        let (place, cell, value) = (self.place, &self.cell, self.value.trim());
        self.place.1 = place.1.saturating_add(1);
        let is_stored = match value {
            "" => cell.has_inline_text || cell.is_text && cell.has_value && !self.is_uncalculated,
            _ => value != "0" || !self.is_uncalculated,
        };
        let digits = value.strip_prefix('-').unwrap_or(value);
        if cell.has_formula && !is_stored {
            self.layout.note(place, Note::Uncalculated)?;
        } else if digits.len() > EXACT_DIGITS
            && !digits.starts_with('0')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && value.parse().is_ok_and(|number: f64| number.to_string() != value)
        {
            self.layout.note(place, Note::Digits(value.into()))?;
        }
        Ok(())
    }
}

/// Of a name such as B7.
fn place_of(name: &str) -> Option<Place> {
    let (letters, number) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    let column = letters.chars().try_fold(0_u32, |column, letter| {
        column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
    });
    Some((number.parse::<u32>().ok()?.checked_sub(1)?, column?.checked_sub(1)?))
}
