//! A turn: the queue's lock, the rows that were loaded under it, and the changes to save.

mod callers;
mod changes;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use muster_model::notices::Topic;
use muster_model::search::Sort;
use muster_model::{DateTime, Error, ItemId, QueueId, Result, RunId, limits};
use sea_orm::ConnectionTrait;

use super::save::Unsaved;
use super::{COLUMNS, Ledger, Position, Row, Search, Shelf, load, read_rows};
use crate::database::{one_row, sql};
use crate::queues::directory::Settings;
use crate::request_keys::Remembered;
use crate::runs::log;
use crate::vault::Keyring;
use crate::write::Write;
use callers::call_open_turn;
pub use callers::{RunState, Wanted};

pub struct Turn<'a> {
    pub write: &'a mut Write,
    pub queue: Arc<Settings>,
    /// The database's time when the lock was taken.
    pub now: DateTime,
    pub ledger: Ledger,
    pub keyring: Keyring,
    /// Matches that one taker found and the next may use. Any other change discards them.
    pub pool: Option<Pool>,
    /// Searches that are known to match nothing.
    pub barren: HashSet<Search>,
    /// The references looked up so far, and whether each is in use.
    pub references: HashMap<String, bool>,
    opened: Ledger,
    /// None for an item that is known not to be in this queue.
    rows: HashMap<ItemId, Option<Row>>,
    runs: HashMap<RunId, RunState>,
    remembered: HashMap<String, Option<Remembered>>,
    new_ids: VecDeque<i64>,
    unsaved: Unsaved,
    /// Shelves with changes that a search of the database would not yet see.
    stale: HashSet<Shelf>,
    log: Vec<log::Entry>,
    changed: bool,
}

pub struct Pool {
    pub search: Search,
    pub rows: VecDeque<Row>,
    /// There are no other matches.
    pub complete: bool,
}

impl<'a> Turn<'a> {
    /// Takes the lock, and moves the items whose time has come.
    pub async fn open(write: &'a mut Write, queue: QueueId, wanted: Wanted) -> Result<Self> {
        let opened = call_open_turn(write, queue, &wanted).await?;
        let revision: Option<i64> = opened.try_get("", "queue_revision")?;
        let revision = revision.ok_or_else(|| Error::not_found("such queue any more"))?;
        let ledger = Ledger::read(&opened)?;
        let mut turn = Self {
            queue: write.engine.shared.directory.settings(&write.tx, queue, revision).await?,
            now: opened.try_get("", "now")?,
            write,
            opened: ledger.clone(),
            ledger,
            keyring: Keyring::default(),
            pool: None,
            barren: HashSet::new(),
            references: HashMap::new(),
            rows: HashMap::new(),
            runs: HashMap::new(),
            remembered: HashMap::new(),
            new_ids: VecDeque::new(),
            unsaved: Unsaved::default(),
            stale: HashSet::new(),
            log: Vec::new(),
            changed: false,
        };
        turn.absorb(&opened, wanted)?;
        turn.wake_items().await?;
        Ok(turn)
    }

    async fn wake_items(&mut self) -> Result<()> {
        let Some(earliest) = self.ledger.next_wake.filter(|&wake| wake <= self.now) else {
            return Ok(());
        };
        let bounds = [self.queue.id.into(), earliest.into(), self.now.into()];
        self.plan_freely().await?;
        let rule = |turn: &mut Self, row| turn.put(row);
        self.change_all("i.queue_id = $1 AND i.wake_at BETWEEN $2 AND $3", &bounds, rule).await?;
        let next =
            "SELECT min(wake_at) FROM items WHERE shelf <> 0 AND queue_id = $1 AND wake_at > $2";
        self.ledger.next_wake =
            one_row(&self.write.tx, sql(next, [bounds[0].clone(), self.now.into()]))
                .await?
                .try_get_by_index(0)?;
        self.changed = true;
        Ok(())
    }

