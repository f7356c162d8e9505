//! The inbox of each queue's lane, and the notices that are passed on to them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use muster_model::notices::Topic;
use muster_model::{QueueId, RunId};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::connections::Waitlist;
use super::counting::TurnCounts;
use crate::Engine;
use crate::queues::serving::{Job, Recheck};

#[derive(Default)]
pub struct Lanes {
    inboxes: Mutex<HashMap<QueueId, Inbox>>,
    pub(super) waitlist: Waitlist,
    pub counts: TurnCounts,
}

pub(super) struct Inbox {
    pub messages: UnboundedSender<Message>,
    pub room: Arc<Semaphore>,
}

#[expect(
    clippy::large_enum_variant,
    reason = "nearly every message is a job, which a box would slow"
)]
pub(super) enum Message {
    Job(Job, OwnedSemaphorePermit),
    /// The queue was changed by other means than this lane.
    Look,
    /// The waiters of these runs must be checked again. With none named, all waiters must.
    Recheck(Recheck, Option<Arc<HashSet<RunId>>>),
}

impl Lanes {
    pub(super) fn inboxes(&self) -> MutexGuard<'_, HashMap<QueueId, Inbox>> {
        self.inboxes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the queue's lane take another turn.
    pub(super) fn nudge(&self, queue: QueueId) {
        if let Some(inbox) = self.inboxes().get(&queue) {
            let _ = inbox.messages.send(Message::Look);
        }
    }

    /// Forgets the queue's lane, if it `is_idle`. Jobs are sent under the same lock, so none can
    /// slip in between.
    pub(super) fn retire(&self, queue: QueueId, is_idle: impl FnOnce() -> bool) -> bool {
        let mut inboxes = self.inboxes();
        let is_idle = is_idle();
        if is_idle {
            inboxes.remove(&queue);
        }
        is_idle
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
                let recheck = match (access, changes.anything) {
                    (true, _) => Some(Message::Recheck(Recheck::Rights, None)),
                    (_, true) => Some(Message::Recheck(Recheck::Run, None)),
                    _ => (!runs.is_empty())
                        .then(|| Message::Recheck(Recheck::Run, Some(runs.clone()))),
                };
                // Sending fails only to a lane that has panicked, which the next job replaces.
                recheck
                    .into_iter()
                    .chain(look)
                    .for_each(|message| drop(inbox.messages.send(message)));
            }
        }
    }
}
