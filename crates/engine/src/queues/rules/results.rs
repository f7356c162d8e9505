//! Reports on an item: completed, failed, postponed, and how far along.

use muster_model::access::{Actor, ActorKind};
use muster_model::items::{ErrorKind, EventKind, FailureKind, ItemError, Status};
use muster_model::{Code, DateTime, Error, Json, Result};

use super::act::{Asker, existing};
use super::attempts;
use crate::queues::store::{Row, Turn};

pub enum Report {
    Completed(Json),
    Failed(FailureKind, String),
    Postponed(DateTime),
    Progress(Option<String>),
}

impl Report {
    /// For the history and the run's log. Progress is not a result.
    pub fn result(&self) -> Option<String> {
        match self {
            Self::Completed(_) => Some("completed".to_owned()),
            Self::Failed(kind, message) if message.is_empty() => Some(format!("failed ({kind})")),
            Self::Failed(kind, message) => Some(format!("failed ({kind}): {message}")),
            Self::Postponed(until) => Some(format!("postponed until {}", until.to_rfc3339())),
            Self::Progress(_) => None,
        }
    }

    pub fn apply(
        &self,
        turn: &mut Turn,
        asker: &Asker,
        mut row: Row,
        attempt: Option<i32>,
    ) -> Result<()> {
        // An item that was never claimed shows attempt 0, and a client may hand that back.
        self.check_attempt(turn, asker, &row, attempt.filter(|&attempt| attempt != 0))?;
        let actor = asker.caller.actor();
        match self {
            Self::Completed(output) => {
                if !output.is_null() {
                    row.output = Some(turn.keyring.seal_text(row.key, output.as_str())?);
                    row.size += output.as_str().len();
                }
                finish(turn, &mut row, actor);
            }
            Self::Failed(kind, message) => fail(turn, &mut row, actor, *kind, message),
            Self::Postponed(until) => {
                let attempt = attempts::spend(turn, &mut row);
                (row.status, row.not_before) = (Status::New, Some(*until));
                row.attempts_used -= 1;
                turn.note(
                    row.id,
                    EventKind::Postponed,
                    actor,
                    attempt,
                    Some(format!("Until {}", until.to_rfc3339())),
                );
            }
            Self::Progress(text) => {
                turn.touch(&mut row);
                row.progress = text.clone();
            }
        }
        if asker.caller.run().is_some() && !matches!(self, Self::Progress(_)) {
            attempts::let_go(&mut row, actor);
            turn.log_result(asker.caller, &row, || self.result().unwrap_or_default());
        }
        if let (Some(run), Self::Completed(_) | Self::Failed(..)) = (asker.caller.run(), self) {
            turn.mark_run(run, true);
        }
        turn.put(row);
        Ok(())
    }

    fn note_late(&self, turn: &mut Turn, by: &Actor, row: &Row, attempt: Option<i32>) {
        if let Some(result) = self.result() {
            turn.note(
                row.id,
                EventKind::LateResult,
                by,
                attempt,
                Some(format!("Reported as {result}")),
            );
        }
    }

    /// Accepts a report on the caller's own open attempt, or, naming no attempt, on a new item.
    fn check_attempt(
        &self,
        turn: &mut Turn,
        asker: &Asker,
        row: &Row,
        attempt: Option<i32>,
    ) -> Result<()> {
        let actor = asker.caller.actor();
        let is_open = |attempt| attempt == row.attempt && row.status == Status::InProgress;
        if !asker.alive || attempt.is_some_and(|attempt| !is_open(attempt)) {
            let happened = attempt.is_none_or(|attempt| (1..=row.attempt).contains(&attempt));
            if happened {
                self.note_late(turn, actor, row, attempt);
            }
            let (id, attempt) = (row.id, attempt.unwrap_or_default());
            let detail = format!(
                "Attempt {attempt} at item {id} is not open, so this report changed nothing. Leave the item alone."
            );
            return Err(if asker.alive {
                Error::new(Code::StaleAttempt, detail)
            } else {
                Error::run_ended()
            });
        }
        existing(row, asker)?;
        asker.may_write(row)?;
        let id = row.id;
        // A run that collected the item has no attempt to name.
        if row.status == Status::Abandoned && asker.caller.run().is_some() {
            self.note_late(turn, actor, row, None);
        }
        match (row.status, row.holder().is_some_and(|holder| holder.is(actor)), attempt) {
            (Status::New, ..) | (_, true, Some(_)) => Ok(()),
            (_, true, None) => Err(Error::invalid(
                "attempt",
                format!("Item {id} is in progress, so name its attempt."),
            )),
            (Status::InProgress, ..) => {
                let detail = format!(
                    "Only its run can report on item {id}. To end the attempt, remove its write lock."
                );
                Err(Error::new(Code::Conflict, detail))
            }
            (status, ..) => Err(Error::new(
                Code::Conflict,
                format!("Item {id} is {status}, and no longer new."),
            )),
        }
    }
}

pub(super) fn finish(turn: &mut Turn, row: &mut Row, actor: &Actor) {
    turn.touch(row);
    if row.status == Status::New {
        row.since = None;
        if actor.kind == ActorKind::Run {
            row.run = Some(actor.clone());
        } else {
            turn.note(row.id, EventKind::Completed, actor, None, None);
        }
    }
    row.status = Status::Processed;
}

fn fail(turn: &mut Turn, row: &mut Row, actor: &Actor, kind: FailureKind, message: &str) {
    let attempt = attempts::spend(turn, row);
    if kind == FailureKind::Business || !attempts::try_again(turn, row) {
        row.status = Status::Failed;
    }
    let (kind, label) = match kind {
        FailureKind::Business => (ErrorKind::Business, "Business error"),
        FailureKind::Technical => (ErrorKind::Technical, "Technical error"),
    };
    let detail = if message.is_empty() { label.to_owned() } else { format!("{label}: {message}") };
    turn.note(row.id, EventKind::Failed, actor, attempt, Some(detail));
    row.error = Some(ItemError { kind, message: message.to_owned() });
}
