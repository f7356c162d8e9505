//! Writing all that a turn changed, in one statement.

use std::collections::BTreeMap;
use std::sync::Arc;

use muster_model::access::{Actor, ActorKind};
use muster_model::items::Event;
use muster_model::{DateTime, ItemId, QueueId, Result};
use sea_orm::{ConnectionTrait, Statement, Value};
use sqlx::postgres::types::PgRecordEncoder;
use sqlx::types::Json;
use strum::{EnumCount, VariantArray};

use super::compound::{Compound, Encoded};
use super::row::NEVER;
use super::{Ledger, Row, Shelf};
use crate::database::sql;
use crate::request_keys::Remembered;
use crate::runs::log;
use crate::transaction::Transaction;

/// What a turn has changed and not yet written.
#[derive(Default)]
pub(super) struct Unsaved {
    /// Each changed item, with the shelf on which the database has it.
    pub moved: BTreeMap<ItemId, Option<Shelf>>,
    /// The shelves to which one of those was put back.
    pub stayed: [bool; Shelf::COUNT],
    /// Whether any of those is in `ready_tags`.
    pub moved_tags: bool,
    pub deleted: Vec<i64>,
    /// Each with who added it.
    pub bodies: Vec<(ItemId, (ActorKind, i64), Arc<str>)>,
    /// Whether each is now in use.
    pub references: BTreeMap<String, bool>,
    pub events: Vec<(ItemId, Event)>,
    pub new_keys: BTreeMap<String, Remembered>,
    /// New answers for keys that are stored already.
    pub answers: BTreeMap<String, String>,
    pub log: Vec<log::Entry>,
    /// Rare writes, which follow the rest in order.
    pub statements: Vec<Statement>,
}

/// One statement in the making.
pub(super) struct Save {
    pub compound: Compound,
    pub queue: QueueId,
    pub now: DateTime,
    /// A condition without which no part changes anything.
    pub only_if: String,
}

impl Unsaved {
    pub fn add_body(&mut self, id: ItemId, by: &Actor, data: Arc<str>) {
        self.bodies.push((id, (by.kind, by.id), data));
    }

    pub fn fits_one_statement(&self) -> bool {
        self.statements.is_empty() && self.deleted.is_empty()
    }

    /// Whether the row has never been on its shelf, so that writing it there depends on no earlier turn.
    pub fn is_newcomer(&self, row: &Row) -> bool {
        match (self.moved[&row.id], row.shelf) {
            (None, _) => true,
            (from, to) if from == to => false,
            (_, Some(Shelf::InProgress)) => row.attempt == 1,
            (_, to) => to == Some(Shelf::Processed),
        }
    }

    pub fn add_bodies_to(&self, save: &mut Save) {
        let queue = save.queue.0;
        save.insert("item_bodies", &self.bodies, |(id, (kind, by), data), to| {
            let is_run = *kind == ActorKind::Run;
            to.encode(id.0)?.encode(queue)?;
            to.encode(is_run.then_some(by))?.encode((!is_run).then_some(by))?.encode(&**data)?;
            Ok(())
        });
    }

    /// Adds all else that fits one statement. `rows` are the moved items that are still to be shelved.
    pub fn add_to(&self, save: &mut Save, rows: &[&Row]) {
        let after_deletes = self.unshelve(save);
        save.shelve(rows, &after_deletes);
        self.use_references(save);
        self.remember(save);
        save.insert("item_events", &self.events, |(id, event), to| {
            to.encode(id.0)?.encode(event.at)?.encode(event.kind.to_string())?;
            to.encode(Json(&event.actor))?.encode(event.attempt)?.encode(&event.detail)?;
            Ok(())
        });
        if !self.log.is_empty() {
            let (runs, levels, texts) = log::columns(&self.log);
            let Save { compound, only_if, .. } = save;
            let arrays = [compound.bind(runs), compound.bind(levels), compound.bind(texts)];
            compound.push(log::append_statement(&arrays.join(", "), only_if));
        }
    }

    /// Runs what [`Self::add_to`] left out.
    pub async fn save_the_rest(self, db: &Transaction) -> Result<()> {
        let erased =
            (!self.deleted.is_empty()).then(|| erase("SELECT unnest($1)", [self.deleted.into()]));
        for statement in self.statements.into_iter().chain(erased) {
            db.execute_raw(statement).await?;
        }
        Ok(())
    }

