//! Merges the requests for a queue, and keeps its waiters.
//!
//! While one turn is in flight, the requests that arrive form the next. A lone request goes at once.
//! A waiter is a parked job: it holds no connection, and every turn serves the waiters in order of
//! arrival, so an add and the claim that it satisfies share one commit.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use muster_model::access::Actor;
use muster_model::notices::Topic;
use muster_model::{Code, Error, QueueId, Result, RunId, Wait, WorkspaceId};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until};

use super::job::{Doubt, Job, Outcome, Request};
use super::rules::add::Add;
use super::serve::{Draft, serve};
use super::store::Memory;
use crate::transaction::{Connection, Transaction};
use crate::write::Write;
use crate::{Caller, Engine};

const IDLE: Duration = Duration::from_secs(60);
/// After this long without a turn it gives back its connection, and after ten times as long its rows.
const LULL: Duration = Duration::from_millis(50);
/// For this long after another server's turn came between its own, its turns take the lock first.
const WARINESS: Duration = Duration::from_millis(100);
/// Past this [`Job::weight`] no more jobs join a turn.
const TURN_WEIGHT: usize = 8 << 20;

#[derive(Default)]
pub(crate) struct Lanes(Mutex<HashMap<QueueId, UnboundedSender<Message>>>);

enum Message {
    Job(Job),
    /// The queue was changed by other means than this lane.
    Look,
    /// About these runs; or, with none named, about everyone.
    Doubt(Doubt, Option<Arc<HashSet<RunId>>>),
}

impl Lanes {
    fn inboxes(&self) -> MutexGuard<'_, HashMap<QueueId, UnboundedSender<Message>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Passes on the notices that waiters need, until the engine stops.
    pub async fn wake_waiters(engine: Engine, mut subscription: crate::Subscription) {
        loop {
            let changes = subscription.next().await;
            let topics = || changes.notices.iter().map(|notice| notice.topic);
            let runs: Arc<HashSet<_>> = Arc::new(
                topics()
                    .filter_map(|topic| if let Topic::Run(run) = topic { Some(run) } else { None })
                    .collect(),
            );
            let queues: HashSet<_> = topics()
                .filter_map(|topic| if let Topic::Queue(id) = topic { Some(id) } else { None })
                .collect();
            let access = topics().any(|topic| topic == Topic::Access);
            for (queue, inbox) in engine.shared.lanes.inboxes().iter() {
                let look = (changes.anything || queues.contains(queue)).then_some(Message::Look);
                let doubt = match (access, changes.anything) {
                    (true, _) => Some(Message::Doubt(Doubt::Rights, None)),
                    (_, true) => Some(Message::Doubt(Doubt::Run, None)),
                    _ => (!runs.is_empty()).then(|| Message::Doubt(Doubt::Run, Some(runs.clone()))),
                };
                // Sending fails only to a lane that has panicked, which the next job replaces.
                doubt.into_iter().chain(look).for_each(|message| drop(inbox.send(message)));
            }
        }
    }
}

impl Engine {
    pub(super) async fn submit(
        &self,
        caller: &Caller,
        queue: QueueId,
        request: Request,
        wait: Wait,
    ) -> Result<Outcome> {
        if let Some(run) =
            caller.run().filter(|_| !matches!(request, Request::Add(Add { claimed: false, .. })))
        {
            self.enrol(run, queue).await?;
        }
        let (job, answer) = Job::new(caller.clone(), request, wait);
        {
            let mut inboxes = self.shared.lanes.inboxes();
            if inboxes.get(&queue).is_none_or(UnboundedSender::is_closed) {
                let (inbox, messages) = mpsc::unbounded_channel();
                let lane = Lane {
                    engine: self.clone(),
                    workspace: caller.workspace(),
                    queue,
                    jobs: Vec::new(),
                    memory: None,
                    connection: None,
                    wary_until: Instant::now(),
                };
                tokio::spawn(lane.run(messages));
                inboxes.insert(queue, inbox);
            }
            // If it fails, so does the wait below.
            let _ = inboxes[&queue].send(Message::Job(job));
        }
        answer.await.map_err(|_| Error::internal("a queue's lane ended with a request in it"))?
    }
}

struct Lane {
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
    async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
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
            if first.is_none() && self.jobs.is_empty() {
                // Jobs are sent under this lock, so none can slip in between.
                let mut inboxes = self.engine.shared.lanes.inboxes();
                if messages.is_empty() {
                    inboxes.remove(&self.queue);
                    return;
                }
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
            Message::Job(job) => {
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
        if let Some(inbox) = self.engine.shared.lanes.inboxes().get(&self.queue) {
            let _ = inbox.send(Message::Look);
        }
    }

    /// Answers the jobs that are done and parks the rest, or hands them all back.
    async fn try_turn(&mut self, jobs: Vec<Job>) -> Result<(), (Vec<Job>, Error)> {
        let drafts = match self.serve(&jobs).await {
            Ok(drafts) => drafts,
            Err(error) => return Err((jobs, error)),
        };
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
    async fn serve(&mut self, jobs: &[Job]) -> Result<Vec<Draft>> {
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

    async fn serve_from(&mut self, memory: Option<Memory>, jobs: &[Job]) -> Result<Vec<Draft>> {
        let pool = &self.engine.shared.turns;
        let tx = Transaction::deferred(pool, self.connection.take());
        let mut write = Write::new(&self.engine, tx, self.workspace, Actor::system("Muster"));
        write.serves_waiters();
        let (drafts, memory) = serve(&mut write, self.queue, memory, jobs).await?;
        let connection = write.tx.take_idle().await;
        write.commit(&()).await?;
        self.memory = Some(memory);
        // Other lanes may be waiting for one.
        let is_spare = pool.num_idle() > 0 || pool.size() < pool.options().get_max_connections();
        self.connection = connection.filter(|_| is_spare);
        Ok(drafts)
    }
}

fn fail(jobs: Vec<Job>, error: &Error) {
    jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
}
