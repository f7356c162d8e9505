//! Writing a turn's changes, along the way and at its end.

use std::time::Duration;

use muster_model::Result;
use muster_model::notices::Topic;
use muster_model::search::Filters;
use tokio::time::timeout;

use super::proposal::Proposal;
use super::{Memory, Turn};
use crate::queues::store::save::Save;
use crate::queues::store::{Row, Search, Shelf};
use crate::transaction::Transaction;

/// It is given up after this, since a later turn may wait for it.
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
        self.memory.front.trim();
        self.references.clear();
        Ok(())
    }

    /// Saves. The caller then commits the write.
    pub async fn close(mut self) -> Result<()> {
        self.end();
        self.save(true).await
    }

    /// Like [`Self::close`], but leaves the saving to its caller if that can be one [`Proposal`].
    /// The memory is true once the write commits. `underway` earlier turns may not have yet.
    pub async fn hand_over(mut self, underway: usize) -> Result<(Memory, Option<Proposal>)> {
        self.end();
        let is_simple = self.unsaved.fits_one_statement() && !self.write.is_audited();
        let proposal =
            if is_simple && !self.write.tx.has_begun().await { self.propose() } else { None };
        match proposal {
            Some(_) => self.read_ahead(underway),
            None => self.save(true).await?,
        }
        self.memory.ledger = self.ledger;
        self.memory.keep(self.rows.into_values().flatten(), self.runs);
        Ok((self.memory, proposal))
    }

    fn end(&mut self) {
        if self.changed {
            self.tick();
            self.write.notify(Topic::Queue(self.queue.id));
            if self.ledger.next_wake != self.memory.ledger.next_wake {
                self.write.notify(Topic::Due);
            }
        } else {
            // Memory must name the ledger that is stored, whatever times were given out.
            self.ledger.at = self.memory.ledger.at;
        }
    }

    /// The changed items that still exist.
    fn moved_rows(&self) -> Vec<&Row> {
        self.unsaved.moved.keys().filter_map(|&id| self.get(id)).collect()
    }

    fn add_changes_to(&self, save: &mut Save, rows: &[&Row], closing: bool) {
        self.unsaved.add_to(save, rows);
        if closing && self.changed {
            save.append_ledger(&self.ledger, self.memory.ledger.at);
        }
    }

    async fn save(&mut self, closing: bool) -> Result<()> {
        let mut save = Save::new(self.queue.id, self.now);
        save.insert(&self.unsaved.bodies);
        self.add_changes_to(&mut save, &self.moved_rows(), closing);
        self.stale = Default::default();
        if !save.compound.is_empty() {
            save.compound.run(&mut *self.write.tx.connection().await?, "SELECT").await?;
        }
        std::mem::take(&mut self.unsaved).save_the_rest(&self.write.tx).await
    }

    /// None for a fresh turn.
    fn propose(&self) -> Option<Proposal> {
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
        Some(Proposal { early: early.map(|save| save.compound), checked: checked.compound, check })
    }

    /// Starts to read the rows that follow the known front, on a connection of its own.
    fn read_ahead(&mut self, underway: usize) {
        let taken = self.unsaved.moved.values().filter(|&&from| from == Some(Shelf::Ready)).count();
        let front = &mut self.memory.front;
        let unknown = (self.ledger.on(&[Shelf::Ready]) as usize).saturating_sub(front.rows.len());
        let limit = front.lacking(taken).min(unknown);
        if taken == 0 || limit == 0 || !front.may_read_ahead(underway) {
            return;
        }
        // With none left, the ledger has the place of the last that was taken.
        let (queue, after) = (self.queue.id, front.end().or(self.ledger.front));
        let pool = &self.write.engine.shared.turns;
        // Lanes that each held one connection and waited for a second would block each other.
        let idle = pool.try_acquire();
        if idle.is_none() && pool.size() + 1 >= pool.options().get_max_connections() {
            return;
        }
        let db = Transaction::deferred(pool, idle, None).aside();
        front.expect(tokio::spawn(async move {
            let search = Search::ready(Filters::default());
            timeout(READING_AHEAD, search.rows(&db, queue, after, limit)).await.ok()?.ok()
        }));
    }
}
