//! A turn: the queue's lock, the rows that were loaded under it, and the changes to save.
//!
//! Whatever puts a row keeps the counts, the claim's starting place and the next wake-up right
//! without knowing of them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use chrono::Duration;
use muster_model::access::Actor;
use muster_model::items::{Event, EventKind};
use muster_model::notices::Topic;
use muster_model::runs::LogLevel;
use muster_model::search::Sort;
use muster_model::{DateTime, Error, ItemId, QueueId, Result, RunId, limits};
use sea_orm::{ConnectionTrait, QueryResult, Statement};
use serde::Serialize;

use super::save::Unsaved;
use super::{COLUMNS, Ledger, Position, Row, Search, Shelf, load, read_rows};
use crate::Caller;
use crate::database::{one_row, sql};
use crate::queues::directory::Settings;
use crate::request_keys::{Remembered, RequestKey};
use crate::runs::log;
use crate::vault::Keyring;
use crate::write::Write;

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

#[derive(Clone, Copy, Default)]
pub struct RunState {
    pub alive: bool,
    pub stopping: bool,
    took: bool,
    reported: bool,
}

impl RunState {
    pub fn require_alive(self) -> Result<()> {
        if self.alive { Ok(()) } else { Err(Error::run_ended()) }
    }
}

/// What to fetch while taking the lock. The rest costs a round trip when it is needed.
#[derive(Default)]
pub struct Wanted {
    pub runs: Vec<RunId>,
    pub keys: Vec<String>,
    pub new_items: usize,
}

async fn call_open_turn(write: &Write, queue: QueueId, wanted: &Wanted) -> Result<QueryResult> {
    let open = "
        SELECT now, queue_revision, (ledger).*, new_ids, alive, stopping, took, reported, remembered
        FROM open_turn($1, $2, $3, $4)";
    let runs: Vec<_> = wanted.runs.iter().map(|run| run.0).collect();
    let values =
        [queue.into(), runs.into(), wanted.keys.clone().into(), (wanted.new_items as i32).into()];
    one_row(&write.tx, sql(open, values)).await
}

