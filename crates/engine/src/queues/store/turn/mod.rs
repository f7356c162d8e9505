//! A turn: the rows that were loaded, and the changes to save, with no other turn in between.
//!
//! A plain turn takes the queue's lock first. An optimistic turn starts from a [`Cache`], and takes
//! the lock only when it first needs its transaction. Usually it never does, and the one statement of
//! its [`OptimisticSave`] takes the lock instead.

mod cache;
mod callers;
mod changes;
mod optimistic;
mod ready_rows;
mod saving;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use muster_model::search::{Filters, Sort};
use muster_model::{DateTime, Error, ItemId, QueueId, Result, RunId, VaultEntryId, limits};
use sea_orm::ConnectionTrait;

use super::load::{self, COLUMNS, read_rows};
use super::save::Unsaved;
use super::shelves::{self, Shelves};
use super::{Position, QueueState};
use crate::database::{one_row, sql};
use crate::queues::rules::{Plan, Row, Search, Settings, Shelf};
use crate::request_keys::Remembered;
use crate::transaction::Transaction;
use crate::vault::Keyring;
use crate::write::Write;
use cache::{Assumed, ById};
pub use cache::{Cache, Clock};
use callers::call_open_turn;
pub use callers::{RunState, Wanted};
pub use optimistic::OptimisticSave;

pub struct Turn<'a> {
    pub write: &'a mut Write,
    pub queue: Arc<Settings>,
    /// The database's time when the turn began.
    pub now: DateTime,
    pub state: QueueState,
    pub keyring: Keyring,
    /// Matches that one taker found and the next may use. Any other change discards them.
    pub matches: Option<Matches>,
    /// Searches that are known to match nothing.
    pub empty_searches: HashSet<Search>,
    /// The references looked up so far, and whether each is in use.
    pub(super) references: HashMap<String, bool>,
    cache: Cache,
    /// None in a plain turn.
    assumed: Option<Assumed>,
    /// None for an item that is known not to be in this queue.
    rows: ById<ItemId, Option<Box<Row>>>,
    runs: ById<RunId, RunState>,
    remembered: HashMap<String, Option<Remembered>>,
    unsaved: Unsaved,
    /// Shelves with changes that a search of the database would not yet see.
    stale: Shelves,
    changed: bool,
}

