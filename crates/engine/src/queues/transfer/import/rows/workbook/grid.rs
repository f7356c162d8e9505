//! Cells, given in reading order, become rows as a person sees them.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use calamine::{Data, Dimensions};
use muster_model::{Error, Result};
use rust_xlsxwriter::utility::row_col_to_cell;

use super::formats::CodeFormat;
use super::package::broken;
use crate::queues::transfer::cell::{Cell, Kind, iso_date};
use crate::queues::transfer::import::refusals::{COLUMNS, ROW_BYTES, row_too_long};
use crate::queues::transfer::import::rows::sink::Sink;

/// A row and a column, each from 0.
pub type Place = (u32, u32);

/// Of a layout's entries, which are kept in memory.
const LAYOUT_ENTRIES: usize = 3_000_000;

/// What calamine does not say of a cell.
pub enum Note {
    Format(CodeFormat),
    /// A whole number that a float would round.
    Digits(Box<str>),
    /// A program wrote the formula, and no spreadsheet has calculated it.
    Uncalculated,
}

#[derive(Default)]
pub struct Layout {
    hidden: HashSet<u32>,
    merged: VecDeque<Dimensions>,
    notes: HashMap<Place, Note>,
}

impl Layout {
    pub fn hide(&mut self, row: u32) -> Result<()> {
        self.hidden.insert(row);
        self.check_size()
    }

    pub fn merge(&mut self, start: Place, end: Place) -> Result<()> {
        self.merged.push_back(Dimensions::new(start, end));
        self.check_size()
    }

    pub fn note(&mut self, place: Place, note: Note) -> Result<()> {
        self.notes.insert(place, note);
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        if self.hidden.len() + self.merged.len() + self.notes.len() <= LAYOUT_ENTRIES {
            return Ok(());
        }
        let detail = "The sheet has over 3 million hidden rows, merged cells, formatted codes and \
                      formulas without values. Open it in a spreadsheet and save it as CSV.";
        Err(Error::too_large(LAYOUT_ENTRIES, detail))
    }
}

pub struct Grid<'a> {
    /// A reader may add to it as it goes, for the cells that it has yet to put.
    pub layout: Layout,
    sink: &'a mut Sink,
    row: u32,
    cells: Vec<Cell>,
    bytes: usize,
    /// The merged cells that reach this row, by their first column, each with its value.
    spanning: BTreeMap<u32, (Dimensions, Cell)>,
}

impl<'a> Grid<'a> {
    pub fn new(mut layout: Layout, sink: &'a mut Sink) -> Self {
        layout.merged.make_contiguous().sort_by_key(|area| area.start);
        Self { layout, sink, row: 0, cells: Vec::new(), bytes: 0, spanning: BTreeMap::new() }
    }

    pub fn put(&mut self, place: Place, cell: Cell) -> Result<()> {
        let cell = self.as_noted(place, cell);
        self.place(place, cell)
    }

    pub fn put_formatted(&mut self, place: Place, cell: Cell, format: &CodeFormat) -> Result<()> {
        let cell = format.apply(self.as_noted(place, cell));
        self.place(place, cell)
    }

    fn as_noted(&self, place: Place, cell: Cell) -> Cell {
        match self.layout.notes.get(&place) {
            Some(Note::Format(format)) => format.apply(cell),
            Some(Note::Digits(digits)) if cell.kind == Kind::Number => {
                Cell::new(Kind::Number, &**digits)
            }
            Some(Note::Uncalculated) => uncalculated(),
            _ => cell,
        }
    }

    fn place(&mut self, (row, column): Place, mut cell: Cell) -> Result<()> {
        if cell.text.is_empty() {
            return Ok(());
        }
        if row < self.row || column as usize >= COLUMNS {
            return Err(broken("its cells are out of order"));
        }
        if row > self.row {
            self.end_row()?;
            self.row = row;
        }
        if cell.kind == Kind::Broken {
            cell.text =
                format!("The cell {} holds {}.", row_col_to_cell(row, column as u16), cell.text);
        }
        self.set(column as usize, cell)
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_row()
    }

    fn set(&mut self, column: usize, cell: Cell) -> Result<()> {
        // A few bytes of the file can name a long shared text again and again.
        self.bytes += cell.text.len();
        if self.bytes > ROW_BYTES {
            return Err(row_too_long(u64::from(self.row) + 1));
        }
        self.cells.resize(self.cells.len().max(column + 1), Cell::default());
        self.cells[column] = cell;
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        self.spread_merged_cells()?;
        self.bytes = 0;
        let is_hidden = self.layout.hidden.contains(&self.row);
        self.sink.push(u64::from(self.row) + 1, is_hidden, std::mem::take(&mut self.cells))
    }

    /// Each row of a merged cell has its value, in its first column alone. A row that has nothing
    /// of its own stays empty, or a record that is two rows high would be two items.
    fn spread_merged_cells(&mut self) -> Result<()> {
        let row = self.row;
        self.spanning.retain(|_, (area, _)| area.end.0 >= row);
        while let Some(area) = self.layout.merged.pop_front_if(|area| area.start.0 <= row) {
            let value = self.cells.get(area.start.1 as usize).filter(|_| area.start.0 == row);
            if area.end.0 >= row && (area.start.1 as usize) < COLUMNS {
                self.spanning.insert(area.start.1, (area, value.cloned().unwrap_or_default()));
            }
        }
        if self.spanning.is_empty() {
            return Ok(());
        }
        // A covered cell can keep a value from before the merge, which nobody sees.
        for (column, cell) in (0..).zip(&mut self.cells) {
            let over = self.spanning.range(..=column).next_back().map(|(_, (area, _))| area);
            if over.is_some_and(|area| area.contains(row, column) && area.start != (row, column)) {
                *cell = Cell::default();
            }
        }
        if self.cells.iter().all(Cell::is_blank) {
            return Ok(());
        }
        let spanning = std::mem::take(&mut self.spanning);
        for (area, value) in spanning.values().filter(|(area, _)| area.start.0 < row) {
            if value.kind == Kind::Number {
                self.sink.remark = Some(
                    "A number is merged over several rows, and each of their items has all of it.",
                );
            }
            self.set(area.start.1 as usize, value.clone())?;
        }
        self.spanning = spanning;
        Ok(())
    }
}

pub fn uncalculated() -> Cell {
    let what = "a formula without a stored value. Open the file in a spreadsheet, have it recalculate, and save it";
    Cell::new(Kind::Broken, what)
}

/// The cell of one of calamine's values.
pub fn cell_of(value: impl Into<Data>) -> Cell {
    match value.into() {
        Data::Int(number) => Cell::new(Kind::Number, number.to_string()),
        Data::Float(number) => Cell::number(number),
        Data::Bool(truth) => Cell::boolean(truth),
        Data::String(text) | Data::DurationIso(text) => Cell::text(text),
        Data::DateTimeIso(text) => iso_date(&text).map_or_else(|| Cell::text(text), Cell::date),
        // Spreadsheets disagree about which day such a number is.
        Data::DateTime(time) if !time.is_duration() && time.as_f64() <= -1.0 => {
            Cell::new(Kind::Broken, "a date before 1900. Write it as text")
        }
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            Cell::duration(time.as_f64() * 86_400.0)
        }
        Data::DateTime(time) => time
            .as_datetime()
            .map_or_else(|| Cell::new(Kind::Broken, "a date that is out of range"), Cell::date),
        Data::Error(error) => Cell::new(Kind::Broken, error.to_string()),
        Data::Empty => Cell::default(),
    }
}
