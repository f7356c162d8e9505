//! Serving an add.

use muster_model::access::Action;
use muster_model::items::Status;

use super::admitting::{Admitted, Step, admit, or_refuse, show};
use super::job::{Job, Outcome};
use crate::queues::rules::add::{self, Add};
use crate::queues::rules::view::no_item;
use crate::queues::store::Turn;

pub async fn add(turn: &mut Turn<'_>, job: &Job, request: &Add) -> Step {
    let Admitted { caller, run, resent } = or_refuse!(admit(turn, job, Action::Work).await?);
    or_refuse!(run.require_alive());
    let outcomes = match resent {
        Some(stretches) => turn.decide(|plan| request.replay(plan, stretches)),
        None => {
            let outcomes = or_refuse!(turn.decide(|plan| request.apply(plan, &caller)));
            turn.remember(caller.request(), &add::stretches(&outcomes));
            outcomes
        }
    };
    let (None, &[Ok(id)]) = (request.mode, &outcomes[..]) else {
        return Ok(Some(Ok(Outcome::Added(outcomes))));
    };
    turn.load(&[id], true).await?;
    let is_there =
        turn.get(id).is_some_and(|row| row.status != Status::Processed || caller.run().is_none());
    Ok(Some(match is_there {
        true => show(turn, &caller, id).await?,
        false => turn
            .decide(|plan| request.as_added(plan, id))
            .map(|item| Outcome::Item(Box::new(item)))
            .ok_or_else(|| no_item(id)),
    }))
}
