//! How items are kept. All SQL on the hot tables is here.

mod binding;
mod compound;
mod find;
mod ledger;
mod load;
mod order;
mod row;
mod save;
mod tables;
mod turn;

pub(super) use find::{Hidden, Search};
pub(super) use ledger::Ledger;
pub(super) use load::{COLUMNS, fill_content, read_rows};
pub(super) use order::{Position, oldest_ready};
pub(super) use row::{Lock, Row, Shelf};
pub(super) use save::erase;
pub(super) use turn::{Clock, Memory, Pool, Proposal, RunState, Turn, Wanted};
