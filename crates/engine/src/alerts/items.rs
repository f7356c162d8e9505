//! Alerts about items. They are found afterwards, so that claims and results pay nothing for them.

use muster_model::alerts::AlertKind;
use muster_model::{DateTime, QueueId, Result, WorkspaceId};
use sea_orm::{ConnectionTrait, FromQueryResult};

use super::{Event, raise};
use crate::Engine;
use crate::database::sql;

/// Each selects when it happened, for the items of queue `q` to which it happened after the mark.
/// An abandoned item's update time also moves when a person edits it, so its history decides.
const ABANDONED: &str = "
    SELECT e.at FROM items_abandoned i JOIN item_events e ON e.item_id = i.id
    WHERE i.queue_id = q.id AND i.updated_at > mark.since AND e.kind = 'abandoned' AND e.at > mark.since";
/// The year stands for no deadline, and naming it lets Postgres use the partial indexes.
const OVERDUE: &str = "
    SELECT greatest(deadline, created_at) AS at FROM items i
    WHERE i.queue_id = q.id AND shelf IN (0, 1, 2, 3) AND deadline < '10000-01-01 00:00Z'
      AND deadline <= (SELECT clock()) AND greatest(deadline, created_at) > mark.since";
/// It changes nothing if another server has moved the mark meanwhile.
const MARK: &str = "
    INSERT INTO item_alert_marks AS m (queue_id, kind, until) VALUES ($1, $2, $3)
    ON CONFLICT (queue_id, kind) DO UPDATE SET until = $3 WHERE m.until = $4";

#[derive(FromQueryResult)]
struct News {
    id: QueueId,
    workspace_id: WorkspaceId,
    name: String,
    since: DateTime,
    until: DateTime,
    count: i64,
}

impl Engine {
    pub async fn watch_items(&self) -> Result<()> {
        self.report_items(AlertKind::ItemsAbandoned, ABANDONED, "abandoned").await?;
        self.report_items(AlertKind::DeadlineMissed, OVERDUE, "not done by the deadline").await
    }

    async fn report_items(&self, kind: AlertKind, happenings: &str, what: &str) -> Result<()> {
        let find = format!(
            "SELECT q.id, q.workspace_id, q.name, since, until, count FROM queues q
             CROSS JOIN LATERAL (SELECT coalesce(max(until), q.created_at) AS since
                                 FROM item_alert_marks WHERE queue_id = q.id AND kind = $1) mark
             CROSS JOIN LATERAL (SELECT count(*), max(at) AS until FROM ({happenings}) h) found
             WHERE count > 0"
        );
        for news in News::find_by_statement(sql(find, [kind.into()])).all(&self.db).await? {
            let News { id, workspace_id, name, since, until, count } = news;
            let mut write = self.own_write(workspace_id).await?;
            let mark = sql(MARK, [id.into(), kind.into(), until.into(), since.into()]);
            if write.tx.execute_raw(mark).await?.rows_affected() > 0 {
                let message = format!("Items in “{name}” were {what}.");
                raise(&mut write, Event::new(kind, &name, message).times(count)).await?;
            }
            write.commit(&()).await?;
        }
        Ok(())
    }
}
