//! Statements that read across many items or many queues, for the overview, charts, alerts and metrics.

use std::collections::HashMap;

use muster_model::bulk::{Attention, ItemGroup};
use muster_model::items::ItemError;
use muster_model::queues::Counts;
use muster_model::{DateTime, Error, ItemId, QueueId, Result, VaultEntryId};
use sea_orm::{ConnectionTrait, FromQueryResult, Value};

use super::load::{COLUMNS, read_rows};
use super::order::{HAS_DEADLINE, oldest_ready};
use super::{QueueState, shelves};
use crate::database::{all_rows, sql};
use crate::queues::rules::{Row, Shelf, view};
use crate::vitals::QueueVitals;

/// Of an encrypted item's failure only the kind is read.
const FAILURES: &str = "
    SELECT q.name, count(*), max(f.id), (array_agg(f.error ORDER BY f.id DESC))[1]
    FROM queues q, LATERAL (
        SELECT id, CASE WHEN key_id IS NOT NULL AND error ->> 'kind' IN ('business', 'technical')
                        THEN error || jsonb_build_object('message', '', 'encrypted', true) ELSE error END AS error
        FROM items_failed WHERE queue_id = q.id ORDER BY updated_at DESC LIMIT 1000) f
    WHERE q.id = ANY ($1)
    GROUP BY q.name, f.error ->> 'kind', f.error ->> 'encrypted',
             regexp_replace(left(f.error ->> 'message', 200), '[0-9]+', '0', 'g')
    ORDER BY 2 DESC, 3 DESC LIMIT 50";

pub(super) fn ids(queues: &[QueueId]) -> Value {
    Vec::from_iter(queues.iter().map(|queue| queue.0)).into()
}

pub async fn attention(db: &impl ConnectionTrait, queues: &[QueueId]) -> Result<Attention> {
    let abandoned = format!(
        "SELECT q.name, {}, a.id, NULL::jsonb FROM queues q {},
         LATERAL (SELECT id FROM items_abandoned WHERE queue_id = q.id ORDER BY updated_at DESC LIMIT 1) a
         WHERE q.id = ANY ($1) ORDER BY 2 DESC, 1",
        shelves::count(|shelf| shelf == Shelf::Abandoned),
        QueueState::JOIN,
    );
    let missed_deadlines = format!(
        "SELECT q.name, count(*), min(m.id), NULL::jsonb
         FROM queues q, LATERAL (
            SELECT id FROM items i WHERE {} AND queue_id = q.id
            AND {HAS_DEADLINE} AND deadline < (SELECT clock()) LIMIT 10000) m
         WHERE q.id = ANY ($1) GROUP BY q.name ORDER BY 2 DESC, 1",
        shelves::among(Shelf::is_unfinished),
    );
    Ok(Attention {
        abandoned: groups(db, &abandoned, queues).await?,
        failures: groups(db, FAILURES, queues).await?,
        missed_deadlines: groups(db, &missed_deadlines, queues).await?,
    })
}

async fn groups(
    db: &impl ConnectionTrait,
    select: &str,
    queues: &[QueueId],
) -> Result<Vec<ItemGroup>> {
    let group = |(queue, count, example, cause): (_, _, _, Option<serde_json::Value>)| {
        let cause = cause.map(serde_json::from_value).transpose().map_err(Error::internal)?;
        let cause =
            cause.map(
                |cause: ItemError| {
                    if cause.encrypted { view::withheld_error(cause.kind) } else { cause }
                },
            );
        Ok(ItemGroup { queue, count, example, cause })
    };
    all_rows(db, sql(select, [ids(queues)])).await?.into_iter().map(group).collect()
}

/// The items that have a lock, those in progress included, by id and without their content.
pub async fn locked(
    db: &impl ConnectionTrait,
    queues: &[QueueId],
    after: ItemId,
    most: usize,
) -> Result<Vec<Row>> {
    let select = format!(
        "SELECT {COLUMNS}, NULL::text, NULL::text FROM (
            SELECT * FROM items_in_progress
            UNION ALL SELECT * FROM items WHERE {} AND locks IS NOT NULL) i
         WHERE i.queue_id = ANY ($1) AND i.id > $2 ORDER BY i.id + 0 LIMIT $3",
        shelves::among(|shelf| !matches!(shelf, Shelf::Ready | Shelf::InProgress)),
    );
    read_rows(db, sql(select, [ids(queues), after.into(), (most as i64).into()])).await
}

#[derive(FromQueryResult)]
pub struct Moment {
    pub at: DateTime,
    pub backlog: i64,
    /// The greatest backlog that any turn left since the moment before.
    pub peak: i64,
    pub processed: i64,
    pub failed: i64,
}

