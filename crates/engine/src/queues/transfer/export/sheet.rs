//! Items as rows of cells. The header is known only after the last item, so the rows are spooled.

use chrono::{Datelike, FixedOffset, SecondsFormat, SubsecRound};
use indexmap::{IndexMap, IndexSet};
use muster_model::items::Item;
use muster_model::transfer::{ItemField, ValueType};
use muster_model::{DateTime, Error, Json, Result, limits};
use serde::Serialize;

use crate::queues::transfer::cell::{Cell, Kind, entries, iso_date, type_of};
use crate::queues::transfer::layout;
use crate::queues::transfer::spool::{Row, Spool, SpoolWriter};
use crate::zones::Zone;

const DATA_COLUMNS: usize = 1_000;
/// A sheet has 1,048,576 rows, and the first is the header.
const WORKBOOK_ROWS: u64 = (1 << 20) - 1;
/// A spreadsheet holds so many digits of a number.
const WORKBOOK_DIGITS: usize = 15;
/// Spreadsheets disagree about the days before March 1900.
const WORKBOOK_YEARS: std::ops::RangeInclusive<i32> = 1901..=9998;
/// The columns that stand before those of the data.
const LEADING: usize = layout::STATE.len() + layout::FIELDS.len();

pub struct Sheet {
    pub header: Vec<String>,
    /// For each column, the bytes of its longest text.
    pub longest: Vec<usize>,
    spool: Spool,
    /// How many columns follow those of the data. In the spool they come before them.
    trailing: usize,
}

impl Sheet {
    /// Each has a cell for every column of the header.
    pub fn rows(&self) -> impl Iterator<Item = Result<Vec<Cell>>> {
        self.spool.rows().map(|row| Ok(in_order(row?.cells, self.header.len(), self.trailing)))
    }
}

fn in_order<T: Clone + Default>(mut spooled: Vec<T>, columns: usize, trailing: usize) -> Vec<T> {
    spooled.resize(columns, T::default());
    spooled[LEADING..].rotate_left(trailing);
    spooled
}

/// An entry of [`layout::TYPES`].
#[derive(Serialize)]
#[serde(untagged)]
enum Noted {
    Type(ValueType),
    Spelling(Json),
}

pub struct SheetWriter {
    spool: SpoolWriter,
    keys: IndexSet<String>,
    longest: Vec<usize>,
    /// The zone in which a workbook shows times. CSV has none, and writes them in UTC.
    workbook: Option<Zone>,
}

impl SheetWriter {
    pub fn for_csv() -> Result<Self> {
        let spool = SpoolWriter::new()?;
        Ok(Self { spool, keys: IndexSet::new(), longest: Vec::new(), workbook: None })
    }

    pub fn for_workbook(zone: Zone) -> Result<Self> {
        Ok(Self { workbook: Some(zone), ..Self::for_csv()? })
    }

    pub fn push(&mut self, item: Item) -> Result<()> {
        if self.workbook.is_some() && self.spool.rows == WORKBOOK_ROWS {
            let detail = "A workbook holds 1,048,575 items, and more match. Narrow the filters, or export CSV.";
            return Err(Error::too_large(WORKBOOK_ROWS as usize, detail));
        }
        let mut data = Vec::new();
        let types = self.spread(&item.data, &mut data).map_err(Error::internal)?;
        let times = self.workbook.is_some().then(|| self.exact_times(&item));
        let mut cells = Vec::from(self.own_cells(item));
        cells.extend([Cell::text(types)].into_iter().chain(times).chain(data));
        self.longest.resize(self.longest.len().max(cells.len()), 0);
        for (longest, cell) in self.longest.iter_mut().zip(&cells) {
            *longest = cell.text.len().max(*longest);
        }
        self.spool.push(&Row { cells, ..Row::default() })
    }

    pub fn finish(self) -> Result<Sheet> {
        let trailing = [layout::MAX_ATTEMPTS, layout::TYPES, layout::TIMES];
        let trailing = &trailing[..if self.workbook.is_some() { 3 } else { 2 }];
        let leading = layout::STATE.into_iter().chain(layout::FIELDS.map(|(name, _)| name));
        let header: Vec<_> = (leading.map(String::from))
            .chain(self.keys.iter().map(|key| layout::column_of(key).into_owned()))
            .chain(trailing.iter().map(|&name| name.to_owned()))
            .collect();
        let longest = in_order(self.longest, header.len(), trailing.len());
        Ok(Sheet { header, longest, spool: self.spool.finish()?, trailing: trailing.len() })
    }

