//! What runs and the launcher need to know of queues.

use muster_model::access::Actor;
use muster_model::queues::Counts;
use muster_model::search::{Filters, ItemType};
use muster_model::{DateTime, Error, QueueId, Result, RunId};
use sea_orm::ConnectionTrait;

use super::order::oldest_ready;
use super::{QueueState, Turn, Wanted, shelves};
use crate::database::{Bindings, one_row, sql};
use crate::queues::rules::attempts::lose_run;
use crate::queues::rules::{Search, Shelf};
use crate::write::Write;

/// Frees all that a run holds. Call it in the write that ends the run, after its row is updated.
pub(crate) async fn release_run(write: &mut Write, run: &Actor, succeeded: bool) -> Result<()> {
    // In order of id, so that two runs that end together cannot deadlock.
    let enrolled =
        sql("SELECT queue_id FROM run_queues WHERE run_id = $1 ORDER BY queue_id", [run.id.into()]);
    for queue in write.tx.query_all_raw(enrolled).await? {
        let queue: QueueId = queue.try_get_by_index(0)?;
        let mut turn = match Turn::open(write, queue, Wanted::default()).await {
            Err(deleted) if deleted.code == muster_model::Code::NotFound => continue,
            turn => turn?,
        };
        turn.plan_freely().await?;
        let values = [queue.into(), run.id.into()];
        let claimed =
            format!("{} AND i.queue_id = $1 AND i.run_id = $2", shelves::only(Shelf::InProgress));
        let locked = format!(
            "i.queue_id = $1 AND {}",
            has_lock("$2::bigint", "(@.until == null || @.holds == true)")
        );
        for condition in [claimed, locked] {
            turn.change_all(&condition, &values, |plan, row| lose_run(plan, row, run, succeeded))
                .await?;
        }
        turn.close().await?;
    }
    Ok(())
}

/// Whether item `i` has a lock, owned by the run `run`, that passes the JSON path's `test`.
fn has_lock(run: &str, test: &str) -> String {
    format!(
        r#"i.locks IS NOT NULL AND jsonb_path_exists(i.locks,
           '$.* ? (@.owner.kind == "run" && @.owner.id == $run && {test})', jsonb_build_object('run', {run}))"#
    )
}

/// A queue as one launch condition sees it.
pub(crate) struct Demand {
    /// Ready items that the condition counts. Past the number that was asked for it may stop counting.
    pub counted: i64,
    /// Items that the given runs hold.
    pub held: i64,
    /// Those of the runs that have not yet taken an item.
    pub fresh: i64,
    /// Since when the longest-waiting counted item has been ready.
    pub oldest_ready_at: Option<DateTime>,
    pub counts: Counts,
    pub paused: bool,
}

/// It is one statement, so an item that is being claimed is counted once, as ready or as held.
pub(crate) async fn demand(
    db: &impl ConnectionTrait,
    queue: QueueId,
    item_type: ItemType,
    tags: &[String],
    most: i64,
    runs: &[RunId],
) -> Result<Demand> {
    let mut bindings = Bindings::default();
    let filters = Filters { tags: tags.to_vec(), ..Filters::default() };
    let ready = Search::ready(filters).from(queue, &mut bindings)
        + match item_type {
            ItemType::All => "",
            ItemType::FirstAttempts => " AND i.attempts_used = 0",
            ItemType::Retries => " AND i.attempts_used > 0",
        };
    let counted = match (item_type, tags) {
        (ItemType::All, []) => "NULL::bigint".to_owned(),
        _ => format!(
            "(SELECT count(*) FROM (SELECT FROM {ready} LIMIT {}) counted)",
            bindings.bind(most.max(0))
        ),
    };
    let (queue, runs) =
        (bindings.bind(queue), bindings.bind(Vec::from_iter(runs.iter().map(|run| run.0))));
    let select = format!(
        "SELECT l.*, q.paused, {counted} AS counted, CASE WHEN l.front_priority IS NOT NULL THEN {oldest} END AS oldest_ready_at,
            (SELECT count(*) FROM items_in_progress WHERE queue_id = {queue} AND run_id = ANY ({runs}))
            + (SELECT count(*) FROM items_locked i WHERE i.queue_id = {queue}
               AND EXISTS (SELECT FROM unnest({runs}) run WHERE {collected})) AS held,
            cardinality({runs})
            - (SELECT count(*) FROM run_queues WHERE queue_id = {queue} AND run_id = ANY ({runs}) AND took) AS fresh
         FROM queues q {state} WHERE q.id = {queue}",
        oldest = oldest_ready(&ready),
        collected = has_lock("run", "@.holds == true"),
        state = QueueState::JOIN,
    );
    let row = db
        .query_one_raw(bindings.statement(select))
        .await?
        .ok_or_else(|| Error::not_found("such queue any more"))?;
    let counts = QueueState::read(&row)?.counts();
    Ok(Demand {
        counted: row.try_get::<Option<i64>>("", "counted")?.unwrap_or(counts.ready),
        held: row.try_get("", "held")?,
        fresh: row.try_get("", "fresh")?,
        oldest_ready_at: row.try_get("", "oldest_ready_at")?,
        counts,
        paused: row.try_get("", "paused")?,
    })
}

/// Whether the run has completed or failed any item.
pub(crate) async fn has_reported(db: &impl ConnectionTrait, run: RunId) -> Result<bool> {
    let reported =
        sql("SELECT EXISTS (SELECT FROM run_queues WHERE run_id = $1 AND reported)", [run.into()]);
    Ok(one_row(db, reported).await?.try_get_by_index(0)?)
}
