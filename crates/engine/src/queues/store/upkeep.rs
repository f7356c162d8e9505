//! Finding the work that time alone makes for queues.

use muster_model::{DateTime, ItemId, QueueId, Result, WorkspaceId};
use sea_orm::ConnectionTrait;

use super::load::{COLUMNS, read_rows};
use super::reports::ids;
use super::{QueueState, Turn};
use crate::database::{all_rows, sql};
use crate::queues::rules::Row;

/// The error messages of encrypted items that an older version stored in clear.
const IN_CLEAR: &str =
    r#"FROM item_events e JOIN item_bodies b ON b.id = e.item_id WHERE e.message LIKE '"%'"#;

/// The queues in which something will next fall due, each with that time and the present one.
pub async fn next_wakes(
    db: &impl ConnectionTrait,
) -> Result<Vec<(WorkspaceId, QueueId, DateTime, DateTime)>> {
    let select = format!(
        "SELECT q.workspace_id, q.id, l.next_wake, clock() FROM queues q {} WHERE l.next_wake IS NOT NULL ORDER BY l.next_wake LIMIT 100",
        QueueState::JOIN
    );
    all_rows(db, sql(select, [])).await
}

/// Those of `queues` in which something has fallen due.
pub async fn overdue(db: &impl ConnectionTrait, queues: &[QueueId]) -> Result<Vec<QueueId>> {
    let select = format!(
        "SELECT q.id FROM queues q {} WHERE q.id = ANY ($1) AND l.next_wake <= clock()",
        QueueState::JOIN
    );
    all_rows(db, sql(select, [ids(queues)])).await
}

/// Deletes a batch of the counts that are too old for a chart.
pub async fn prune_counts(db: &impl ConnectionTrait) -> Result<()> {
    let delete = format!(
        "DELETE FROM ledgers WHERE ctid = ANY (ARRAY(
            SELECT old.ctid FROM queues q {}, LATERAL (
                SELECT ctid FROM ledgers
                WHERE queue_id = q.id AND at < least(l.at, (SELECT clock() - interval '31 days'))
                ORDER BY at LIMIT 1000) old))",
        QueueState::JOIN
    );
    Ok(db.execute_raw(sql(delete, [])).await.map(drop)?)
}

pub async fn queues_with_expired_items(
    db: &impl ConnectionTrait,
) -> Result<Vec<(WorkspaceId, QueueId)>> {
    let select = "
        SELECT workspace_id, id FROM queues q WHERE retention_ms IS NOT NULL
        AND (SELECT min(updated_at) FROM items_processed WHERE queue_id = q.id)
            < clock() - retention_ms * interval '1 millisecond'";
    all_rows(db, sql(select, [])).await
}

/// The oldest of the items that were processed before `cutoff`, without their content.
pub async fn processed_before(turn: &Turn<'_>, cutoff: DateTime, most: usize) -> Result<Vec<Row>> {
    let select = format!(
        "SELECT {COLUMNS}, NULL::text, NULL::text FROM items_processed i
         WHERE i.queue_id = $1 AND i.updated_at < $2 ORDER BY i.updated_at LIMIT {most}"
    );
    read_rows(&turn.write.tx, sql(select, [turn.queue.id.into(), cutoff.into()])).await
}

pub async fn queues_with_messages_in_clear(
    db: &impl ConnectionTrait,
) -> Result<Vec<(WorkspaceId, QueueId)>> {
    let select =
        format!("SELECT workspace_id, id FROM queues WHERE id IN (SELECT b.queue_id {IN_CLEAR})");
    all_rows(db, sql(select, [])).await
}

/// Each with its item and its time, and as a JSON string.
pub async fn messages_in_clear(
    turn: &Turn<'_>,
    most: usize,
) -> Result<Vec<(ItemId, DateTime, String)>> {
    let select =
        format!("SELECT e.item_id, e.at, e.message {IN_CLEAR} AND b.queue_id = $1 LIMIT {most}");
    all_rows(&turn.write.tx, sql(select, [turn.queue.id.into()])).await
}

pub async fn replace_message(
    turn: &Turn<'_>,
    id: ItemId,
    at: DateTime,
    message: &str,
) -> Result<()> {
    let update = "UPDATE item_events SET message = $3 WHERE item_id = $1 AND at = $2";
    Ok(turn
        .write
        .tx
        .execute_raw(sql(update, [id.into(), at.into(), message.into()]))
        .await
        .map(drop)?)
}
