//! Finishing a restore. Nobody knows what was done after the backup was taken, so nothing may go
//! on by itself, and no fence or item id that may have been given out is given out again.

use muster_model::runs::RunState;
use muster_model::{DateTime, Result, WorkspaceId};
use sea_orm::{ConnectionTrait, EntityTrait};
use serde_json::json;

use crate::Engine;
use crate::database::{Mutex, one_row, sql};
use crate::runs::{self, Outcome};
use crate::tables::workspaces;
use crate::write::Audit;

const HALT: &str = "
    WITH paused AS (
        UPDATE queues SET paused = true, revision = revision + 1
        WHERE workspace_id = $1 AND NOT paused RETURNING name),
    disabled AS (
        UPDATE schedules SET enabled = false, next_at = NULL, revision = revision + 1
        WHERE workspace_id = $1 AND enabled RETURNING name)
    SELECT ARRAY(TABLE paused), ARRAY(TABLE disabled)";

/// No server gives out a million fences or ids a second. Fences go by the time of day, so that
/// they also pass those of every earlier restore, and still fit a JSON number.
const MOVE_ON: &str = "
    SELECT setval(pg_get_serial_sequence('lock_holders', 'fence'), greatest(
               nextval(pg_get_serial_sequence('lock_holders', 'fence')),
               (extract(epoch FROM clock()) * 1e6)::bigint)),
           setval('item_ids', nextval('item_ids')
               + (greatest(extract(epoch FROM clock() - restored_from), 1) * 1e6)::bigint)
    FROM installation;
    DELETE FROM sessions;
    DELETE FROM sign_in_links;
    DELETE FROM lock_waiters;
    UPDATE accounts SET online = false;
    UPDATE installation SET restored_from = NULL";

impl Engine {
    /// Does nothing unless a backup was loaded. If it is interrupted, the next start does it again.
    pub(crate) async fn finish_restoring(&self) -> Result<()> {
        let alone = super::begin_long(&self.db, "").await?;
        alone.execute_raw(Mutex::Migration.lock(0)).await?;
        let restored = one_row(&alone, sql("SELECT restored_from FROM installation", [])).await?;
        let Some(taken_at) = restored.try_get_by_index::<Option<DateTime>>(0)? else {
            return Ok(alone.commit().await?);
        };
        for workspace in workspaces::Entity::find().all(&self.db).await? {
            self.halt(workspace.id, taken_at).await?;
        }
        for run in runs::active().all(&self.db).await? {
            let mut write = self.own_write(run.workspace_id).await?;
            // It is no fault of its robot, so it does not count against its condition.
            let run = crate::tables::runs::Model { in_outage: true, ..run };
            let reason = "The database was restored from a backup that was taken while it ran.";
            runs::finish(&mut write, &run, Outcome::new(RunState::Lost, reason)).await?;
            write.commit(&()).await?;
        }
        alone.execute_unprepared(MOVE_ON).await?;
        Ok(alone.commit().await?)
    }

    async fn halt(&self, workspace: WorkspaceId, taken_at: DateTime) -> Result<()> {
        let mut write = self.own_write(workspace).await?;
        let halted = one_row(&write.tx, sql(HALT, [workspace.into()])).await?;
        let (queues, schedules): (Vec<String>, Vec<String>) = halted.try_get_many_by_index()?;
        let after = json!({ "paused_queues": queues, "disabled_schedules": schedules });
        let subject = format!("The backup of {}", taken_at.format("%F %T UTC"));
        write.audit(Audit::new("backup.restored", subject).after(&after));
        write.commit(&()).await
    }
}
