//! What a rule may read, and the changes that it asks for. The store applies those afterwards.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use chrono::Duration;
use muster_model::access::{Actor, ActorKind};
use muster_model::items::{Event, EventKind};
use muster_model::runs::LogLevel;
use muster_model::{DateTime, ItemId, RunId};

use super::row::{Row, Shelf};
use super::settings::Settings;
use crate::Caller;
use crate::vault::Keyring;
use crate::write::Audit;

pub enum Change {
    /// Stores the data of a new item. A `Put` of its row follows.
    Create {
        id: ItemId,
        by: (ActorKind, i64),
        data: Arc<str>,
    },
    /// Moves a row from `row.shelf` to this shelf, which may be the same one.
    Put(Box<Row>, Shelf),
    Delete(Box<Row>),
    SetData(ItemId, Arc<str>),
    /// Replaces any file of that name. `bytes` is its size before any encryption.
    AttachFile {
        id: ItemId,
        name: String,
        bytes: usize,
        stored: Vec<u8>,
    },
    RemoveFile(ItemId, String),
    /// Takes a unique reference, or with false frees it.
    Reference(String, bool),
    Event(Box<HistoryEntry>),
    /// Tells the launcher that a run has taken an item, and perhaps reported on one.
    MarkRun {
        run: RunId,
        reported: bool,
    },
    Log(RunId, LogLevel, String),
    Audit(Actor, Box<Audit>),
}

/// An entry of an item's history. The last two fields are as stored, and the migration describes them.
pub struct HistoryEntry {
    pub id: ItemId,
    pub event: Event,
    pub message: Option<Arc<str>>,
    pub content: Option<Arc<str>>,
}

pub struct Plan<'a> {
    pub queue: &'a Settings,
    /// The database's time when the turn began.
    pub now: DateTime,
    pub keyring: &'a Keyring,
    /// The references that were looked up for this request, and whether each is in use.
    pub references: &'a HashMap<String, bool>,
    /// The latest time that was given to anything in this queue.
    pub last_time: DateTime,
    /// The ids that were reserved for new items.
    pub spare_ids: Range<i64>,
    pub changes: Vec<Change>,
}

impl Plan<'_> {
    /// A time that is later than any other in this queue.
    pub fn tick(&mut self) -> DateTime {
        self.last_time = next_time(self.last_time, self.now);
        self.last_time
    }

    /// Marks a change to the item itself. Taking or releasing a lock is not such a change.
    pub fn touch(&mut self, row: &mut Row) {
        row.updated_at = self.tick();
        row.revision = row.revision.wrapping_add(1);
    }

    pub fn new_id(&mut self) -> ItemId {
        ItemId(self.spare_ids.next().expect("an id was reserved for each item to add"))
    }

    pub fn add(&mut self, row: Row, by: &Actor) {
        let create = |data| Change::Create { id: row.id, by: (by.kind, by.id), data };
        self.changes.extend(row.data.clone().map(create));
        self.put(row);
    }

    /// Puts the row on the shelf where its status, its locks and its time now place it.
    pub fn put(&mut self, mut row: Row) {
        let shelf = row.settle(self.now);
        match shelf {
            Shelf::Ready if row.shelf != Some(Shelf::Ready) => {
                row.since = Some(self.now.max(row.updated_at));
            }
            Shelf::Failed | Shelf::Abandoned => row.since = None,
            _ => {}
        }
        self.changes.push(Change::Put(Box::new(row), shelf));
    }

    /// The row as the changes so far leave it. None if they delete it, or do not put it.
    pub fn latest(&self, id: ItemId) -> Option<&Row> {
        self.changes.iter().rev().find_map(|change| match change {
            Change::Put(row, _) if row.id == id => Some(Some(&**row)),
            Change::Delete(row) if row.id == id => Some(None),
            _ => None,
        })?
    }

    /// Takes or frees a reference, if the queue wants them unique.
    pub fn use_reference(&mut self, reference: Option<&String>, used: bool) {
        let reference = reference.filter(|_| self.queue.unique_references);
        self.changes.extend(reference.map(|reference| Change::Reference(reference.clone(), used)));
    }

    /// Adds to an item's history.
    pub fn note(
        &mut self,
        id: ItemId,
        kind: EventKind,
        actor: &Actor,
        attempt: Option<i32>,
        detail: Option<String>,
    ) -> &mut HistoryEntry {
        let event = Event { detail, ..Event::new(self.tick(), kind, actor.clone(), attempt) };
        self.note_event(id, event)
    }

    pub fn note_event(&mut self, id: ItemId, event: Event) -> &mut HistoryEntry {
        self.changes.push(Change::Event(Box::new(HistoryEntry {
            id,
            event,
            message: None,
            content: None,
        })));
        let Some(Change::Event(entry)) = self.changes.last_mut() else {
            unreachable!("it was just added")
        };
        entry
    }

    pub fn mark_run(&mut self, run: RunId, reported: bool) {
        self.changes.push(Change::MarkRun { run, reported });
    }

    /// Tells of an item's result in the log of the calling run, if its log level includes that.
    pub fn log_result(&mut self, caller: &Caller, row: &Row, result: impl FnOnce() -> String) {
        let level = LogLevel::Business;
        let Some(run) = caller.run().filter(|_| caller.log_level() >= Some(level)) else { return };
        let reference = row.reference.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
        self.changes.push(Change::Log(
            run,
            level,
            format!("Item {}{reference} {}", row.id, result()),
        ));
    }
}

/// No two things in a queue share a time, so a time alone is a place in any order.
pub fn next_time(last: DateTime, now: DateTime) -> DateTime {
    now.max(last + Duration::microseconds(1))
}
