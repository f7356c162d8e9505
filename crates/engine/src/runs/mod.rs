//! Runs: starting, watching and ending them.
//!
//! Locks are taken in one order: the host group, then the run, then its queues, then its
//! condition.

mod agent;
mod ending;
mod external;
mod leases;
pub(crate) mod log;
mod masking;
mod pruning;
mod reading;
pub(crate) mod starting;
mod wakeups;

use muster_model::{Error, Result, RunId, WorkspaceId};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use serde::de::DeserializeOwned;

use crate::tables::runs;
pub(crate) use ending::{Outcome, finish};
pub use wakeups::Wakeups;

use crate::write::Write;

async fn find(db: &impl ConnectionTrait, workspace: WorkspaceId, id: RunId) -> Result<runs::Model> {
    by_id(workspace, id).one(db).await?.ok_or_else(|| missing(id))
}

/// The run, which nobody else can change until the write ends.
pub(crate) async fn lock(write: &Write, id: RunId) -> Result<runs::Model> {
    by_id(write.workspace, id).lock_exclusive().one(&write.tx).await?.ok_or_else(|| missing(id))
}

fn by_id(workspace: WorkspaceId, id: RunId) -> Select<runs::Entity> {
    runs::Entity::find_by_id(id).filter(runs::Column::WorkspaceId.eq(workspace))
}

fn missing(id: RunId) -> Error {
    Error::not_found(format_args!("run {id}"))
}

pub(crate) fn active() -> Select<runs::Entity> {
    runs::Entity::find().filter(runs::Column::EndedAt.is_null())
}

/// Reads a JSON column that Muster wrote.
pub(crate) fn stored<T: DeserializeOwned>(json: &serde_json::Value) -> Result<T> {
    T::deserialize(json).map_err(Error::internal)
}
