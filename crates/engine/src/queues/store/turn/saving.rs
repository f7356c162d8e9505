//! Writing a turn's changes, along the way and at its end.

use std::time::Duration;

use muster_model::Result;
use muster_model::notices::Topic;
use muster_model::search::Filters;
use sea_orm::DbErr;
use sqlx::Row as _;
use tokio::time::timeout;

use super::{Memory, Turn};
use crate::queues::store::compound::Compound;
use crate::queues::store::save::{Save, Unsaved};
use crate::queues::store::{Row, Search, Shelf};
use crate::transaction::{Transaction, failed};

/// It is given up after this, since the turn's answers wait for it.
const READING_AHEAD: Duration = Duration::from_millis(250);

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

    /// Saves. The caller then commits the write, and only then may use what is returned.
    pub async fn close(mut self) -> Result<Memory> {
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
        self.save(true).await?;
        self.memory.ledger = self.ledger;
        self.memory.keep(self.rows.into_values().flatten(), self.runs);
        Ok(self.memory)
    }

    async fn save(&mut self, closing: bool) -> Result<()> {
        let unsaved = std::mem::take(&mut self.unsaved);
        self.stale.clear();
        let (tx, mut compound) = (&self.write.tx, Compound::default());
        let unchecked = self.assumed.as_ref().filter(|_| closing);
        let unchecked = if tx.has_begun().await { None } else { unchecked };
        // The usual turn is then one statement, which checks, writes and commits.
        let alone = unchecked.filter(|_| unsaved.fits_one_statement() && !self.write.is_audited());
        let check = alone.map(|assumed| assumed.check_in(&mut compound));
        let only_if = check
            .as_ref()
            .map_or("true".to_owned(), |check| format!("(TABLE {check}) IS NOT NULL"));
        let mut save = Save { compound, queue: self.queue.id, now: self.now, only_if };
        let rows: Vec<_> = unsaved.moved.keys().filter_map(|&id| self.get(id)).collect();
        unsaved.add_to(&mut save, &rows);
        if closing && self.changed {
            save.append_ledger(&self.ledger, self.memory.ledger.at);
        }
        if let Some(check) = check {
            let (db, select) = (tx.aside(), format!("TABLE {check}"));
            let saving = save.compound.run(&db, &select);
            let (checked, ahead) = tokio::join!(biased; saving, self.read_ahead(&unsaved, &rows));
            let now: Option<_> = checked?[0].try_get(0).map_err(failed)?;
            self.memory.clock.hear(now.ok_or(DbErr::RecordNotUpdated)?);
            self.memory.front.rows.extend(ahead.unwrap_or_default());
            return Ok(());
        }
        if !save.compound.is_empty() {
            save.compound.run(tx, "SELECT").await?;
        }
        unsaved.save_the_rest(tx).await
    }

    /// The rows that follow the known front, read on a second connection while the first saves.
    /// It may or may not see the save, which matters only if that makes an item ready or moves one of these.
    async fn read_ahead(&self, unsaved: &Unsaved, moved: &[&Row]) -> Option<Vec<Row>> {
        let taken = unsaved.moved.values().filter(|&&from| from == Some(Shelf::Ready)).count();
        let front = &self.memory.front;
        let unknown = (self.ledger.on(&[Shelf::Ready]) as usize).saturating_sub(front.rows.len());
        let limit = front.lacking(taken).min(unknown);
        if taken == 0 || limit == 0 || moved.iter().any(|row| row.shelf == Some(Shelf::Ready)) {
            return None;
        }
        // With none left, the ledger has the place of the last that was taken.
        let after = front.end().or(self.ledger.front);
        let pool = &self.write.engine.shared.turns;
        // Lanes that each held one connection and waited for a second would block each other.
        let idle = pool.try_acquire();
        if idle.is_none() && pool.size() + 1 >= pool.options().get_max_connections() {
            return None;
        }
        let (db, search) =
            (Transaction::deferred(pool, idle).aside(), Search::ready(Filters::default()));
        let reading = timeout(READING_AHEAD, search.rows(&db, self.queue.id, after, limit));
        let mut rows = reading.await.ok()?.ok()?;
        rows.retain(|row| !unsaved.moved.contains_key(&row.id));
        Some(rows)
    }
}
