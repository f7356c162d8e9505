//! What one turn leaves for the next, so that the next need not read the queue again.
//!
//! None of it is trusted. A turn that starts from the cache is saved only if Postgres, holding the
//! queue's lock, finds that its assumptions still hold. Otherwise it fails, and a plain turn is taken.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use chrono::{Duration, SubsecRound};
use muster_model::{DateTime, ItemId, QueueId, RunId};
use sea_orm::Statement;

use super::RunState;
use super::ready_rows::{ReadyRows, SMALL_BYTES};
use crate::database::sql;
use crate::queues::rules::{Row, Settings, Shelf};
use crate::queues::store::QueueState;
use crate::queues::store::compound::Compound;
use crate::request_keys::Remembered;

/// The most rows, runs or request keys that a cache keeps. With more it forgets them all, and later
/// turns read again those that they need.
const MOST_KEPT: usize = 8_192;
/// How far the database's clock may have got past the time that a turn assumed.
const LATENESS: Duration = Duration::milliseconds(250);

/// A quicker map, for keys that Muster gave out.
pub(super) type ById<K, V> = foldhash::HashMap<K, V>;

pub struct Cache {
    pub(super) queue: Arc<Settings>,
    /// As the last turn wrote it. Every change to an item writes a newer one, so while this one is
    /// the queue's newest, the cached rows are right.
    pub(super) state: QueueState,
    pub(super) clock: Clock,
    pub(super) ready: ReadyRows,
    pub(super) in_progress: ById<ItemId, Box<Row>>,
    pub(super) runs: ById<RunId, RunState>,
    /// The stored answers for the request keys of waiting requests.
    pub(super) keys: HashMap<String, Remembered>,
    /// Reserved after the last item was added, so they are later than every other in the queue.
    pub(super) spare_ids: Range<i64>,
    /// How many ids were used, which is how many are worth reserving.
    pub(super) added: usize,
    pub(super) searches_by_tag: usize,
}

impl Cache {
    pub(super) fn new(queue: Arc<Settings>, state: QueueState, now: DateTime) -> Self {
        Self {
            queue,
            state,
            clock: Clock::reading(now),
            ready: ReadyRows::default(),
            in_progress: ById::default(),
            runs: ById::default(),
            keys: HashMap::new(),
            spare_ids: 0..0,
            added: 0,
            searches_by_tag: 0,
        }
    }

    /// Adds newly reserved ids. The earlier spare ones are kept only if these follow them without a gap.
    pub(super) fn add_ids(&mut self, first: i64, count: usize) {
        let start = if self.spare_ids.end == first { self.spare_ids.start } else { first };
        self.spare_ids = start..first + count as i64;
    }

    pub(super) fn keep(
        &mut self,
        rows: impl Iterator<Item = Box<Row>>,
        runs: ById<RunId, RunState>,
    ) {
        self.ready.trim();
        if self.in_progress.len().max(self.runs.len()).max(self.keys.len()) > MOST_KEPT {
            (self.in_progress, self.runs, self.keys) = Default::default();
        }
        let held = |row: &Row| row.shelf == Some(Shelf::InProgress) && row.size <= SMALL_BYTES;
        self.in_progress.extend(rows.filter(|row| held(row)).map(|row| (row.id, row)));
        self.runs.extend(runs);
    }

    /// Every reading of the database's clock is late by its way here. So the one that gives the
    /// latest time is the most exact.
    pub fn adjust_clock(&mut self, clock: Clock) {
        if clock.now() > self.clock.now() {
            self.clock = clock;
        }
    }

    pub fn has_rows(&self) -> bool {
        !self.ready.is_empty() || !self.in_progress.is_empty()
    }

    /// Keeps only what is small, for a queue that has gone quiet.
    pub fn forget_rows(&mut self) {
        (self.ready, self.in_progress) = Default::default();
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

/// What an optimistic turn takes for granted. The SQL function `resume_turn` checks it.
pub(super) struct Assumed {
    queue: QueueId,
    revision: i64,
    state_at: DateTime,
    now: DateTime,
    until: DateTime,
    /// These runs are alive, and have not been asked to stop.
    pub runs: Vec<i64>,
    /// No request with one of these keys has been answered before.
    pub keys: Vec<String>,
}

impl Assumed {
    pub fn new(cache: &Cache, now: DateTime) -> Self {
        let wake = cache.state.next_wake.filter(|&wake| wake > now);
        Self {
            queue: cache.queue.id,
            revision: cache.queue.revision,
            state_at: cache.state.at,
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
            self.state_at.into(),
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
            save.bind(self.state_at),
            save.bind(self.now),
            save.bind(self.until),
            save.bind(&self.runs),
            save.bind(&self.keys),
        ];
        save.push(format!("SELECT resume_turn({})", values.join(", ")))
    }
}
