//! Which items a request is looking for. The store turns this into SQL.

use muster_model::RunId;
use muster_model::search::Filters;

use super::row::Shelf;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    pub shelves: Vec<Shelf>,
    pub filters: Filters,
    pub hidden: Hidden,
}

/// What a search passes over, beyond the shelves that it leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hidden {
    Nothing,
    ReadLockedAgainst(RunId),
    NotDueOrReadLocked,
    NotDueOrLocked,
}

impl Search {
    pub fn ready(filters: Filters) -> Self {
        Self { shelves: vec![Shelf::Ready], filters, hidden: Hidden::Nothing }
    }
}
