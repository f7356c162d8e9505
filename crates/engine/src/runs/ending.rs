//! Asking a run to stop, and the one way in which every run ends.

use std::time::{Duration, Instant};

use muster_model::access::{Action, Actor, ActorKind};
use muster_model::alerts::AlertKind;
use muster_model::notices::Topic;
use muster_model::runs::{Killed, LogLevel, Run, RunEnd, RunState, StopRun, terminal};
use muster_model::{Code, Error, Result, RunId, limits};
use sea_orm::ConnectionTrait;

use super::masking::Mask;
use super::{lock, log};
use crate::alerts::{self, Event};
use crate::database::sql;
use crate::engine::room_in;
use crate::tables::runs;
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, conditions, locks, queues};

const TRYING: Duration = Duration::from_secs(30);

pub(crate) struct Outcome {
    pub state: RunState,
    pub reason: String,
    pub exit_code: Option<i32>,
}

impl Outcome {
    pub fn new(state: RunState, reason: impl Into<String>) -> Self {
        Self { state, reason: reason.into(), exit_code: None }
    }

    /// What a report of a run's end comes to.
    fn reported(run: &runs::Model, end: RunEnd) -> Self {
        let plain = end.killed.is_none() && end.error.is_none();
        let exit_code = end.exit_code.or(plain.then_some(0));
        let what = match (end.killed, end.error) {
            (Some(Killed::TimedOut), _) => "It was killed at its timeout.".to_owned(),
            (Some(Killed::Stopped), _) => "It was killed.".to_owned(),
            (Some(Killed::CutOff), _) => "It was killed, as its lease could not be renewed.".into(),
            (None, Some(error)) => error.chars().take(limits::MESSAGE_CHARS).collect(),
            (None, None) => format!("It exited with code {}.", exit_code.unwrap_or_default()),
        };
        let state = match end.killed {
            Some(Killed::TimedOut) => RunState::TimedOut,
            Some(Killed::CutOff) => RunState::Lost,
            Some(Killed::Stopped) => RunState::Stopped,
            None if run.stop_requested_at.is_some() => RunState::Stopped,
            None if plain && exit_code == Some(0) => RunState::Succeeded,
            None => RunState::Failed,
        };
        let reason = run.stop_reason.iter().chain([&what]).cloned().collect::<Vec<_>>().join(" ");
        Self { state, reason: reason.replace('\0', "\u{fffd}"), exit_code }
    }
}

/// Like [`finish`], with what the run or its agent said.
pub(super) async fn finish_as_reported(
    write: &mut Write,
    run: &runs::Model,
    mut end: RunEnd,
) -> Result<()> {
    if let Some(error) = &mut end.error {
        // It is masked before it is cut, or the cut could leave the start of a secret.
        *error = Mask::of(&write.tx, &write.engine, run).await?.apply(&terminal::plain(error));
    }
    finish(write, run, Outcome::reported(run, end)).await
}

/// Ends an active run that `write` has locked, and frees its slot, locks and items.
pub(crate) async fn finish(write: &mut Write, run: &runs::Model, outcome: Outcome) -> Result<()> {
    let Outcome { state, reason, exit_code } = outcome;
    let end = "UPDATE runs SET state = $2, reason = $3, exit_code = $4, ended_at = clock()
               WHERE id = $1";
    let values = [run.id.into(), state.into(), reason.as_str().into(), exit_code.into()];
    write.tx.execute_raw(sql(end, values)).await?;
    let actor = Actor { kind: ActorKind::Run, id: run.id.0, name: run.name.clone() };
    queues::release_run(write, &actor, state == RunState::Succeeded).await?;
    locks::release_run(write, run.id).await?;
    let last_line = log::Entry { run: run.id, level: LogLevel::Errors, text: reason.clone() };
    log::append(&write.tx, &[last_line]).await?;
    let (id, workspace) = (run.id.0, run.workspace_id.0);
    write.once_committed(move || tracing::info!(run = id, workspace, %state, "A run ended"));
    write.notify(Topic::Run(run.id));
    write.notify(Topic::RunLog(run.id));

    if state.is_failure() {
        let kind = if state == RunState::Lost { AlertKind::RunLost } else { AlertKind::RunFailed };
        let place = run.account.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        let message = format!("Run {} of {}{place}: {reason}", run.id, run.name);
        alerts::raise(write, Event::new(kind, &run.name, message).of_condition(run.condition_id))
            .await?;
    }
    let lost_to_outage = state == RunState::Lost && run.in_outage;
    if let Some(condition) = run.condition_id.filter(|_| !lost_to_outage) {
        conditions::note_end(write, condition, run.id, state, &reason).await?;
    }
    Ok(())
}

/// Makes the write fail as busy, and not wait, if an import or the like has a queue of the run's.
pub(super) async fn wait_briefly(write: &Write) -> Result<()> {
    Ok(write.tx.execute_unprepared("SET LOCAL lock_timeout = '250ms'").await.map(drop)?)
}

impl Engine {
    /// Tries `end` until its queues are free. Only a few try at once and each only briefly, so the
    /// runs of one held queue take neither all connections nor the turns of other runs.
    pub(super) async fn keep_trying<F: Future<Output = Result<()>>>(
        &self,
        end: impl Fn() -> F,
    ) -> Result<()> {
        let began = Instant::now();
        loop {
            let _room = room_in(&self.shared.endings, "runs that are ending").await?;
            match end().await {
                Err(error) if error.code == Code::Busy && began.elapsed() < TRYING => {}
                ended => return ended,
            }
        }
    }

    /// A run that has ended is returned as it is.
    pub async fn stop_run(&self, caller: &Caller, id: RunId, stop: StopRun) -> Result<Run> {
        caller.require(Action::Operate)?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let run = lock(&write, id).await?;
            if stop.state.is_some_and(|seen| seen != run.state) {
                let verb = if run.state.is_active() { "begun" } else { "ended" };
                return Err(Error::outdated(format!("Run {id} has {verb} in the meantime.")));
            }
            let reason = format!("Stopped by {}.", caller.actor());
            match run.state {
                // No agent has been given it, so it has no process.
                RunState::Pending => {
                    finish(&mut write, &run, Outcome::new(RunState::Stopped, reason)).await?;
                }
                RunState::Running => {
                    let grace_ms = if stop.kill { 0 } else { run.stop_grace_ms };
                    let ask = "
                        UPDATE runs SET stop_requested_at = coalesce(stop_requested_at, clock()),
                            kill_at = least(kill_at, clock() + $2 * interval '1 millisecond'),
                            stop_reason = $3
                        WHERE id = $1";
                    let values = [id.into(), grace_ms.into(), reason.into()];
                    write.tx.execute_raw(sql(ask, values)).await?;
                    write.notify(Topic::Run(id));
                }
                _ => {}
            }
            if run.state.is_active() {
                let action = match run.state {
                    RunState::Pending => "run.cancelled",
                    _ if stop.kill => "run.killed",
                    _ => "run.stopped",
                };
                write.audit(Audit::new(action, format!("run {id} ({})", run.name)));
            }
            write.commit(&()).await?;
        }
        self.load_run(caller, id).await
    }
}
