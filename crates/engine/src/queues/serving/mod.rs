//! Serving requests in a turn: checking each caller again, loading what its rule needs, running
//! the rule, and making the answer. A new kind of request gets a file here and one in `rules`.

mod acting;
mod adding;
mod admitting;
mod job;
mod taking;
mod turn;

pub use acting::apply_act;
pub use job::{Draft, Job, OnItem, Outcome, Recheck, Request};
pub use turn::{Served, serve};
