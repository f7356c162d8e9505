//! What the look of a row's cells says about the row: whether it names columns, or holds values.

use muster_model::transfer::DecimalMark;

use super::numbers;
use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::spool::Row;

/// People write these where a value is missing, so they say nothing about a column.
const PLACEHOLDERS: [&str; 17] = [
    "-", "–", "—", "?", "*", "**", "..", ".", "n/a", "#n/a", "na", "n.a.", "nan", "null", "none",
    "tbd", "unknown",
];

pub fn has_digit(cell: &Cell) -> bool {
    cell.text.bytes().any(|byte| byte.is_ascii_digit())
}

/// A number, a date or a time.
pub fn is_value(cell: &Cell) -> bool {
    let is_word = |letter: char| letter.is_alphabetic() && !matches!(letter, 'T' | 'Z');
    matches!(cell.kind, Kind::Number | Kind::Date)
        || has_digit(cell) && (!cell.text.contains(is_word) || is_number(cell))
}

/// Text that was copied from a chat or a wiki often stands between two of these.
pub fn is_code_fence(row: &Row) -> bool {
    row.get(0).is_some_and(|cell| cell.text.starts_with("```")) && row.width() == 1
}

pub fn is_placeholder(cell: &Cell) -> bool {
    let is_zero = cell.text.contains('-') && !has_digit(cell) && is_number(cell);
    is_zero
        || cell.kind == Kind::Broken
        || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell.text.trim()))
}

/// Whether, among `rows`, most of the cells that say anything in this column pass the `test`.
pub fn mostly(rows: &[Row], column: usize, test: fn(&Cell) -> bool) -> bool {
    let cells = rows.iter().filter_map(|row| row.get(column)).filter(|cell| !is_placeholder(cell));
    cells.map(|cell| if test(cell) { 1 } else { -1 }).sum::<i32>() > 0
}

/// Whether in some column the rows `below` pass the `test` and `row` does not, as under a name.
pub fn heads(row: &Row, below: &[Row], test: fn(&Cell) -> bool) -> bool {
    row.filled()
        .any(|(column, cell)| !test(cell) && !is_placeholder(cell) && mostly(below, column, test))
}

/// Whether `row` has a value of the sort that the `others` have in the same column. With no others,
/// any number or date counts.
pub fn is_like_data(row: &Row, others: &[Row]) -> bool {
    // Columns are often named after years.
    let is_year =
        |cell: &Cell| cell.text.trim().parse().is_ok_and(|year: u32| (1900..=2100).contains(&year));
    row.filled().filter(|(_, cell)| (has_digit(cell) || is_address(cell)) && !is_year(cell)).any(
        |(column, cell)| {
            let (own, own_is_number) = (pattern(cell), is_number(cell));
            let is_alike = |other: &Cell| {
                own_is_number && is_number(other)
                    || pattern(other) == own
                    || [is_address, is_long_code].iter().any(|test| test(cell) && test(other))
            };
            others.is_empty() && is_value(cell)
                || others.iter().filter_map(|row| row.get(column)).any(is_alike)
        },
    )
}

fn is_address(cell: &Cell) -> bool {
    let text = cell.text.trim();
    text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
        && !text.contains(' ')
}

/// Such as an IBAN, whose letters differ from row to row.
fn is_long_code(cell: &Cell) -> bool {
    let digits = cell.text.bytes().filter(u8::is_ascii_digit).count();
    digits >= 10 && digits * 2 > cell.text.len() && !is_value(cell)
}

fn is_number(cell: &Cell) -> bool {
    [DecimalMark::Point, DecimalMark::Comma]
        .iter()
        .any(|&mark| numbers::read(&cell.text, mark).is_some())
}

/// Equal for A-1 and A-27.
fn pattern(cell: &Cell) -> Vec<&str> {
    let mut parts = Vec::from_iter(cell.text.trim().split(|letter: char| letter.is_ascii_digit()));
    let last = parts.pop();
    let first = (!parts.is_empty()).then(|| parts.remove(0));
    parts.retain(|part| !part.is_empty());
    first.into_iter().chain(parts).chain(last).collect()
}
