//! Merges the requests for a queue, and keeps its waiters.
//!
//! While one turn is in flight, the requests that arrive form the next. A lone request goes at once.
//! A waiter is a parked job: it holds no connection, and every turn serves the waiters in order of
//! arrival, so an add and the claim that it satisfies share one commit.

use std::time::Duration;

use muster_model::access::Actor;
use muster_model::{Code, Error, QueueId, Result, WorkspaceId};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::connections::Connections;
use super::counting::{Fallback, TurnPath};
use super::failing::{fail, give_up_if_unsure};
use super::inboxes::Message;
use super::pipeline::{Ended, Pipeline};
use crate::Engine;
use crate::queues::serving::{Draft, Job, Recheck, Served, serve};
use crate::queues::store::{Cache, OptimisticSave};
use crate::transaction::Transaction;
use crate::write::Write;

const IDLE: Duration = Duration::from_secs(60);
/// After this long without a turn a lane gives back its connections. After ten times as long it
/// drops the rows from its cache.
const PAUSE: Duration = Duration::from_millis(50);
/// For this long after an optimistic turn has failed, the lane takes only plain turns. Another
/// server is probably at work on the queue, and would make the next optimistic turn fail too.
const BACKOFF: Duration = Duration::from_millis(100);
/// Past this [`Job::weight`] no more jobs join a turn.
const TURN_WEIGHT: usize = 8 << 20;

pub(super) struct Lane {
    engine: Engine,
    workspace: WorkspaceId,
    queue: QueueId,
    /// In order of arrival. Between turns, only waiters.
    jobs: Vec<Job>,
    /// None if the next turn must be a plain one.
    cache: Option<Cache>,
    pipeline: Pipeline,
    connections: Connections,
    backoff_until: Instant,
}

impl Lane {
    pub fn new(engine: &Engine, workspace: WorkspaceId, queue: QueueId) -> Self {
        Self {
            engine: engine.clone(),
            workspace,
            queue,
            jobs: Vec::new(),
            cache: None,
            pipeline: Pipeline::default(),
            connections: Connections::new(engine),
            backoff_until: Instant::now(),
        }
    }

