//! The cached start of a queue's ready items, in the order in which claims take them.
//!
//! It may end anywhere, so dropping rows from its end is always safe. But it must have no gap.

use std::collections::VecDeque;

use muster_model::search::Sort;
use tokio::task::JoinHandle;

use crate::queues::rules::Row;
use crate::queues::store::Position;

/// How many are read beyond what a turn needs.
const AHEAD: usize = 256;
const KEPT_ROWS: usize = 4_096;
const KEPT_BYTES: usize = 4 << 20;
/// Rows larger than this are neither read ahead nor kept between turns.
pub(super) const SMALL_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct ReadyRows {
    /// In the default order, with no ready item left out before the last.
    pub rows: VecDeque<Row>,
    /// How many small rows were taken from here one after another. As many again are likely to be
    /// taken, so that many are worth reading ahead.
    streak: usize,
    streak_bytes: usize,
    /// The rows that follow, while they are being read. Any change but taking the first discards them.
    coming: Option<JoinHandle<Option<Vec<Row>>>>,
    /// How many turns have begun since the last such change.
    calm_turns: usize,
}

fn position(row: &Row) -> Position {
    Position::of(row, Sort::Default)
}

impl ReadyRows {
    pub fn end(&self) -> Option<Position> {
        self.rows.back().map(position)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.coming.is_none()
    }

    pub async fn begin_turn(&mut self) {
        self.calm_turns += 1;
        if self.coming.as_ref().is_some_and(JoinHandle::is_finished) {
            self.receive().await;
        }
    }

    /// A read on another connection may or may not see this turn and the `pipeline` turns before it.
    /// So it is safe only if none of those turns did anything here but take the first rows.
    pub fn may_read_ahead(&self, pipeline: usize) -> bool {
        self.coming.is_none() && self.calm_turns > pipeline
    }

    pub fn expect(&mut self, reading: JoinHandle<Option<Vec<Row>>>) {
        self.coming = Some(reading);
    }

    /// Waits for the rows that are being read, if any are.
    pub async fn receive(&mut self) {
        if let Some(coming) = self.coming.take() {
            self.rows.extend(coming.await.ok().flatten().unwrap_or_default());
        }
    }

    pub fn ahead(&self) -> usize {
        self.streak.min(AHEAD)
    }

    /// How many more to read while a turn that took `taken` is being saved.
    pub fn lacking(&self, taken: usize) -> usize {
        let fitting = KEPT_BYTES / (self.streak_bytes / self.streak.max(1)).max(1);
        let enough =
            (3 * taken).max(AHEAD / 4).min(self.streak).min(fitting.min(KEPT_ROWS) - AHEAD);
        match enough.saturating_sub(self.rows.len()) {
            0 => 0,
            lacking => lacking.max(self.ahead()),
        }
    }

    /// Notes that a row is no longer ready, or no longer as it was. If it was the first, returns
    /// its place, before which nothing is ready now.
    pub fn remove(&mut self, row: &Row) -> Option<Position> {
        let Some(first) = self.rows.pop_front_if(|first| first.id == row.id) else {
            *self = Self::default();
            return None;
        };
        (self.streak, self.streak_bytes) = match first.size {
            ..=SMALL_BYTES => (self.streak + 1, self.streak_bytes + first.size),
            _ => (0, 0),
        };
        Some(position(&first))
    }

    /// Notes that a row has become ready, which makes `ready` of them.
    pub fn offer(&mut self, row: &Row, ready: usize) {
        (self.coming, self.calm_turns) = (None, 0);
        let new = position(row);
        let known = self.rows.len();
        if self.end().is_some_and(|end| new.precedes(&end)) {
            let index = self.rows.partition_point(|other| position(other).precedes(&new));
            self.rows.insert(index, row.clone());
            self.rows.truncate(known.max(AHEAD));
        } else if known + 1 == ready && known < AHEAD {
            self.rows.push_back(row.clone());
        }
    }

    /// Lets go of what is too much to keep between turns.
    pub fn trim(&mut self) {
        let mut bytes = 0;
        let fits = |row: &&Row| {
            bytes += row.size;
            row.size <= SMALL_BYTES && bytes <= KEPT_BYTES
        };
        let kept = self.rows.iter().take(KEPT_ROWS).take_while(fits).count();
        if kept < self.rows.len() {
            self.rows.truncate(kept);
            self.coming = None;
        }
    }
}