    /// Returns the condition under which the rows may be shelved again.
    fn unshelve(&self, save: &mut Save) -> String {
        let Save { compound, only_if, .. } = save;
        let mut leaving: [Vec<i64>; Shelf::COUNT] = Default::default();
        for (id, from) in &self.moved {
            from.iter().for_each(|&shelf| leaving[shelf as usize].push(id.0));
        }
        let mut after_deletes = only_if.clone();
        for (&shelf, ids) in Shelf::VARIANTS.iter().zip(leaving).filter(|(_, ids)| !ids.is_empty())
        {
            let (stays, untags) =
                (self.stayed[shelf as usize], shelf == Shelf::Ready && self.moved_tags);
            let (table, ids) = (shelf.table(), compound.bind(ids));
            let returning = if stays || untags { "RETURNING *" } else { "" };
            let gone = compound.push(format!(
                "DELETE FROM {table} WHERE id = ANY ({ids}) AND {only_if} {returning}"
            ));
            // Parts run in no set order. A row that stays on its shelf must be gone before it returns.
            if stays {
                after_deletes += &format!(" AND (SELECT count(*) FROM {gone}) >= 0");
            }
            if untags {
                compound.push(format!(
                    "DELETE FROM ready_tags WHERE ctid = ANY (ARRAY(
                        SELECT (SELECT ctid FROM ready_tags t
                                WHERE (t.queue_id, t.tag, t.rank, t.deadline, t.created_at)
                                    = (i.queue_id, its.tag, ~i.priority, i.deadline, i.created_at))
                        FROM {gone} i, unnest(i.tags) its (tag)))"
                ));
            }
        }
        after_deletes
    }

    fn use_references(&self, save: &mut Save) {
        let references = |wanted| {
            let matching = self.references.iter().filter(|(_, used)| **used == wanted);
            Vec::from_iter(matching.map(|(text, _)| text.as_str()))
        };
        let (queue, freed) = (save.queue.0, references(false));
        save.insert("item_references", &references(true), |reference, to| {
            to.encode(queue)?.encode(reference).map(drop)
        });
        if !freed.is_empty() {
            let Save { compound, only_if, .. } = save;
            let (queue, freed) = (compound.bind(queue), compound.bind(freed));
            compound.push(format!(
                "DELETE FROM item_references WHERE queue_id = {queue} AND reference = ANY ({freed}) AND {only_if}"
            ));
        }
    }

    fn remember(&self, save: &mut Save) {
        let now = save.now;
        save.insert("request_keys", &Vec::from_iter(&self.new_keys), |(key, known), to| {
            to.encode(key)?.encode(known.fingerprint)?.encode(&known.answer)?.encode(now).map(drop)
        });
        if !self.answers.is_empty() {
            let Save { compound, only_if, .. } = save;
            let keys = compound.bind(Vec::from_iter(self.answers.keys().map(String::as_str)));
            let answers = compound.bind(Vec::from_iter(self.answers.values().map(String::as_str)));
            compound.push(format!(
                "UPDATE request_keys SET answer = ({answers})[array_position({keys}, key)]
                 WHERE key = ANY ({keys}) AND {only_if}"
            ));
        }
    }
}

/// The columns of `items`, in their order.
fn encode(row: &Row, now: DateTime, to: &mut PgRecordEncoder) -> Encoded {
    to.encode(row.id.0)?.encode(row.queue.0)?.encode(row.created_at)?.encode(row.updated_at)?;
    to.encode(row.deadline.unwrap_or(NEVER))?.encode(row.priority)?.encode(row.attempt)?;
    to.encode(row.attempts_used)?.encode(row.max_attempts)?.encode(row.revision)?;
    to.encode(row.size as i32)?.encode(row.shelf.map(|shelf| shelf as i16))?;
    to.encode(row.is_plain())?.encode(row.since)?;
    let run = row.run.as_ref();
    to.encode(run.map(|run| run.id))?.encode(run.map(|run| &run.name))?;
    to.encode(row.not_before)?.encode(row.wake_at(now))?.encode(row.key.map(|key| key.0))?;
    to.encode(&row.reference)?.encode(Some(&row.tags).filter(|tags| !tags.is_empty()))?;
    to.encode(&row.progress)?.encode(row.error.as_ref().map(Json))?;
    to.encode(row.locks.as_deref().map(Json))?.encode(row.output.as_deref())?;
    Ok(())
}

impl Save {
    pub fn new(queue: QueueId, now: DateTime) -> Self {
        Self { compound: Compound::default(), queue, now, only_if: "true".to_owned() }
    }

    pub fn shelve(&mut self, rows: &[&Row], condition: &str) {
        let Self { compound, only_if, now, .. } = self;
        if rows.is_empty() {
            return;
        }
        let new = compound.bind_rows("items", rows, |row, to| encode(row, *now, to));
        compound.push(format!("INSERT INTO items SELECT * FROM unnest({new}) WHERE {condition}"));
        if rows.iter().any(|row| row.shelf == Some(Shelf::Ready) && !row.tags.is_empty()) {
            compound.push(format!(
                "INSERT INTO ready_tags SELECT queue_id, deadline, created_at, id, ~priority, unnest(tags)
                 FROM unnest({new}) WHERE shelf = 0 AND {only_if}"
            ));
        }
    }

    fn insert<T>(
        &mut self,
        table: &'static str,
        rows: &[T],
        fields: impl Fn(&T, &mut PgRecordEncoder) -> Encoded,
    ) {
        if !rows.is_empty() {
            let Self { compound, only_if, .. } = self;
            let rows = compound.bind_rows(table, rows, |row, to| fields(row, to));
            compound
                .push(format!("INSERT INTO {table} SELECT * FROM unnest({rows}) WHERE {only_if}"));
        }
    }

    /// `previous` is the time of the ledger that it follows.
    pub fn append_ledger(&mut self, ledger: &Ledger, previous: DateTime) {
        let Self { compound, only_if, .. } = self;
        let queue = compound.bind(self.queue.0);
        let values = [
            compound.bind(ledger.at),
            compound.bind(ledger.counts),
            compound.bind(ledger.processed),
            compound.bind(ledger.failed),
            compound.bind(ledger.next_wake),
            compound.bind(ledger.front.map(|front| front.priority)),
            compound.bind(ledger.front.map(|front| front.deadline)),
            compound.bind(ledger.front.map(|front| front.at)),
        ];
        let values = values.join(", ");
        compound.push(format!("INSERT INTO ledgers SELECT {queue}, {values} WHERE {only_if}"));
        let superseded = previous.timestamp() / 10 == ledger.at.timestamp() / 10;
        let at = compound.bind(superseded.then_some(previous));
        compound.push(format!(
            "DELETE FROM ledgers WHERE queue_id = {queue} AND at = {at} AND {only_if}"
        ));
    }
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
