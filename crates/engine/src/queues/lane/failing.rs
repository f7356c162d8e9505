//! What becomes of the jobs of a turn that has failed.

use muster_model::notices::{Notice, Topic};
use muster_model::{Code, Error, QueueId, WorkspaceId};

use crate::Engine;
use crate::queues::serving::Job;

/// Returns the jobs if their turn is sure not to have committed, so that they can be served again.
///
/// Every error that leaves this open, such as a lost connection, has the code `Unavailable`. Serving
/// those jobs again could add an item twice, so they fail, and their callers may resend them with a key.
pub(super) fn give_up_if_unsure(
    engine: &Engine,
    (workspace, queue): (WorkspaceId, QueueId),
    jobs: Vec<Job>,
    error: &Error,
) -> Vec<Job> {
    if error.code != Code::Unavailable {
        return jobs;
    }
    for topic in [Topic::Queue(queue), Topic::Due] {
        engine.shared.hub.publish_as(Notice { workspace, topic }, false);
    }
    fail(jobs, error);
    Vec::new()
}

pub(super) fn fail(jobs: Vec<Job>, error: &Error) {
    jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
}
