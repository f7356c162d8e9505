//! What a turn knows of its callers: whether their runs are alive, and whether their requests were answered before.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use muster_model::{Error, QueueId, Result, RunId};
use sea_orm::QueryResult;
use serde::Serialize;

use super::{Assumed, Turn};
use crate::Caller;
use crate::database::{one_row, sql};
use crate::request_keys::{Remembered, RequestKey};
use crate::write::Write;

const MOST_SPARE_IDS: usize = 20_000;

#[derive(Clone, Copy, Default)]
pub struct RunState {
    pub alive: bool,
    pub stopping: bool,
    pub(super) took: bool,
    pub(super) reported: bool,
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

pub(super) async fn call_open_turn(
    write: &Write,
    queue: QueueId,
    wanted: &Wanted,
) -> Result<QueryResult> {
    let open = "
        SELECT now, queue_revision, (ledger).*, first_id, alive, stopping, took, reported, remembered
        FROM open_turn($1, $2, $3, $4)";
    let runs: Vec<_> = wanted.runs.iter().map(|run| run.0).collect();
    let values =
        [queue.into(), runs.into(), wanted.keys.clone().into(), (wanted.new_items as i32).into()];
    one_row(&write.tx, sql(open, values)).await
}

fn ids(opened: &QueryResult, column: &str) -> Result<Vec<i64>> {
    Ok(opened.try_get::<Option<_>>("", column)?.unwrap_or_default())
}

impl Turn<'_> {
    /// Makes sure of ids for this many new items. A busy queue reserves some for later turns.
    pub async fn reserve_ids(&mut self, count: usize) -> Result<()> {
        if self.cache.spare_ids.end - self.cache.spare_ids.start < count as i64 {
            let count = count + self.cache.added.min(MOST_SPARE_IDS);
            let reserve = sql("SELECT new_item_ids($1)", [(count as i32).into()]);
            let first = one_row(&self.write.tx.at_once(), reserve).await?.try_get_by_index(0)?;
            self.cache.add_ids(first, count);
        }
        Ok(())
    }

    /// Assumes that the runs are at work, and that the request keys are new unless the cache has them.
    pub(super) fn assume(&mut self, runs: Vec<RunId>, keys: Vec<String>) -> Assumed {
        let mut assumed = Assumed::new(&self.cache, self.now);
        for run in runs {
            let marks = self.cache.runs.get(&run).copied().unwrap_or_default();
            if self.runs.insert(run, RunState { alive: true, stopping: false, ..marks }).is_none() {
                assumed.runs.push(run.0);
            }
        }
        for key in keys {
            if let Entry::Vacant(entry) = self.remembered.entry(key) {
                let known = self.cache.keys.remove(entry.key());
                assumed.keys.extend(known.is_none().then(|| entry.key().clone()));
                entry.insert(known);
            }
        }
        assumed
    }

    /// Caches the stored answer of a request that goes on waiting, for the turn that will end its wait.
    pub fn keep_key(&mut self, request: &RequestKey) {
        if let Some((key, Some(known))) = self.remembered.remove_entry(&request.key) {
            self.cache.keys.insert(key, known);
        }
    }

    async fn fetch(&mut self, wanted: Wanted) -> Result<()> {
        let opened = call_open_turn(self.write, self.queue.id, &wanted).await?;
        self.absorb(&opened, wanted)
    }

    pub(super) fn absorb(&mut self, opened: &QueryResult, wanted: Wanted) -> Result<()> {
        if let Some(first) = opened.try_get("", "first_id")? {
            self.cache.add_ids(first, wanted.new_items);
        }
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
            self.cache.keys.remove(&key);
            self.remembered.entry(key).or_insert(remembered);
        }
        Ok(())
    }

    /// A caller that is not a run, such as a person, counts as alive.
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
            self.unsaved.answers.insert(key.clone(), remembered.answer);
        }
    }
}
