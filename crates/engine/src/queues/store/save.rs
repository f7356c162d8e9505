//! What a turn changed, as the parts of a statement.

use std::collections::BTreeMap;

use muster_model::{DateTime, Error, ItemId, QueueId, Result};
use sea_orm::{ConnectionTrait, Statement, Value};

use super::QueueState;
use super::binding::{MANY, Stored, select};
use super::columns::{Body, Key, Reference, Shelved};
use super::compound::Compound;
use super::shelves::{self, Shelves};
use crate::database::sql;
use crate::queues::rules::{HistoryEntry, Row, Shelf};
use crate::request_keys::Remembered;
use crate::runs::log;
use crate::transaction::Transaction;

/// What a turn has changed and not yet written.
#[derive(Default)]
pub(super) struct Unsaved {
    /// Each changed item, with the shelf on which the database has it.
    pub moved: BTreeMap<ItemId, Option<Shelf>>,
    /// The shelves to which one of those was put back.
    pub stayed: Shelves,
    /// Whether any of those is in `ready_tags`.
    pub moved_tags: bool,
    pub deleted: Vec<i64>,
    pub bodies: Vec<Body>,
    /// Whether each is now in use.
    pub references: BTreeMap<String, bool>,
    pub events: Vec<HistoryEntry>,
    pub new_keys: BTreeMap<String, Remembered>,
    /// New answers for keys that are stored already.
    pub answers: BTreeMap<String, String>,
    pub log: Vec<log::Entry>,
    /// Rare writes, which follow the rest in order. Each has the number of rows that it must change, if that is known.
    pub statements: Vec<(Statement, Option<u64>)>,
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

    /// Adds all else that fits one statement. `rows` are the moved items that are still to be shelved.
    pub fn add_to(&self, save: &mut Save, rows: &[&Row]) {
        let after_deletes = self.unshelve(save);
        save.shelve(rows, &after_deletes);
        self.use_references(save);
        self.remember(save);
        save.insert(&self.events);
        if !self.log.is_empty() {
            let (runs, levels, texts) = log::columns(&self.log);
            let Save { compound, only_if, .. } = save;
            let arrays = [compound.bind(runs), compound.bind(levels), compound.bind(texts)];
            compound.push(log::append_statement(&arrays.join(", "), only_if));
        }
    }

    /// Runs what [`Self::add_to`] left out.
    pub async fn save_the_rest(self, db: &Transaction) -> Result<()> {
        for (statement, expected) in self.statements {
            let changed = db.execute_raw(statement).await?.rows_affected();
            if let Some(expected) = expected.filter(|&expected| expected != changed) {
                return Err(Error::internal(format!(
                    "a turn changed {changed} rows, and expected {expected}"
                )));
            }
        }
        if !self.deleted.is_empty() {
            db.execute_raw(erase("SELECT unnest($1)", [self.deleted.into()])).await?;
        }
        Ok(())
    }

