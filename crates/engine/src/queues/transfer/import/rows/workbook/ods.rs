//! .ods, read cell by cell. Calamine holds all sheets in memory, and drops their merged cells,
//! their hidden rows and the text that a number shows.

use calamine::{Data, Sheet, SheetType, SheetVisible};
use muster_model::Result;
use quick_xml::events::{BytesStart, Event};

use super::formats::as_code;
use super::grid::{Grid, Layout, cell_of, uncalculated};
use super::ods_styles::Styles;
use super::package::{Package, attributes, broken, is_true};
use super::sheets;
use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::import::refusals::{COLUMNS, ROW_BYTES, row_too_long};
use crate::queues::transfer::import::rows::sink::Sink;

pub const CONTENT: &str = "content.xml";
const STYLES: &str = "styles.xml";

pub fn read(mut package: Package, wanted: Option<&str>, sink: &mut Sink) -> Result<()> {
    let mut reader = Reader::new(wanted, Grid::new(Layout::default(), sink));
    if package.has(STYLES) {
        package.walk(STYLES, |event| reader.take(event))?;
    }
    package.walk(CONTENT, |event| reader.take(event))?;
    // The first sheet that could be the right one was read. This refuses if another could be too.
    let Reader { sheets, filled, grid, .. } = reader;
    sheets::choose(&sheets, wanted, |name| Ok(filled.iter().any(|own| own == name)))?;
    grid.finish()
}

struct Reader<'a> {
    wanted: Option<&'a str>,
    grid: Grid<'a>,
    styles: Styles,
    sheets: Vec<Sheet>,
    /// The names of the visible sheets that have content.
    filled: Vec<String>,
    /// Whether the present sheet goes into the grid.
    is_chosen: bool,
    /// For each column, whether its cells show codes unless they have a style of their own.
    code_columns: Vec<bool>,
    row: Row,
    cell: Option<OpenCell>,
    is_in_embedded_text: bool,
    /// How deep the reader is inside a comment or a drawing, whose text is no part of the cell.
    aside: usize,
}

#[derive(Default)]
struct Row {
    index: u32,
    repeats: u32,
    is_hidden: bool,
    next_column: u32,
    bytes: usize,
    cells: Vec<(u32, Cell)>,
    /// Each with its column, and how many rows and columns it spans.
    merged: Vec<(u32, u32, u32)>,
}

struct OpenCell {
    /// None if the value is the cell's text.
    value: Option<Cell>,
    is_error: bool,
    shows_code: bool,
    repeats: u32,
    text: String,
    paragraphs: usize,
    is_in_paragraph: bool,
}

fn count(value: Option<&str>) -> u32 {
    value.and_then(|value| value.parse().ok()).unwrap_or(1)
}

impl<'a> Reader<'a> {
    fn new(wanted: Option<&'a str>, grid: Grid<'a>) -> Self {
        Self {
            wanted,
            grid,
            styles: Styles::default(),
            sheets: Vec::new(),
            filled: Vec::new(),
            is_chosen: false,
            code_columns: Vec::new(),
            row: Row::default(),
            cell: None,
            is_in_embedded_text: false,
            aside: 0,
        }
    }

    fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Start(_) if self.aside > 0 => self.aside += 1,
            Event::End(_) if self.aside > 0 => self.aside -= 1,
            _ if self.aside > 0 => {}
            Event::Start(element) if self.cell.is_some() => self.start_inside_cell(&element)?,
            Event::Start(element) => self.start(&element),
            Event::End(element) => return self.end(element.local_name().as_ref()),
            Event::Text(text) if self.is_in_embedded_text => {
                self.styles.take_embedded(text.as_ref())
            }
            Event::Text(text) => self.write(&text.xml10_content())?,
            Event::CData(text) => self.write(&text.xml10_content())?,
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.xml10_content());
                self.write(&quick_xml::escape::unescape(&entity).map_err(broken)?)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart) {
        match element.local_name().as_ref() {
            "table" => self.start_sheet(element),
            "table-column" => {
                let [repeats, style] =
                    attributes(element, ["number-columns-repeated", "default-cell-style-name"]);
                let columns =
                    (self.code_columns.len() + count(repeats.as_deref()) as usize).min(COLUMNS);
                self.code_columns
                    .resize(columns, style.is_some_and(|style| self.styles.shows_code(&style)));
            }
            "table-row" => {
                let [repeats, visibility] =
                    attributes(element, ["number-rows-repeated", "visibility"]);
                self.row.repeats = count(repeats.as_deref());
                self.row.is_hidden = visibility.is_some_and(|visibility| visibility != "visible");
            }
            "table-cell" | "covered-table-cell" => self.start_cell(element),
            "embedded-text" => self.is_in_embedded_text = true,
            "shapes" | "dde-links" => self.aside = 1,
            _ => self.styles.take(element),
        }
    }

    fn start_sheet(&mut self, element: &BytesStart) {
        let [name, style] =
            attributes(element, ["name", "style-name"]).map(Option::unwrap_or_default);
        let is_hidden = self.styles.hides_sheet(&style);
        self.is_chosen = match self.wanted {
            Some(wanted) => sheets::is_named(&name, wanted),
            None => !is_hidden && self.filled.is_empty(),
        };
        let visible = if is_hidden { SheetVisible::Hidden } else { SheetVisible::Visible };
        self.sheets.push(Sheet { name: name.into_owned(), typ: SheetType::WorkSheet, visible });
        (self.row, self.code_columns) = (Row::default(), Vec::new());
    }

    fn start_cell(&mut self, element: &BytesStart) {
        let names = [
            "value-type",
            "value",
            "date-value",
            "time-value",
            "boolean-value",
            "string-value",
            "formula",
            "style-name",
            "number-columns-repeated",
            "number-rows-spanned",
            "number-columns-spanned",
        ];
        let [kind, number, date, time, truth, text, formula, style, repeats, rows, columns] =
            attributes(element, names);
        let unreadable = || Cell::new(Kind::Broken, "a value that cannot be read");
        let value = match (kind.as_deref(), number, date, time) {
            (None, ..) => formula.map(|_| uncalculated()),
            (Some("error"), ..) => None,
            (Some("string"), ..) => text.filter(|text| !text.is_empty()).map(Cell::text),
            // LibreOffice keeps a truth value from an xlsx file as this formula, whose value is a number.
            _ if let Some(truth @ ("of:=TRUE()" | "of:=FALSE()")) = formula.as_deref() => {
                Some(Cell::boolean(truth == "of:=TRUE()"))
            }
            (Some("boolean"), ..) => Some(Cell::boolean(is_true(truth.as_deref()))),
            (_, _, Some(date), _) => Some(cell_of(Data::DateTimeIso(date.into_owned()))),
            (_, _, _, Some(time)) => Some(time.parse().map_or_else(
                |_| unreadable(),
                |length: jiff::SignedDuration| Cell::duration(length.as_secs_f64()),
            )),
            (_, Some(number), ..) => Some(match number.parse::<i128>() {
                Ok(whole) => Cell::new(Kind::Number, whole.to_string()),
                Err(_) => number.parse().map_or_else(|_| unreadable(), Cell::number),
            }),
            _ => formula.map(|_| uncalculated()),
        };
        let column = self.row.next_column;
        let by_column = || self.code_columns.get(column as usize) == Some(&true);
        let shows_code = style.map_or_else(by_column, |style| self.styles.shows_code(&style));
        let spans = (count(rows.as_deref()), count(columns.as_deref()));
        if spans != (1, 1) && (column as usize) < COLUMNS {
            self.row.merged.push((column, spans.0, spans.1));
        }
        self.cell = Some(OpenCell {
            value,
            is_error: kind.as_deref() == Some("error"),
            shows_code,
            repeats: count(repeats.as_deref()).max(1),
            text: String::new(),
            paragraphs: 0,
            is_in_paragraph: false,
        });
    }

    fn start_inside_cell(&mut self, element: &BytesStart) -> Result<()> {
        let Some(cell) = &mut self.cell else { return Ok(()) };
        match element.local_name().as_ref() {
            "p" | "h" => {
                (cell.paragraphs, cell.is_in_paragraph) = (cell.paragraphs + 1, true);
                if cell.paragraphs > 1 { self.write("\n") } else { Ok(()) }
            }
            "s" => {
                let spaces = count(attributes(element, ["c"])[0].as_deref()) as usize;
                self.write(&" ".repeat(spaces.min(ROW_BYTES + 1)))
            }
            "tab" => self.write("\t"),
            "line-break" => self.write("\n"),
            name => {
                self.aside = usize::from(!cell.is_in_paragraph || name == "annotation");
                Ok(())
            }
        }
    }

    fn write(&mut self, text: &str) -> Result<()> {
        let Some(cell) = self.cell.as_mut().filter(|cell| cell.is_in_paragraph) else {
            return Ok(());
        };
        cell.text.push_str(text);
        if cell.text.len() > ROW_BYTES {
            Err(row_too_long(u64::from(self.row.index) + 1))
        } else {
            Ok(())
        }
    }

    fn end(&mut self, name: &str) -> Result<()> {
        match name {
            "p" | "h" => self.cell.iter_mut().for_each(|cell| cell.is_in_paragraph = false),
            "embedded-text" => self.is_in_embedded_text = false,
            "table-cell" | "covered-table-cell" => self.end_cell()?,
            "table-row" => self.end_row()?,
            _ => {}
        }
        Ok(())
    }

    fn end_cell(&mut self) -> Result<()> {
        let Some(OpenCell { value, is_error, shows_code, repeats, text, paragraphs, .. }) =
            self.cell.take()
        else {
            return Ok(());
        };
        let cell = match value {
            Some(number) if shows_code && number.kind == Kind::Number => {
                as_code(text.trim(), number)
            }
            // A formula whose result is an empty text has a paragraph and no type.
            Some(value) if paragraphs > 0 && text.is_empty() && value == uncalculated() => {
                Cell::default()
            }
            Some(value) => value,
            None => Cell::new(if is_error { Kind::Broken } else { Kind::Text }, text),
        };
        let row = &mut self.row;
        let columns = row.next_column..row.next_column.saturating_add(repeats);
        row.next_column = columns.end;
        if !cell.text.is_empty() {
            row.bytes += (cell.text.len() + 1) * repeats as usize;
            if row.bytes > ROW_BYTES || columns.end as usize > COLUMNS {
                return Err(row_too_long(u64::from(row.index) + 1));
            }
            row.cells.extend(columns.map(|column| (column, cell.clone())));
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        let next = Row { index: self.row.index.saturating_add(self.row.repeats), ..Row::default() };
        let (end, row) = (next.index, std::mem::replace(&mut self.row, next));
        let Some(sheet) = self.sheets.last().filter(|_| !row.cells.is_empty()) else {
            return Ok(());
        };
        if sheet.visible == SheetVisible::Visible && self.filled.last() != Some(&sheet.name) {
            self.filled.push(sheet.name.clone());
        }
        for index in (row.index..end).take_while(|_| self.is_chosen) {
            if row.is_hidden {
                self.grid.layout.hide(index)?;
            }
            for &(column, rows, columns) in &row.merged {
                let last = |first: u32, count: u32| first.saturating_add(count.saturating_sub(1));
                self.grid
                    .layout
                    .merge((index, column), (last(index, rows), last(column, columns)))?;
            }
            row.cells
                .iter()
                .try_for_each(|(column, cell)| self.grid.put((index, *column), cell.clone()))?;
        }
        Ok(())
    }
}
