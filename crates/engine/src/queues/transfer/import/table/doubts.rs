//! Rows under the header that may be no items. A robot would pay a total as it would any other row.
//! A row is in doubt only if two things about it are odd, since one is usual in real data.

use muster_model::transfer::{ItemField, Mapping};

use super::totals::{Amount, Label, Sums, label};
use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::evidence::{
    has_digit, is_like_data, is_placeholder, is_value, mostly,
};
use crate::queues::transfer::layout::field_named;
use crate::queues::transfer::spool::Row;

/// A lone cell of so many words reads as a sentence.
const SENTENCE_WORDS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Totals,
    Note,
    SecondHeader,
    RepeatedHeader,
}

impl Doubt {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Totals => "It looks like a row of totals.",
            Self::Note => "It looks like a note, and not like the rows above it.",
            Self::SecondHeader => "It looks like a row of units or a second header.",
            Self::RepeatedHeader => "It repeats the header.",
        }
    }
}

#[derive(Clone, Default)]
struct Column {
    filled: u64,
    with_digits: u64,
    sums: Sums,
}

pub struct Doubts<'a> {
    names: &'a [String],
    leading: &'a [Row],
    /// A priority may be a word in one row and a number in the next.
    priority: Option<usize>,
    columns: Vec<Column>,
    /// Of the rows that were not in doubt.
    rows: u64,
    rows_after_gaps: u64,
    follows_doubt: bool,
    amounts: Vec<(usize, Amount)>,
}

impl<'a> Doubts<'a> {
    pub fn new(names: &'a [String], leading: &'a [Row], mapping: &Mapping) -> Self {
        let is_priority = |name: &String| match mapping.get(&ItemField::Priority) {
            Some(mapped) => mapped == name,
            None => field_named(name) == Some(ItemField::Priority),
        };
        Self {
            names,
            leading,
            priority: names.iter().position(is_priority),
            columns: vec![Column::default(); names.len()],
            rows: 0,
            rows_after_gaps: 0,
            follows_doubt: false,
            amounts: Vec::new(),
        }
    }

    pub fn pass_over(&mut self, row: &Row) {
        for (column, cell) in self.columns.iter_mut().zip(&row.cells) {
            Amount::of(cell).into_iter().for_each(|amount| column.sums.add_hidden(amount));
        }
    }

    /// Must be called for each row in turn. A row that `is_certain` is only learnt from.
    pub fn about(&mut self, row: &Row, is_certain: bool, is_last: bool) -> Option<Doubt> {
        let amounts = (row.cells.iter().enumerate().take(self.names.len()))
            .filter_map(|(column, cell)| Some((column, Amount::of(cell)?)));
        self.amounts.clear();
        self.amounts.extend(amounts);
        let doubt = if is_certain { None } else { self.judge(row, is_last) };
        self.follows_doubt = doubt.is_some();
        match doubt {
            Some(Doubt::Totals) => {
                self.columns.iter_mut().for_each(|column| column.sums.start_group())
            }
            Some(_) => {}
            None => self.learn(row),
        }
        doubt
    }

    fn learn(&mut self, row: &Row) {
        self.rows_after_gaps += u64::from(row.is_after_gap);
        self.rows += 1;
        for (column, cell) in self.columns.iter_mut().zip(&row.cells) {
            column.filled += u64::from(!cell.is_blank());
            column.with_digits += u64::from(has_digit(cell));
        }
        for &(column, amount) in &self.amounts {
            self.columns[column].sums.add(amount);
        }
    }

