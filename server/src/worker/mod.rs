//! The loops that act without being asked. Every server runs them all; the database keeps two
//! from doing the same thing. Each is one step of the engine, called again and again.

mod launching;
mod people;

use std::time::Duration;

use muster_engine::{Changes, Engine, Matters};
use muster_model::notices::{Notice, Topic};
use muster_model::{Code, Result};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

const AFTER_FAILURE: Duration = Duration::from_secs(1);
const HOUSEKEEPING: Duration = Duration::from_secs(60);

pub(crate) fn start(engine: &Engine) -> JoinSet<()> {
    let mut loops = Loops { engine, tasks: JoinSet::new() };
    loops.spawn("key pruner", nothing, |engine, _| async move {
        engine.prune_request_keys().await.map(housekeeping)
    });
    loops.spawn("item pruner", nothing, |engine, _| async move {
        engine.prune_items().await.map(housekeeping)
    });
    loops.spawn("lock pruner", nothing, |engine, _| async move {
        engine.prune_locks().await.map(|()| None)
    });
    loops.spawn(
        "waker",
        |notice| notice.topic == Topic::Due,
        |engine, _| async move { engine.wake_due_items().await },
    );
    loops.spawn(
        "lock tender",
        |notice| matches!(notice.topic, Topic::Locks | Topic::Run(_) | Topic::Access),
        |engine, changes| async move { engine.tend_lock_waiters(&changes).await },
    );
    launching::start(&mut loops);
    people::start(&mut loops);
    loops.tasks
}

fn nothing(_: &Notice) -> bool {
    false
}

fn housekeeping(more_left: bool) -> Option<Duration> {
    Some(if more_left { Duration::ZERO } else { HOUSEKEEPING })
}

struct Loops<'a> {
    engine: &'a Engine,
    tasks: JoinSet<()>,
}

impl Loops<'_> {
    /// Runs `step` now, then whenever a notice `matters` or the rest that it returned is over.
    /// The step is given the notices that matter, and `anything` when it should look at everything.
    fn spawn<F: Future<Output = Result<Option<Duration>>> + Send>(
        &mut self,
        duty: &'static str,
        matters: Matters,
        step: impl Fn(Engine, Changes) -> F + Send + 'static,
    ) {
        let engine = self.engine.clone();
        let mut subscription = engine.subscribe_to(matters);
        let everything = || Changes { anything: true, ..Changes::default() };
        let repeat = {
            let engine = engine.clone();
            async move {
                let mut changes = everything();
                loop {
                    engine.until_reachable().await;
                    let stepping = engine.while_reachable(step(engine.clone(), changes));
                    let rest = match stepping.await.flatten() {
                        Ok(rest) => rest.unwrap_or(HOUSEKEEPING),
                        Err(cause) => {
                            // The engine has told the log of that once, for all.
                            if cause.code != Code::Unavailable {
                                tracing::warn!(%cause, "The {duty} failed, and will try again");
                            }
                            tokio::time::sleep(AFTER_FAILURE).await;
                            Duration::ZERO
                        }
                    };
                    let rested = Instant::now() + rest.min(HOUSEKEEPING);
                    changes = tokio::select! {
                        heard = subscription.next() => heard,
                        () = sleep_until(rested) => everything(),
                    };
                }
            }
        };
        self.tasks.spawn(async move {
            tokio::select! {
                () = engine.stopping() => {}
                () = repeat => {}
            }
        });
    }
}
