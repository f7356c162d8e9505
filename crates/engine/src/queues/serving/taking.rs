//! Serving a claim or a collect.

use std::collections::VecDeque;

use muster_model::access::Action;
use muster_model::items::Item;
use muster_model::search::{Refused, Taken};
use muster_model::{Error, Result, limits};
use tokio::time::Instant;

use super::admitting::{Admitted, Step, admit, or_refuse};
use super::job::{Draft, Job, Outcome, Recheck};
use crate::Caller;
use crate::queues::decrypting::open_all;
use crate::queues::rules::asker::Asker;
use crate::queues::rules::take::{Take, Took};
use crate::queues::rules::view::{self, no_item};
use crate::queues::store::{Matches, Turn, fill_content};

/// Results for a claim of more items than this come in bulk, and need no lookup of their queue.
const NOTED_HOMES: usize = 100;

/// The part of a claim that comes before any wait.
pub async fn complete(turn: &mut Turn<'_>, job: &Job, request: &Take, draft: &mut Draft) -> Step {
    let Admitted { caller, run, resent } =
        or_refuse!(admit::<Took>(turn, job, Action::Take).await?);
    or_refuse!(view::require_key(&caller, turn.queue.key_id));
    if let Some(took) = resent {
        draft.refused = took.refused;
        return Ok(None);
    }
    // A refused request changes nothing. So a refusal must be found before the results are applied.
    if !request.complete.is_empty()
        && request.may_be_refused(&turn.queue)
        && run.alive
        && !run.stopping
        && is_satisfiable(turn, request, request.count()).await?
        && let Some(matches) = &mut turn.matches
    {
        or_refuse!(request.share_of(matches.rows.make_contiguous(), &caller));
    }
    let asker =
        Asker { caller: &caller, alive: run.alive, force: false, reason: None, audited: true };
    for (id, attempt, report) in &request.complete {
        let row = turn.get(*id).cloned().ok_or_else(|| no_item(*id));
        if let Err(Error { code, .. }) =
            row.and_then(|row| turn.decide(|plan| report.apply(plan, &asker, row, *attempt)))
        {
            draft.refused.push(Refused { id: *id, code });
        }
    }
    or_refuse!(run.require_alive());
    if !request.complete.is_empty() {
        // The results commit even if the claim then waits. What it takes is added to the answer.
        turn.remember(caller.request(), &Took::new(&[], &draft.refused));
        draft.completed = true;
    }
    Ok(None)
}

pub async fn take(
    turn: &mut Turn<'_>,
    job: &Job,
    request: &Take,
    draft: &Draft,
    wanted: usize,
    now: Instant,
) -> Step {
    let answer = |items, stopping| {
        Ok(Some(Ok(Outcome::Taken(Taken { items, stopping, refused: draft.refused.clone() }))))
    };
    let expired = job.has_expired(now);
    // Thousands may wait, so one that has nothing to hear costs no more than this.
    let quiet = job.parked.is_some()
        && !expired
        && !turn.has_news_for(&job.caller)
        && job.recheck != Recheck::Rights;
    if quiet && !is_satisfiable(turn, request, wanted).await? {
        return Ok(None);
    }
    let Admitted { caller, run, resent } =
        or_refuse!(admit::<Took>(turn, job, Action::Take).await?);
    or_refuse!(run.require_alive());
    if let Some(took) = resent.filter(|took| took.items().next().is_some()) {
        let ids: Vec<_> = took.items().map(|(id, _)| id).collect();
        turn.load(&ids, true).await?;
        turn.load_keys(&ids).await?;
        let held = took.items().filter_map(|(id, attempt)| {
            turn.get(id).filter(|row| request.still_holds(caller.actor(), row, attempt))
        });
        let items = held
            .map(|row| request.as_taken(view::show(row, &turn.queue.name, &caller, &turn.keyring)));
        return answer(items.collect(), run.stopping);
    }
    while !run.stopping && !job.is_gone() && is_satisfiable(turn, request, wanted).await? {
        let items = match take_matches(turn, request, &caller).await? {
            // `complete` did not foresee this refusal. Only failing the turn undoes the request's
            // results, and the lane then serves each of the turn's requests alone.
            Err(refusal) if draft.completed => return Err(refusal),
            taken => or_refuse!(taken),
        };
        if !items.is_empty() {
            record(turn, &caller, request, &items, &draft.refused);
            return answer(items, false);
        }
    }
    if expired || run.stopping { answer(Vec::new(), run.stopping) } else { Ok(None) }
}

fn record(turn: &mut Turn, caller: &Caller, request: &Take, items: &[Item], refused: &[Refused]) {
    if request.changes_items() {
        turn.remember(caller.request(), &Took::new(items, refused));
    }
    for item in items.iter().take(NOTED_HOMES) {
        turn.write.engine.shared.directory.note_home(item.id, turn.write.workspace, turn.queue.id);
    }
}

/// Whether enough items match. `wanted` is how many this taker and the like ones behind it ask
/// for, so that one statement serves them all.
async fn is_satisfiable(turn: &mut Turn<'_>, request: &Take, wanted: usize) -> Result<bool> {
    let (search, count) = (&request.search, request.count());
    let shelved = turn.state.on(&search.shelves) as usize;
    if !request.may_take_from(&turn.queue)
        || shelved < request.least()
        || turn.empty_searches.contains(search)
    {
        return Ok(false);
    }
    let serves = |matches: &Matches| {
        matches.search == *search && (matches.complete || matches.rows.len() >= count)
    };
    if !turn.matches.as_ref().is_some_and(serves) {
        let limit = wanted.min(limits::CALL_ITEMS).max(count).min(shelved);
        let rows = VecDeque::from(turn.find(search, limit).await?);
        if rows.is_empty() {
            turn.empty_searches.insert(search.clone());
        }
        let complete = rows.len() < limit || limit == shelved;
        turn.matches = Some(Matches { search: search.clone(), rows, complete });
    }
    Ok(turn.matches.as_ref().is_some_and(|matches| matches.rows.len() >= request.least()))
}

/// Takes from the matches that [`is_satisfiable`] found. The inner result is the caller's. It is
/// empty if some items were damaged: those are failed, and the search should be made again.
async fn take_matches(
    turn: &mut Turn<'_>,
    request: &Take,
    caller: &Caller,
) -> Result<Result<Vec<Item>>> {
    let Some(mut matches) = turn.matches.take() else { return Ok(Ok(Vec::new())) };
    let found = matches.rows.make_contiguous();
    let rows = match request.share_of(found, caller) {
        Ok(count) => &mut found[..count],
        Err(refusal) => return Ok(Err(refusal)),
    };
    fill_content(&turn.reader(), turn.queue.id, rows).await?;
    let keys = rows.iter().filter_map(|row| row.key).collect();
    turn.open_keys(keys).await?;
    if let Err(refusal) = rows.iter().try_for_each(|row| turn.keyring.require(row.key)) {
        return Ok(Err(refusal));
    }
    let contents = open_all(rows, &turn.keyring).await?;
    if turn.decide(|plan| request.fail_damaged(plan, rows, &contents)) {
        return Ok(Ok(Vec::new()));
    }
    let rows = if request.changes_items() {
        matches.rows.drain(..contents.len()).collect()
    } else {
        rows.to_vec()
    };
    let items = turn.decide(|plan| request.apply(plan, caller, rows.into_iter().zip(contents)));
    turn.matches = Some(matches);
    Ok(Ok(items))
}
