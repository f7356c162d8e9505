//! What an agent does with its account's runs.

use std::time::Duration;

use muster_model::access::Action;
use muster_model::agent::{Assignment, Orders, Poll};
use muster_model::notices::Topic;
use muster_model::runs::{LogBatch, Run, RunEnd, RunState};
use muster_model::{AccountId, Code, Error, Result, RunId, limits};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder};
use tokio::time::{Instant, sleep_until};

use super::ending::{finish_as_reported, wait_briefly};
use super::{Outcome, Wakeups, active, find, finish, lock, missing, stored};
use crate::access::tokens::{self, Bearer};
use crate::database::{self, sql};
use crate::hosts::POLL_WAIT;
use crate::tables::runs::{self, Column};
use crate::{Caller, Engine, robots};

/// With `opened_with`, the run's token stops working when the agent's key does.
const HAND_OVER: &str = "
    UPDATE runs SET state = 'running', session = $2, started_at = clock(), in_outage = false,
                    opened_with = $3, lease_until = clock() + lease_ms * interval '1 millisecond'
    WHERE id = $1";

impl Engine {
    /// Waits until the account has runs to start or to kill. Polling is what keeps it online.
    pub async fn poll_orders(
        &self,
        caller: &Caller,
        wakeups: &Wakeups,
        account: AccountId,
        poll: Poll,
    ) -> Result<Orders> {
        caller.require(Action::ServeAccount)?;
        if poll.running.len().max(poll.killing.len()) > limits::CALL_ITEMS {
            let detail = format!("A poll may list at most {} runs.", limits::CALL_ITEMS);
            return Err(Error::too_large(limits::CALL_ITEMS, detail).in_field("running"));
        }
        let presence = self.begin_presence(caller, account, &poll.session).await?;
        let answer = self.await_orders(caller, wakeups, account, &poll).await;
        // An agent whose key is refused will not poll again.
        if !answer.as_ref().is_err_and(|error| error.code == Code::Unauthenticated) {
            presence.answered();
        }
        answer
    }

    /// A run is handed only to a poll that has just arrived. One that has waited may be from an
    /// agent that has since frozen or lost its network, and nobody could tell whether that agent
    /// began the run. So such a poll is only ended, and a live agent polls again at once.
    async fn await_orders(
        &self,
        caller: &Caller,
        wakeups: &Wakeups,
        account: AccountId,
        poll: &Poll,
    ) -> Result<Orders> {
        let mut wakeup = wakeups.of_account(self, account);
        let (deadline, mut has_waited) = (Instant::now() + POLL_WAIT, false);
        loop {
            let caller = self.reauthenticate(caller).await?;
            let live = active().filter(Column::AccountId.eq(account)).order_by_asc(Column::Id);
            let live = live.all(&self.db).await?;
            let (kill, next_kill) = self.due_kills(&live, poll).await?;
            let mut orders = Orders { start: Vec::new(), kill };
            for run in live.iter().filter(|run| is_owed(run, poll)) {
                if has_waited {
                    return Ok(orders);
                }
                orders.start.extend(self.hand_over(&caller, account, run.id, poll).await?);
                // It was stopped while its first hand-over was lost, so it need never begin.
                orders.kill.extend(run.kill_at.map(|_| run.id));
            }
            if !orders.start.is_empty() || !orders.kill.is_empty() {
                return Ok(orders);
            }
            let wake_at = next_kill.map_or(deadline, |wait| deadline.min(Instant::now() + wait));
            tokio::select! {
                _ = wakeup.changed() => {}
                () = sleep_until(wake_at) => if wake_at == deadline {
                    return Ok(orders);
                },
                () = self.stopping() => return Err(Error::unavailable()),
            }
            has_waited = true;
        }
    }

    /// Also returns how long it is until the next run is to be killed.
    async fn due_kills(
        &self,
        live: &[runs::Model],
        poll: &Poll,
    ) -> Result<(Vec<RunId>, Option<Duration>)> {
        let (mut due, mut waits) = (Vec::new(), Vec::new());
        for id in poll.running.iter().filter(|id| !poll.killing.contains(id)) {
            match live.iter().find(|run| run.id == *id).map(|run| run.kill_at) {
                None => due.push(*id),
                Some(None) => {}
                Some(Some(at)) => match (at - database::now(&self.db).await?).to_std() {
                    Ok(wait) => waits.push(wait.min(POLL_WAIT)),
                    Err(_) => due.push(*id),
                },
            }
        }
        Ok((due, waits.into_iter().min()))
    }