    /// Puts the data into `cells`, one for each of `self.keys`, and returns its [`layout::TYPES`].
    fn spread(&mut self, data: &Json, cells: &mut Vec<Cell>) -> serde_json::Result<String> {
        let fits = |entries: &IndexMap<String, Json>| {
            let new = entries.keys().filter(|&key| !self.keys.contains(key)).count();
            (new == 0 || self.keys.len() + new <= DATA_COLUMNS)
                && entries.keys().all(|key| key.len() <= limits::KEY_CHARS)
        };
        let entries = entries(data).filter(fits);
        let mut place = |key: &str, value: &Json| {
            let column = self.keys.get_index_of(key);
            let column = column.unwrap_or_else(|| self.keys.insert_full(key.to_owned()).0);
            let (cell, noted) = data_cell(value, self.workbook.is_some());
            cells.resize(cells.len().max(column + 1), Cell::default());
            cells[column] = cell;
            noted
        };
        match entries {
            Some(entries) => serde_json::to_string(&IndexMap::<_, _>::from_iter(
                entries.iter().map(|(key, value)| (key, place(key, value))),
            )),
            None if data.is_null() => serde_json::to_string(&ValueType::Null),
            None => serde_json::to_string(&place(layout::WHOLE_DATA, data)),
        }
    }

    /// Those of [`layout::STATE`], of [`layout::FIELDS`] and of [`layout::MAX_ATTEMPTS`].
    fn own_cells(&self, item: Item) -> [Cell; LEADING + 1] {
        let number = |number: i64| Cell::new(Kind::Number, number.to_string());
        let time = |time: Option<DateTime>| match time.map(|time| (time, self.local(time))) {
            Some((_, Some(local))) => Cell::date(local.naive_local().trunc_subsecs(0)),
            Some((time, None)) => Cell::text(time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            None => Cell::default(),
        };
        let splits = item.tags.iter().any(|tag| tag.contains([',', ';', '[']));
        let tags =
            if splits { serde_json::json!(item.tags).to_string() } else { item.tags.join(", ") };
        // A NUL would make the file look as if it were not text.
        let reported =
            |text: Option<String>| Cell::text(text.unwrap_or_default().replace('\0', "\u{fffd}"));
        [
            number(item.id.0),
            Cell::text(item.status.to_string()),
            reported(item.progress),
            number(item.attempts_used.into()),
            reported(item.error.map(|error| error.message)),
            data_cell(&item.output, self.workbook.is_some()).0,
            time(Some(item.created_at)),
            time(Some(item.updated_at)),
            Cell::text(item.reference.unwrap_or_default()),
            number(item.priority.into()),
            time(item.deadline),
            time(item.not_before),
            Cell::text(tags),
            number(item.max_attempts.into()),
        ]
    }

    /// None unless this is a workbook, and the time can be one of its dates.
    fn local(&self, time: DateTime) -> Option<chrono::DateTime<FixedOffset>> {
        let offset = self.workbook.as_ref()?.at(time)?.offset().seconds();
        let fits = offset % 60 == 0 && WORKBOOK_YEARS.contains(&time.year());
        Some(time.with_timezone(&FixedOffset::east_opt(offset).filter(|_| fits)?))
    }

    fn exact_times(&self, item: &Item) -> Cell {
        let times = [(ItemField::Deadline, item.deadline), (ItemField::Postpone, item.not_before)];
        let times = times.into_iter().filter_map(|(field, time)| Some((field, self.local(time?)?)));
        match IndexMap::<_, _>::from_iter(times) {
            times if times.is_empty() => Cell::default(),
            times => Cell::text(serde_json::json!(times).to_string()),
        }
    }
}

fn data_cell(value: &Json, in_workbook: bool) -> (Cell, Noted) {
    let (cell, own_type) = (Cell::of_json(value), Noted::Type(type_of(value)));
    let is_unprintable = |letter: char| letter < ' ' && !matches!(letter, '\t' | '\n' | '\r');
    match cell.kind {
        Kind::Json => (cell, Noted::Type(ValueType::Json)),
        Kind::Text if cell.text.contains(is_unprintable) => {
            (Cell::text(value.as_str()), Noted::Type(ValueType::Json))
        }
        Kind::Text if in_workbook => {
            let fits = |time: &chrono::NaiveDateTime| WORKBOOK_YEARS.contains(&time.year());
            let date =
                iso_date(&cell.text).filter(fits).map(|time| Cell::date(time.trunc_subsecs(0)));
            (date.filter(|date| date.text == cell.text).unwrap_or(cell), own_type)
        }
        Kind::Number if in_workbook => {
            let stored = Cell::number(cell.text.parse().unwrap_or(f64::NAN));
            let whole_digits =
                stored.text.bytes().take_while(|&byte| byte != b'.').filter(u8::is_ascii_digit);
            if stored.kind != Kind::Number || whole_digits.count() > WORKBOOK_DIGITS {
                (Cell::text(cell.text), own_type)
            } else if stored == cell {
                (cell, own_type)
            } else {
                (cell, Noted::Spelling(value.clone()))
            }
        }
        _ => (cell, own_type),
    }
}
