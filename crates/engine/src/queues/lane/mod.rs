//! A queue's lane: the task that merges its requests into turns, keeps a cache from one turn to the
//! next, and pipelines large turns. It knows no rule of the product, so a feature changes nothing here.

mod connections;
mod counting;
mod failing;
mod inboxes;
mod pipeline;
mod submit;
mod task;

pub use counting::{Fallback, TurnCounts, TurnPath};
pub use inboxes::Lanes;
