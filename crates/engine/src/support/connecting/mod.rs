//! Reaching the database, and the pools of connections to it.

mod pools;
mod target;
mod tunnel;

use std::time::Duration;

pub(crate) use pools::{Pools, fill, pool, size_of};
use sea_orm::DbErr;
pub(crate) use target::{Purpose, Target};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_secs(10);
const OLDEST_POSTGRES: u32 = 15;

/// Why an engine could not start. Each reads as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("The database URL is not valid: write it as postgres://user:password@host:5432/name.")]
    Url,
    #[error("Cannot connect to Postgres at {place}: {cause}.")]
    Unreachable { place: String, cause: String },
    #[error("Muster needs Postgres {OLDEST_POSTGRES} or later, and this is Postgres {0}.")]
    TooOld(u32),
    #[error("Muster needs a database whose encoding is UTF8, and this one's is {0}.")]
    Encoding(String),
    #[error("This database is read-only, as a standby is: name the primary.")]
    ReadOnly,
    #[error(
        "The pooler in front of Postgres shares sessions between its clients, and Muster keeps \
         settings on its own: put it in session mode (pool_mode = session), or name Postgres itself."
    )]
    SharedSessions,
    #[error(
        "The pooler in front of Postgres gives only {given} of the {needed} connections that this \
         server needs: enlarge its pool, or lower --database-connections."
    )]
    SmallPool { given: usize, needed: usize },
    #[error(
        "This database was made by a newer Muster than this one, {VERSION}: upgrade Muster, or \
         restore a backup from before the upgrade."
    )]
    NewerSchema,
    #[error("The master key is not the one that this database was made with.")]
    WrongKey,
    #[error("Cannot finish restoring the database: {0}")]
    Restoring(muster_model::Error),
    #[error("Cannot bring the database's tables up to date: {0}.")]
    Migration(String),
}

impl From<DbErr> for StartError {
    fn from(error: DbErr) -> Self {
        Self::Migration(error.to_string())
    }
}
