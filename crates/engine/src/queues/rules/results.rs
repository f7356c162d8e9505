//! Reports on an item: completed, failed, postponed, and how far along.

use std::sync::Arc;

use muster_model::access::{Actor, ActorKind};
use muster_model::items::{ErrorKind, EventKind, FailureKind, ItemError, Status};
use muster_model::{Code, DateTime, Error, Json, Result};

use super::asker::{Asker, existing};
use super::attempts;
use super::{Plan, Row};

pub enum Report {
    Completed(Json),
    /// With its message and its output.
    Failed(FailureKind, String, Json),
    Postponed(DateTime),
    Progress(Option<String>),
}

impl Report {
    /// For the history and the run's log. Progress is not a result.
    fn result(&self, row: &Row) -> Option<String> {
        match self {
            Self::Completed(_) => Some("completed".to_owned()),
            Self::Failed(kind, message, _) => {
                Some(in_clear(&format!("failed ({kind})"), message, row))
            }
            Self::Postponed(until) => Some(format!("postponed until {}", until.to_rfc3339())),
            Self::Progress(_) => None,
        }
    }

    pub fn apply(
        &self,
        plan: &mut Plan,
        asker: &Asker,
        mut row: Row,
        attempt: Option<i32>,
    ) -> Result<()> {
        // An item that was never claimed shows attempt 0, and a client may hand that back.
        self.check_attempt(plan, asker, &row, attempt.filter(|&attempt| attempt != 0))?;
        let actor = asker.caller.actor();
        match self {
            Self::Completed(output) => {
                if !output.is_null() {
                    row.output = Some(plan.keyring.seal_text(row.key, output.as_str())?);
                    row.size += output.as_str().len();
                }
                finish(plan, &mut row, actor);
            }
            Self::Failed(kind, message, output) => {
                fail(plan, &mut row, actor, *kind, message, output)?
            }
            Self::Postponed(until) => {
                let attempt = attempts::spend(plan, &mut row);
                (row.status, row.not_before) = (Status::New, Some(*until));
                row.attempts_used -= 1;
                plan.note(
                    row.id,
                    EventKind::Postponed,
                    actor,
                    attempt,
                    Some(format!("Until {}", until.to_rfc3339())),
                );
            }
            Self::Progress(text) => {
                plan.touch(&mut row);
                row.progress = text.clone();
            }
        }
        if asker.caller.run().is_some() && !matches!(self, Self::Progress(_)) {
            attempts::let_go(&mut row, actor);
            plan.log_result(asker.caller, &row, || self.result(&row).unwrap_or_default());
        }
        if let (Some(run), Self::Completed(_) | Self::Failed(..)) = (asker.caller.run(), self) {
            plan.mark_run(run, true);
        }
        plan.put(row);
        Ok(())
    }

    fn note_late(&self, plan: &mut Plan, by: &Actor, row: &Row, attempt: Option<i32>) {
        let Some(result) = self.result(row) else { return };
        // The result is worth noting even if the key cannot be opened.
        let message = match self {
            Self::Failed(_, message, _) => sealed(plan, row, message).unwrap_or_default(),
            _ => None,
        };
        let detail = Some(format!("Reported as {result}"));
        plan.note(row.id, EventKind::LateResult, by, attempt, detail).message = message;
    }

    /// Accepts a report on the caller's own open attempt, or, naming no attempt, on a new item.
    fn check_attempt(
        &self,
        plan: &mut Plan,
        asker: &Asker,
        row: &Row,
        attempt: Option<i32>,
    ) -> Result<()> {
        let actor = asker.caller.actor();
        let is_open = |attempt| attempt == row.attempt && row.status == Status::InProgress;
        if !asker.alive || attempt.is_some_and(|attempt| !is_open(attempt)) {
            let happened = attempt.is_none_or(|attempt| (1..=row.attempt).contains(&attempt));
            if happened {
                self.note_late(plan, actor, row, attempt);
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
            self.note_late(plan, actor, row, None);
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
                format!("Item {id} is {}, and no longer new.", status.in_words()),
            )),
        }
    }
}

pub(super) fn finish(plan: &mut Plan, row: &mut Row, actor: &Actor) {
    plan.touch(row);
    if row.status == Status::New {
        row.since = None;
        if actor.kind == ActorKind::Run {
            row.run = Some(actor.clone());
        } else {
            plan.note(row.id, EventKind::Completed, actor, None, None);
        }
    }
    row.status = Status::Processed;
}

fn fail(
    plan: &mut Plan,
    row: &mut Row,
    actor: &Actor,
    kind: FailureKind,
    message: &str,
    output: &Json,
) -> Result<()> {
    let sealed_message = sealed(plan, row, message)?;
    let stored_output = match output.is_null() {
        true => None,
        false => Some(plan.keyring.seal_text(row.key, output.as_str())?),
    };
    let attempt = attempts::spend(plan, row);
    if kind == FailureKind::Business || !attempts::try_again(plan, row) {
        // An item that is tried again has no output, or its next robot would take it for its own.
        (row.status, row.output) = (Status::Failed, stored_output.clone());
        row.size += row.output_bytes();
    }
    let kind = match kind {
        FailureKind::Business => ErrorKind::Business,
        FailureKind::Technical => ErrorKind::Technical,
    };
    row.error = Some(ItemError {
        kind,
        message: sealed_message.as_deref().unwrap_or(message).to_owned(),
        encrypted: sealed_message.is_some(),
    });
    let detail = Some(in_clear(kind.title(), message, row));
    let noted = plan.note(row.id, EventKind::Failed, actor, attempt, detail);
    (noted.message, noted.content) = (sealed_message, stored_output);
    Ok(())
}

/// What may be stored of a failure for all to read. A message often quotes the data, so that of an
/// encrypted item is left out.
fn in_clear(what: &str, message: &str, row: &Row) -> String {
    if message.is_empty() || row.key.is_some() {
        what.to_owned()
    } else {
        format!("{what}: {message}")
    }
}

/// The message that [`in_clear`] leaves out.
fn sealed(plan: &Plan, row: &Row, message: &str) -> Result<Option<Arc<str>>> {
    row.key.map(|_| plan.keyring.seal_text(row.key, message)).transpose()
}
