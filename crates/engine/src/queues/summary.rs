//! Queues as they are shown: settings and counts.

use muster_model::access::Action;
use muster_model::queues::Queue;
use muster_model::{Error, Json, Page, Paging, QueueId, Result};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, Order, QueryFilter};

use super::directory::WhichQueue;
use super::store::reports;
use crate::access::grants::{self, Granted};
use crate::tables::queues;
use crate::{Caller, Engine, paging};

impl Engine {
    pub async fn queues(&self, caller: &Caller, paging: &Paging) -> Result<Page<Queue>> {
        caller.require(Action::ViewQueues)?;
        let select =
            queues::Entity::find().filter(queues::Column::WorkspaceId.eq(caller.workspace()));
        let by_name = (queues::Column::NameKey, Order::Asc);
        let Page { mut items, next } =
            paging::fetch(&self.db, select, paging, by_name, |row| row.name_key.clone()).await?;
        items.retain(|row| row.admits(caller));
        self.catch_up(caller.workspace(), &Vec::from_iter(items.iter().map(|row| row.id))).await?;
        Ok(Page { items: summaries(&self.db, items).await?, next })
    }

    pub async fn queue(&self, caller: &Caller, queue: impl Into<WhichQueue>) -> Result<Queue> {
        caller.require(Action::ViewQueues)?;
        let row = queue.into().find(&self.db, caller).await?;
        row.admit(caller)?;
        self.catch_up(caller.workspace(), &[row.id]).await?;
        summaries(&self.db, vec![row]).await?.pop().ok_or_else(gone)
    }
}

fn gone() -> Error {
    Error::not_found("such queue any more")
}

pub(super) async fn summary(db: &impl ConnectionTrait, id: QueueId) -> Result<Queue> {
    let row = queues::Entity::find_by_id(id).one(db).await?.ok_or_else(gone)?;
    summaries(db, vec![row]).await?.pop().ok_or_else(gone)
}

async fn summaries(db: &impl ConnectionTrait, rows: Vec<queues::Model>) -> Result<Vec<Queue>> {
    let mut states = reports::standings(db, &Vec::from_iter(rows.iter().map(|row| row.id))).await?;
    let mut queues = Vec::new();
    for (state, row) in rows.into_iter().filter_map(|row| Some((states.remove(&row.id)?, row))) {
        queues.push(Queue {
            id: row.id,
            name: row.name,
            description: row.description,
            max_attempts: row.max_attempts,
            retry_delay_ms: row.retry_delay_ms,
            on_lost_run: row.on_lost_run,
            unique_references: row.unique_references,
            schema: row.schema.map(Json::parse).transpose().map_err(Error::internal)?,
            retention_ms: row.retention_ms,
            paused: row.paused,
            encryption_key: state.key_name,
            allowed: if row.restricted {
                Some(grants::list(db, Granted::Queue(row.id)).await?)
            } else {
                None
            },
            counts: state.counts,
            oldest_ready_at: state.oldest_ready_at,
            revision: row.edit_revision,
            created_at: row.created_at,
        });
    }
    Ok(queues)
}