    /// Applies `rule`, a batch at a time, to the items that are not ready and that `condition`
    /// selects. The rule must leave each so that the condition no longer does.
    pub async fn change_all(
        &mut self,
        condition: &str,
        values: &[sea_orm::Value],
        rule: impl Fn(&mut Self, Row),
    ) -> Result<()> {
        let batch = limits::PAGE_ITEMS;
        let select = format!(
            "SELECT {COLUMNS}, i.output, NULL::text FROM items i WHERE i.shelf <> 0 AND {condition} LIMIT {batch}"
        );
        loop {
            let rows = read_rows(&self.write.tx, sql(&select, values.to_vec())).await?;
            let last = rows.len() < batch;
            rows.into_iter().for_each(|row| rule(self, row));
            self.flush_and_forget().await?;
            if last {
                return Ok(());
            }
        }
    }

    /// Lets the planner weigh each following statement's own values, as filters need.
    pub async fn plan_freely(&self) -> Result<()> {
        let reset = "SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_sort = on; SET LOCAL enable_bitmapscan = on";
        self.write.tx.execute_unprepared(reset).await?;
        Ok(())
    }

    /// Loads the items that are not loaded yet. Those that a run reports on are likely in progress,
    /// and one shelf is quicker to look at than seven.
    ///
    /// A processed item may be put back only if it was loaded `with_content`, which has its output.
    pub async fn load(&mut self, ids: &[ItemId], with_content: bool) -> Result<()> {
        for table in ["items_in_progress", "items"] {
            let lacking = ids.iter().filter(|id| match self.rows.get(id) {
                Some(known) => with_content && known.as_ref().is_some_and(|row| row.data.is_none()),
                None => true,
            });
            let lacking = lacking.map(|id| id.0).collect();
            for found in
                load::by_id(&self.write.tx, table, self.queue.id, lacking, with_content).await?
            {
                match self.rows.get_mut(&found.id) {
                    Some(Some(row)) => {
                        (row.data, row.output) = (found.data, row.output.take().or(found.output))
                    }
                    _ => drop(self.rows.insert(found.id, Some(found))),
                }
            }
        }
        for &id in ids {
            self.rows.entry(id).or_default();
        }
        Ok(())
    }

    /// Opens the keys of these loaded items, and the queue's own.
    pub async fn load_keys(&mut self, ids: &[ItemId]) -> Result<()> {
        let keys: HashSet<_> =
            ids.iter().filter_map(|&id| self.get(id)?.key).chain(self.queue.key_id).collect();
        self.keyring.load(&self.write.engine, &self.write.tx, keys).await
    }

    pub fn get(&self, id: ItemId) -> Option<&Row> {
        self.rows.get(&id)?.as_ref()
    }

    /// The first `limit` matches, as this turn has left them.
    pub async fn find(&mut self, search: &Search, limit: usize) -> Result<Vec<Row>> {
        if search.shelves.iter().any(|shelf| self.stale.contains(shelf)) {
            self.flush(false).await?;
        }
        if !search.takes_from_the_front() {
            self.plan_freely().await?;
            return search.rows(&self.write.tx, self.queue.id, None, limit).await;
        }
        let rows = search
            .rows(
                &self.write.tx,
                self.queue.id,
                self.ledger.front.map(Position::just_before),
                limit,
            )
            .await?;
        self.ledger.front = rows.first().map(|first| Position::of(first, Sort::Default));
        Ok(rows)
    }

    /// Writes what has changed so far and lets go of it, so a long turn needs little memory.
    pub async fn flush_and_forget(&mut self) -> Result<()> {
        self.flush(false).await?;
        self.rows.clear();
        self.references.clear();
        Ok(())
    }

    pub async fn flush_all(&mut self) -> Result<()> {
        self.flush(false).await
    }

    async fn flush(&mut self, with_ledger: bool) -> Result<()> {
        let unsaved = std::mem::take(&mut self.unsaved);
        self.stale.clear();
        let rows: Vec<_> = unsaved.moved.keys().filter_map(|&id| self.get(id)).collect();
        let ledger = with_ledger.then_some((&self.ledger, self.opened.at));
        unsaved.save(&self.write.tx, self.queue.id, self.now, &rows, ledger).await
    }

    /// Saves. The caller then commits the write.
    pub async fn close(mut self) -> Result<()> {
        if self.changed {
            self.tick();
            self.write.notify(Topic::Queue(self.queue.id));
            if self.ledger.next_wake != self.opened.next_wake {
                self.write.notify(Topic::Due);
            }
        }
        if !self.log.is_empty() {
            log::append(&self.write.tx, &self.log).await?;
        }
        self.flush(self.changed).await
    }
}
