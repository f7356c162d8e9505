//! What the rows of a table have been like so far, and in which ways another row differs from them.

use super::totals::{Amount, Sums};
use crate::queues::transfer::import::evidence::has_digit;
use crate::queues::transfer::spool::Row;

#[derive(Clone, Default)]
struct Column {
    filled: u64,
    with_digits: u64,
    sums: Sums,
}

pub struct Profile {
    columns: Vec<Column>,
    /// The column of priorities, which may have a word in one row and a number in the next.
    pub priority: Option<usize>,
    /// How many rows it has learnt from.
    pub rows: u64,
    rows_after_gaps: u64,
}

/// The ways in which one row is odd.
#[derive(Default)]
pub struct Oddities {
    /// It leaves a column empty that is usually filled.
    pub is_sparse: bool,
    /// An empty row stands above it, which is not usual in this table.
    pub is_after_gap: bool,
    /// Of the columns that usually have digits: in how many it has none, and in how many a word.
    pub lacks_digits: usize,
    pub words_for_digits: usize,
    /// It has no digit in any of those columns, and there are some.
    pub is_foreign: bool,
    /// How many of its numbers are the sum of their column.
    pub sums: usize,
    /// Each of its other numbers, if it has any, is the number of rows.
    pub has_only_sums: bool,
    /// Some column adds up to two or three times its number there.
    pub is_fraction_of_sum: bool,
    /// How many columns are usually filled.
    pub usual_width: usize,
}

impl Profile {
    pub fn new(columns: usize, priority: Option<usize>) -> Self {
        Self { columns: vec![Column::default(); columns], priority, rows: 0, rows_after_gaps: 0 }
    }

    /// The numbers of a row, each with its column.
    pub fn amounts(&self, row: &Row) -> Vec<(usize, Amount)> {
        let cells = row.cells.iter().enumerate().take(self.columns.len());
        cells.filter_map(|(column, cell)| Some((column, Amount::of(cell)?))).collect()
    }

    pub fn learn(&mut self, row: &Row, amounts: &[(usize, Amount)]) {
        self.rows_after_gaps += u64::from(row.is_after_gap);
        self.rows += 1;
        for (column, cell) in self.columns.iter_mut().zip(&row.cells) {
            column.filled += u64::from(!cell.is_blank());
            column.with_digits += u64::from(has_digit(cell));
        }
        self.add_up(row, amounts);
    }

    pub fn add_up(&mut self, row: &Row, amounts: &[(usize, Amount)]) {
        amounts
            .iter()
            .for_each(|&(column, amount)| self.columns[column].sums.add(amount, row.is_hidden));
    }

    pub fn start_group(&mut self) {
        self.columns.iter_mut().for_each(|column| column.sums.start_group());
    }

    pub fn oddities(&self, row: &Row, amounts: &[(usize, Amount)]) -> Oddities {
        let usually = |count: u64| self.rows > 0 && count * 10 >= self.rows * 9;
        let (mut odd, mut has_digits) = (Oddities::default(), false);
        for (index, column) in
            self.columns.iter().enumerate().filter(|&(index, _)| Some(index) != self.priority)
        {
            let cell = row.get(index);
            odd.usual_width += usize::from(usually(column.filled));
            odd.is_sparse |= usually(column.filled) && cell.is_none();
            if usually(column.with_digits) && cell.is_some_and(has_digit) {
                has_digits = true;
            } else if usually(column.with_digits) {
                odd.lacks_digits += 1;
                odd.words_for_digits += usize::from(cell.is_some());
            }
        }
        odd.is_foreign = odd.lacks_digits > 0 && !has_digits;
        // Some files have an empty line after every row.
        odd.is_after_gap = row.is_after_gap && self.rows_after_gaps * 2 <= self.rows;
        let mut others = 0;
        for &(column, amount) in amounts {
            let sums = &self.columns[column].sums;
            match sums.come_to(amount) {
                true => odd.sums += 1,
                false => others += usize::from(!amount.is(self.rows as f64)),
            }
            odd.is_fraction_of_sum |= sums.are_a_multiple_of(amount);
        }
        odd.has_only_sums = odd.sums > 0 && others == 0;
        odd
    }
}
