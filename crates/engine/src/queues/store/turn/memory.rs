//! What one turn leaves for the next, so that it need not read the queue again.
//!
//! None of it is trusted. A turn that starts from it saves only if Postgres, holding the queue's
//! lock, finds that all of it is still true. Otherwise that turn fails, and a fresh one is taken.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use chrono::{Duration, SubsecRound};
use muster_model::{DateTime, ItemId, QueueId, RunId};
use sea_orm::Statement;

use super::RunState;
use super::front::{Front, SMALL_BYTES};
use crate::database::sql;
use crate::queues::directory::Settings;
use crate::queues::store::compound::Compound;
use crate::queues::store::{Ledger, Row, Shelf};
use crate::request_keys::Remembered;

/// Of each kind of thing. Past it they are forgotten, and read again when they are needed.
const MOST_KEPT: usize = 8_192;
/// How far the database's clock may have got past the time that a turn assumed.
const LATENESS: Duration = Duration::milliseconds(250);

/// A quicker map, for keys that Muster gave out.
pub(super) type ById<K, V> = foldhash::HashMap<K, V>;

pub struct Memory {
    pub(super) queue: Arc<Settings>,
    /// As the last turn wrote it. While it is the queue's newest, no item has changed.
    pub(super) ledger: Ledger,
    pub(super) clock: Clock,
    pub(super) front: Front,
    pub(super) in_progress: ById<ItemId, Box<Row>>,
    pub(super) runs: ById<RunId, RunState>,
    /// What the keys of waiting requests recall.
    pub(super) keys: HashMap<String, Remembered>,
    /// Reserved after the last item was added, so they are later than every other in the queue.
    pub(super) spare_ids: Range<i64>,
    /// How many ids were used, which is how many are worth reserving.
    pub(super) added: usize,
    pub(super) searches_by_tag: usize,
}

impl Memory {
    pub(super) fn new(queue: Arc<Settings>, ledger: Ledger, now: DateTime) -> Self {
        Self {
            queue,
            ledger,
            clock: Clock::reading(now),
            front: Front::default(),
            in_progress: ById::default(),
            runs: ById::default(),
            keys: HashMap::new(),
            spare_ids: 0..0,
            added: 0,
            searches_by_tag: 0,
        }
    }

    /// The spare ones are kept only if these follow them.
    pub(super) fn add_ids(&mut self, first: i64, count: usize) {
        let start = if self.spare_ids.end == first { self.spare_ids.start } else { first };
        self.spare_ids = start..first + count as i64;
    }

    pub(super) fn keep(
        &mut self,
        rows: impl Iterator<Item = Box<Row>>,
        runs: ById<RunId, RunState>,
    ) {
        self.front.trim();
        if self.in_progress.len().max(self.runs.len()).max(self.keys.len()) > MOST_KEPT {
            (self.in_progress, self.runs, self.keys) = Default::default();
        }
        let held = |row: &Row| row.shelf == Some(Shelf::InProgress) && row.size <= SMALL_BYTES;
        self.in_progress.extend(rows.filter(|row| held(row)).map(|row| (row.id, row)));
        self.runs.extend(runs);
    }

    /// The reading that took least time to arrive is the best.
    pub fn hear(&mut self, clock: Clock) {
        if clock.now() > self.clock.now() {
            self.clock = clock;
        }
    }

    pub fn has_rows(&self) -> bool {
        !self.front.is_empty() || !self.in_progress.is_empty()
    }

    /// Keeps only what is small, for a queue that has gone quiet.
    pub fn forget_rows(&mut self) {
        (self.front, self.in_progress) = Default::default();
    }
}

/// The database's time, told without asking. It is never ahead, but for the two clocks' drift.
#[derive(Clone, Copy)]
pub struct Clock {
    read: DateTime,
    heard: Instant,
}

impl Clock {
    pub(super) fn reading(read: DateTime) -> Self {
        Self { read, heard: Instant::now() }
    }

    pub(super) fn now(self) -> DateTime {
        (self.read + self.heard.elapsed()).trunc_subsecs(6)
    }
}

/// What a turn that starts from memory takes for granted. `resume_turn` checks it.
pub(super) struct Assumed {
    queue: QueueId,
    revision: i64,
    ledger_at: DateTime,
    now: DateTime,
    until: DateTime,
    /// They live, and have not been asked to stop.
    pub runs: Vec<i64>,
    /// They recall nothing.
    pub keys: Vec<String>,
}

impl Assumed {
    pub fn new(memory: &Memory, now: DateTime) -> Self {
        let wake = memory.ledger.next_wake.filter(|&wake| wake > now);
        Self {
            queue: memory.queue.id,
            revision: memory.queue.revision,
            ledger_at: memory.ledger.at,
            now,
            until: wake.into_iter().fold(now + LATENESS, DateTime::min),
            runs: Vec::new(),
            keys: Vec::new(),
        }
    }

    /// Selects the database's time, or null if anything is not as assumed.
    pub fn check(&self) -> Statement {
        let values = [
            self.queue.into(),
            self.revision.into(),
            self.ledger_at.into(),
            self.now.into(),
            self.until.into(),
            self.runs.clone().into(),
            self.keys.clone().into(),
        ];
        sql("SELECT resume_turn($1, $2, $3, $4, $5, $6, $7)", values)
    }

    /// [`Self::check`] as a part of a save. Returns the part's name.
    pub fn check_in(&self, save: &mut Compound) -> String {
        let values = [
            save.bind(self.queue.0),
            save.bind(self.revision),
            save.bind(self.ledger_at),
            save.bind(self.now),
            save.bind(self.until),
            save.bind(&self.runs),
            save.bind(&self.keys),
        ];
        save.push(format!("SELECT resume_turn({})", values.join(", ")))
    }
}