/// A queue's counts at the ends of so many `steps`, and before the first. The last moment is in the
/// future, so it has the present counts.
pub async fn moments(
    db: &impl ConnectionTrait,
    queue: QueueId,
    step_ms: i64,
    steps: i64,
) -> Result<Vec<Moment>> {
    let select = format!(
        "SELECT moment AS at, coalesce({backlog}, 0) AS backlog,
                (SELECT coalesce(max(greatest(peak, {backlog})), 0) FROM ledgers
                 WHERE queue_id = $1 AND at > moment - step AND at <= moment) AS peak,
                coalesce(l.processed, 0) AS processed, coalesce(l.failed, 0) AS failed
         FROM (SELECT $2 * interval '1 millisecond' AS step) s,
         LATERAL (SELECT date_bin(step, clock(), 'epoch') + step AS last) e,
         LATERAL generate_series(last - step * $3, last, step) moment
         LEFT JOIN LATERAL (SELECT * FROM ledgers WHERE queue_id = $1 AND at <= moment ORDER BY at DESC LIMIT 1) l ON true
         ORDER BY moment",
        backlog = shelves::count(Shelf::is_new),
    );
    Ok(Moment::find_by_statement(sql(select, [queue.into(), step_ms.into(), steps.into()]))
        .all(db)
        .await?)
}

/// What is shown of a queue beside its settings.
pub struct Standing {
    pub counts: Counts,
    pub oldest_ready_at: Option<DateTime>,
    pub key_name: Option<String>,
}

pub async fn standings(
    db: &impl ConnectionTrait,
    queues: &[QueueId],
) -> Result<HashMap<QueueId, Standing>> {
    let select = format!(
        "SELECT l.*, (SELECT name FROM vault_entries WHERE id = q.key_id) AS key_name,
                CASE WHEN l.front_priority IS NOT NULL THEN {} END AS oldest_ready_at
         FROM queues q {} WHERE q.id = ANY ($1)",
        oldest_ready("items_ready i WHERE i.queue_id = q.id"),
        QueueState::JOIN,
    );
    let read = |row: &sea_orm::QueryResult| {
        let (oldest_ready_at, key_name) =
            (row.try_get("", "oldest_ready_at")?, row.try_get("", "key_name")?);
        Ok((
            row.try_get("", "queue_id")?,
            Standing { counts: QueueState::read(row)?.counts(), oldest_ready_at, key_name },
        ))
    };
    db.query_all_raw(sql(select, [ids(queues)])).await?.iter().map(read).collect()
}

/// Every workspace's queues.
pub(crate) async fn vitals(db: &impl ConnectionTrait) -> Result<Vec<QueueVitals>> {
    let select = format!(
        "SELECT l.*, w.name AS workspace, q.name, q.paused,
                extract(epoch FROM clock() - CASE WHEN l.front_priority IS NOT NULL THEN {} END)::float8 AS waited
         FROM queues q JOIN workspaces w ON w.id = q.workspace_id {}",
        oldest_ready("items_ready i WHERE i.queue_id = q.id"),
        QueueState::JOIN,
    );
    let read = |row: &sea_orm::QueryResult| {
        Ok(QueueVitals {
            workspace: row.try_get("", "workspace")?,
            name: row.try_get("", "name")?,
            paused: row.try_get("", "paused")?,
            counts: QueueState::read(row)?.counts(),
            ever_processed: row.try_get("", "processed")?,
            ever_failed: row.try_get("", "failed")?,
            longest_wait_seconds: row.try_get::<Option<f64>>("", "waited")?.unwrap_or_default(),
        })
    };
    db.query_all_raw(sql(select, [])).await?.iter().map(read).collect()
}

/// The name of a queue that is encrypted under this key, or that has an item which is.
pub(crate) async fn queue_using_key(
    db: &impl ConnectionTrait,
    key: VaultEntryId,
) -> Result<Option<String>> {
    let select = "
        SELECT name FROM queues WHERE key_id = $1
        UNION ALL SELECT q.name FROM items i JOIN queues q ON q.id = i.queue_id WHERE i.key_id = $1 LIMIT 1";
    Ok(all_rows(db, sql(select, [key.into()])).await?.pop())
}

/// A subquery for how many items are `ready` in the queue whose id is the SQL expression `queue`.
pub(crate) fn ready_count(queue: &str) -> String {
    let ready = shelves::count(|shelf| shelf == Shelf::Ready);
    format!(
        "SELECT {ready} AS ready FROM ledgers WHERE queue_id = {queue} ORDER BY at DESC LIMIT 1"
    )
}

/// A subquery for the time `at` which each item of the queue `q` was abandoned, after `mark.since`.
/// An item's update time also moves when a person edits it, so its history decides.
pub(crate) fn abandoned_since_mark() -> String {
    "SELECT e.at FROM items_abandoned i JOIN item_events e ON e.item_id = i.id
     WHERE i.queue_id = q.id AND i.updated_at > mark.since AND e.kind = 'abandoned' AND e.at > mark.since"
        .to_owned()
}

/// Like [`abandoned_since_mark`], for the unfinished items whose deadline has passed.
pub(crate) fn overdue_since_mark() -> String {
    format!(
        "SELECT greatest(deadline, created_at) AS at FROM items i
         WHERE i.queue_id = q.id AND {} AND {HAS_DEADLINE}
           AND deadline <= (SELECT clock()) AND greatest(deadline, created_at) > mark.since",
        shelves::among(Shelf::is_unfinished),
    )
}