pub struct Matches {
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
        let (state, now) = (QueueState::read(&opened)?, opened.try_get("", "now")?);
        let settings = write.engine.shared.directory.settings(&write.tx, queue, revision).await?;
        let mut turn = Self::new(write, Cache::new(settings, state, now), now);
        turn.absorb(&opened, wanted)?;
        turn.wake_items().await?;
        Ok(turn)
    }

    /// Like [`Self::open`], but asks the database nothing. The write must not have begun.
    pub async fn open_optimistic(
        write: &'a mut Write,
        mut cache: Cache,
        wanted: Wanted,
    ) -> Result<Self> {
        cache.ready.begin_turn().await;
        let now = cache.clock.now();
        let mut turn = Self::new(write, cache, now);
        let assumed = turn.assume(wanted.runs, wanted.keys);
        turn.write.tx.guard_with(assumed.check()).await;
        turn.assumed = Some(assumed);
        turn.reserve_ids(wanted.new_items).await?;
        turn.wake_items().await?;
        Ok(turn)
    }

    fn new(write: &'a mut Write, cache: Cache, now: DateTime) -> Self {
        Self {
            write,
            queue: cache.queue.clone(),
            now,
            state: cache.state.clone(),
            keyring: Keyring::default(),
            matches: None,
            empty_searches: HashSet::new(),
            references: HashMap::new(),
            cache,
            assumed: None,
            rows: ById::default(),
            runs: ById::default(),
            remembered: HashMap::new(),
            unsaved: Unsaved::default(),
            stale: Default::default(),
            changed: false,
        }
    }

    /// A connection for reading. An optimistic turn reads without the lock, which is safe because it
    /// is saved only if no other turn came in between.
    pub fn reader(&self) -> Transaction {
        self.write.tx.aside()
    }

    async fn wake_items(&mut self) -> Result<()> {
        let Some(earliest) = self.state.next_wake.filter(|&wake| wake <= self.now) else {
            return Ok(());
        };
        let bounds = [self.queue.id.into(), earliest.into(), self.now.into()];
        self.plan_freely().await?;
        let rule = |plan: &mut Plan, row| plan.put(row);
        self.change_all("i.queue_id = $1 AND i.wake_at BETWEEN $2 AND $3", &bounds, rule).await?;
        let next = format!(
            "SELECT min(wake_at) FROM items WHERE {} AND queue_id = $1 AND wake_at > $2",
            shelves::all_but(Shelf::Ready)
        );
        self.state.next_wake =
            one_row(&self.write.tx, sql(next, [bounds[0].clone(), self.now.into()]))
                .await?
                .try_get_by_index(0)?;
        self.changed = true;
        Ok(())
    }

    /// Applies `rule`, a batch at a time, to the items that are not ready and that `condition`
    /// selects. The rule must leave each so that the condition no longer does.
    pub(in crate::queues::store) async fn change_all(
        &mut self,
        condition: &str,
        values: &[sea_orm::Value],
        rule: impl Fn(&mut Plan, Row),
    ) -> Result<()> {
        let batch = limits::PAGE_ITEMS;
        let select = format!(
            "SELECT {COLUMNS}, i.output, NULL::text FROM items i WHERE {} AND {condition} LIMIT {batch}",
            shelves::all_but(Shelf::Ready)
        );
        loop {
            let rows = read_rows(&self.write.tx, sql(&select, values.to_vec())).await?;
            let last = rows.len() < batch;
            self.decide(|plan| rows.into_iter().for_each(|row| rule(plan, row)));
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
        let remembered = ids.iter().filter_map(|id| self.cache.in_progress.remove(id));
        self.rows.extend(remembered.map(|row| (row.id, Some(row))));
        for table in [&Shelf::InProgress.table(), "items"] {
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
        if search.takes_the_first_ready() {
            self.read_more_ready(search, limit).await?;
            return Ok(self.cache.ready.rows.iter().take(limit).cloned().collect());
        }
        self.show_changes_to(search).await?;
        if search.takes_by_tags_alone() {
            // The index keeps dead entries of items that were taken. Reading the first ready row now
            // and then moves `scan_start` past them, for the searches by tag too.
            if self.cache.searches_by_tag.is_multiple_of(64) {
                self.read_more_ready(&Search::ready(Filters::default()), 1).await?;
            }
            self.cache.searches_by_tag += 1;
            let after = self.state.scan_start.map(Position::just_before);
            return search.rows(&self.reader(), self.queue.id, after, limit).await;
        }
        self.plan_freely().await?;
        search.rows(&self.write.tx, self.queue.id, None, limit).await
    }

    async fn read_more_ready(&mut self, search: &Search, wanted: usize) -> Result<()> {
        let ready = &mut self.cache.ready;
        if ready.rows.len() < wanted {
            ready.receive().await;
        }
        if ready.rows.len() >= wanted {
            return Ok(());
        }
        let after = ready.end().or(self.state.scan_start.map(Position::just_before));
        let limit = wanted - ready.rows.len() + ready.ahead();
        self.show_changes_to(search).await?;
        let found = search.rows(&self.reader(), self.queue.id, after, limit).await?;
        let known = &mut self.cache.ready.rows;
        known.extend(found);
        self.state.scan_start = known.front().map(|first| Position::of(first, Sort::Default));
        Ok(())
    }

    async fn show_changes_to(&mut self, search: &Search) -> Result<()> {
        if search.shelves.iter().any(|&shelf| self.stale.contains(shelf)) {
            self.flush().await?;
        }
        Ok(())
    }
}
