//! Runs that a program opens for itself, and what a run may do with its own token.

use chrono::TimeDelta;
use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::robots::STOP_GRACE_MS;
use muster_model::runs::{Cause, LogBatch, NewExternalRun, Run, RunEnd, RunState};
use muster_model::{Error, Result, RunId, check, limits};
use sea_orm::{ActiveModelTrait, ActiveValue::Set};
use serde_json::json;

use super::ending::{finish_as_reported, wait_briefly};
use super::{find, lock};
use crate::access::tokens::{self, Bearer, Issued};
use crate::tables::runs;
use crate::write::Start;
use crate::{Caller, Engine, database};

const SHORTEST_LEASE_MS: i64 = 1_000;

impl Engine {
    pub async fn open_run(&self, caller: &Caller, new: NewExternalRun) -> Result<Run> {
        caller.require(Action::Operate)?;
        let name = check::name("name", &new.name, limits::NAME_CHARS)?;
        let lease_ms = match new.lease_ms {
            Some(asked) => check::duration_ms("lease_ms", asked, SHORTEST_LEASE_MS)?,
            None => self.lease_ms(),
        };
        let (id, issued): (RunId, Issued) = match self.write(caller).await? {
            Start::Resent(opened) => opened,
            Start::Fresh(mut write) => {
                let now = database::now(&write.tx).await?;
                let row = runs::ActiveModel {
                    workspace_id: Set(write.workspace),
                    name: Set(name.clone()),
                    state: Set(RunState::Running),
                    cause: Set(json!(Cause::External { by: caller.actor().clone() })),
                    opened_by: Set(caller.user()),
                    opened_with: Set(caller.token_hash().map(Vec::from)),
                    log_level: Set(new.log_level),
                    lease_ms: Set(lease_ms),
                    lease_until: Set(Some(now + TimeDelta::milliseconds(lease_ms))),
                    stop_grace_ms: Set(STOP_GRACE_MS),
                    created_at: Set(now),
                    started_at: Set(Some(now)),
                    ..Default::default()
                };
                let id = row.insert(&write.tx).await?.id;
                let opened =
                    (id, tokens::issue(&write, caller, Bearer::Run(id), &name, None).await?);
                write.notify(Topic::Run(id));
                write.commit(&opened).await?;
                opened
            }
        };
        Ok(Run { token: Some(issued.token(self, caller)?), ..self.load_run(caller, id).await? })
    }

    /// Renews an external run's lease. An agent's robot only learns whether it should stop: its
    /// lease is the agent's promise that it can still kill it.
    pub async fn heartbeat(&self, caller: &Caller, id: RunId) -> Result<Run> {
        require_self(caller, id)?;
        caller.require(Action::Work)?;
        match find(&self.shared.vital, caller.workspace(), id).await?.opened_by {
            Some(_) => self.renew(id).await,
            None => self.load_run(caller, id).await,
        }
    }

    pub async fn end_run(&self, caller: &Caller, id: RunId, end: RunEnd) -> Result<Run> {
        require_self(caller, id)?;
        self.look_for_outage(&end).await?;
        let ending = || async {
            let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
            wait_briefly(&write).await?;
            let run = lock(&write, id).await?;
            if run.ended_at.is_some() {
                return Err(Error::run_ended());
            }
            if run.opened_by.is_none() {
                return Err(Error::forbidden("An agent's run ends when its program exits."));
            }
            finish_as_reported(&mut write, &run, end.clone()).await?;
            write.commit(&()).await
        };
        self.keep_trying(ending).await?;
        self.load_run(caller, id).await
    }

    pub async fn write_log(&self, caller: &Caller, id: RunId, batch: LogBatch) -> Result<()> {
        require_self(caller, id)?;
        caller.require(Action::Work)?;
        if find(&self.db, caller.workspace(), id).await?.opened_by.is_none() {
            return Err(Error::forbidden("An agent's run writes to its log by printing."));
        }
        self.take_printed(caller, id, batch).await
    }

    pub(super) fn lease_ms(&self) -> i64 {
        let lease = self.shared.settings.run_lease.as_millis();
        i64::try_from(lease).unwrap_or(i64::MAX).clamp(SHORTEST_LEASE_MS, limits::DURATION_MS)
    }
}

fn require_self(caller: &Caller, id: RunId) -> Result<()> {
    if caller.run() == Some(id) {
        return Ok(());
    }
    Err(Error::forbidden("Only the run itself may do this, with its own token."))
}
