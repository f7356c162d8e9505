//! What happened to an item, and who did it.

use std::collections::HashSet;

use muster_model::access::Actor;
use muster_model::items::{Attempt, Event, EventKind, LockOptions};
use muster_model::{DateTime, Error, ItemId, Page, Paging, Result};
use sea_orm::{ConnectionTrait, QueryResult};

use super::store::Shelf;
use crate::database::sql;
use crate::{Caller, Engine, paging};

/// The recorded events, with those that only the item's own rows tell of.
const EVENTS: &str = "
    WITH item AS (SELECT *, jsonb_build_object('kind', 'run', 'id', run_id, 'name', run_name) AS run FROM items WHERE id = $1)
    SELECT * FROM (
        SELECT item.created_at AS at, 'added' AS kind, NULL::integer AS attempt, NULL AS detail, jsonb_build_object(
            'kind', CASE WHEN b.added_by_run IS NOT NULL THEN 'run' WHEN u.service_of IS NULL THEN 'user' ELSE 'service_account' END,
            'id', coalesce(b.added_by_run, b.added_by_user), 'name', coalesce(r.name, u.full_name, 'deleted')) AS actor
        FROM item JOIN item_bodies b USING (id)
        LEFT JOIN runs r ON r.id = b.added_by_run LEFT JOIN users u ON u.id = b.added_by_user
        UNION ALL SELECT since, 'claimed', attempt, NULL, run FROM item WHERE run_id IS NOT NULL AND since IS NOT NULL
        UNION ALL SELECT updated_at, 'completed', CASE WHEN since IS NOT NULL THEN attempt END, NULL, run
        FROM item WHERE run_id IS NOT NULL AND shelf = $2
        UNION ALL SELECT at, kind, attempt, detail, actor FROM item_events WHERE item_id = $1
    ) events";

fn event(row: &QueryResult) -> Result<Event> {
    Ok(Event {
        at: row.try_get("", "at")?,
        kind: row.try_get("", "kind")?,
        actor: serde_json::from_value(row.try_get("", "actor")?).map_err(Error::internal)?,
        attempt: row.try_get("", "attempt")?,
        detail: row.try_get("", "detail")?,
    })
}

impl Engine {
    /// Oldest first.
    pub async fn item_history(
        &self,
        caller: &Caller,
        id: ItemId,
        paging: &Paging,
    ) -> Result<Page<Event>> {
        self.item(caller, id, LockOptions::default()).await?;
        let (size, after) = (paging.size()?, paging::decode::<DateTime>(paging.cursor.as_deref())?);
        let select =
            format!("{EVENTS} WHERE $3::timestamptz IS NULL OR at > $3 ORDER BY at LIMIT $4");
        let values =
            [id.into(), (Shelf::Processed as i16).into(), after.into(), (size as i64 + 1).into()];
        let events = self.db.query_all_raw(sql(select, values)).await?;
        paging::cut(events.iter().map(event).collect::<Result<_>>()?, size, |event| event.at)
    }

    /// Newest first. A lost run's work on an item that it had collected is among them, numbered 0.
    pub async fn item_attempts(
        &self,
        caller: &Caller,
        id: ItemId,
        paging: &Paging,
    ) -> Result<Page<Attempt>> {
        self.item(caller, id, LockOptions::default()).await?;
        let (size, before) =
            (paging.size()?, paging::decode::<DateTime>(paging.cursor.as_deref())?);
        let select = format!(
            "{EVENTS} WHERE attempt IS NOT NULL OR kind IN ('abandoned', 'requeued', 'late_result') ORDER BY at"
        );
        let mut attempts: Vec<Attempt> = Vec::new();
        for row in self
            .db
            .query_all_raw(sql(select, [id.into(), (Shelf::Processed as i16).into()]))
            .await?
        {
            let event = event(&row)?;
            let of_event = |attempt: &&mut Attempt| {
                event.attempt.is_none_or(|number| number == attempt.number)
            };
            match (event.kind, event.attempt) {
                (EventKind::Claimed, _) => attempts.push(begun(event)),
                (EventKind::LateResult, _) => attempts
                    .iter_mut()
                    .rfind(of_event)
                    .into_iter()
                    .for_each(|attempt| attempt.late_result = Some(event.clone())),
                (_, Some(_)) => attempts
                    .iter_mut()
                    .rfind(of_event)
                    .into_iter()
                    .for_each(|attempt| attempt.end = Some(event.clone())),
                (_, None) => attempts.push(Attempt { end: Some(event.clone()), ..begun(event) }),
            }
        }
        let is_older = |attempt: &Attempt| before.is_none_or(|before| attempt.started_at < before);
        let page =
            paging::cut(attempts.into_iter().rev().filter(is_older).collect(), size, |attempt| {
                attempt.started_at
            })?;
        let alive = self.living(page.items.iter().map(|attempt| &attempt.run)).await?;
        Ok(page.map(|attempt| Attempt { run_alive: alive.contains(&attempt.run.id), ..attempt }))
    }

    async fn living(&self, runs: impl Iterator<Item = &Actor>) -> Result<HashSet<i64>> {
        let runs: Vec<_> = runs.map(|run| run.id).collect();
        let alive = self
            .db
            .query_all_raw(sql(
                "SELECT id FROM runs WHERE id = ANY ($1) AND ended_at IS NULL",
                [runs.into()],
            ))
            .await?;
        alive.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
    }
}

fn begun(claim: Event) -> Attempt {
    let number = claim.attempt.unwrap_or_default();
    Attempt {
        number,
        run: claim.actor,
        run_alive: false,
        started_at: claim.at,
        end: None,
        late_result: None,
    }
}
