//! Serving a request about one item.

use muster_model::{Code, ItemId, Result};
use tokio::time::Instant;

use super::admitting::{Admitted, Step, admit, or_refuse, show};
use super::job::{Job, OnItem, Outcome};
use crate::queues::rules::act::Act;
use crate::queues::rules::asker::Asker;
use crate::queues::rules::view::no_item;
use crate::queues::store::{Turn, files};

pub async fn act(turn: &mut Turn<'_>, job: &Job, request: &OnItem, now: Instant) -> Step {
    let OnItem { id, act, force, reason } = request;
    let Admitted { caller, run, resent } =
        or_refuse!(admit::<()>(turn, job, act.needs(*force)).await?);
    if job.is_gone() {
        return Ok(None);
    }
    if resent.is_some() {
        or_refuse!(run.require_alive());
        or_refuse!(act.check_resent(turn.get(*id), caller.actor()));
    } else {
        let files =
            if act.file_bytes().is_some() { files::names(turn, *id).await? } else { Vec::new() };
        let asker = Asker {
            caller: &caller,
            alive: run.alive,
            force: *force,
            reason: reason.as_deref(),
            audited: true,
        };
        match apply_act(turn, act, &asker, *id, &files) {
            Err(error) if error.code == Code::Locked && !job.has_expired(now) && !run.stopping => {
                return Ok(None);
            }
            applied => or_refuse!(applied),
        }
        turn.remember(caller.request(), &());
    }
    Ok(Some(if act.deletes() { Ok(Outcome::Deleted) } else { show(turn, &caller, *id).await? }))
}

/// The item must be loaded. `files` are the names of its files, if the act is about one.
pub fn apply_act(
    turn: &mut Turn,
    act: &Act,
    asker: &Asker,
    id: ItemId,
    files: &[String],
) -> Result<()> {
    let row = turn.get(id).ok_or_else(|| no_item(id))?.clone();
    turn.decide(|plan| act.apply(plan, asker, row, files))
}