    fn judge(&self, row: &Row, is_last: bool) -> Option<Doubt> {
        let is_own_name = |(column, cell): (usize, &Cell)| {
            self.names.get(column).is_some_and(|name| name == cell.text.trim())
        };
        if row.filled().all(is_own_name)
            && row.width() == self.names.iter().filter(|name| !name.is_empty()).count()
        {
            return Some(Doubt::RepeatedHeader);
        }
        if self.rows == 0 {
            return self.judge_first(row);
        }
        let usually = |count: u64| count * 10 >= self.rows * 9;
        let columns =
            || self.columns.iter().enumerate().filter(|&(index, _)| Some(index) != self.priority);
        let is_sparse =
            columns().any(|(index, column)| usually(column.filled) && row.get(index).is_none());
        let (mut with_digits, mut without_digits) = (0, 0);
        for (index, _) in columns().filter(|(_, column)| usually(column.with_digits)) {
            *(if row.get(index).is_some_and(has_digit) {
                &mut with_digits
            } else {
                &mut without_digits
            }) += 1;
        }
        // Some files have an empty line after every row.
        let is_set_apart =
            self.follows_doubt || row.is_after_gap && self.rows_after_gaps * 2 <= self.rows;
        let sums = self
            .amounts
            .iter()
            .filter(|&&(column, amount)| self.columns[column].sums.come_to(amount))
            .count();
        if !is_sparse && !is_set_apart && without_digits == 0 && sums == 0 {
            return None;
        }

        let texts = Vec::from_iter(
            row.filled()
                .map(|(_, cell)| cell)
                .filter(|cell| !is_value(cell) && !is_placeholder(cell)),
        );
        let has_label = |least: Label| texts.iter().any(|cell| label(cell) >= least);
        let all_are_sums = sums > 0 && sums == self.amounts.len();
        let is_unlike = is_sparse || without_digits > 0 || is_set_apart && is_last;
        let is_like_others = || self.begins_like_others(row);
        if sums > 0
            && has_label(Label::Among)
            && (self.rows > 1 || is_unlike || has_label(Label::Alone))
            || is_sparse
                && texts.len() == 1
                && has_label(if is_last { Label::Among } else { Label::Alone })
            || without_digits > 0 && is_last && texts.len() == 1 && has_label(Label::Alone)
            || all_are_sums && is_unlike && texts.is_empty() && (is_sparse || self.rows > 1)
            || all_are_sums
                && is_unlike
                && texts.len() == 1
                && self.rows > 1
                && (is_last || without_digits > 0)
                && !is_like_others()
        {
            return Some(Doubt::Totals);
        }

        let usual_width = columns().filter(|(_, column)| usually(column.filled)).count();
        let is_foreign = without_digits > 0 && with_digits == 0;
        let is_narrow = is_sparse && row.width() * 2 <= usual_width;
        let is_sentence =
            texts.iter().any(|cell| cell.text.split_whitespace().count() >= SENTENCE_WORDS);
        let is_note = if is_set_apart {
            is_foreign || is_narrow || without_digits > 0 && (is_sparse || is_sentence)
        } else {
            is_last
                && row.width() == 1
                && is_sparse
                && (is_sentence || is_foreign && usual_width > 2)
        };
        (is_note && !texts.is_empty() && !is_like_others()).then_some(Doubt::Note)
    }

    /// Whether its first cell is of the sort that the table's first rows have there, as A-9 is.
    fn begins_like_others(&self, row: &Row) -> bool {
        let above =
            &self.leading[..self.leading.partition_point(|other| other.number < row.number)];
        let first = row.filled().next().map_or(0, |(column, _)| column);
        !above.is_empty()
            && is_like_data(&Row { cells: row.cells[..=first].to_vec(), ..Row::default() }, above)
    }

    /// With no item above it, a row can be compared only with those below it.
    fn judge_first(&self, row: &Row) -> Option<Doubt> {
        let below =
            &self.leading[self.leading.partition_point(|other| other.number <= row.number)..];
        let is_line = |cell: &Cell| {
            cell.text.contains("--") && cell.text.chars().all(|mark| "-:+ ".contains(mark))
        };
        let mut in_value_columns = row
            .filled()
            .filter(|&(column, cell)| {
                Some(column) != self.priority
                    && !is_placeholder(cell)
                    && mostly(below, column, is_value)
            })
            .peekable();
        let has_words_for_values =
            in_value_columns.peek().is_some() && in_value_columns.all(|(_, cell)| !is_value(cell));
        if row.filled().all(|(_, cell)| is_line(cell))
            || has_words_for_values && !is_like_data(row, below)
        {
            return Some(Doubt::SecondHeader);
        }
        let is_narrower = below.first().is_some_and(|next| row.width() < next.width());
        let is_labelled = row.filled().next().is_some_and(|(_, cell)| label(cell) == Label::Alone);
        (is_narrower && is_labelled).then_some(Doubt::Totals)
    }
}
