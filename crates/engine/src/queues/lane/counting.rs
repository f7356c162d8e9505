//! How many turns took each path, for the metrics.

use std::sync::atomic::{AtomicU64, Ordering};

use strum::{EnumCount, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum TurnPath {
    /// It took the queue's lock, and then read what it needed.
    Plain,
    /// It started from the cache, and was checked as it was saved.
    Optimistic,
    /// It was optimistic, and was saved while the next turn began.
    Pipelined,
}

/// What a lane did because a turn had failed.
#[derive(Clone, Copy, Debug, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Fallback {
    /// It took an optimistic or a pipelined turn again, as a plain one.
    Plain,
    /// It gave each request of a merged turn a turn of its own.
    OneByOne,
}

/// Of this server's lanes, since it started.
#[derive(Default)]
pub struct TurnCounts {
    committed: [AtomicU64; TurnPath::COUNT],
    fallbacks: [AtomicU64; Fallback::COUNT],
    /// The committed turns that served more than one request.
    merged: AtomicU64,
}

impl TurnCounts {
    pub(super) fn commit(&self, path: TurnPath, requests: usize) {
        self.committed[path as usize].fetch_add(1, Ordering::Relaxed);
        self.merged.fetch_add(u64::from(requests > 1), Ordering::Relaxed);
    }

    pub(super) fn fall_back(&self, fallback: Fallback) {
        self.fallbacks[fallback as usize].fetch_add(1, Ordering::Relaxed);
    }

    pub fn committed(&self, path: TurnPath) -> u64 {
        self.committed[path as usize].load(Ordering::Relaxed)
    }

    pub fn fallbacks(&self, fallback: Fallback) -> u64 {
        self.fallbacks[fallback as usize].load(Ordering::Relaxed)
    }

    pub fn merged(&self) -> u64 {
        self.merged.load(Ordering::Relaxed)
    }
}