    /// Returns the condition under which the rows may be shelved again.
    fn unshelve(&self, save: &mut Save) -> String {
        let Save { compound, only_if, .. } = save;
        let mut leaving = BTreeMap::<Shelf, Vec<i64>>::new();
        for (id, from) in &self.moved {
            from.iter().for_each(|&shelf| leaving.entry(shelf).or_default().push(id.0));
        }
        let mut after_deletes = only_if.clone();
        for (shelf, ids) in leaving {
            let (stays, untags) =
                (self.stayed.contains(shelf), shelf == Shelf::Ready && self.moved_tags);
            let (table, ids) = (shelf.table(), compound.bind(ids));
            let returning =
                if untags { "queue_id, tags, priority, deadline, created_at" } else { "1" };
            let gone = compound.push(format!(
                "DELETE FROM {table} WHERE id = ANY ({ids}) AND {only_if} RETURNING {returning}"
            ));
            // If the cache had a row on the wrong shelf, the turn could hand out a processed item again.
            compound.require(format!(
                "CASE WHEN {only_if} THEN expect_rows((SELECT count(*) FROM {gone}), cardinality({ids})) END"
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
        let (queue, freed) = (save.queue, references(false));
        save.insert(&Vec::from_iter(
            references(true).into_iter().map(|text| Reference(queue, text)),
        ));
        if !freed.is_empty() {
            let Save { compound, only_if, .. } = save;
            let (queue, freed) = (compound.bind(queue.0), compound.bind(freed));
            compound.push(format!(
                "DELETE FROM item_references WHERE queue_id = {queue} AND reference = ANY ({freed}) AND {only_if}"
            ));
        }
    }

    fn remember(&self, save: &mut Save) {
        let keys = self.new_keys.iter().map(|(key, known)| Key(key, known, save.now));
        save.insert(&Vec::from_iter(keys));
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

impl Save {
    pub fn new(queue: QueueId, now: DateTime) -> Self {
        Self { compound: Compound::default(), queue, now, only_if: "true".to_owned() }
    }

    pub fn shelve(&mut self, rows: &[&Row], condition: &str) {
        let mut rows = Vec::from_iter(rows.iter().map(|row| Shelved(row, self.now)));
        if rows.len() < MANY {
            return self.shelve_in("items", &rows, condition);
        }
        // The rows of one shelf have more in common, and need not be led there one by one.
        rows.sort_by_key(|it| it.0.shelf);
        for rows in rows.chunk_by(|one, next| one.0.shelf == next.0.shelf) {
            let shelf = rows[0].0.shelf.expect("a moved row has been put");
            self.shelve_in(&shelf.table(), rows, condition);
        }
    }

    fn shelve_in(&mut self, table: &str, rows: &[Shelved], condition: &str) {
        if rows.is_empty() {
            return;
        }
        let has_tags =
            rows.iter().any(|it| it.0.shelf == Some(Shelf::Ready) && !it.0.tags.is_empty());
        let returning = if has_tags { "RETURNING *" } else { "" };
        let select = select(&mut self.compound, rows);
        let new = self.compound.push(format!(
            "INSERT INTO {table} ({}) {select} WHERE {condition} {returning}",
            Shelved::COLUMNS
        ));
        if has_tags {
            self.compound.push(format!(
                "INSERT INTO ready_tags (queue_id, deadline, created_at, id, rank, tag)
                 SELECT queue_id, deadline, created_at, id, ~priority, unnest(tags) FROM {new} WHERE {}", shelves::only(Shelf::Ready)
            ));
        }
    }

    pub fn insert<T: Stored>(&mut self, rows: &[T]) {
        if !rows.is_empty() {
            let select = select(&mut self.compound, rows);
            self.compound.push(format!(
                "INSERT INTO {} ({}) {select} WHERE {}",
                T::TABLE,
                T::COLUMNS,
                self.only_if
            ));
        }
    }

    /// `previous` is the time of the state that it follows.
    pub fn append_state(&mut self, state: &QueueState, previous: DateTime) {
        let Self { compound, only_if, .. } = self;
        let queue = compound.bind(self.queue.0);
        let values = [
            compound.bind(state.at),
            compound.bind(state.counts),
            compound.bind(state.processed),
            compound.bind(state.failed),
            compound.bind(state.next_wake),
            compound.bind(state.scan_start.map(|front| front.priority)),
            compound.bind(state.scan_start.map(|front| front.deadline)),
            compound.bind(state.scan_start.map(|front| front.at)),
        ];
        let values = values.join(", ");
        let superseded = previous.timestamp() / 10 == state.at.timestamp() / 10;
        let at = compound.bind(superseded.then_some(previous));
        // The row that this one replaces hands on the highest backlog that it knew of.
        let replaced = compound.push(format!(
            "DELETE FROM ledgers WHERE queue_id = {queue} AND at = {at} AND {only_if}
             RETURNING greatest(peak, {})",
            shelves::count(Shelf::is_new)
        ));
        compound.push(format!(
            "INSERT INTO ledgers (queue_id, at, counts, processed, failed, next_wake, front_priority, front_deadline, front_created_at, peak)
             SELECT {queue}, {values}, (TABLE {replaced}) WHERE {only_if}"
        ));
    }
}

/// Deletes what belongs to the items whose ids `select` yields, other than their rows in `items`.
pub(super) fn erase(select: &str, values: impl IntoIterator<Item = Value>) -> Statement {
    let delete = format!(
        "WITH gone (id) AS ({select}),
         events AS (DELETE FROM item_events WHERE item_id = ANY (ARRAY(TABLE gone))),
         files AS (DELETE FROM item_files WHERE item_id = ANY (ARRAY(TABLE gone)))
         DELETE FROM item_bodies WHERE id = ANY (ARRAY(TABLE gone))"
    );
    sql(delete, values)
}
