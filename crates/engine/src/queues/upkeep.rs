//! What time alone does to queues: items fall due, locks lapse, and history expires.

use std::time::Duration;

use muster_model::items::ItemError;
use muster_model::{Code, Error, QueueId, Result, WorkspaceId};
use sea_orm::ConnectionTrait;

use super::rules::{Change, view};
use super::store::{Turn, Wanted, upkeep};
use crate::Engine;

/// Few enough that a busy queue does not notice the turn.
const EXPIRED_A_TURN: usize = 2_000;
const SEALED_A_TURN: usize = 200;

impl Engine {
    /// Takes a turn at each queue in which something has fallen due. Returns the time until the next.
    pub async fn wake_due_items(&self) -> Result<Option<Duration>> {
        let mut rest = None;
        for (workspace, queue, wake, now) in upkeep::next_wakes(&self.db).await? {
            if wake > now {
                return Ok(rest.or((wake - now).to_std().ok()));
            }
            self.wake(workspace, queue).await?;
            rest = Some(Duration::ZERO);
        }
        Ok(rest)
    }

    /// Makes these queues' shelves true as of now, so that a reader need not wait for the worker.
    pub(super) async fn catch_up(&self, workspace: WorkspaceId, queues: &[QueueId]) -> Result<()> {
        for queue in upkeep::overdue(&self.db, queues).await? {
            self.wake(workspace, queue).await?;
        }
        Ok(())
    }

    /// Gives up if a long turn, such as an import, has the queue. Everyone who waited for it would
    /// hold a connection, until none was left for heartbeats.
    async fn wake(&self, workspace: WorkspaceId, queue: QueueId) -> Result<()> {
        let mut write = self.own_write(workspace).await?;
        write.tx.execute_unprepared("SET LOCAL lock_timeout = '100ms'").await?;
        match Turn::open(&mut write, queue, Wanted::default()).await {
            Err(error) if matches!(error.code, Code::NotFound | Code::Busy) => return Ok(()),
            turn => turn?.close().await?,
        }
        write.commit(&()).await
    }

    /// Deletes a batch of the processed items that their queues no longer keep, and the counts that
    /// are too old for a chart. It also seals a batch of old messages. Returns whether more may be left.
    pub async fn prune_items(&self) -> Result<bool> {
        upkeep::prune_counts(&self.db).await?;
        let mut more = false;
        for (workspace, queue) in upkeep::queues_with_expired_items(&self.db).await? {
            more |= self.prune_queue(workspace, queue).await?;
        }
        for (workspace, queue) in upkeep::queues_with_messages_in_clear(&self.db).await? {
            more |= self.seal_messages(workspace, queue).await?;
        }
        Ok(more)
    }

    /// Returns whether it sealed any. One whose key cannot be opened is left, and stays withheld.
    async fn seal_messages(&self, workspace: WorkspaceId, queue: QueueId) -> Result<bool> {
        let mut write = self.own_write(workspace).await?;
        let mut turn = Turn::open(&mut write, queue, Wanted::default()).await?;
        let mut any = false;
        for (id, at, message) in upkeep::messages_in_clear(&turn, SEALED_A_TURN).await? {
            let message: String = serde_json::from_str(&message).map_err(Error::internal)?;
            turn.load(&[id], true).await?;
            turn.load_keys(&[id]).await?;
            let Some(mut row) = turn.get(id).cloned() else { continue };
            let Ok(sealed) = turn.keyring.seal_text(row.key, &message) else { continue };
            upkeep::replace_message(&turn, id, at, &sealed).await?;
            if let Some(error) = view::secret_error(&row).filter(|error| !error.encrypted) {
                let message = turn.keyring.seal_text(row.key, &error.message)?.to_string();
                row.error = Some(ItemError { kind: error.kind, message, encrypted: true });
                turn.decide(|plan| plan.put(row));
            }
            any = true;
        }
        turn.close().await?;
        write.commit(&()).await?;
        Ok(any)
    }

    async fn prune_queue(&self, workspace: WorkspaceId, queue: QueueId) -> Result<bool> {
        let mut write = self.own_write(workspace).await?;
        let mut turn = Turn::open(&mut write, queue, Wanted::default()).await?;
        let Some(retention_ms) = turn.queue.retention_ms else { return Ok(false) };
        let cutoff = turn.now - chrono::Duration::milliseconds(retention_ms);
        let expired = upkeep::processed_before(&turn, cutoff, EXPIRED_A_TURN).await?;
        let may_have_more = expired.len() == EXPIRED_A_TURN;
        turn.decide(|plan| {
            plan.changes.extend(expired.into_iter().map(|row| Change::Delete(Box::new(row))))
        });
        turn.close().await?;
        write.commit(&()).await?;
        Ok(may_have_more)
    }
}
