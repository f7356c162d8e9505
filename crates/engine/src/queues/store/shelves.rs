//! Shelves in SQL. No other code knows a shelf's number, or its place in a list of counts.

use strum::VariantArray;

use crate::queues::rules::Shelf;

/// A set of shelves.
#[derive(Clone, Copy, Default)]
pub(super) struct Shelves(u32);

impl Shelves {
    pub fn insert(&mut self, shelf: Shelf) {
        self.0 |= 1 << shelf as u32;
    }

    pub fn contains(self, shelf: Shelf) -> bool {
        self.0 & 1 << shelf as u32 != 0
    }
}

/// The condition that a row of `items` is on one of the `wanted` shelves. They are written as
/// constants, so that Postgres opens no other partition.
pub(super) fn among(wanted: impl Fn(Shelf) -> bool) -> String {
    let numbers = Shelf::VARIANTS
        .iter()
        .filter(|&&shelf| wanted(shelf))
        .map(|&shelf| (shelf as i16).to_string());
    format!("shelf IN ({})", Vec::from_iter(numbers).join(", "))
}

pub(super) fn only(shelf: Shelf) -> String {
    among(|other| other == shelf)
}

pub(super) fn all_but(shelf: Shelf) -> String {
    among(|other| other != shelf)
}

/// How many items the `wanted` shelves have, according to a row of `ledgers`.
pub(super) fn count(wanted: impl Fn(Shelf) -> bool) -> String {
    let counts = Shelf::VARIANTS
        .iter()
        .filter(|&&shelf| wanted(shelf))
        .map(|&shelf| format!("counts[{}]", shelf as usize + 1));
    format!("({})", Vec::from_iter(counts).join(" + "))
}
