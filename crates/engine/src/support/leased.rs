//! A cache for who a token is and which queue a name means, which every request asks.
//!
//! An entry is trusted for [`LEASE`] from the moment its lookup began, and a write that changes
//! access waits that long after its commit before it answers. So once the change is acknowledged
//! no server acts on the old facts, whether or not it heard a notice.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use muster_model::Result;
use quick_cache::sync::Cache;

pub(crate) const LEASE: Duration = Duration::from_millis(200);

pub(crate) struct Leased<K, V>(Cache<K, Arc<Entry<V>>>);

struct Entry<V> {
    value: V,
    asked_at: Instant,
    generation: u64,
    is_being_renewed: AtomicBool,
}

impl<K: Eq + Hash + Clone, V: Clone> Default for Leased<K, V> {
    fn default() -> Self {
        Self(Cache::new(10_000))
    }
}

impl<K: Eq + Hash + Clone, V: Clone> Leased<K, V> {
    /// An entry from an earlier `generation` does not count, however young. Once in an entry's
    /// last quarter, `renew` is called, so that a steady caller never waits for a lookup.
    pub fn get(&self, key: &K, generation: u64, renew: impl FnOnce()) -> Option<V> {
        let entry = self.0.get(key).filter(|entry| entry.generation == generation)?;
        let age = Some(entry.asked_at.elapsed()).filter(|&age| age < LEASE)?;
        if age > LEASE * 3 / 4 && !entry.is_being_renewed.swap(true, Ordering::Relaxed) {
            renew();
        }
        Some(entry.value.clone())
    }

    pub async fn fill(
        &self,
        key: K,
        generation: u64,
        look_up: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let (asked_at, is_being_renewed) = (Instant::now(), AtomicBool::new(false));
        let value = look_up.await?;
        let entry = Entry { value: value.clone(), asked_at, generation, is_being_renewed };
        self.0.insert(key, Arc::new(entry));
        Ok(value)
    }
}
