//! The second step: rows become a header, and under it the rows that are to be items.

mod doubts;
mod header;
mod profile;
mod totals;

use std::collections::{HashSet, VecDeque};

use muster_model::Result;
use muster_model::transfer::{ImportOptions, RowChoice};

use self::doubts::{Doubt, Doubts, ROWS_AHEAD};
use super::evidence::is_code_fence;
use super::refusals::{undecided, unreadable};
use crate::queues::transfer::cell::Kind;
use crate::queues::transfer::layout;
use crate::queues::transfer::spool::{Row, Spool};

/// The header, and what a usual row looks like, are told from so many of the first rows.
const LEADING_ROWS: usize = 40;

pub struct Table<'a> {
    spool: &'a Spool,
    options: &'a ImportOptions,
    pub header_row: u64,
    /// Empty for a column that has none.
    pub names: Vec<String>,
    /// The first rows under the header.
    leading: Vec<Row>,
}

/// What becomes of a row.
pub enum Line {
    Data(Row),
    PassedOver(&'static str),
    Refused(String),
}

impl<'a> Table<'a> {
    pub fn new(spool: &'a Spool, options: &'a ImportOptions) -> Result<Self> {
        let mut rows = Vec::new();
        for row in spool.rows() {
            let row = row?;
            let is_above = options.header_row.is_some_and(|header| row.number < header);
            if !is_above && why_left_out(&row, options)?.is_none() {
                rows.push(row);
            }
            if rows.len() == LEADING_ROWS {
                break;
            }
        }
        if rows.is_empty() {
            return Err(unreadable("The file has no rows."));
        }
        let place =
            if options.header_row.is_some() { 0 } else { header::find(&rows, &options.mapping())? };
        let leading = rows.split_off(place + 1);
        Ok(Self {
            spool,
            options,
            header_row: rows[place].number,
            names: names(&rows[place])?,
            leading,
        })
    }

    /// Tells `visit` what becomes of each row but the header, in order.
    pub fn each(&self, mut visit: impl FnMut(u64, Line) -> Result<()>) -> Result<()> {
        let mut doubts = Doubts::new(&self.names, &self.leading, &self.options.mapping());
        let types = self.names.iter().position(|name| name == layout::TYPES);
        let (mut rows, mut ahead) = (self.spool.rows(), VecDeque::with_capacity(8 * ROWS_AHEAD));
        loop {
            for row in rows.by_ref().take(ROWS_AHEAD + 1 - ahead.len()) {
                ahead.push_back(row?);
            }
            let Some(row) = ahead.pop_front() else { return Ok(()) };
            let number = row.number;
            if number <= self.header_row {
                if number < self.header_row {
                    visit(number, Line::PassedOver("It is above the header."))?;
                }
                continue;
            }
            if let Some(cause) = why_left_out(&row, self.options)? {
                doubts.pass_over(&row);
                visit(number, Line::PassedOver(cause))?;
                continue;
            }
            // A row that an export wrote is an item, whatever it looks like.
            let is_exported = types
                .and_then(|types| row.get(types))
                .is_some_and(|cell| cell.text != layout::TYPES);
            let doubt = match self.options.doubtful_rows {
                Some(RowChoice::Import) => None,
                _ => doubts.about(&row, is_exported, ahead.make_contiguous()),
            };
            visit(
                number,
                doubt.map_or(Ok(Line::Data(row)), |doubt| self.doubtful(number, doubt))?,
            )?;
        }
    }

    fn doubtful(&self, row: u64, doubt: Doubt) -> Result<Line> {
        let cause = doubt.cause();
        Ok(match (self.options.doubtful_rows, doubt) {
            (_, Doubt::SecondTable | Doubt::TotalOfSubtotals) => {
                let advice = "Leave only the rows to import, or set `doubtful_rows` to import if every row is one.";
                return Err(undecided("doubtful_rows", format!("Row {row}: {cause} {advice}")));
            }
            (Some(RowChoice::Skip), _) => Line::PassedOver(cause),
            (_, Doubt::SecondHeader) => Line::Refused(format!(
                "{cause} If it is the header, set `header_row`. Otherwise set `doubtful_rows` to skip or import."
            )),
            _ => Line::Refused(format!(
                "{cause} Delete it, or set `doubtful_rows` to skip or import."
            )),
        })
    }
}

/// For a row that is no part of the table, wherever it stands.
fn why_left_out(row: &Row, options: &ImportOptions) -> Result<Option<&'static str>> {
    Ok(match options.hidden_rows {
        None if row.is_hidden => {
            let detail = format!(
                "Row {} is hidden, by a filter or by hand, and others may be. Set `hidden_rows` to skip or import.",
                row.number
            );
            return Err(undecided("hidden_rows", detail));
        }
        Some(RowChoice::Skip) if row.is_hidden => Some("It is hidden."),
        _ if is_code_fence(row) => Some("It is a Markdown code fence."),
        _ if row.number == 1 && row.cells[0].text.starts_with("sep=") => {
            Some("It names the separator.")
        }
        _ => None,
    })
}

fn names(header: &Row) -> Result<Vec<String>> {
    let row = header.number;
    if let Some(cell) = header.cells.iter().find(|cell| cell.kind == Kind::Broken) {
        return Err(unreadable(format!("The header is in row {row}. {}", cell.text)));
    }
    let names = Vec::from_iter(
        header.cells.iter().map(|cell| cell.text.trim_start_matches('\u{feff}').trim().to_owned()),
    );
    let mut seen = HashSet::new();
    let is_repeated = |name: &&String| {
        !name.is_empty() && !seen.insert(layout::field_named(name).ok_or((*name).clone()))
    };
    match names.iter().find(is_repeated) {
        Some(name) => Err(unreadable(format!(
            "The header in row {row} names the column “{name}” twice. Rename one."
        ))),
        None => Ok(names),
    }
}
