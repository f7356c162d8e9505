//! Rows under the header that may be no items. A robot would pay a total as it would any other row.
//! In the middle of a table a row is in doubt only if two things about it are odd, since one is
//! usual in real data.

use muster_model::transfer::{ItemField, Mapping};

use super::profile::{Oddities, Profile};
use super::totals::{Label, label};
use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::evidence::{
    has_digit, heads, is_like_data, is_placeholder, is_value, mostly,
};
use crate::queues::transfer::layout::field_named;
use crate::queues::transfer::spool::Row;

/// How many of the following rows a judgement is shown. With fewer, the table ends after them.
pub const ROWS_AHEAD: usize = 8;
/// A lone cell of so many words reads as a sentence.
const SENTENCE_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Totals,
    Balance,
    Note,
    SecondHeader,
    RepeatedHeader,
    /// These two cast doubt on other rows, so skipping the row itself settles nothing.
    SecondTable,
    TotalOfSubtotals,
}

impl Doubt {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Totals => "It looks like a row of totals.",
            Self::Balance => "It looks like a balance, and not like a booking.",
            Self::Note => "It looks like a note or a heading, and not like the other rows.",
            Self::SecondHeader => "It looks like a row of units or a second header.",
            Self::RepeatedHeader => "It repeats the header.",
            Self::SecondTable => "It looks like the header of a second table.",
            Self::TotalOfSubtotals => {
                "The rows above add up to a multiple of this total, so some of them are subtotals."
            }
        }
    }
}

pub struct Doubts<'a> {
    names: &'a [String],
    /// The first rows under the header.
    leading: &'a [Row],
    profile: Profile,
    follows_doubt: bool,
}

/// The cells that have words, and not a number, a date or a placeholder.
fn texts(row: &Row) -> impl Iterator<Item = &Cell> {
    row.filled().map(|(_, cell)| cell).filter(|cell| !is_value(cell) && !is_placeholder(cell))
}

fn best_label(row: &Row) -> Label {
    texts(row).map(label).max().unwrap_or(Label::None)
}

impl<'a> Doubts<'a> {
    pub fn new(names: &'a [String], leading: &'a [Row], mapping: &Mapping) -> Self {
        let is_priority = |name: &String| match mapping.get(&ItemField::Priority) {
            Some(mapped) => mapped == name,
            None => field_named(name) == Some(ItemField::Priority),
        };
        let profile = Profile::new(names.len(), names.iter().position(is_priority));
        Self { names, leading, profile, follows_doubt: false }
    }

    /// For a row that is left out for another reason. A sum may still include it.
    pub fn pass_over(&mut self, row: &Row) {
        self.profile.add_up(row, &self.profile.amounts(row));
    }

    /// Must be called for each row in turn. A row that `is_certain` is only learnt from.
    pub fn about(&mut self, row: &Row, is_certain: bool, ahead: &[Row]) -> Option<Doubt> {
        let amounts = self.profile.amounts(row);
        let doubt = match self.profile.rows {
            _ if is_certain => None,
            _ if self.repeats_header(row) => Some(Doubt::RepeatedHeader),
            0 => self.judge_first(row),
            _ => self.judge(row, &self.profile.oddities(row, &amounts), !amounts.is_empty(), ahead),
        };
        self.follows_doubt = doubt.is_some();
        match doubt {
            Some(Doubt::Totals) => self.profile.start_group(),
            Some(_) => {}
            None => self.profile.learn(row, &amounts),
        }
        doubt
    }

    fn repeats_header(&self, row: &Row) -> bool {
        let is_own_name = |(column, cell): (usize, &Cell)| {
            self.names.get(column).is_some_and(|name| name == cell.text.trim())
        };
        row.filled().all(is_own_name)
            && row.width() == self.names.iter().filter(|name| !name.is_empty()).count()
    }

