//! Reading rows.

use std::collections::HashMap;
use std::sync::Arc;

use muster_model::access::{Actor, ActorKind};
use muster_model::{Error, ItemId, QueueId, Result};
use sea_orm::{ConnectionTrait, QueryResult, Statement};
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::types::Json;

use crate::database::sql;
use crate::queues::rules::row::NEVER;
use crate::queues::rules::{Row, Shelf};

/// What [`read_rows`] expects of `items i`. The output and the data follow them.
pub const COLUMNS: &str = "
    i.id, i.shelf, i.created_at, i.updated_at, i.deadline, i.not_before, i.priority, i.attempt,
    i.attempts_used, i.max_attempts, i.revision, i.size, i.since, i.run_id, i.run_name, i.key_id,
    i.reference, i.tags, i.progress, i.error, i.locks, i.queue_id";

pub(super) const DATA: &str = "(SELECT data FROM item_bodies b WHERE b.id = i.id)";

pub async fn read_rows(db: &impl ConnectionTrait, statement: Statement) -> Result<Vec<Row>> {
    let read = |result: QueryResult| {
        let row =
            result.try_as_pg_row().ok_or_else(|| Error::internal("a row is not from Postgres"))?;
        decode(row).map_err(Error::internal)
    };
    db.query_all_raw(statement).await?.into_iter().map(read).collect()
}

// Unchecked, because comparing every column's type for each row is a large part of a claim's cost.
fn decode(row: &PgRow) -> sqlx::Result<Row> {
    let shelf =
        Shelf::from_repr(row.try_get_unchecked(1)?).expect("only the shelves have partitions");
    let run = match row.try_get_unchecked(13)? {
        Some(id) => Some(Actor { kind: ActorKind::Run, id, name: row.try_get_unchecked(14)? }),
        None => None,
    };
    Ok(Row {
        id: ItemId(row.try_get_unchecked(0)?),
        queue: QueueId(row.try_get_unchecked(21)?),
        status: shelf.status(),
        shelf: Some(shelf),
        created_at: row.try_get_unchecked(2)?,
        updated_at: row.try_get_unchecked(3)?,
        deadline: Some(row.try_get_unchecked(4)?).filter(|&deadline| deadline != NEVER),
        not_before: row.try_get_unchecked(5)?,
        priority: row.try_get_unchecked(6)?,
        attempt: row.try_get_unchecked(7)?,
        attempts_used: row.try_get_unchecked(8)?,
        max_attempts: row.try_get_unchecked(9)?,
        revision: row.try_get_unchecked(10)?,
        size: row.try_get_unchecked::<i32, _>(11)? as usize,
        since: row.try_get_unchecked(12)?,
        run,
        key: row.try_get_unchecked::<Option<i64>, _>(15)?.map(muster_model::VaultEntryId),
        reference: row.try_get_unchecked(16)?,
        tags: row.try_get_unchecked::<Option<_>, _>(17)?.unwrap_or_default(),
        progress: row.try_get_unchecked(18)?,
        error: row.try_get_unchecked::<Option<Json<_>>, _>(19)?.map(|error| error.0),
        locks: row.try_get_unchecked::<Option<Json<_>>, _>(20)?.map(|locks| locks.0),
        output: row.try_get_unchecked::<Option<&str>, _>(22)?.map(Arc::from),
        data: row.try_get_unchecked::<Option<&str>, _>(23)?.map(Arc::from),
    })
}

/// The rows of `table` that have these ids and belong to the queue.
pub(super) async fn by_id(
    db: &impl ConnectionTrait,
    table: &str,
    queue: QueueId,
    ids: Vec<i64>,
    with_content: bool,
) -> Result<Vec<Row>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let content = match with_content {
        true => format!("i.output, {DATA}"),
        // A failed item is put back with its output.
        false => {
            format!("CASE WHEN i.shelf = {} THEN i.output END, NULL::text", Shelf::Failed as i16)
        }
    };
    // `+ 0` keeps the planner from walking the whole queue along one of its orders.
    let select = format!(
        "SELECT {COLUMNS}, {content} FROM {table} i WHERE i.id = ANY ($1) AND i.queue_id + 0 = $2"
    );
    read_rows(db, sql(select, [ids.into(), queue.into()])).await
}

/// Loads the content that a search left out for its size.
pub async fn fill_content(
    db: &impl ConnectionTrait,
    queue: QueueId,
    rows: &mut [Row],
) -> Result<()> {
    let lacking = rows.iter().filter(|row| row.data.is_none()).map(|row| row.id.0).collect();
    let whole = by_id(db, "items", queue, lacking, true).await?;
    let mut whole: HashMap<_, _> = whole.into_iter().map(|row| (row.id, row)).collect();
    for row in rows {
        if let Some(found) = whole.remove(&row.id) {
            (row.data, row.output) = (found.data, found.output);
        }
    }
    Ok(())
}
