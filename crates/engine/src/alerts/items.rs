//! Alerts about items. They are found afterwards, so that claims and results pay nothing for them.

use muster_model::alerts::AlertKind;
use muster_model::{DateTime, QueueId, Result, WorkspaceId};
use sea_orm::{ConnectionTrait, FromQueryResult};

use super::{Event, raise};
use crate::Engine;
use crate::database::sql;
use crate::queues::{abandoned_since_mark, overdue_since_mark};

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
        self.report_items(AlertKind::ItemsAbandoned, &abandoned_since_mark(), "abandoned").await?;
        self.report_items(
            AlertKind::DeadlineMissed,
            &overdue_since_mark(),
            "not done by the deadline",
        )
        .await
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
