//! Merges the requests for a queue, and keeps its waiters.
//!
//! While one turn is in flight, the requests that arrive form the next. A lone request goes at once.
//! A waiter is a parked job: it holds no connection, and every turn serves the waiters in order of
//! arrival, so an add and the claim that it satisfies share one commit.

use std::time::Duration;

use muster_model::access::Actor;
use muster_model::notices::{Notice, Topic};
use muster_model::{Code, Error, QueueId, Result, WorkspaceId};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::job::{Doubt, Job};
use super::lanes::Message;
use super::serve::{Served, serve};
use super::store::Memory;
use crate::Engine;
use crate::transaction::{Connection, Transaction};
use crate::write::Write;

const IDLE: Duration = Duration::from_secs(60);
/// After this long without a turn it gives back its connection, and after ten times as long its rows.
const LULL: Duration = Duration::from_millis(50);
/// For this long after another server's turn came between its own, its turns take the lock first.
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
    /// Kept while it is busy, because giving one back to the pool costs a round trip.
    connection: Option<Connection>,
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
            connection: None,
            wary_until: Instant::now(),
        }
    }

    pub async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
        let mut busy_at = Instant::now();
        loop {
            let deadline = self.jobs.iter().filter_map(|job| job.deadline).min();
            let has_rows = self.memory.as_ref().is_some_and(Memory::has_rows);
            let lull = if self.connection.is_some() { LULL } else { LULL * 10 };
            let first = tokio::select! {
                biased;
                message = messages.recv() => message,
                () = self.engine.stopping(), if !self.jobs.is_empty() => None,
                () = sleep_until(busy_at + lull), if self.connection.is_some() || has_rows => {
                    if self.connection.take().is_none() {
                        self.memory.iter_mut().for_each(Memory::forget_rows);
                    }
                    continue;
                }
                () = sleep_until(deadline.unwrap_or(busy_at + IDLE)) => None,
            };
            if first.is_none()
                && self.jobs.is_empty()
                && self.engine.shared.lanes.retire(self.queue, || messages.is_empty())
            {
                return;
            }
            // Before the rest are gathered, so that all that come while it waits share the turn.
            if matches!(first, Some(Message::Job(..))) && self.connection.is_none() {
                let acquiring = self.engine.while_reachable(self.engine.shared.turns.acquire());
                self.connection = acquiring.await.ok().and_then(Result::ok);
            }
            let mut needs_turn = first.is_none();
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

    async fn take_turn(&mut self) {
        let jobs = std::mem::take(&mut self.jobs);
        let Err((jobs, error)) = self.try_turn(jobs).await else { return };
        // After a lost connection the commit may have happened, and only a resend can tell.
        if error.code == Code::Unavailable || jobs.len() == 1 {
            return fail(jobs, &error);
        }
        // One request must not fail its neighbours, so each gets a turn of its own.
        let (waiters, fresh): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|job| job.parked.is_some());
        for jobs in std::iter::once(waiters).chain(fresh.into_iter().map(|job| vec![job])) {
            if let Err((jobs, error)) = self.try_turn(jobs).await {
                fail(jobs, &error);
            }
        }
        self.engine.shared.lanes.nudge(self.queue);
    }

    /// Answers the jobs that are done and parks the rest, or hands them all back.
    async fn try_turn(&mut self, jobs: Vec<Job>) -> Result<(), (Vec<Job>, Error)> {
        let reach = self.engine.shared.reach.clone();
        let Served { drafts, cut_short } = match reach.during(self.serve(&jobs)).await.flatten() {
            Ok(served) => served,
            Err(error) => {
                // The turn may have committed although its answer was lost.
                if error.code == Code::Unavailable {
                    for topic in [Topic::Queue(self.queue), Topic::Due] {
                        let notice = Notice { workspace: self.workspace, topic };
                        self.engine.shared.hub.publish_as(notice, false);
                    }
                }
                return Err((jobs, error));
            }
        };
        if cut_short {
            self.engine.shared.lanes.nudge(self.queue);
        }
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
        Ok(())
    }

    /// Starts from memory if it can, and afresh if that proves wrong.
    async fn serve(&mut self, jobs: &[Job]) -> Result<Served> {
        if let Some(memory) = self.memory.take().filter(|_| self.wary_until <= Instant::now()) {
            match self.serve_from(Some(memory), jobs).await {
                Err(error) if error.code != Code::Unavailable => {
                    self.wary_until = Instant::now() + WARINESS;
                }
                served => return served,
            }
        }
        self.serve_from(None, jobs).await
    }

    async fn serve_from(&mut self, memory: Option<Memory>, jobs: &[Job]) -> Result<Served> {
        let pool = &self.engine.shared.turns;
        let tx = Transaction::deferred(pool, self.connection.take());
        let mut write = Write::new(&self.engine, tx, self.workspace, Actor::system("Muster"));
        write.serves_waiters();
        let (served, memory) = serve(&mut write, self.queue, memory, jobs).await?;
        let connection = write.tx.take_idle().await;
        write.commit(&()).await?;
        self.memory = Some(memory);
        // Other lanes may be waiting for one.
        let is_spare = pool.num_idle() > 0 || pool.size() < pool.options().get_max_connections();
        self.connection = connection.filter(|_| is_spare);
        Ok(served)
    }
}

fn fail(jobs: Vec<Job>, error: &Error) {
    jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
}
