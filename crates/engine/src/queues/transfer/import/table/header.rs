//! Which of a sheet's first rows names the columns. It is the first, unless there is evidence that
//! the rows above a later one are only a title or notes.

use muster_model::Result;
use muster_model::transfer::Mapping;

use crate::queues::transfer::import::evidence::{has_digit, heads, is_like_data, is_value};
use crate::queues::transfer::import::refusals::undecided;
use crate::queues::transfer::layout::field_named;
use crate::queues::transfer::spool::Row;

/// The header is among so many of the first rows.
const CANDIDATES: usize = 20;

enum Claim {
    None,
    /// It fits, but so does the earlier header.
    Rival,
    Proven,
}

/// The header's place among `rows`, of which there is at least one.
pub fn find(rows: &[Row], mapping: &Mapping) -> Result<usize> {
    let names_field = |row: &Row| {
        row.filled().any(|(_, cell)| {
            field_named(&cell.text).is_some()
                || mapping.values().any(|name| name == cell.text.trim())
        })
    };
    let (mut header, mut rival) = (0, None);
    for place in 1..rows.len().min(CANDIDATES) {
        match claim(rows, header, place, &names_field) {
            Claim::Proven => (header, rival) = (place, None),
            Claim::Rival => rival = rival.or(Some(rows[place].number)),
            Claim::None => {}
        }
    }
    let (row, below) = (&rows[header], &rows[header + 1..]);
    let number = row.number;
    let detail = match rival {
        Some(rival) => format!(
            "The header could be row {number} or row {rival}. Set `header_row` to one of them."
        ),
        // Taken for a header, the first item would be lost.
        None if is_like_data(row, below) && !names_field(row) && !heads(row, below, is_value) => {
            format!(
                "Row {number} looks like the rows under it, so the file may have no header. Add a row \
             that names the columns, or set `header_row` to {number} if this one does."
            )
        }
        None => return Ok(header),
    };
    Err(undecided("header_row", detail))
}

/// Whether the row at `place` is the header, rather than the earlier one at `header`.
fn claim(rows: &[Row], header: usize, place: usize, names_field: &impl Fn(&Row) -> bool) -> Claim {
    let (earlier, row) = (&rows[header], &rows[place]);
    let (above, between, below) = (&rows[..place], &rows[header + 1..place], &rows[place + 1..]);
    let widest = above.iter().map(Row::width).max().unwrap_or(0);
    let (is_wider, is_named) = (row.width() > widest, names_field(row));
    let outside = |header: &Row| {
        below
            .iter()
            .filter(|row| row.filled().any(|(column, _)| header.get(column).is_none()))
            .count()
    };
    if is_like_data(row, below) && !is_named || outside(row) * 2 > below.len() {
        return Claim::None;
    }
    let heads_values = heads(row, below, is_value);
    // A header over rows of its own makes a table. That may be a summary, or the real one.
    let earlier_is_table = between.len() > 1
        && earlier.width() > 1
        && earlier.filled().any(|(column, cell)| {
            !has_digit(cell) && between.iter().all(|row| row.get(column).is_some_and(is_value))
        });
    let is_proven = if is_wider {
        // In a header of two rows, a name that is merged over both is in both.
        let shares_a_name = row.filled().any(|(column, cell)| earlier.get(column) == Some(cell));
        let needs_it = outside(earlier) * 2 > below.len()
            || outside(earlier) > 0 && (is_named || (widest == 1 || shares_a_name) && heads_values)
            || below.is_empty() && (is_named || widest == 1 && place == 1);
        if !needs_it {
            return Claim::None;
        }
        let first_column = |row: &Row| row.filled().next().map(|(column, _)| column);
        let are_titles =
            widest == 1 && above.iter().all(|title| first_column(title) <= first_column(row));
        let are_notes =
            above.iter().filter(|row| row.width() > 1).count() <= 1 || widest * 2 <= row.width();
        is_named || are_titles || heads(row, below, has_digit) || row.is_after_gap && are_notes
    } else {
        // The earlier row is a note that is as wide as the table, or wider.
        let overhangs = earlier
            .filled()
            .any(|(column, _)| rows[place..].iter().all(|row| row.get(column).is_none()));
        let is_proven = is_named && heads(row, below, has_digit)
            || row.is_after_gap && overhangs && heads_values;
        // In a list of one column, a title is no narrower than the header.
        let is_title =
            row.is_after_gap || earlier.filled().any(|(_, cell)| cell.text.trim().contains(' '));
        if place == 1 && widest == 1 && is_title && !is_named && heads(row, below, has_digit) {
            return Claim::Rival;
        }
        // Lines such as `Account, 4711` above an empty row could be notes, or rows with no header.
        if row.is_after_gap && heads_values && is_like_data(earlier, below) {
            return Claim::Rival;
        }
        if !is_proven || names_field(earlier) || between.iter().any(|row| is_like_data(row, below))
        {
            return Claim::None;
        }
        true
    };
    if is_proven && !earlier_is_table { Claim::Proven } else { Claim::Rival }
}