    async fn hand_over(
        &self,
        caller: &Caller,
        account: AccountId,
        id: RunId,
        poll: &Poll,
    ) -> Result<Option<Assignment>> {
        let mut write = self.own_write(caller.workspace()).await?;
        let run = lock(&write, id).await?;
        let owed = run.account_id == Some(account) && is_owed(&run, poll);
        let Some(version) = run.version_id.filter(|_| owed) else { return Ok(None) };
        let (manifest, digest) = robots::manifest_and_digest(&write.tx, version).await?;
        let (session, key) = (poll.session.as_str(), caller.token_hash().map(Vec::from));
        write.tx.execute_raw(sql(HAND_OVER, [id.into(), session.into(), key.into()])).await?;
        let token = tokens::mint_own(&write, Bearer::Run(id), &run.name).await?;
        if run.state == RunState::Pending {
            write.notify(Topic::Run(id));
        }
        write.commit(&()).await?;
        let (workspace, robot) = (run.workspace_id.0, &run.name);
        tracing::info!(
            run = id.0,
            workspace,
            robot,
            account = run.account,
            "A run was handed over"
        );
        Ok(Some(Assignment {
            run: id,
            token,
            lease_ms: run.lease_ms,
            digest,
            command: manifest.command,
            timeout_ms: manifest.timeout_ms,
            compat: manifest.compat,
            queue: run.queue,
            inputs: stored(&run.inputs)?,
            log_level: run.log_level,
        }))
    }

    pub async fn agent_package(&self, caller: &Caller, id: RunId) -> Result<Vec<u8>> {
        let run = self.served_run(caller, id).await?;
        let version = run.version_id.filter(|_| run.ended_at.is_none());
        robots::zip(&self.db, version.ok_or_else(Error::run_ended)?).await
    }

    pub async fn agent_heartbeat(&self, caller: &Caller, id: RunId) -> Result<Run> {
        self.served_run(caller, id).await?;
        self.renew(id).await
    }

    /// Lines are taken even after the run was lost, since they may say what became of its item.
    pub async fn agent_log(&self, caller: &Caller, id: RunId, batch: LogBatch) -> Result<()> {
        self.served_run(caller, id).await?;
        self.take_printed(caller, id, batch).await
    }

    /// A run that has ended is returned as it is.
    pub async fn agent_end(&self, caller: &Caller, id: RunId, end: RunEnd) -> Result<Run> {
        self.served_run(caller, id).await?;
        self.look_for_outage(&end).await?;
        let ending = || async {
            self.reauthenticate(caller).await?;
            let mut write = self.own_write(caller.workspace()).await?;
            wait_briefly(&write).await?;
            let run = lock(&write, id).await?;
            if run.ended_at.is_none() {
                finish_as_reported(&mut write, &run, end.clone()).await?;
            }
            write.commit(&()).await
        };
        self.keep_trying(ending).await?;
        self.load_run(caller, id).await
    }

    /// An agent whose key is refused kills its robots, and then reports their ends with that key.
    /// Nothing in such a report is believed, except that the run's processes are gone. Without it,
    /// the run would hold its slot, its locks and its items until its lease lapsed.
    pub async fn note_end_with_dead_key(&self, key: &str, id: RunId) -> Result<()> {
        let given = active()
            .filter(Column::Id.eq(id))
            .filter(Column::Session.is_not_null())
            .filter(Column::OpenedWith.eq(tokens::hash(key).to_vec()));
        let Some(given) = given.one(&self.db).await? else { return Ok(()) };
        self.keep_trying(|| async {
            let mut write = self.own_write(given.workspace_id).await?;
            wait_briefly(&write).await?;
            let run = lock(&write, id).await?;
            if run.ended_at.is_none() {
                let reason = "Its agent's key was revoked or has expired, so its agent ended it.";
                finish(&mut write, &run, Outcome::new(RunState::Lost, reason)).await?;
            }
            write.commit(&()).await
        })
        .await
    }

    /// A run that was given to an agent of the caller's host group.
    async fn served_run(&self, caller: &Caller, id: RunId) -> Result<runs::Model> {
        caller.require(Action::ServeAccount)?;
        let run = find(&self.shared.vital, caller.workspace(), id).await?;
        let served = run.session.is_some() && run.host_group_id == caller.host_group();
        served.then_some(run).ok_or_else(|| missing(id))
    }
}

/// Whether the agent should be given the run: it is new, or the answer that carried it was lost.
fn is_owed(run: &runs::Model, poll: &Poll) -> bool {
    match run.state {
        RunState::Pending => run.stop_requested_at.is_none(),
        RunState::Running => {
            run.session.as_ref() == Some(&poll.session) && !poll.running.contains(&run.id)
        }
        _ => false,
    }
}
