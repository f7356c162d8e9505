//! Writing all that a turn changed, in one statement.

use std::collections::BTreeMap;
use std::sync::Arc;

use muster_model::access::{Actor, ActorKind};
use muster_model::items::Event;
use muster_model::{DateTime, ItemId, QueueId, Result};
use sea_orm::{ConnectionTrait, Statement, Value};
use serde::Serialize;
use strum::VariantArray;

use super::compound::Compound;
use super::row::NEVER;
use super::{Ledger, Row, Shelf};
use crate::database::sql;
use crate::request_keys::Remembered;

/// What a turn has changed and not yet written.
#[derive(Default)]
pub(super) struct Unsaved {
    /// Each changed item, with the shelf on which the database has it.
    pub moved: BTreeMap<ItemId, Option<Shelf>>,
    pub deleted: Vec<i64>,
    pub bodies: Vec<(ItemId, Actor, Arc<str>)>,
    /// Whether each is now in use.
    pub references: BTreeMap<String, bool>,
    pub events: Vec<(ItemId, Event)>,
    pub new_keys: BTreeMap<String, Remembered>,
    /// Rare writes, which follow the rest in order.
    pub statements: Vec<Statement>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these types have no map with keys that are not text")
}

impl Unsaved {
    /// `rows` are the moved items that still exist. `ledger` is given at the end of a turn, with
    /// the time of the ledger that it follows.
    pub async fn save(
        self,
        db: &impl ConnectionTrait,
        queue: QueueId,
        now: DateTime,
        rows: &[&Row],
        ledger: Option<(&Ledger, DateTime)>,
    ) -> Result<()> {
        let mut save = Compound::default();
        self.move_rows(&mut save, queue, now, rows);
        self.append(&mut save, queue);
        if let Some((ledger, previous)) = ledger {
            append_ledger(&mut save, queue, ledger, previous);
        }
        let erased =
            (!self.deleted.is_empty()).then(|| erase("SELECT unnest($1)", [self.deleted.into()]));
        for statement in save.statement().into_iter().chain(self.statements).chain(erased) {
            db.execute_raw(statement).await?;
        }
        Ok(())
    }

    fn move_rows(&self, save: &mut Compound, queue: QueueId, now: DateTime, rows: &[&Row]) {
        let mut after_deletes = String::from("WHERE true");
        for &shelf in Shelf::VARIANTS {
            let ids: Vec<_> = self
                .moved
                .iter()
                .filter(|(_, from)| **from == Some(shelf))
                .map(|(id, _)| id.0)
                .collect();
            if ids.is_empty() {
                continue;
            }
            let mut delete = format!(
                "DELETE FROM {} WHERE id = ANY ({})",
                shelf.table(),
                save.bindings.bind(ids)
            );
            // Parts run in no set order. A row that stays on its shelf must be gone before it returns.
            if rows.iter().any(|row| row.shelf == Some(shelf) && self.moved[&row.id] == Some(shelf))
            {
                delete += " RETURNING 1";
                after_deletes +=
                    &format!(" AND (SELECT count(*) FROM part{}) >= 0", save.parts.len());
            }
            save.parts.push(delete);
        }
        if rows.is_empty() {
            return;
        }
        let text = String::new;
        let tags = "CASE WHEN tags <> '' THEN ARRAY(SELECT json_array_elements_text(?::json)) END";
        save.insert(rows)
            .constant("queue_id", queue)
            .column("id", |row| row.id.0)
            .column("shelf", |row| row.shelf.expect("a row that was put has a shelf") as i16)
            .column("created_at", |row| row.created_at)
            .column("updated_at", |row| row.updated_at)
            .column("deadline", |row| row.deadline.unwrap_or(NEVER))
            .column("priority", |row| row.priority)
            .column("attempt", |row| row.attempt)
            .column("attempts_used", |row| row.attempts_used)
            .column("max_attempts", |row| row.max_attempts)
            .column("revision", |row| row.revision)
            .column("size", |row| row.size as i32)
            .optional("since", "?", NEVER, |row| row.since)
            .optional("run_id", "?", 0, |row| row.run.as_ref().map(|run| run.id))
            .optional("run_name", "?", text(), |row| row.run.as_ref().map(|run| run.name.clone()))
            .optional("not_before", "?", NEVER, |row| row.not_before)
            .optional("wake_at", "?", NEVER, |row| row.wake_at(now))
            .optional("key_id", "?", 0, |row| row.key.map(|key| key.0))
            .optional("reference", "?", text(), |row| row.reference.clone())
            .optional("tags", tags, text(), |row| (!row.tags.is_empty()).then(|| json(&row.tags)))
            .optional("progress", "?", text(), |row| row.progress.clone())
            .optional("error", "?::jsonb", text(), |row| row.error.as_ref().map(json))
            .optional("locks", "?::jsonb", text(), |row| row.locks.as_ref().map(json))
            .optional("output", "?", text(), |row| row.output.as_deref().map(str::to_owned))
            .into_table("items", &after_deletes);
    }

