//! A request on its way through a queue's lane.

use muster_model::items::Item;
use muster_model::search::{Refused, Taken};
use muster_model::{ItemId, Result, Wait};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::Caller;
use crate::queues::rules::act::Act;
use crate::queues::rules::add::Add;
use crate::queues::rules::take::Take;

pub enum Request {
    Add(Add),
    Act(OnItem),
    Take(Box<Take>),
}

impl Request {
    /// If so, the end of the run that sent it must visit the queue.
    pub fn may_leave_its_run_holding(&self) -> bool {
        !matches!(self, Self::Add(Add { claimed: false, .. }))
    }
}

pub struct OnItem {
    pub id: ItemId,
    pub act: Act,
    pub force: bool,
    pub reason: Option<String>,
}

pub enum Outcome {
    Added(Vec<Result<ItemId>>),
    Item(Box<Item>),
    Deleted,
    Taken(Taken),
}

pub struct Job {
    pub caller: Caller,
    pub request: Request,
    /// When its wait ends; None is never. A job that does not wait has one in the past.
    pub deadline: Option<Instant>,
    pub reply: oneshot::Sender<Result<Outcome>>,
    /// Set once it has had a turn and is waiting: the results of a claim that were refused then.
    pub parked: Option<Vec<Refused>>,
    pub recheck: Recheck,
}

/// What must be checked again about a waiter, because it may have changed since its last turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recheck {
    None,
    /// Its run may have ended or been asked to stop, or a resend may have been served elsewhere.
    Run,
    Rights,
}

impl Job {
    pub fn new(
        caller: Caller,
        request: Request,
        wait: Wait,
    ) -> (Self, oneshot::Receiver<Result<Outcome>>) {
        let deadline = match wait {
            Wait::No => Some(Instant::now()),
            Wait::For(time) => Some(Instant::now() + time),
            Wait::Forever => None,
        };
        let (reply, answer) = oneshot::channel();
        (Self { caller, request, deadline, reply, parked: None, recheck: Recheck::None }, answer)
    }

    pub fn has_expired(&self, now: Instant) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= now)
    }

    pub fn is_gone(&self) -> bool {
        self.reply.is_closed()
    }

    pub fn answer(self, answer: Result<Outcome>) {
        // It fails only if the caller has gone.
        let _ = self.reply.send(answer);
    }

    /// About how many bytes it adds to a turn, counting each item as at least a KiB.
    pub fn weight(&self) -> usize {
        const ITEM: usize = 1024;
        match &self.request {
            Request::Add(add) => {
                add.items.iter().flatten().map(|item| item.data.as_str().len().max(ITEM)).sum()
            }
            // Without a file, its answer holds an item of unknown size.
            Request::Act(request) => request.act.file_bytes().unwrap_or(32 * ITEM),
            Request::Take(take) => (take.count() + take.complete.len()) * ITEM,
        }
    }
}

/// What a turn has made of a job. It counts only once the turn commits.
pub struct Draft {
    pub answer: Option<Result<Outcome>>,
    pub refused: Vec<Refused>,
    /// It completed items in this turn.
    pub(super) completed: bool,
}
