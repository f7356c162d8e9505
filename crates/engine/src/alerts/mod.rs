//! Alerts: raising them, and carrying them to webhooks.

mod destination;
mod items;
mod raising;
mod sending;
mod webhooks;

use muster_model::access::Action;
use muster_model::alerts::Alert;
use muster_model::{Page, Paging, Result};
use sea_orm::{ColumnTrait, EntityTrait, Order, QueryFilter};

use crate::tables::alerts::{Column, Entity, Model};
pub(crate) use raising::{Event, raise, withdraw};

use crate::{Caller, Engine, paging};

impl Engine {
    /// Newest first.
    pub async fn alerts(&self, caller: &Caller, paging: &Paging) -> Result<Page<Alert>> {
        caller.require(Action::Administer)?;
        let select = Entity::find().filter(Column::WorkspaceId.eq(caller.workspace()));
        let page = paging::fetch(&self.db, select, paging, (Column::Id, Order::Desc), |row| row.id);
        Ok(page.await?.map(describe))
    }
}

fn describe(Model { id, kind, subject, message, count, first_at, last_at, .. }: Model) -> Alert {
    Alert { id, kind, subject, message, count, first_at, last_at }
}