    fn judge(&self, row: &Row, odd: &Oddities, has_numbers: bool, ahead: &[Row]) -> Option<Doubt> {
        let is_set_apart = odd.is_after_gap || self.follows_doubt;
        let is_after_table =
            |next: &Row| next.is_after_gap || next.width() == 1 || best_label(next) >= Label::Alone;
        let is_at_end = ahead.len() < ROWS_AHEAD && ahead.iter().all(is_after_table);
        let is_odd = odd.is_sparse || is_set_apart || odd.lacks_digits > 0 || odd.sums > 0;
        if !is_odd && !is_at_end || self.is_like_others(row) && best_label(row) != Label::Balance {
            return None;
        }
        if best_label(row) == Label::Balance && has_numbers {
            return Some(Doubt::Balance);
        }
        if self.is_total(row, odd, has_numbers, is_at_end) {
            let hides_subtotals = odd.sums == 0 && odd.is_fraction_of_sum && self.profile.rows > 2;
            return Some(if hides_subtotals && best_label(row) == Label::Alone {
                Doubt::TotalOfSubtotals
            } else {
                Doubt::Totals
            });
        }
        let heads_rows = ahead.first().is_some_and(|next| {
            !next.is_after_gap && next.filled().any(|(_, cell)| is_value(cell))
        });
        if odd.is_after_gap && odd.is_foreign && row.width() > 1 && !odd.is_sparse && heads_rows {
            return Some(Doubt::SecondTable);
        }
        let is_sentence =
            texts(row).any(|cell| cell.text.split_whitespace().count() >= SENTENCE_WORDS);
        let is_lone = row.width() == 1 && odd.is_sparse;
        let is_note = if is_set_apart {
            let is_narrow = odd.is_sparse && row.width() * 2 <= odd.usual_width;
            // Such as the line for tax, between a net and a gross total.
            let is_indented = self.follows_doubt && odd.is_sparse && row.get(0).is_none();
            is_indented
                || odd.is_foreign
                || is_narrow
                || odd.lacks_digits > 0 && (odd.is_sparse || is_sentence)
        } else {
            let is_heading =
                odd.words_for_digits > 0 || texts(row).any(|cell| cell.text.contains(':'));
            is_lone
                && (is_heading
                    || is_at_end && (is_sentence || odd.is_foreign && odd.usual_width > 2))
        };
        (is_note && texts(row).next().is_some()).then_some(Doubt::Note)
    }

    fn is_total(&self, row: &Row, odd: &Oddities, has_numbers: bool, is_at_end: bool) -> bool {
        let (rows, text_count) = (self.profile.rows, texts(row).count());
        let is_unlike = odd.is_sparse || odd.lacks_digits > 0 || odd.is_after_gap && is_at_end;
        let has_gaps = row.width() < self.names.len();
        match best_label(row) {
            // A company may be called Total. As the last row, that is the rarer reading by far.
            Label::Alone
                if is_at_end
                    && has_numbers
                    && texts(row).next().map(label) == Some(Label::Alone) =>
            {
                true
            }
            Label::Alone if odd.sums > 0 || odd.is_sparse && text_count == 1 => true,
            Label::Among if odd.sums > 0 && (rows > 1 || is_unlike) => true,
            Label::Among if is_at_end && has_gaps && text_count == 1 => true,
            _ if !odd.has_only_sums => false,
            _ if text_count == 0 => odd.is_sparse || is_unlike && rows > 1,
            // The label may be in any language.
            _ if is_at_end => rows > 2 || rows > 1 && is_unlike && text_count == 1,
            _ => text_count == 1 && rows > 1 && odd.words_for_digits > 0,
        }
    }

    /// Whether its first cell, or a code such as A-9, is of the sort that the table's first rows have there.
    fn is_like_others(&self, row: &Row) -> bool {
        let above =
            &self.leading[..self.leading.partition_point(|other| other.number < row.number)];
        let first = row.filled().next().map(|(column, _)| column);
        // A total's number is like the others in any case, so it is left out unless a word follows.
        let counts = |column: usize, cell: &Cell| {
            !is_value(cell) || Some(column) == first && texts(row).next().is_some()
        };
        let cells = row.cells.iter().enumerate().map(|(column, cell)| {
            if counts(column, cell) { cell.clone() } else { Cell::default() }
        });
        !above.is_empty() && is_like_data(&Row { cells: cells.collect(), ..Row::default() }, above)
    }

    /// With no item above it, a row can be compared only with those below it.
    fn judge_first(&self, row: &Row) -> Option<Doubt> {
        let below =
            &self.leading[self.leading.partition_point(|other| other.number <= row.number)..];
        let is_line = |cell: &Cell| {
            cell.text.contains("--") && cell.text.chars().all(|mark| "-:+ ".contains(mark))
        };
        let is_word = |cell: &Cell| {
            !is_value(cell) && !cell.text.trim_start().starts_with(|it: char| it.is_ascii_digit())
        };
        let says_something = |&(column, cell): &(usize, &Cell)| {
            Some(column) != self.profile.priority && !is_placeholder(cell)
        };
        let over_values = row
            .filled()
            .filter(says_something)
            .filter(|&(column, _)| mostly(below, column, is_value));
        let over_values = Vec::from_iter(over_values.map(|(_, cell)| cell));
        let has_words_for_values = !over_values.is_empty() && over_values.into_iter().all(is_word);
        let is_narrower = below.first().is_some_and(|next| row.width() < next.width());
        match best_label(row) {
            _ if row.filled().all(|(_, cell)| is_line(cell)) => Some(Doubt::SecondHeader),
            Label::Balance if is_narrower => Some(Doubt::Balance),
            _ if is_like_data(row, below) && best_label(row) != Label::Alone => None,
            _ if has_words_for_values => Some(Doubt::SecondHeader),
            Label::Alone if is_narrower => Some(Doubt::Totals),
            _ => {
                let heads_a_group = below.first().is_some_and(|next| {
                    is_narrower && heads(row, std::slice::from_ref(next), has_digit)
                });
                (row.width() == 1 && heads_a_group).then_some(Doubt::Note)
            }
        }
    }
}
