//! One turn for a lane's jobs: what is loaded for them, and in which order they are served.

use muster_model::{QueueId, Result, limits};
use tokio::time::Instant;

use super::acting::act;
use super::adding::add;
use super::job::{Draft, Job, Outcome, Recheck, Request};
use super::taking::{complete, take};
use crate::queues::rules::take::Take;
use crate::queues::store::{Cache, Turn, Wanted, references};
use crate::write::Write;

/// The first waiters are the likeliest to be served, so what they need is fetched in advance.
const LIKELY_WAITERS: usize = 8;

pub struct Served {
    /// One for each job.
    pub drafts: Vec<Draft>,
    /// Its answers had grown too large to go on, so waiters that it could have served are left.
    pub cut_short: bool,
}

/// The caller then saves the turn, and commits the write.
pub async fn serve<'a>(
    write: &'a mut Write,
    queue: QueueId,
    cache: Option<Cache>,
    jobs: &[Job],
) -> Result<(Served, Turn<'a>)> {
    let now = Instant::now();
    let mut turn = match cache {
        Some(cache) => Turn::open_optimistic(write, cache, wanted(jobs, now)).await?,
        None => Turn::open(write, queue, wanted(jobs, now)).await?,
    };
    preload(&mut turn, jobs).await?;

    let mut drafts = Vec::with_capacity(jobs.len());
    for job in jobs {
        let mut draft = Draft {
            answer: None,
            refused: job.parked.clone().unwrap_or_default(),
            completed: false,
        };
        draft.answer = match &job.request {
            _ if job.parked.is_some() => None,
            Request::Add(request) => add(&mut turn, job, request).await?,
            Request::Act(request) if job.has_expired(now) => {
                act(&mut turn, job, request, now).await?
            }
            Request::Act(_) => None,
            Request::Take(request) => complete(&mut turn, job, request, &mut draft).await?,
        };
        drafts.push(draft);
    }
    // Serving one may free what an earlier one waits for, so go round until nobody is served.
    let demand = demand(jobs);
    let (mut served, mut room) = (true, limits::CALL_BYTES);
    while std::mem::take(&mut served) {
        for ((job, draft), &wanted) in jobs
            .iter()
            .zip(&mut drafts)
            .zip(&demand)
            .filter(|((_, draft), _)| draft.answer.is_none())
        {
            draft.answer = match &job.request {
                Request::Add(_) => None,
                _ if room == 0 => None,
                Request::Act(request) => act(&mut turn, job, request, now).await?,
                Request::Take(request) => take(&mut turn, job, request, draft, wanted, now).await?,
            };
            served |= draft.answer.is_some();
            if let Some(Ok(Outcome::Taken(taken))) = &draft.answer {
                let bytes = taken.items.iter().map(|item| item.data.as_str().len());
                room = room.saturating_sub(bytes.sum());
            }
        }
    }
    let waiting = jobs.iter().zip(&drafts).filter(|(_, draft)| draft.answer.is_none());
    waiting.filter_map(|(job, _)| job.caller.request()).for_each(|request| turn.keep_key(request));
    Ok((Served { drafts, cut_short: room == 0 }, turn))
}

fn wanted(jobs: &[Job], now: Instant) -> Wanted {
    let mut wanted = Wanted::default();
    for (index, job) in jobs.iter().enumerate() {
        if index < LIKELY_WAITERS
            || job.parked.is_none()
            || job.recheck != Recheck::None
            || job.has_expired(now)
        {
            wanted.runs.extend(job.caller.run());
            wanted.keys.extend(job.caller.request().map(|request| request.key.clone()));
        }
        if let Request::Add(add) = &job.request {
            wanted.new_items += add.items.len();
        }
    }
    wanted
}

async fn preload(turn: &mut Turn<'_>, jobs: &[Job]) -> Result<()> {
    let (mut shown, mut completed, mut references) = (Vec::new(), Vec::new(), Vec::new());
    for job in jobs {
        match &job.request {
            Request::Add(add) => references.extend(add.references()),
            Request::Act(request) => {
                shown.push(request.id);
                references.extend(request.act.reference());
            }
            Request::Take(take) if job.parked.is_none() => {
                completed.extend(take.complete.iter().map(|(id, ..)| *id))
            }
            Request::Take(_) => {}
        }
    }
    turn.load(&shown, true).await?;
    turn.load(&completed, false).await?;
    turn.load_keys(&[shown, completed].concat()).await?;
    references::load(turn, references.into_iter()).await
}

/// For each taker, how many items it and the like takers right behind it ask for.
fn demand(jobs: &[Job]) -> Vec<usize> {
    let mut demand = vec![0; jobs.len()];
    let mut behind: Option<(&Take, usize)> = None;
    for (index, job) in jobs.iter().enumerate().rev() {
        if let Request::Take(take) = &job.request {
            demand[index] = take.count()
                + behind
                    .filter(|(next, _)| next.search == take.search)
                    .map_or(0, |(_, count)| count);
            behind = Some((take, demand[index]));
        }
    }
    demand
}
