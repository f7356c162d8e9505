//! How an attempt begins, and the ways in which one ends short of success.

use chrono::Duration;
use muster_model::access::Actor;
use muster_model::items::{ErrorKind, Event, EventKind, ItemError, Status};
use muster_model::queues::OnLostRun;

use super::{Plan, Row};

pub(super) fn begin(plan: &mut Plan, row: &mut Row, run: &Actor) {
    plan.touch(row);
    row.status = Status::InProgress;
    row.attempt = row.attempt.saturating_add(1);
    row.attempts_used += 1;
    row.since = Some(row.updated_at);
    row.run = Some(run.clone());
}

/// Ends the open attempt, if there is one, and returns its number. Its claim, which only the row
/// told of so far, moves into the history. Work on a new item without a claim also costs an attempt.
pub(super) fn spend(plan: &mut Plan, row: &mut Row) -> Option<i32> {
    plan.touch(row);
    // An item that was not claimed keeps `since`, which is then the time when it became ready.
    let Some((actor, at)) = row.run.take().and_then(|run| Some((run, row.since.take()?))) else {
        row.attempts_used += 1;
        return None;
    };
    let attempt = Some(row.attempt);
    plan.note_event(row.id, Event::new(at, EventKind::Claimed, actor, attempt));
    attempt
}

/// Makes the item new again, after the queue's delay, if it has an attempt left.
pub(super) fn try_again(plan: &Plan, row: &mut Row) -> bool {
    if row.attempts_used >= row.max_attempts {
        return false;
    }
    row.status = Status::New;
    if plan.queue.retry_delay_ms > 0 {
        row.not_before = Some(plan.now + Duration::milliseconds(plan.queue.retry_delay_ms));
    }
    true
}

/// The outcome is unknown. `by` is the run that was lost, or the person who overruled it.
pub(super) fn abandon(
    plan: &mut Plan,
    row: &mut Row,
    by: &Actor,
    message: String,
    may_retry: bool,
) {
    let attempt = spend(plan, row);
    let retried = may_retry && try_again(plan, row);
    if !retried {
        row.status = Status::Abandoned;
    }
    let kind = if retried { EventKind::Requeued } else { EventKind::Abandoned };
    plan.note(row.id, kind, by, attempt, Some(message.clone()));
    row.error = Some(ItemError::new(ErrorKind::Lost, message));
}

/// What the end of a run does to an item that it holds or has locked.
pub fn lose_run(plan: &mut Plan, mut row: Row, run: &Actor, succeeded: bool) {
    let claimed = row.holder().is_some_and(|holder| holder.is(run));
    let collected = row.collector().is_some_and(|collector| collector.is(run));
    if claimed || (collected && !succeeded) {
        let may_retry = plan.queue.on_lost_run == OnLostRun::Retry;
        abandon(
            plan,
            &mut row,
            run,
            "Its run ended without reporting a result.".to_owned(),
            may_retry,
        );
    }
    let_go(&mut row, run);
    plan.put(row);
}

/// The run is done with the item. Of its locks only those with a date were meant to last.
pub(super) fn let_go(row: &mut Row, run: &Actor) {
    row.keep_locks(|lock| {
        let own = lock.owner.is(run);
        lock.holds &= !own;
        !own || lock.until.is_some()
    });
}
