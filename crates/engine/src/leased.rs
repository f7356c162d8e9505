//! A cache for who a token is and which queue a name means, which every request asks.
//!
//! An entry is trusted for [`LEASE`] from the moment its lookup began, and a write that changes
//! access waits that long after its commit before it answers. So once the change is acknowledged
//! no server acts on the old facts, whether or not it heard a notice.

use std::hash::Hash;
use std::time::{Duration, Instant};

use muster_model::Result;
use quick_cache::sync::Cache;

pub(crate) const LEASE: Duration = Duration::from_millis(200);

pub(crate) struct Leased<K, V>(Cache<K, Entry<V>>);

#[derive(Clone)]
struct Entry<V> {
    value: V,
    asked_at: Instant,
    generation: u64,
}

impl<K: Eq + Hash + Clone, V: Clone> Default for Leased<K, V> {
    fn default() -> Self {
        Self(Cache::new(10_000))
    }
}

impl<K: Eq + Hash + Clone, V: Clone> Leased<K, V> {
    /// An entry from an earlier `generation` is looked up again, however young.
    pub async fn get(
        &self,
        key: K,
        generation: u64,
        look_up: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let known = self.0.get(&key);
        if let Some(entry) =
            known.filter(|entry| entry.generation == generation && entry.asked_at.elapsed() < LEASE)
        {
            return Ok(entry.value);
        }
        let asked_at = Instant::now();
        // Boxed, so that the common path above does not carry the lookup's state.
        let value = Box::pin(look_up).await?;
        self.0.insert(key, Entry { value: value.clone(), asked_at, generation });
        Ok(value)
    }
}
