//! Every operation of Muster. Each takes the [`Caller`], checks it, changes Postgres and records
//! the change. The pool is private to this crate, so no check can be skipped.

mod access;
pub mod alerts;
pub mod backup;
pub mod conditions;
mod engine;
pub mod hosts;
mod locks;
pub mod people;
mod queues;
pub mod robots;
pub mod runs;
pub mod schedules;
mod support;
mod tables;
mod vault;
pub mod vitals;

use support::{
    availability, connecting, database, leased, master_key, migrations, names, notices, paging,
    request_keys, transaction, write, zones,
};

pub use access::Caller;
pub use connecting::StartError;
pub use engine::{Engine, Settings};
pub use master_key::MasterKey;
pub use notices::{Changes, Matters, Subscription};
pub use queues::WhichQueue;
pub use queues::{Fallback, TurnCounts, TurnPath};
