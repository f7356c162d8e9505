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
use super::job::{Doubt, Job, fail, give_up_if_unsure};
use super::lanes::Message;
use super::serve::{Draft, Served, serve};
use super::store::{Memory, Proposal};
use super::underway::{Ended, Underway};
use crate::Engine;
use crate::transaction::Transaction;
use crate::write::Write;

const IDLE: Duration = Duration::from_secs(60);
/// After this long without a turn it gives back its connections, and after ten times as long its rows.
const LULL: Duration = Duration::from_millis(50);
/// For this long after a turn that started from memory has failed, its turns take the lock first.
const WARINESS: Duration = Duration::from_millis(100);
/// Past this [`Job::weight`] no more jobs join a turn.
const TURN_WEIGHT: usize = 8 << 20;

pub(super) struct Lane {
    engine: Engine,
    workspace: WorkspaceId,
    queue: QueueId,
    /// In order of arrival. Between turns, only waiters.
    jobs: Vec<Job>,
    /// What its last turn left.
    memory: Option<Memory>,
    underway: Underway,
    connections: Connections,
    wary_until: Instant,
}

impl Lane {
    pub fn new(engine: &Engine, workspace: WorkspaceId, queue: QueueId) -> Self {
        Self {
            engine: engine.clone(),
            workspace,
            queue,
            jobs: Vec::new(),
            memory: None,
            underway: Underway::default(),
            connections: Connections::new(engine),
            wary_until: Instant::now(),
        }
    }

    pub async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
        let mut busy_at = Instant::now();
        loop {
            let deadline = self.jobs.iter().filter_map(|job| job.deadline).min();
            // Rows that are still underway could be read again only once they have committed.
            let has_spare_rows =
                self.underway.is_empty() && self.memory.as_ref().is_some_and(Memory::has_rows);
            let is_connected = !self.connections.is_empty();
            let lull = if is_connected { LULL } else { LULL * 10 };
            let first = tokio::select! {
                biased;
                Some(ended) = self.underway.next() => match self.note_end(ended).await {
                    true => continue,
                    false => Some(Message::Look),
                },
                message = messages.recv(), if !self.underway.is_full() => message,
                () = self.engine.stopping(), if !self.jobs.is_empty() => None,
                () = sleep_until(busy_at + lull), if is_connected || has_spare_rows => {
                    match is_connected {
                        true => self.connections.give_back(),
                        false => self.memory.iter_mut().for_each(Memory::forget_rows),
                    }
                    continue;
                }
                () = sleep_until(deadline.unwrap_or(busy_at + IDLE)), if self.underway.is_empty() => None,
            };
            if first.is_none()
                && self.jobs.is_empty()
                && self.engine.shared.lanes.retire(self.queue, || messages.is_empty())
            {
                return;
            }
            let mut needs_turn = first.is_none();
            // Before the rest are gathered, so that all that come while it waits share the turn.
            if matches!(first, Some(Message::Job(..))) || !self.underway.is_empty() {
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
                Some(ended) = self.underway.next() => has_failed |= !self.note_end(ended).await,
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
                self.memory = None;
                true
            }
            Message::Doubt(doubt, runs) => {
                let concerned = |job: &&mut Job| {
                    runs.as_ref()
                        .is_none_or(|runs| job.caller.run().is_some_and(|run| runs.contains(&run)))
                };
                self.jobs
                    .iter_mut()
                    .filter(concerned)
                    .map(|job| job.doubt = job.doubt.max(doubt))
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
                self.memory.iter_mut().for_each(|memory| memory.hear(clock));
                return true;
            }
            Err(jobs) => jobs,
        };
        while let Some(later) = self.underway.next().await {
            jobs.extend(later.err().unwrap_or_default());
        }
        self.jobs.splice(..0, jobs);
        self.connections.give_back();
        (self.memory, self.wary_until) = (None, Instant::now() + WARINESS);
        false
    }

    /// Starts from memory if it can, and afresh if that proves wrong.
    async fn take_turn(&mut self) {
        if let Some(memory) = self.memory.take().filter(|_| self.wary_until <= Instant::now()) {
            let jobs = std::mem::take(&mut self.jobs);
            let Err((jobs, _)) = self.try_turn(Some(memory), jobs).await else { return };
            if !jobs.is_empty() {
                (self.jobs, self.wary_until) = (jobs, Instant::now() + WARINESS);
            }
        }
        while let Some(ended) = self.underway.next().await {
            self.note_end(ended).await;
        }
        // It may wait long for the lock.
        self.connections.give_back_all_but_one();
        let jobs = std::mem::take(&mut self.jobs);
        let Err((jobs, error)) = self.try_turn(None, jobs).await else { return };
        if jobs.len() <= 1 {
            return fail(jobs, &error);
        }
        // One request must not fail its neighbours, so each gets a turn of its own.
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
        memory: Option<Memory>,
        jobs: Vec<Job>,
    ) -> Result<(), (Vec<Job>, Error)> {
        if jobs.is_empty() {
            return Ok(());
        }
        let reach = self.engine.shared.reach.clone();
        match reach.during(self.serve(memory, &jobs)).await.flatten() {
            Ok((drafts, None)) => self.answer(jobs, drafts),
            Ok((drafts, Some((write, proposal)))) => {
                self.underway.start((write, self.queue), proposal, jobs, drafts)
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
                None => {
                    self.jobs.push(Job { parked: Some(draft.refused), doubt: Doubt::None, ..job })
                }
            }
        }
        // A task of its own, which runs once the next turn is with Postgres, so that both work.
        tokio::spawn(async { answered.into_iter().for_each(|(job, answer)| job.answer(answer)) });
    }

    /// Commits the turn, unless it returns it to be saved in the background.
    async fn serve(
        &mut self,
        memory: Option<Memory>,
        jobs: &[Job],
    ) -> Result<(Vec<Draft>, Option<(Write, Proposal)>)> {
        let pool = &self.engine.shared.turns;
        let tx =
            Transaction::deferred(pool, self.connections.take().await?, self.underway.take_last());
        let mut write = Write::new(&self.engine, tx, self.workspace, Actor::system("Muster"));
        write.serves_waiters();
        self.memory = None;
        let (Served { drafts, cut_short }, turn) =
            serve(&mut write, self.queue, memory, jobs).await?;
        let (mut memory, proposal) = turn.hand_over(self.underway.len()).await?;
        match proposal {
            // The next turn would need the waiters, and could not give them back if this one failed.
            Some(large)
                if large.is_large() && drafts.iter().all(|draft| draft.answer.is_some()) =>
            {
                self.memory = Some(memory);
                return Ok((drafts, Some((write, large))));
            }
            Some(proposal) => memory.hear(proposal.submit(&write.tx).await?),
            None => {}
        }
        let connection = write.tx.take_idle().await;
        write.commit(&()).await?;
        self.memory = Some(memory);
        // Only large turns have a use for several.
        self.connections.give_back();
        self.connections.keep(connection);
        if cut_short {
            self.engine.shared.lanes.nudge(self.queue);
        }
        Ok((drafts, None))
    }
}
