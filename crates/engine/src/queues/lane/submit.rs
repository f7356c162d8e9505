//! Handing a request to its queue's lane, which is started if there is none.

use std::sync::Arc;

use muster_model::{Code, Error, QueueId, Result, Wait};
use tokio::sync::{Semaphore, mpsc};

use super::inboxes::{Inbox, Message};
use super::task::Lane;
use crate::queues::serving::{Job, Outcome, Request};
use crate::{Caller, Engine};

/// Past this [`Job::weight`] of requests that have had no turn, a queue refuses more. It counts
/// also those whose callers gave up, as they do while a long import has the queue.
const BACKLOG_WEIGHT: usize = 256 << 20;

impl Engine {
    pub(in crate::queues) async fn submit(
        &self,
        caller: &Caller,
        queue: QueueId,
        request: Request,
        wait: Wait,
    ) -> Result<Outcome> {
        if let Some(run) = caller.run().filter(|_| request.may_leave_its_run_holding()) {
            self.enrol(run, queue).await?;
        }
        let (job, answer) = Job::new(caller.clone(), request, wait);
        let weight = job.weight().min(BACKLOG_WEIGHT) as u32;
        {
            let mut inboxes = self.shared.lanes.inboxes();
            if inboxes.get(&queue).is_none_or(|inbox| inbox.messages.is_closed()) {
                let (messages, received) = mpsc::unbounded_channel();
                tokio::spawn(Lane::new(self, caller.workspace(), queue).run(received));
                let room = Arc::new(Semaphore::new(BACKLOG_WEIGHT));
                inboxes.insert(queue, Inbox { messages, room });
            }
            let inbox = &inboxes[&queue];
            let room = inbox.room.clone().try_acquire_many_owned(weight).map_err(|_| {
                Error::new(Code::Busy, "Too many requests wait for this queue. Try again shortly.")
            })?;
            // If it fails, so does the wait below.
            let _ = inbox.messages.send(Message::Job(job, room));
        }
        answer.await.map_err(|_| Error::internal("a queue's lane ended with a request in it"))?
    }
}