    fn append(&self, save: &mut Compound, queue: QueueId) {
        if !self.bodies.is_empty() {
            save.insert(&self.bodies)
                .constant("queue_id", queue)
                .column("id", |(id, ..)| id.0)
                .optional("added_by_run", "?", 0, |(_, by, _)| {
                    (by.kind == ActorKind::Run).then_some(by.id)
                })
                .optional("added_by_user", "?", 0, |(_, by, _)| {
                    (by.kind != ActorKind::Run).then_some(by.id)
                })
                .column("data", |(.., data)| data.to_string())
                .into_table("item_bodies", "");
        }
        let references = |wanted| {
            Vec::from_iter(
                self.references
                    .iter()
                    .filter(|(_, used)| **used == wanted)
                    .map(|(text, _)| text.clone()),
            )
        };
        let (taken, freed) = (references(true), references(false));
        if !taken.is_empty() {
            save.insert(&taken)
                .constant("queue_id", queue)
                .column("reference", String::clone)
                .into_table("item_references", "");
        }
        if !freed.is_empty() {
            let (queue, freed) = (save.bindings.bind(queue), save.bindings.bind(freed));
            save.parts.push(format!(
                "DELETE FROM item_references WHERE queue_id = {queue} AND reference = ANY ({freed})"
            ));
        }
        if !self.events.is_empty() {
            save.insert(&self.events)
                .column("item_id", |(id, _)| id.0)
                .column("at", |(_, event)| event.at)
                .column("kind", |(_, event)| event.kind.to_string())
                .optional("actor", "?::jsonb", String::new(), |(_, event)| Some(json(&event.actor)))
                .optional("attempt", "?", 0, |(_, event)| event.attempt)
                .optional("detail", "?", String::new(), |(_, event)| event.detail.clone())
                .into_table("item_events", "");
        }
        if !self.new_keys.is_empty() {
            save.insert(&Vec::from_iter(&self.new_keys))
                .column("key", |(key, _)| key.to_string())
                .column("fingerprint", |(_, known)| known.fingerprint)
                .column("answer", |(_, known)| known.answer.clone())
                .into_table("request_keys", "");
        }
    }
}

fn append_ledger(save: &mut Compound, queue: QueueId, ledger: &Ledger, previous: DateTime) {
    let queue = save.bindings.bind(queue);
    let values: [Value; 8] = [
        ledger.at.into(),
        ledger.counts.to_vec().into(),
        ledger.processed.into(),
        ledger.failed.into(),
        ledger.next_wake.into(),
        ledger.front.map(|front| front.priority).into(),
        ledger.front.map(|front| front.deadline).into(),
        ledger.front.map(|front| front.at).into(),
    ];
    let values = values.map(|value| save.bindings.bind(value)).join(", ");
    save.parts.push(format!("INSERT INTO ledgers VALUES ({queue}, {values})"));
    let superseded =
        Some(previous).filter(|previous| previous.timestamp() / 10 == ledger.at.timestamp() / 10);
    save.parts.push(format!(
        "DELETE FROM ledgers WHERE queue_id = {queue} AND at = {}",
        save.bindings.bind(superseded)
    ));
}

/// Deletes what belongs to the items whose ids `select` yields, other than their rows in `items`.
pub fn erase(select: &str, values: impl IntoIterator<Item = Value>) -> Statement {
    let delete = format!(
        "WITH gone (id) AS ({select}),
         events AS (DELETE FROM item_events WHERE item_id = ANY (ARRAY(TABLE gone))),
         files AS (DELETE FROM item_files WHERE item_id = ANY (ARRAY(TABLE gone)))
         DELETE FROM item_bodies WHERE id = ANY (ARRAY(TABLE gone))"
    );
    sql(delete, values)
}
