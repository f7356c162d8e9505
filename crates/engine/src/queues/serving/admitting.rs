//! What the serving of every kind of request shares.

use muster_model::access::Action;
use muster_model::{ItemId, Result};
use serde::de::DeserializeOwned;

use super::job::{Job, Outcome};
use crate::Caller;
use crate::queues::rules::view::{self, no_item};
use crate::queues::store::{RunState, Turn};

/// A caller whom the queue admits. If its request was sent before, `resent` is what was stored of the answer.
pub struct Admitted<T> {
    pub caller: Caller,
    pub run: RunState,
    pub resent: Option<T>,
}

/// Unwraps an inner result, or returns its refusal as the job's answer.
macro_rules! or_refuse {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(refusal) => return Ok(Some(Err(refusal))),
        }
    };
}
pub(super) use or_refuse;

/// The outer error fails the whole turn. The inner result is the job's answer, and None lets the job wait.
pub type Step = Result<Option<Result<Outcome>>>;

pub async fn admit<T: DeserializeOwned>(
    turn: &mut Turn<'_>,
    job: &Job,
    action: Action,
) -> Result<Result<Admitted<T>>> {
    let mut caller = job.caller.clone();
    // Any request may have waited for the queue, while its caller's rights were taken away.
    if job.parked.is_some() || !caller.is_current() {
        match turn.write.engine.reauthenticate_on(&turn.reader(), &caller).await? {
            Ok(present) => caller = present,
            Err(refusal) => return Ok(Err(refusal)),
        }
    }
    let run = turn.run(caller.run()).await?;
    let remembered = match caller.request() {
        Some(request) => turn.recall(request).await?.map(|known| known.answer_to(request)),
        None => None,
    };
    let allowed = caller.standing().require(action).and_then(|()| turn.queue.admit(&caller));
    Ok(allowed.and_then(|()| remembered.transpose()).map(|resent| Admitted { caller, run, resent }))
}

pub async fn show(turn: &mut Turn<'_>, caller: &Caller, id: ItemId) -> Result<Result<Outcome>> {
    turn.load(&[id], true).await?;
    turn.load_keys(&[id]).await?;
    let item = turn.get(id).map(|row| view::show(row, &turn.queue.name, caller, &turn.keyring));
    Ok(item.map(|item| Outcome::Item(Box::new(item))).ok_or_else(|| no_item(id)))
}
