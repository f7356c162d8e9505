//! Taking and releasing an item's locks.

use muster_model::access::Actor;
use muster_model::items::{EventKind, LockKind};
use muster_model::{Code, DateTime, Error, Result};

use super::asker::Asker;
use super::attempts;
use super::{Lock, Plan, Row};

pub(super) fn lock(
    plan: &mut Plan,
    asker: &Asker,
    mut row: Row,
    kind: LockKind,
    until: Option<DateTime>,
) -> Result<()> {
    if until.is_some_and(|until| until <= plan.now) {
        return Err(Error::invalid("until", "A lock's date must be in the future."));
    }
    asker.may_pass(&row, kind)?;
    let actor = asker.caller.actor();
    let overruled = overrule(plan, actor, &mut row, kind);
    let lock = match row.taken_lock(kind) {
        Some(own) => Lock { until, ..own.clone() },
        None => Lock { owner: actor.clone(), since: plan.now, until, holds: false },
    };
    row.set_lock(kind, Some(lock));
    plan.note(
        row.id,
        EventKind::Locked,
        actor,
        None,
        Some(describe(kind, overruled, asker.reason)),
    );
    plan.put(row);
    Ok(())
}

pub(super) fn unlock(plan: &mut Plan, asker: &Asker, mut row: Row, kind: LockKind) -> Result<()> {
    let (actor, id) = (asker.caller.actor(), row.id);
    let Some(owner) = row.lock(kind).map(|lock| lock.owner) else { return Ok(()) };
    if !owner.is(actor) && !asker.force {
        let detail = format!(
            "The {kind} lock on item {id} belongs to {owner}. Only an operator can overrule it."
        );
        return Err(Error::new(Code::NotOwner, detail).with_owner(owner));
    }
    if owner.is(actor) && kind == LockKind::Write && row.holder().is_some() {
        let detail = format!(
            "The write lock on item {id} lasts as long as its attempt. Complete, fail or postpone it."
        );
        return Err(Error::new(Code::Conflict, detail));
    }
    let overruled = overrule(plan, actor, &mut row, kind);
    row.set_lock(kind, None);
    plan.note(id, EventKind::Unlocked, actor, None, Some(describe(kind, overruled, asker.reason)));
    plan.put(row);
    Ok(())
}

/// Removes someone else's lock, and returns whose it was. An attempt ends with its write lock.
fn overrule(plan: &mut Plan, person: &Actor, row: &mut Row, kind: LockKind) -> Option<Actor> {
    let owner = row.locked_against(kind, person)?;
    if kind == LockKind::Write && row.holder().is_some() {
        attempts::abandon(
            plan,
            row,
            person,
            "A person took its write lock from the run.".to_owned(),
            false,
        );
    }
    row.set_lock(kind, None);
    Some(owner)
}

fn describe(kind: LockKind, overruled: Option<Actor>, reason: Option<&str>) -> String {
    let overruled = overruled.map(|owner| format!(", overruling {owner}")).unwrap_or_default();
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("The {kind} lock{overruled}{reason}")
}
