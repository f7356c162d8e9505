//! What happened to an item, and who did it.

use std::collections::HashSet;

use muster_model::access::Actor;
use muster_model::items::{Attempt, Event, EventKind, LockOptions};
use muster_model::{DateTime, Error, ItemId, Page, Paging, Result, VaultEntryId};
use sea_orm::ConnectionTrait;

use super::rules::view;
use super::store::{self, history::StoredEvent};
use crate::database::sql;
use crate::vault::Keyring;
use crate::{Caller, Engine, paging};

/// `key` is the item's. What the keyring cannot open is left out.
fn event(row: StoredEvent, keyring: &Keyring, key: Option<VaultEntryId>) -> Result<Event> {
    let (kind, actor) = (row.kind, serde_json::from_value(row.actor).map_err(Error::internal)?);
    let mut event = Event::new(row.at, kind, actor, row.attempt);
    let message = row.message.filter(|_| keyring.require(key).is_ok()).and_then(|stored| {
        // A JSON string is from an older version, and the upkeep has yet to seal it.
        serde_json::from_str(&stored).ok().or_else(|| view::open_text(keyring, key, &stored))
    });
    event.detail = row.detail.map(|detail| match message.as_deref() {
        None | Some("") => detail,
        Some(message) => format!("{detail}: {message}"),
    });
    match row.content.and_then(|stored| view::open_json(keyring, key, &stored)) {
        Some(edit) if kind == EventKind::Edited => {
            event.edit = Some(serde_json::from_str(edit.as_str()).map_err(Error::internal)?);
        }
        output => event.output = output,
    }
    Ok(event)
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
        let rows = store::history::page(&self.db, id, after, size + 1).await?;
        let fitting = rows.iter().take_while(|row| row.fits).count();
        paging::cut(self.events(caller, rows).await?, size.min(fitting), |event| event.at)
    }

    /// Opens what the caller may see of them. RSA is slow, so decryption has a thread of its own.
    async fn events(&self, caller: &Caller, rows: Vec<StoredEvent>) -> Result<Vec<Event>> {
        let (key, mut keyring) = (rows.first().and_then(|row| row.key_id), Keyring::default());
        let granted = key.filter(|&key| caller.was_granted_entry(key));
        keyring.load(self, &self.db, granted.into_iter().collect()).await?;
        let open = move || -> Result<Vec<_>> {
            rows.into_iter().map(|row| event(row, &keyring, key)).collect()
        };
        match granted {
            Some(_) => tokio::task::spawn_blocking(open).await.map_err(Error::internal)?,
            None => open(),
        }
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
        let rows = store::history::of_attempts(&self.db, id).await?;
        let mut attempts: Vec<Attempt> = Vec::new();
        for event in self.events(caller, rows).await? {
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
