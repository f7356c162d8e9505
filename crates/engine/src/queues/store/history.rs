//! Reading an item's history.

use muster_model::access::Actor;
use muster_model::items::EventKind;
use muster_model::{DateTime, Error, ItemId, Result, VaultEntryId, limits};
use sea_orm::{ConnectionTrait, FromQueryResult};

use crate::database::{all_rows, sql};
use crate::queues::rules::Shelf;

/// The recorded events, with those that only the item's own rows tell of.
const EVENTS: &str = "
    WITH item AS (SELECT *, jsonb_build_object('kind', 'run', 'id', run_id, 'name', run_name) AS run FROM items WHERE id = $1)
    SELECT *, (SELECT key_id FROM item) FROM (
        SELECT item.created_at AS at, 'added' AS kind, NULL::integer AS attempt, NULL AS detail, jsonb_build_object(
            'kind', CASE WHEN b.added_by_run IS NOT NULL THEN 'run' WHEN u.service_of IS NULL THEN 'user' ELSE 'service_account' END,
            'id', coalesce(b.added_by_run, b.added_by_user), 'name', coalesce(r.name, u.full_name, 'deleted')) AS actor,
            NULL::text AS message, NULL::text AS content
        FROM item JOIN item_bodies b USING (id)
        LEFT JOIN runs r ON r.id = b.added_by_run LEFT JOIN users u ON u.id = b.added_by_user
        UNION ALL SELECT since, 'claimed', attempt, NULL, run, NULL, NULL FROM item WHERE run_id IS NOT NULL AND since IS NOT NULL
        UNION ALL SELECT updated_at, 'completed', CASE WHEN since IS NOT NULL THEN attempt END, NULL, run, NULL, NULL
        FROM item WHERE run_id IS NOT NULL AND shelf = $2
        UNION ALL SELECT at, kind, attempt, detail, actor, message, content FROM item_events WHERE item_id = $1
    ) events";
const ALL_BUT_CONTENT: &str = "at, kind, attempt, detail, actor, message, key_id";

/// Its message and its content are as stored, and so sealed if the item has a key.
#[derive(FromQueryResult)]
pub struct StoredEvent {
    pub at: DateTime,
    pub kind: EventKind,
    pub attempt: Option<i32>,
    pub detail: Option<String>,
    pub actor: serde_json::Value,
    pub message: Option<String>,
    pub content: Option<String>,
    pub key_id: Option<VaultEntryId>,
    /// False once a page has as much content as it may. This event then comes without its own.
    pub fits: bool,
}

/// Oldest first. Each edit may hold two versions of a large item, so a page also ends at a size.
pub async fn page(
    db: &impl ConnectionTrait,
    id: ItemId,
    after: Option<DateTime>,
    size: usize,
) -> Result<Vec<StoredEvent>> {
    let select = format!(
        "SELECT {ALL_BUT_CONTENT}, fits, CASE WHEN fits THEN content END AS content FROM (
            SELECT *, coalesce(sum(octet_length(content)) OVER (ORDER BY at), 0) <= {most} AS fits
            FROM ({EVENTS} WHERE $3::timestamptz IS NULL OR at > $3 ORDER BY at LIMIT $4) page
         ) weighed ORDER BY at",
        most = limits::REQUEST_BYTES,
    );
    let values = [id.into(), (Shelf::Processed as i16).into(), after.into(), (size as i64).into()];
    Ok(StoredEvent::find_by_statement(sql(select, values)).all(db).await?)
}

/// The events that begin or end an attempt, oldest first and without their content.
pub async fn of_attempts(db: &impl ConnectionTrait, id: ItemId) -> Result<Vec<StoredEvent>> {
    let select = format!(
        "SELECT {ALL_BUT_CONTENT}, NULL::text AS content, true AS fits FROM ({EVENTS}) e
         WHERE attempt IS NOT NULL OR kind IN ('abandoned', 'requeued', 'late_result') ORDER BY at"
    );
    let values = [id.into(), (Shelf::Processed as i16).into()];
    Ok(StoredEvent::find_by_statement(sql(select, values)).all(db).await?)
}

/// Who made the item's latest change, as far as its history tells.
pub async fn last_changer(db: &impl ConnectionTrait, id: ItemId) -> Result<Option<Actor>> {
    let select = format!(
        "SELECT actor FROM ({EVENTS}) e
         WHERE kind NOT IN ('locked', 'unlocked', 'late_result') ORDER BY at DESC LIMIT 1"
    );
    let actor =
        all_rows(db, sql(select, [id.into(), (Shelf::Processed as i16).into()])).await?.pop();
    actor.map(serde_json::from_value).transpose().map_err(Error::internal)
}
