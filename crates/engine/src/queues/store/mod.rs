//! How items are kept. All SQL on the tables of items is here, and no rule of the product is.

mod binding;
mod columns;
mod compound;
pub mod files;
mod find;
pub mod history;
mod load;
mod order;
pub mod queue;
pub mod references;
pub mod reports;
pub mod runs;
mod save;
mod shelves;
mod state;
mod turn;
pub mod upkeep;

pub(super) use load::fill_content;
pub(super) use order::Position;
pub(super) use state::QueueState;
pub(super) use turn::{Cache, Clock, Matches, OptimisticSave, RunState, Turn, Wanted};
