//! What this server remembers so that a request can join a turn without asking the database.
//! None of it can be wrong: it either never changes, or is leased, or is checked in the turn.

use std::sync::Arc;

use muster_model::{Error, ItemId, QueueId, Result, RunId, WorkspaceId};
use quick_cache::sync::Cache;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};

use super::rules::{Settings, schema};
use super::store;
use crate::database::sql;
use crate::leased::Leased;
use crate::tables::queues;
use crate::{Caller, Engine, names};

pub(crate) struct Directory {
    names: Leased<(WorkspaceId, String), QueueId>,
    settings: Cache<(QueueId, i64), Arc<Settings>>,
    homes: Cache<ItemId, (WorkspaceId, QueueId)>,
    enrolled: Cache<(RunId, QueueId), ()>,
}

impl Default for Directory {
    fn default() -> Self {
        Self {
            names: Leased::default(),
            settings: Cache::new(2_000),
            homes: Cache::new(50_000),
            enrolled: Cache::new(50_000),
        }
    }
}

impl Directory {
    pub(super) async fn settings(
        &self,
        db: &impl ConnectionTrait,
        id: QueueId,
        revision: i64,
    ) -> Result<Arc<Settings>> {
        if let Some(settings) = self.settings.get(&(id, revision)) {
            return Ok(settings);
        }
        let row = queues::Entity::find_by_id(id)
            .one(db)
            .await?
            .ok_or_else(|| Error::not_found("such queue any more"))?;
        let settings = Arc::new(Settings {
            validator: row.schema.as_deref().map(schema::compile).transpose()?,
            row,
        });
        self.settings.insert((id, settings.revision), settings.clone());
        Ok(settings)
    }

    /// Spares the lookup when a result for this item arrives.
    pub(super) fn note_home(&self, item: ItemId, workspace: WorkspaceId, queue: QueueId) {
        self.homes.insert(item, (workspace, queue));
    }
}

pub(super) async fn find_queue(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    name: &str,
) -> Result<Option<queues::Model>> {
    let named = queues::Column::NameKey.eq(names::key(name));
    Ok(queues::Entity::find()
        .filter(queues::Column::WorkspaceId.eq(workspace))
        .filter(named)
        .one(db)
        .await?)
}

pub(super) async fn named_queue(
    db: &impl ConnectionTrait,
    caller: &Caller,
    name: &str,
) -> Result<queues::Model> {
    let found = find_queue(db, caller.workspace(), name).await?;
    found.ok_or_else(|| Error::not_found(format_args!("queue named “{name}”")))
}

/// The API names a queue. A page holds its id, since someone may rename it meanwhile.
pub enum WhichQueue {
    Named(String),
    Id(QueueId),
}

impl<Name: AsRef<str> + ?Sized> From<&Name> for WhichQueue {
    fn from(name: &Name) -> Self {
        Self::Named(name.as_ref().to_owned())
    }
}

impl From<QueueId> for WhichQueue {
    fn from(id: QueueId) -> Self {
        Self::Id(id)
    }
}

impl WhichQueue {
    pub(super) async fn find(
        self,
        db: &impl ConnectionTrait,
        caller: &Caller,
    ) -> Result<queues::Model> {
        match self {
            Self::Named(name) => named_queue(db, caller, &name).await,
            Self::Id(id) => {
                let own = queues::Column::WorkspaceId.eq(caller.workspace());
                let found = queues::Entity::find_by_id(id).filter(own).one(db).await?;
                found.ok_or_else(|| Error::not_found("such queue any more"))
            }
        }
    }
}

impl Engine {
    pub(super) async fn queue_id(&self, caller: &Caller, name: &str) -> Result<QueueId> {
        let key = (caller.workspace(), name.to_owned());
        let renew = || self.in_background(self.clone().look_up_queue(caller.clone(), key.clone()));
        match self.shared.directory.names.get(&key, self.shared.hub.access_generation(), renew) {
            Some(id) => Ok(id),
            None => Box::pin(self.clone().look_up_queue(caller.clone(), key)).await,
        }
    }

    async fn look_up_queue(self, caller: Caller, key: (WorkspaceId, String)) -> Result<QueueId> {
        let look_up = async { Ok(named_queue(&self.shared.vital, &caller, &key.1).await?.id) };
        let generation = self.shared.hub.access_generation();
        self.shared.directory.names.fill(key.clone(), generation, look_up).await
    }

    /// For the end of a long read, during which the caller may have lost a right or the queue its openness.
    pub(super) async fn require_still_admitted(
        &self,
        caller: &Caller,
        queue: QueueId,
    ) -> Result<()> {
        self.require_rights_kept(&self.db, caller).await?;
        let queue = queues::Entity::find_by_id(queue).one(&self.db).await?;
        queue.map_or(Ok(()), |queue| queue.admit(caller))
    }

    /// The queue that the item is in, if that is in the caller's workspace.
    pub(super) async fn home_of(&self, caller: &Caller, item: ItemId) -> Result<Option<QueueId>> {
        let mut home = self.shared.directory.homes.get(&item);
        if home.is_none() {
            home = store::queue::of_item(&self.db, item).await?;
        }
        Ok(home.filter(|(workspace, _)| *workspace == caller.workspace()).map(|(_, queue)| queue))
    }

    /// Records, before a run first takes anything from a queue, that its end must visit that queue.
    ///
    /// The share lock orders this with the run's end. Either the end sees this row and waits for the
    /// queue's lock, or it has committed and the turn sees that. So a turn needs no lock on the run.
    pub(super) async fn enrol(&self, run: RunId, queue: QueueId) -> Result<()> {
        let enrolled = &self.shared.directory.enrolled;
        if enrolled.get(&(run, queue)).is_none() {
            let insert = "
                INSERT INTO run_queues (run_id, queue_id)
                SELECT r.id, q.id FROM runs r, queues q WHERE r.id = $1 AND r.ended_at IS NULL AND q.id = $2
                FOR SHARE OF r ON CONFLICT DO NOTHING";
            self.db.execute_raw(sql(insert, [run.into(), queue.into()])).await?;
            enrolled.insert((run, queue), ());
        }
        Ok(())
    }
}
