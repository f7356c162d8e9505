//! Which character separates a text file's columns. Each candidate is tried on the file's start.

use std::cmp::Ordering;

use muster_model::Result;
use muster_model::transfer::{ImportOptions, ItemField};

use super::quotes::{self, Usage};
use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::evidence::{self, has_digit, is_value};
use crate::queues::transfer::import::refusals::undecided;
use crate::queues::transfer::layout::field_named;
use crate::queues::transfer::spool::Row;

const NAMED: [(&str, u8); 4] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|')];
/// No UTF-8 text has this byte, so with it as the separator the file is one column.
const NONE: u8 = 0xff;
const SAMPLE_ROWS: usize = 200;
/// A lone cell of so many words is more likely a title than a column's name.
const TITLE_WORDS: usize = 3;

pub fn choose(start: &[u8], options: &ImportOptions, usual: Option<u8>) -> Result<u8> {
    if let Some(given) = options.separator.as_deref().filter(|given| !given.is_empty()) {
        return parse(given);
    }
    // Excel lets a file name its separator in its first line.
    if let [b's', b'e', b'p', b'=', stated, b'\r' | b'\n', ..] = start {
        return Ok(*stated);
    }
    if let Some(usual) = usual {
        return Ok(usual);
    }
    let mut readings = Vec::from(NAMED.map(|named| Reading::new(start, named, options.header_row)));
    readings.retain(|reading| reading.run > 0);
    let fewest_strays = readings.iter().map(|reading| reading.usage.stray_quotes).min();
    readings.retain(|reading| Some(reading.usage.stray_quotes) == fewest_strays);
    let longest = readings.iter().map(|reading| reading.run).max().unwrap_or(0);
    readings.retain(|reading| reading.run * 2 >= longest);
    let beats_all = |one: &&Reading| {
        readings.iter().all(|other| other.name == one.name || one.compare(other).is_gt())
    };
    match (readings.iter().find(beats_all), &readings[..]) {
        (Some(best), _) => best.or_one_column(options.header_row.is_some()),
        (None, [one, other, ..]) => Err(undecided(
            "separator",
            format!(
                "Row {} could be split at each {} or at each {}. Set `separator` to one of them.",
                one.rows[one.first].number, one.name, other.name
            ),
        )),
        (None, _) => Ok(NONE),
    }
}

/// Whether the file is written as `a, b, c`, so that the spaces are no part of the values.
pub fn is_followed_by_spaces(start: &[u8], separator: u8) -> bool {
    let Reading { usage, .. } = Reading::new(start, ("", separator), None);
    usage.before_space > usage.tight + usage.between_digits
}

fn parse(given: &str) -> Result<u8> {
    let named = NAMED.iter().chain(&[("none", NONE), ("\\t", b'\t'), ("space", b' ')]);
    match (named.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(given)), given.as_bytes()) {
        (Some(&(_, separator)), _) => Ok(separator),
        (None, &[byte]) if !matches!(byte, b'"' | b'\r' | b'\n') => Ok(byte),
        _ => Err(undecided(
            "separator",
            format!(
                "“{given}” is not a separator. Give comma, semicolon, tab, pipe, none or one ASCII character."
            ),
        )),
    }
}

/// The start of the file, as one candidate splits it.
struct Reading {
    name: &'static str,
    separator: u8,
    rows: Vec<Row>,
    usage: Usage,
    /// The longest stretch of rows that it splits: where that starts, and how many it has.
    first: usize,
    run: usize,
}

impl Reading {
    fn new(start: &[u8], (name, separator): (&'static str, u8), header_row: Option<u64>) -> Self {
        let mut reader = quotes::records(start, separator, false);
        let (mut rows, mut last) = (Vec::new(), 0);
        for (record, number) in reader.byte_records().map_while(Result::ok).zip(1..) {
            let cells = record.iter().map(|cell| Cell::text(String::from_utf8_lossy(cell)));
            let row = Row {
                number,
                is_after_gap: number > last + 1,
                cells: cells.collect(),
                is_hidden: false,
            };
            let is_above = header_row.is_some_and(|header| number < header);
            if row.width() > 0 && !is_above && !evidence::is_code_fence(&row) {
                last = number;
                rows.push(row);
            }
            if rows.len() == SAMPLE_ROWS {
                break;
            }
        }
        let (mut first, mut run, mut at) = (0, 0, 0);
        for stretch in rows.split(|row| row.cells.len() < 2) {
            if stretch.len() > run {
                (first, run) = (at, stretch.len());
            }
            at += stretch.len() + 1;
        }
        Self { name, separator, rows, usage: reader.get_ref().usage(), first, run }
    }

    /// Whether each of its marks could as well belong to a value, as in `Smith, John` or `1,50`.
    fn could_be_text(&self) -> bool {
        let in_numbers = self.separator == b',' || self.usage.between_digits == 0;
        self.separator != b'\t' && self.usage.tight == 0 && in_numbers
    }

    /// Greater if more of the evidence is on its side.
    fn compare(&self, other: &Self) -> Ordering {
        let regular = |reading: &Self| {
            let width = reading.rows[reading.first].cells.len();
            reading.rows.iter().filter(|row| row.cells.len() == width).count()
        };
        let start = |reading: &Self| reading.rows[reading.first].number;
        let votes = [
            self.run.cmp(&other.run),
            regular(self).cmp(&regular(other)),
            start(other).cmp(&start(self)),
            other.could_be_text().cmp(&self.could_be_text()),
        ];
        votes.into_iter().map(|vote| vote as i32).sum::<i32>().cmp(&0)
    }

    /// Its separator, unless the file is better read as one column whose values hold that character.
    fn or_one_column(&self, header_is_given: bool) -> Result<u8> {
        let (top, head) = (&self.rows[0], &self.rows[self.first]);
        let below = &self.rows[self.first + 1..];
        let is_text = self.could_be_text();
        let (is_table, is_column) = if top.cells.len() > 1 {
            // `Amount, EUR` over `1,50`: the header and the rows use the comma in different ways.
            let spaced = top.cells[1..].iter().filter(|cell| cell.text.starts_with(' ')).count();
            let differs = spaced > 0 && spaced == self.usage.before_space && self.rows.len() > 1;
            (!(is_text && differs), false)
        } else if header_is_given || field_named(&top.cells[0].text).is_some() {
            // The header has one name. `A-1,10` under it may still be a row with an extra cell.
            (false, is_text || field_named(&top.cells[0].text) == Some(ItemField::Tags))
        } else if evidence::is_like_data(head, below) {
            (false, is_text)
        } else {
            let reads_as_title = top.cells[0].text.split_whitespace().count() >= TITLE_WORDS;
            let has_header = head.cells.iter().any(|cell| field_named(&cell.text).is_some())
                || evidence::heads(head, below, is_value)
                || !is_text
                    && (head.is_after_gap
                        || reads_as_title
                        || head.cells.len() > 2
                        || evidence::heads(head, below, has_digit));
            let is_rare = self.rows[self.first..].iter().filter(|row| row.cells.len() == 1).count()
                >= self.run;
            (has_header && !(is_text && is_rare), is_text && is_rare)
        };
        match (is_table, is_column) {
            (true, _) => Ok(self.separator),
            (_, true) => Ok(NONE),
            _ => Err(undecided(
                "separator",
                format!(
                    "Row {} could be split at each {name}, or be one value of a file with one column. \
                     Set `separator` to {name} or to none.",
                    head.number,
                    name = self.name
                ),
            )),
        }
    }
}
