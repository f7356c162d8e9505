//! A turn: the rows that were loaded, and the changes to save, with no other turn in between.
//!
//! A fresh turn takes the queue's lock first. One that resumes from [`Memory`] takes it when it
//! first needs its transaction, which is usually never: its [`Proposal`] then does.

mod callers;
mod changes;
mod front;
mod memory;
mod proposal;
mod saving;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use muster_model::search::{Filters, Sort};
use muster_model::{DateTime, Error, ItemId, QueueId, Result, RunId, VaultEntryId, limits};
use sea_orm::ConnectionTrait;
use strum::EnumCount;

use super::save::Unsaved;
use super::{COLUMNS, Ledger, Position, Row, Search, Shelf, load, read_rows};
use crate::database::{one_row, sql};
use crate::queues::directory::Settings;
use crate::request_keys::Remembered;
use crate::transaction::Transaction;
use crate::vault::Keyring;
use crate::write::Write;
use callers::call_open_turn;
pub use callers::{RunState, Wanted};
use memory::{Assumed, ById};
pub use memory::{Clock, Memory};
pub use proposal::Proposal;

pub struct Turn<'a> {
    pub write: &'a mut Write,
    pub queue: Arc<Settings>,
    /// The database's time when the turn began.
    pub now: DateTime,
    pub ledger: Ledger,
    pub keyring: Keyring,
    /// Matches that one taker found and the next may use. Any other change discards them.
    pub pool: Option<Pool>,
    /// Searches that are known to match nothing.
    pub barren: HashSet<Search>,
    /// The references looked up so far, and whether each is in use.
    pub references: HashMap<String, bool>,
    memory: Memory,
    /// None in a fresh turn.
    assumed: Option<Assumed>,
    /// None for an item that is known not to be in this queue.
    rows: ById<ItemId, Option<Box<Row>>>,
    runs: ById<RunId, RunState>,
    remembered: HashMap<String, Option<Remembered>>,
    unsaved: Unsaved,
    /// Shelves with changes that a search of the database would not yet see.
    stale: [bool; Shelf::COUNT],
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
        let (ledger, now) = (Ledger::read(&opened)?, opened.try_get("", "now")?);
        let settings = write.engine.shared.directory.settings(&write.tx, queue, revision).await?;
        let mut turn = Self::new(write, Memory::new(settings, ledger, now), now);
        turn.absorb(&opened, wanted)?;
        turn.wake_items().await?;
        Ok(turn)
    }

    /// Like [`Self::open`], but asks the database nothing. The write must not have begun.
    pub async fn resume(write: &'a mut Write, mut memory: Memory, wanted: Wanted) -> Result<Self> {
        memory.front.begin_turn().await;
        let now = memory.clock.now();
        let mut turn = Self::new(write, memory, now);
        let assumed = turn.assume(wanted.runs, wanted.keys);
        turn.write.tx.guard_with(assumed.check()).await;
        turn.assumed = Some(assumed);
        turn.reserve_ids(wanted.new_items).await?;
        turn.wake_items().await?;
        Ok(turn)
    }

    fn new(write: &'a mut Write, memory: Memory, now: DateTime) -> Self {
        Self {
            write,
            queue: memory.queue.clone(),
            now,
            ledger: memory.ledger.clone(),
            keyring: Keyring::default(),
            pool: None,
            barren: HashSet::new(),
            references: HashMap::new(),
            memory,
            assumed: None,
            rows: ById::default(),
            runs: ById::default(),
            remembered: HashMap::new(),
            unsaved: Unsaved::default(),
            stale: Default::default(),
            changed: false,
        }
    }

    /// For reading. That needs no lock, since the turn counts only if no other came in between.
    pub fn reader(&self) -> Transaction {
        self.write.tx.aside()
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
        self.rows.reserve(ids.len());
        let remembered = ids.iter().filter_map(|id| self.memory.in_progress.remove(id));
        self.rows.extend(remembered.map(|row| (row.id, Some(row))));
        for table in ["items_in_progress", "items"] {
            let lacking = ids.iter().filter(|id| match self.rows.get(id) {
                Some(known) => with_content && known.as_ref().is_some_and(|row| row.data.is_none()),
                None => true,
            });
            let lacking = lacking.map(|id| id.0).collect();
            for found in
                load::by_id(&self.reader(), table, self.queue.id, lacking, with_content).await?
            {
                match self.rows.get_mut(&found.id) {
                    Some(Some(row)) => {
                        (row.data, row.output) = (found.data, row.output.take().or(found.output))
                    }
                    _ => drop(self.rows.insert(found.id, Some(Box::new(found)))),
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
        self.open_keys(keys).await
    }

    pub async fn open_keys(&mut self, keys: HashSet<VaultEntryId>) -> Result<()> {
        self.keyring.load(&self.write.engine, &self.write.tx.aside(), keys).await
    }

    pub fn get(&self, id: ItemId) -> Option<&Row> {
        self.rows.get(&id)?.as_deref()
    }

    /// The first `limit` matches, as this turn has left them. Ask for no more than are shelved.
    pub async fn find(&mut self, search: &Search, limit: usize) -> Result<Vec<Row>> {
        if search.takes_from_the_front() {
            self.extend_front(search, limit).await?;
            return Ok(self.memory.front.rows.iter().take(limit).cloned().collect());
        }
        self.show_changes_to(search).await?;
        if search.takes_by_tags_alone() {
            // Now and then, so that these too start past the dead entries of earlier items.
            if self.memory.searches_by_tag.is_multiple_of(64) {
                self.extend_front(&Search::ready(Filters::default()), 1).await?;
            }
            self.memory.searches_by_tag += 1;
            let after = self.ledger.front.map(Position::just_before);
            return search.rows(&self.reader(), self.queue.id, after, limit).await;
        }
        self.plan_freely().await?;
        search.rows(&self.write.tx, self.queue.id, None, limit).await
    }

    async fn extend_front(&mut self, search: &Search, wanted: usize) -> Result<()> {
        let front = &mut self.memory.front;
        if front.rows.len() < wanted {
            front.receive().await;
        }
        if front.rows.len() >= wanted {
            return Ok(());
        }
        let after = front.end().or(self.ledger.front.map(Position::just_before));
        let limit = wanted - front.rows.len() + front.ahead();
        self.show_changes_to(search).await?;
        let found = search.rows(&self.reader(), self.queue.id, after, limit).await?;
        let known = &mut self.memory.front.rows;
        known.extend(found);
        self.ledger.front = known.front().map(|first| Position::of(first, Sort::Default));
        Ok(())
    }

    async fn show_changes_to(&mut self, search: &Search) -> Result<()> {
        if search.shelves.iter().any(|&shelf| self.stale[shelf as usize]) {
            self.flush().await?;
        }
        Ok(())
    }
}
