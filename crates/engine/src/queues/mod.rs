//! Queues and their items.
//!
//! Every change to a queue's items happens in a *turn*, with no other in between: it loads rows
//! (`store`), changes them by the rules of the product (`rules`), and saves them with the queue's
//! counts. Requests that arrive while a turn is in flight share the next one (`lane`).

mod attention;
mod bulk;
mod charts;
mod connections;
mod deleting;
mod directory;
mod files;
mod history;
mod items;
mod job;
mod kept_references;
mod lane;
mod lanes;
mod list;
mod manage;
mod renaming;
mod rules;
mod runs;
mod selection;
mod serve;
mod store;
mod summary;
mod texts;
mod transfer;
mod underway;
mod upkeep;
mod view;

pub(crate) use directory::Directory;
pub(crate) use lanes::Lanes;
pub(crate) use runs::{demand, has_reported, release_run};
pub(crate) use summary::vitals;
