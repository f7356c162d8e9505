//! Statements about all the items of one queue.

use muster_model::{ItemId, QueueId, Result, WorkspaceId};
use sea_orm::ConnectionTrait;

use super::save::erase;
use super::shelves;
use crate::database::{all_rows, one_value, sql};
use crate::queues::rules::Shelf;

/// The queue that has this item.
pub async fn of_item(
    db: &impl ConnectionTrait,
    item: ItemId,
) -> Result<Option<(WorkspaceId, QueueId)>> {
    let find = "SELECT q.workspace_id, q.id FROM item_bodies b JOIN queues q ON q.id = b.queue_id WHERE b.id = $1";
    Ok(all_rows(db, sql(find, [item.into()])).await?.pop())
}

/// Each robot that holds items, by a claim or by collecting them, with its runs and how many it holds.
pub async fn holders(
    db: &impl ConnectionTrait,
    queue: QueueId,
) -> Result<Vec<(String, Vec<i64>, i64)>> {
    let select = format!(
        "SELECT robot, array_agg(DISTINCT run), count(DISTINCT id) FROM (
            SELECT run_name, run_id, id FROM items_in_progress WHERE queue_id = $1
            UNION ALL
            SELECT value #>> '{{owner,name}}', (value #>> '{{owner,id}}')::bigint, id
            FROM items, jsonb_each(locks)
            WHERE {} AND queue_id = $1 AND locks IS NOT NULL AND value -> 'holds' = 'true'
         ) held (robot, run, id) GROUP BY robot ORDER BY robot",
        shelves::among(|shelf| shelf.is_new() && shelf != Shelf::Ready),
    );
    all_rows(db, sql(select, [queue.into()])).await
}

/// How many processed items this retention would delete at once.
pub async fn count_expired(
    db: &impl ConnectionTrait,
    queue: QueueId,
    retention_ms: i64,
) -> Result<i64> {
    let count = "
        SELECT count(*) FROM items_processed
        WHERE queue_id = $1 AND updated_at < (SELECT clock()) - $2 * interval '1 millisecond'";
    one_value(db, sql(count, [queue.into(), retention_ms.into()])).await
}

/// Gives so many attempts to the new items that have fewer, and returns how many those were.
///
/// It needs no turn, because no item moves and no count changes. The caller must hold the queue's
/// lock and raise its revision, so that a lane which has these rows in its cache reads them again.
pub async fn raise_attempts(
    db: &impl ConnectionTrait,
    queue: QueueId,
    attempts: i32,
) -> Result<u64> {
    let raise = format!(
        "UPDATE items SET max_attempts = $2, revision = revision + 1
         WHERE {} AND queue_id = $1 AND max_attempts < $2",
        shelves::among(Shelf::is_new),
    );
    Ok(db.execute_raw(sql(raise, [queue.into(), attempts.into()])).await?.rows_affected())
}

/// For a queue that is being deleted, under its lock.
pub async fn erase_items(db: &impl ConnectionTrait, queue: QueueId) -> Result<()> {
    db.execute_raw(erase("DELETE FROM items WHERE queue_id = $1 RETURNING id", [queue.into()]))
        .await?;
    for table in ["ready_tags", "item_references", "ledgers"] {
        db.execute_raw(sql(format!("DELETE FROM {table} WHERE queue_id = $1"), [queue.into()]))
            .await?;
    }
    Ok(())
}