fn ids(opened: &QueryResult, column: &str) -> Result<Vec<i64>> {
    Ok(opened.try_get::<Option<_>>("", column)?.unwrap_or_default())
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

    pub async fn fetch(&mut self, wanted: Wanted) -> Result<()> {
        let opened = call_open_turn(self.write, self.queue.id, &wanted).await?;
        self.absorb(&opened, wanted)
    }

    fn absorb(&mut self, opened: &QueryResult, wanted: Wanted) -> Result<()> {
        self.new_ids.extend(ids(opened, "new_ids")?);
        let set = |column| ids(opened, column).map(HashSet::<i64>::from_iter);
        let (alive, stopping, took, reported) =
            (set("alive")?, set("stopping")?, set("took")?, set("reported")?);
        for run in wanted.runs {
            self.runs.entry(run).or_insert(RunState {
                alive: alive.contains(&run.0),
                stopping: stopping.contains(&run.0),
                took: took.contains(&run.0),
                reported: reported.contains(&run.0),
            });
        }
        let known: Option<serde_json::Value> = opened.try_get("", "remembered")?;
        let known = known.map(serde_json::from_value::<HashMap<String, Remembered>>).transpose();
        let mut known = known.map_err(Error::internal)?.unwrap_or_default();
        for key in wanted.keys {
            let remembered = known.remove(&key);
            self.remembered.entry(key).or_insert(remembered);
        }
        Ok(())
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

    /// A caller that is no run is as good as a live one.
    pub async fn run(&mut self, run: Option<RunId>) -> Result<RunState> {
        let Some(run) = run else { return Ok(RunState { alive: true, ..RunState::default() }) };
        if !self.runs.contains_key(&run) {
            self.fetch(Wanted { runs: vec![run], ..Wanted::default() }).await?;
        }
        Ok(self.runs[&run])
    }

    /// Whether what was fetched shows that the caller's wait is over, whatever the queue holds.
    pub fn has_news_for(&self, caller: &Caller) -> bool {
        let run = caller.run().and_then(|run| self.runs.get(&run));
        let remembered = caller.request().and_then(|request| self.remembered.get(&request.key));
        run.is_some_and(|run| !run.alive || run.stopping) || remembered.is_some_and(Option::is_some)
    }

    /// Notes, for the launcher, that the run has taken an item or reported on one.
    pub fn mark_run(&mut self, run: RunId, took: bool, reported: bool) {
        let state = self.runs.entry(run).or_default();
        if (took && !state.took) || (reported && !state.reported) {
            (state.took, state.reported) = (state.took || took, state.reported || reported);
            let update = "UPDATE run_queues SET took = took OR $3, reported = reported OR $4 WHERE run_id = $1 AND queue_id = $2";
            self.then(sql(
                update,
                [run.into(), self.queue.id.into(), took.into(), reported.into()],
            ));
        }
    }

    pub async fn recall(&mut self, request: &RequestKey) -> Result<Option<Remembered>> {
        if !self.remembered.contains_key(&request.key) {
            self.fetch(Wanted { keys: vec![request.key.clone()], ..Wanted::default() }).await?;
        }
        Ok(self.remembered[&request.key].clone())
    }

    /// Records the answer to a request, in place of any earlier one.
    pub fn remember(&mut self, request: Option<&RequestKey>, answer: &impl Serialize) {
        let Some(RequestKey { key, fingerprint }) = request else { return };
        let answer = serde_json::to_string(answer).expect("an answer is plain data");
        let remembered = Remembered { fingerprint: *fingerprint, answer };
        let is_new =
            self.remembered.insert(key.clone(), Some(remembered.clone())).flatten().is_none();
        if is_new || self.unsaved.new_keys.contains_key(key) {
            self.unsaved.new_keys.insert(key.clone(), remembered);
        } else {
            self.then(sql(
                "UPDATE request_keys SET answer = $2 WHERE key = $1",
                [key.into(), remembered.answer.into()],
            ));
        }
    }

    /// Loads the items that are not loaded yet. Those that a run reports on are likely in progress,
    /// and one shelf is quicker to look at than seven.
    pub async fn load(&mut self, ids: &[ItemId], with_data: bool) -> Result<()> {
        for table in ["items_in_progress", "items"] {
            let lacking = ids.iter().filter(|id| match self.rows.get(id) {
                Some(known) => with_data && known.as_ref().is_some_and(|row| row.data.is_none()),
                None => true,
            });
            let lacking = lacking.map(|id| id.0).collect();
            for found in
                load::by_id(&self.write.tx, table, self.queue.id, lacking, with_data).await?
            {
                match self.rows.get_mut(&found.id) {
                    Some(Some(row)) => row.data = found.data,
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

    /// A time that is later than any other in this queue.
    pub fn tick(&mut self) -> DateTime {
        self.ledger.at = self.now.max(self.ledger.at + Duration::microseconds(1));
        self.ledger.at
    }

    /// Marks a change to the item itself, which taking or releasing a lock is not.
    pub fn touch(&mut self, row: &mut Row) {
        row.updated_at = self.tick();
        row.revision = row.revision.wrapping_add(1);
    }

    /// One of the ids that were [`Wanted`].
    pub fn new_id(&mut self) -> ItemId {
        ItemId(self.new_ids.pop_front().expect("an id was fetched for each item to add"))
    }

    pub fn add(&mut self, row: Row, by: &Actor) {
        self.unsaved.bodies.extend(row.data.clone().map(|data| (row.id, by.clone(), data)));
        self.put(row);
    }

    pub fn put(&mut self, mut row: Row) {
        let shelf = row.settle(self.now);
        if shelf == Shelf::Ready && row.shelf != Some(Shelf::Ready) {
            row.since = Some(self.now.max(row.updated_at));
        }
        self.ledger.arrive(&row, shelf);
        self.ledger.next_wake =
            self.ledger.next_wake.into_iter().chain(row.wake_at(self.now)).min();
        self.barren.retain(|search| !search.shelves.contains(&shelf));
        self.stale.insert(shelf);
        self.lift(&row);
        row.shelf = Some(shelf);
        self.rows.insert(row.id, Some(row));
    }

    pub fn delete(&mut self, row: &Row) {
        row.shelf.into_iter().for_each(|shelf| self.ledger.leave(shelf));
        self.lift(row);
        self.rows.insert(row.id, None);
        self.unsaved.deleted.push(row.id.0);
    }

    fn lift(&mut self, row: &Row) {
        self.unsaved.moved.entry(row.id).or_insert(row.shelf);
        self.stale.extend(row.shelf);
        self.pool = None;
        self.changed = true;
    }

    /// Takes or frees a reference, if the queue wants them unique.
    pub fn use_reference(&mut self, reference: Option<&String>, used: bool) {
        let Some(reference) = reference.filter(|_| self.queue.unique_references) else { return };
        self.references.insert(reference.clone(), used);
        // Taken and freed again in one turn, it needs no write.
        if self.unsaved.references.remove(reference).is_none() {
            self.unsaved.references.insert(reference.clone(), used);
        }
    }

    /// Adds to an item's history.
    pub fn note(
        &mut self,
        id: ItemId,
        kind: EventKind,
        actor: &Actor,
        attempt: Option<i32>,
        detail: Option<String>,
    ) {
        let at = self.tick();
        self.note_event(id, Event { at, kind, actor: actor.clone(), attempt, detail });
    }

    pub fn note_event(&mut self, id: ItemId, event: Event) {
        self.unsaved.events.push((id, event));
        self.changed = true;
    }

    /// Tells of an item's result in the log of the calling run, if it keeps one that wants it.
    pub fn log_result(&mut self, caller: &Caller, row: &Row, result: impl FnOnce() -> String) {
        let level = LogLevel::Business;
        let Some(run) = caller.run().filter(|_| caller.log_level() >= Some(level)) else { return };
        let reference = row.reference.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
        self.log.push(log::Entry {
            run,
            level,
            text: format!("Item {}{reference} {}", row.id, result()),
        });
        self.write.notify(Topic::RunLog(run));
    }

    /// Adds a statement to those that the turn will save.
    pub fn then(&mut self, statement: Statement) {
        self.unsaved.statements.push(statement);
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
