//! Queues and their items. `docs/architecture.md` has a diagram, a glossary and one item's way through.
//!
//! Every change to a queue's items happens in a *turn*. Calls go one way, down this list:
//!
//! 1. The operations, which are the other files here, check a request as far as they can alone.
//! 2. `lane` merges a queue's requests into turns, and keeps a cache from one turn to the next.
//! 3. `serving` loads what each request needs, and gives that to its rule.
//! 4. `store` has all the SQL on the tables of items. It applies and saves what a rule decides.
//! 5. `rules` decide what a request does, without any I/O.

mod attention;
mod bulk;
mod charts;
mod decrypting;
mod deleting;
mod directory;
mod files;
mod history;
mod items;
mod kept_references;
mod lane;
mod list;
mod manage;
mod renaming;
mod rules;
mod selection;
mod serving;
mod store;
mod summary;
mod texts;
mod transfer;
mod upkeep;

pub(crate) use directory::Directory;
pub use directory::WhichQueue;
pub(crate) use lane::Lanes;
pub use lane::{Fallback, TurnCounts, TurnPath};
pub(crate) use store::reports::{
    abandoned_since_mark, overdue_since_mark, queue_using_key, ready_count, vitals,
};
pub(crate) use store::runs::{demand, has_reported, release_run};
