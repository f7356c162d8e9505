//! Looking across a workspace's queues: what needs a person, and which items are locked.

use std::collections::HashMap;

use muster_model::access::Action;
use muster_model::bulk::Attention;
use muster_model::items::Item;
use muster_model::{ItemId, Page, Paging, QueueId, Result};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::rules::view;
use super::store::reports;
use crate::tables::queues;
use crate::{Caller, Engine, paging};

impl Engine {
    pub async fn attention(&self, caller: &Caller) -> Result<Attention> {
        caller.require(Action::View)?;
        let ids = Vec::from_iter(self.admitting_queues(caller).await?.into_keys());
        reports::attention(&self.db, &ids).await
    }

    /// The items that have a lock, those in progress included, without their content.
    pub async fn locked_items(&self, caller: &Caller, paging: &Paging) -> Result<Page<Item>> {
        caller.require(Action::View)?;
        let (size, after) =
            (paging.size()?, paging::decode(paging.cursor.as_deref())?.unwrap_or(ItemId(0)));
        let names = self.admitting_queues(caller).await?;
        let ids = Vec::from_iter(names.keys().copied());
        self.catch_up(caller.workspace(), &ids).await?;
        let rows = reports::locked(&self.db, &ids, after, size + 1).await?;
        Ok(paging::cut(rows, size, |row| row.id)?
            .map(|row| view::with_content(&row, &names[&row.queue], None)))
    }

    /// The names of the queues that the caller may use.
    async fn admitting_queues(&self, caller: &Caller) -> Result<HashMap<QueueId, String>> {
        let all = queues::Entity::find()
            .filter(queues::Column::WorkspaceId.eq(caller.workspace()))
            .all(&self.db)
            .await?;
        Ok(all
            .into_iter()
            .filter(|queue| queue.admits(caller))
            .map(|queue| (queue.id, queue.name))
            .collect())
    }
}
