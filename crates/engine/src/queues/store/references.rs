//! The unique references that a queue has taken.

use muster_model::{ItemId, QueueId, Result};
use sea_orm::ConnectionTrait;

use super::Turn;
use crate::database::{all_rows, one_row, one_value, sql};

const OF_ITEMS: &str = "FROM items WHERE queue_id = $1 AND reference IS NOT NULL";

/// Looks up which of these references are in use, if the queue cares.
pub async fn load<'a>(
    turn: &mut Turn<'_>,
    references: impl Iterator<Item = &'a String>,
) -> Result<()> {
    if !turn.queue.unique_references {
        return Ok(());
    }
    let unknown: Vec<_> =
        references.filter(|reference| !turn.references.contains_key(*reference)).cloned().collect();
    if unknown.is_empty() {
        return Ok(());
    }
    turn.references.extend(unknown.iter().map(|reference| (reference.clone(), false)));
    // If an earlier turn in the pipeline takes one too, the table's key fails this turn, which is then redone.
    let used = in_use(&turn.write.tx.at_once(), turn.queue.id, unknown).await?;
    turn.references.extend(used.into_iter().map(|reference| (reference, true)));
    Ok(())
}

pub async fn in_use(
    db: &impl ConnectionTrait,
    queue: QueueId,
    references: Vec<String>,
) -> Result<Vec<String>> {
    let find = "
        SELECT wanted FROM unnest($2) wanted,
        LATERAL (SELECT FROM item_references WHERE queue_id = $1 AND reference = wanted LIMIT 1) used";
    let used = db.query_all_raw(sql(find, [queue.into(), references.into()])).await?;
    used.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
}

/// Whether the reference is taken, and an item that has it.
pub async fn look_up(
    db: &impl ConnectionTrait,
    queue: QueueId,
    reference: &str,
) -> Result<(bool, Option<ItemId>)> {
    let select = "
        SELECT EXISTS (SELECT FROM item_references WHERE queue_id = $1 AND reference = $2),
               (SELECT id FROM items WHERE queue_id = $1 AND reference = $2 LIMIT 1)";
    Ok(one_row(db, sql(select, [queue.into(), reference.into()])).await?.try_get_many_by_index()?)
}

/// How many are taken although no item has them.
pub async fn count_kept(db: &impl ConnectionTrait, queue: QueueId) -> Result<i64> {
    let count = "
        SELECT count(*) FROM item_references r WHERE queue_id = $1
        AND NOT EXISTS (SELECT FROM items WHERE queue_id = $1 AND reference = r.reference)";
    one_value(db, sql(count, [queue.into()])).await
}

/// The first `most` of those that several items share.
pub async fn shared(db: &impl ConnectionTrait, queue: QueueId, most: i64) -> Result<Vec<String>> {
    let find =
        format!("SELECT reference {OF_ITEMS} GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 LIMIT $2");
    all_rows(db, sql(find, [queue.into(), most.into()])).await
}

/// The queue's lock must be held, as for the two functions below.
pub async fn free(db: &impl ConnectionTrait, queue: QueueId, reference: &str) -> Result<()> {
    let delete = "DELETE FROM item_references WHERE queue_id = $1 AND reference = $2";
    Ok(db.execute_raw(sql(delete, [queue.into(), reference.into()])).await.map(drop)?)
}

pub async fn free_all(db: &impl ConnectionTrait, queue: QueueId) -> Result<()> {
    Ok(db
        .execute_raw(sql("DELETE FROM item_references WHERE queue_id = $1", [queue.into()]))
        .await
        .map(drop)?)
}

/// Takes the references of all the queue's items.
pub async fn take_all(db: &impl ConnectionTrait, queue: QueueId) -> Result<()> {
    let insert = format!(
        "INSERT INTO item_references (queue_id, reference) SELECT queue_id, reference {OF_ITEMS}"
    );
    Ok(db.execute_raw(sql(insert, [queue.into()])).await.map(drop)?)
}