    pub async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
        let mut busy_at = Instant::now();
        loop {
            let deadline = self.jobs.iter().filter_map(|job| job.deadline).min();
            // The cache must keep the rows of turns in the pipeline, because the database does not show
            // those rows until the turns commit.
            let has_spare_rows =
                self.pipeline.is_empty() && self.cache.as_ref().is_some_and(Cache::has_rows);
            let is_connected = !self.connections.is_empty();
            let pause = if is_connected { PAUSE } else { PAUSE * 10 };
            let first = tokio::select! {
                biased;
                Some(ended) = self.pipeline.next() => match self.note_end(ended).await {
                    true => continue,
                    false => Some(Message::Look),
                },
                message = messages.recv(), if !self.pipeline.is_full() => message,
                () = self.engine.stopping(), if !self.jobs.is_empty() => None,
                () = sleep_until(busy_at + pause), if is_connected || has_spare_rows => {
                    match is_connected {
                        true => self.connections.give_back(),
                        false => self.cache.iter_mut().for_each(Cache::forget_rows),
                    }
                    continue;
                }
                () = sleep_until(deadline.unwrap_or(busy_at + IDLE)), if self.pipeline.is_empty() => None,
            };
            if first.is_none()
                && self.jobs.is_empty()
                && self.engine.shared.lanes.retire(self.queue, || messages.is_empty())
            {
                return;
            }
            let mut needs_turn = first.is_none();
            // The connection is fetched before the other messages are gathered, so that all
            // requests that arrive during the wait for it share the turn.
            if matches!(first, Some(Message::Job(..))) || !self.pipeline.is_empty() {
                needs_turn |= self.connect().await;
            }
            let mut weight = 0;
            let mut next = first;
            while let Some(message) = next {
                needs_turn |= self.receive(message, &mut weight);
                next = if weight < TURN_WEIGHT { messages.try_recv().ok() } else { None };
            }
            self.jobs.retain(|job| !job.is_gone());
            if needs_turn && !self.jobs.is_empty() {
                busy_at = Instant::now();
                self.take_turn().await;
            }
            if self.engine.shared.stopping.is_cancelled() {
                let stopping = Error::new(
                    Code::Unavailable,
                    "The server is stopping. Send the request again.",
                );
                self.jobs.drain(..).for_each(|job| job.answer(Err(stopping.clone())));
            }
        }
    }

    /// Waits for a connection, of which its own turns may hold the last. Returns whether one of
    /// those failed, which calls for another.
    async fn connect(&mut self) -> bool {
        let mut has_failed = false;
        while self.connections.is_empty() {
            tokio::select! {
                biased;
                Some(ended) = self.pipeline.next() => has_failed |= !self.note_end(ended).await,
                // If it fails, so does the turn.
                _ = self.engine.while_reachable(self.connections.fill()) => break,
            }
        }
        has_failed
    }

    /// Returns whether the message calls for a turn.
    fn receive(&mut self, message: Message, weight: &mut usize) -> bool {
        match message {
            Message::Job(job, _room) => {
                *weight += job.weight();
                self.jobs.push(job);
                true
            }
            Message::Look => {
                self.cache = None;
                true
            }
            Message::Recheck(recheck, runs) => {
                let concerned = |job: &&mut Job| {
                    runs.as_ref()
                        .is_none_or(|runs| job.caller.run().is_some_and(|run| runs.contains(&run)))
                };
                self.jobs
                    .iter_mut()
                    .filter(concerned)
                    .map(|job| job.recheck = job.recheck.max(recheck))
                    .count()
                    > 0
            }
        }
    }

    /// Returns whether the turn committed. If not, its jobs and those of all after it are back.
    async fn note_end(&mut self, ended: Ended) -> bool {
        let mut jobs = match ended {
            Ok((clock, connection)) => {
                self.connections.keep(connection);
                self.cache.iter_mut().for_each(|cache| cache.adjust_clock(clock));
                return true;
            }
            Err(jobs) => jobs,
        };
        while let Some(later) = self.pipeline.next().await {
            jobs.extend(later.err().unwrap_or_default());
        }
        self.engine.shared.lanes.counts.fall_back(Fallback::Plain);
        self.jobs.splice(..0, jobs);
        self.connections.give_back();
        (self.cache, self.backoff_until) = (None, Instant::now() + BACKOFF);
        false
    }

    /// Takes an optimistic turn if there is a cache, and a plain turn if there is none or that fails.
    async fn take_turn(&mut self) {
        if let Some(cache) = self.cache.take().filter(|_| self.backoff_until <= Instant::now()) {
            let jobs = std::mem::take(&mut self.jobs);
            let Err((jobs, _)) = self.try_turn(Some(cache), jobs).await else { return };
            if !jobs.is_empty() {
                self.engine.shared.lanes.counts.fall_back(Fallback::Plain);
                (self.jobs, self.backoff_until) = (jobs, Instant::now() + BACKOFF);
            }
        }
        while let Some(ended) = self.pipeline.next().await {
            self.note_end(ended).await;
        }
        // A plain turn may wait long for the lock, and other lanes need the connections meanwhile.
        self.connections.give_back_all_but_one();
        let jobs = std::mem::take(&mut self.jobs);
        let Err((jobs, error)) = self.try_turn(None, jobs).await else { return };
        if jobs.len() <= 1 {
            return fail(jobs, &error);
        }
        // One request must not fail its neighbours, so each gets a turn of its own.
        self.engine.shared.lanes.counts.fall_back(Fallback::OneByOne);
        let (waiters, fresh): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|job| job.parked.is_some());
        for jobs in std::iter::once(waiters).chain(fresh.into_iter().map(|job| vec![job])) {
            if let Err((jobs, error)) = self.try_turn(None, jobs).await {
                fail(jobs, &error);
            }
        }
        self.engine.shared.lanes.nudge(self.queue);
    }

    /// Answers the jobs that are done and parks the rest, or hands back those that may be tried again.
    async fn try_turn(
        &mut self,
        cache: Option<Cache>,
        jobs: Vec<Job>,
    ) -> Result<(), (Vec<Job>, Error)> {
        if jobs.is_empty() {
            return Ok(());
        }
        let availability = self.engine.shared.availability.clone();
        match availability.during(self.serve(cache, &jobs)).await.flatten() {
            Ok((drafts, None)) => self.answer(jobs, drafts),
            Ok((drafts, Some((write, optimistic)))) => {
                self.pipeline.start((write, self.queue), optimistic, jobs, drafts)
            }
            Err(error) => {
                self.connections.give_back();
                let place = (self.workspace, self.queue);
                return Err((give_up_if_unsure(&self.engine, place, jobs, &error), error));
            }
        }
        Ok(())
    }

    fn answer(&mut self, jobs: Vec<Job>, drafts: Vec<Draft>) {
        let mut answered = Vec::new();
        for (job, draft) in jobs.into_iter().zip(drafts) {
            match draft.answer {
                Some(answer) => answered.push((job, answer)),
                None => self.jobs.push(Job {
                    parked: Some(draft.refused),
                    recheck: Recheck::None,
                    ..job
                }),
            }
        }
        // The answers are sent by another task. It runs while the lane waits for Postgres in its
        // next turn, so the server and the database work at the same time.
        tokio::spawn(async { answered.into_iter().for_each(|(job, answer)| job.answer(answer)) });
    }

    /// Commits the turn, unless it returns it to be saved in the background.
    async fn serve(
        &mut self,
        cache: Option<Cache>,
        jobs: &[Job],
    ) -> Result<(Vec<Draft>, Option<(Write, OptimisticSave)>)> {
        let pool = &self.engine.shared.turns;
        let tx =
            Transaction::deferred(pool, self.connections.take().await?, self.pipeline.take_last());
        let mut write = Write::new(&self.engine, tx, self.workspace, Actor::system("Muster"));
        write.serves_waiters();
        self.cache = None;
        let path = if cache.is_some() { TurnPath::Optimistic } else { TurnPath::Plain };
        let (Served { drafts, cut_short }, turn) =
            serve(&mut write, self.queue, cache, jobs).await?;
        let (mut cache, optimistic) = turn.finish(self.pipeline.len()).await?;
        match optimistic {
            // A turn that leaves waiters is not pipelined. The next turn would take them over, and
            // they could then not be put back as they were if this turn failed.
            Some(large)
                if large.is_large() && drafts.iter().all(|draft| draft.answer.is_some()) =>
            {
                self.cache = Some(cache);
                return Ok((drafts, Some((write, large))));
            }
            Some(optimistic) => cache.adjust_clock(optimistic.submit(&write.tx).await?),
            None => {}
        }
        let connection = write.tx.take_idle().await;
        write.commit(&()).await?;
        self.engine.shared.lanes.counts.commit(path, jobs.len());
        self.cache = Some(cache).filter(|_| !self.engine.shared.settings.plain_turns);
        // Only pipelined turns need more than one connection.
        self.connections.give_back();
        self.connections.keep(connection);
        if cut_short {
            self.engine.shared.lanes.nudge(self.queue);
        }
        Ok((drafts, None))
    }
}
