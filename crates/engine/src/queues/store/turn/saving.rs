//! Writing a turn's changes, along the way and at its end.

use std::time::Duration;

use muster_model::Result;
use muster_model::notices::Topic;
use muster_model::search::Filters;
use tokio::time::timeout;

use super::optimistic::OptimisticSave;
use super::{Cache, Turn};
use crate::queues::rules::{Row, Search, Shelf, next_time};
use crate::queues::store::save::Save;
use crate::transaction::Transaction;

/// Reading ahead is given up after this long, since a later turn may be waiting for the rows.
const READING_AHEAD: Duration = Duration::from_millis(250);
/// With fewer rows, what writing them early saves is less than its three more round trips.
const FEWEST_EARLY_ROWS: usize = 200;
/// With more, the turn's time would be too far behind when it came to be checked.
const MOST_EARLY_BYTES: usize = 4 << 20;

impl Turn<'_> {
    /// Writes what has changed so far, so that a search of the database sees it.
    pub async fn flush(&mut self) -> Result<()> {
        self.save(false).await
    }

    /// Like [`Self::flush`], and lets go of the rows, so a long turn needs little memory.
    pub async fn flush_and_forget(&mut self) -> Result<()> {
        self.flush().await?;
        self.rows.clear();
        self.cache.ready.trim();
        self.references.clear();
        Ok(())
    }

    /// Saves. The caller then commits the write.
    pub async fn close(mut self) -> Result<()> {
        self.end();
        self.save(true).await
    }

    /// Like [`Self::close`], but leaves the saving to its caller if that can be one [`OptimisticSave`].
    /// The cache is right once the write commits. `pipeline` is how many earlier turns may not have yet.
    pub async fn finish(mut self, pipeline: usize) -> Result<(Cache, Option<OptimisticSave>)> {
        self.end();
        let is_simple = self.unsaved.fits_one_statement() && !self.write.is_audited();
        let optimistic = if is_simple && !self.write.tx.has_begun().await {
            self.optimistic_save()
        } else {
            None
        };
        match optimistic {
            Some(_) => self.read_ahead(pipeline),
            None => self.save(true).await?,
        }
        self.cache.state = self.state;
        self.cache.keep(self.rows.into_values().flatten(), self.runs);
        Ok((self.cache, optimistic))
    }

    fn end(&mut self) {
        if self.changed {
            self.state.at = next_time(self.state.at, self.now);
            self.write.notify(Topic::Queue(self.queue.id));
            if self.state.next_wake != self.cache.state.next_wake {
                self.write.notify(Topic::Due);
            }
        } else {
            // Nothing is saved, so the cache must keep the time of the stored state. The next turn's
            // check compares the two.
            self.state.at = self.cache.state.at;
        }
    }

    /// The changed items that still exist.
    fn moved_rows(&self) -> Vec<&Row> {
        self.unsaved.moved.keys().filter_map(|&id| self.get(id)).collect()
    }

    fn add_changes_to(&self, save: &mut Save, rows: &[&Row], closing: bool) {
        self.unsaved.add_to(save, rows);
        if closing && self.changed {
            save.append_state(&self.state, self.cache.state.at);
        }
    }

    async fn save(&mut self, closing: bool) -> Result<()> {
        let mut save = Save::new(self.queue.id, self.now);
        save.insert(&self.unsaved.bodies);
        self.add_changes_to(&mut save, &self.moved_rows(), closing);
        self.stale = Default::default();
        if !save.compound.is_empty() {
            save.compound.run(&mut *self.write.tx.connection().await?, "NULL").await?;
        }
        std::mem::take(&mut self.unsaved).save_the_rest(&self.write.tx).await
    }

    /// None for a plain turn.
    fn optimistic_save(&self) -> Option<OptimisticSave> {
        let mut checked = Save::new(self.queue.id, self.now);
        let check = self.assumed.as_ref()?.check_in(&mut checked.compound);
        checked.only_if = format!("(TABLE {check}) IS NOT NULL");
        let (mut rows, mut early) = (self.moved_rows(), None);
        let (newcomers, others): (Vec<&Row>, Vec<&Row>) =
            rows.iter().partition(|row| self.unsaved.is_newcomer(row));
        let bytes: usize = newcomers.iter().map(|row| row.size).sum();
        if newcomers.len() >= FEWEST_EARLY_ROWS && bytes <= MOST_EARLY_BYTES {
            early.insert(Save::new(self.queue.id, self.now)).shelve(&newcomers, "true");
            rows = others;
        }
        early.as_mut().unwrap_or(&mut checked).insert(&self.unsaved.bodies);
        self.add_changes_to(&mut checked, &rows, true);
        Some(OptimisticSave {
            early: early.map(|save| save.compound),
            checked: checked.compound,
            check,
        })
    }

    /// Starts to read the rows that follow the cached ready ones, on a connection of its own.
    fn read_ahead(&mut self, pipeline: usize) {
        let taken = self.unsaved.moved.values().filter(|&&from| from == Some(Shelf::Ready)).count();
        let ready = &mut self.cache.ready;
        let unknown = (self.state.on(&[Shelf::Ready]) as usize).saturating_sub(ready.rows.len());
        let limit = ready.lacking(taken).min(unknown);
        if taken == 0 || limit == 0 || !ready.may_read_ahead(pipeline) {
            return;
        }
        // With no cached row left, the state has the place of the last that was taken.
        let (queue, after) = (self.queue.id, ready.end().or(self.state.scan_start));
        let pool = &self.write.engine.shared.turns;
        // Lanes that each held one connection and waited for a second would block each other.
        let idle = pool.try_acquire();
        if idle.is_none() && pool.size() + 1 >= pool.options().get_max_connections() {
            return;
        }
        let db = Transaction::deferred(pool, idle, None).aside();
        ready.expect(tokio::spawn(async move {
            let search = Search::ready(Filters::default());
            timeout(READING_AHEAD, search.rows(&db, queue, after, limit)).await.ok()?.ok()
        }));
    }
}
