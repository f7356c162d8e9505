//! Agents coming and going. An account is online while its agent keeps a poll open.

use std::time::Duration;

use muster_model::access::Action;
use muster_model::agent::{Goodbye, Hello, Welcome};
use muster_model::alerts::AlertKind;
use muster_model::hosts::MOST_SLOTS;
use muster_model::notices::{Notice, Topic};
use muster_model::runs::RunState;
use muster_model::{AccountId, Code, Error, Result, WorkspaceId, check, limits};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter,
    QuerySelect, Statement, TryIntoModel,
};

use super::accounts::{describe_one, locked};
use super::vacating::{Begun, vacate};
use super::{groups, lock_group};
use crate::alerts::{self, Event};
use crate::database::sql;
use crate::runs::{self, Outcome};
use crate::tables::accounts::{self, Column};
use crate::tables::runs::Column as RunColumn;
use crate::transaction::{Transaction, failed};
use crate::{Caller, Engine, names};

/// Under the idle timeout of common proxies.
pub(crate) const POLL_WAIT: Duration = Duration::from_secs(15);
const WATCH_EVERY: Duration = Duration::from_secs(2);

const POLLING: &str = "
    UPDATE accounts a SET polls = a.polls + 1, seen_at = clock_timestamp(), key_id = $4,
                          online = NOT a.departed, offline_reported = false
    FROM (SELECT online FROM accounts WHERE id = $1 FOR NO KEY UPDATE) before
    WHERE a.id = $1 AND a.host_group_id = $2 AND a.session = $3
    RETURNING a.polls, a.online <> before.online";
const HUNG_UP: &str = "
    UPDATE accounts SET online = false, seen_at = clock_timestamp()
    WHERE id = $1 AND polls = $2 AND online RETURNING workspace_id";
/// An agent that has not polled, has not come for its run in a whole lease, or has a dead key.
const SILENT: &str = "
    UPDATE accounts a SET online = false
    WHERE online AND (seen_at < clock_timestamp() - $1 * interval '1 second'
        OR id IN (SELECT account_id FROM runs
                  WHERE ended_at IS NULL AND state = 'pending' AND lease_until < (SELECT clock()))
        OR (SELECT revoked_at IS NOT NULL OR expires_at <= clock() FROM tokens WHERE id = a.key_id))
    RETURNING workspace_id";
const LONG_GONE: &str = "
    NOT (online OR departed OR draining OR offline_reported)
    AND seen_at < clock_timestamp() - $1 * interval '1 second'";

/// An open poll. Dropped unanswered, it shows that the agent hung up.
pub(crate) struct Presence(Option<(Engine, Statement)>);

impl Presence {
    pub fn answered(mut self) {
        self.0 = None;
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if let Some((engine, hung_up)) = self.0.take() {
            // If this fails, the account's silence takes it offline a little later.
            engine.clone().in_background(async move { engine.take_offline(hung_up).await });
        }
    }
}

impl Engine {
    /// Creates the account or takes it over, unless another agent is serving it.
    pub async fn greet_agent(&self, caller: &Caller, hello: Hello) -> Result<Welcome> {
        caller.require(Action::ServeAccount)?;
        let name = check::name("account", &hello.account, limits::NAME_CHARS)?;
        check::text("host", &hello.host, limits::KEY_CHARS)?;
        check::text("agent_version", &hello.agent_version, limits::NAME_CHARS)?;
        check::filled("session", &hello.session, limits::NAME_CHARS)?;
        check::range("slots", hello.slots, 1..=MOST_SLOTS)?;
        let group = caller.host_group().ok_or_else(|| Error::internal("a key has no group"))?;

        let mut write = self.own_write(caller.workspace()).await?;
        lock_group(&write, group).await?;
        let group = groups::by_id(&write.tx, group).await?;
        let known = accounts::Entity::find()
            .filter(Column::WorkspaceId.eq(write.workspace))
            .filter(Column::NameKey.eq(names::key(&name)));
        let mut row = match known.lock_exclusive().one(&write.tx).await? {
            None => <accounts::ActiveModel as Default>::default(),
            Some(known) => {
                let same_agent = known.session == hello.session
                    || hello.ended_session.as_ref() == Some(&known.session);
                let account = describe_one(&write.tx, known.clone()).await?;
                let moves_its_runs = known.host_group_id != group.id && account.busy > 0;
                if (known.online && !same_agent) || moves_its_runs {
                    let detail = format!(
                        "The account “{name}” is in use on {}, in the host group “{}”. \
                         Stop that agent, or choose another name.",
                        account.host, account.host_group
                    );
                    return Err(Error::new(Code::InUse, detail).in_field("account"));
                }
                known.into()
            }
        };
        row.workspace_id = Set(write.workspace);
        row.host_group_id = Set(group.id);
        (row.name_key, row.name) = (Set(names::key(&name)), Set(name));
        (row.host, row.agent_version) = (Set(hello.host), Set(hello.agent_version));
        (row.slots, row.gui) = (Set(hello.slots), Set(hello.gui));
        (row.session, row.departed) = (Set(hello.session), Set(false));
        let id = row.save(&write.tx).await?.try_into_model()?.id;
        write.notify(Topic::Hosts);
        write.commit(&()).await?;
        if let Some(session) = hello.ended_session {
            self.lose_runs_of(id, &session).await?;
        }
        Ok(Welcome { account_id: id, host_group: group.name })
    }

    async fn lose_runs_of(&self, account: AccountId, session: &str) -> Result<()> {
        let left = runs::active()
            .filter(RunColumn::AccountId.eq(account))
            .filter(RunColumn::Session.eq(session));
        for run in left.all(&self.db).await? {
            let mut write = self.own_write(run.workspace_id).await?;
            let run = runs::lock(&write, run.id).await?;
            if run.ended_at.is_none() {
                let outcome = Outcome::new(RunState::Lost, "Its agent ended without reporting.");
                runs::finish(&mut write, &run, outcome).await?;
            }
            write.commit(&()).await?;
        }
        Ok(())
    }

    pub async fn part_with_agent(
        &self,
        caller: &Caller,
        id: AccountId,
        goodbye: Goodbye,
    ) -> Result<()> {
        caller.require(Action::ServeAccount)?;
        let mut write = self.own_write(caller.workspace()).await?;
        let row = locked(&write, id).await?;
        if Some(row.host_group_id) != caller.host_group() || row.session != goodbye.session {
            return Err(superseded());
        }
        let row = accounts::ActiveModel { online: Set(false), departed: Set(true), ..row.into() };
        row.update(&write.tx).await?;
        vacate(&mut write, id, "Its agent shut down.", Begun::AreKilledAfterGrace).await?;
        write.notify(Topic::Hosts);
        write.commit(&()).await
    }

    pub(crate) async fn begin_presence(
        &self,
        caller: &Caller,
        id: AccountId,
        session: &str,
    ) -> Result<Presence> {
        let (group, key) = (caller.host_group(), caller.actor().id);
        let polling = sql(POLLING, [id.into(), group.into(), session.into(), key.into()]);
        let (engine, workspace) = (self.clone(), caller.workspace());
        // In hand first, so that a poll which is given up while it waits cannot follow its successor.
        let pool = self.db.get_postgres_connection_pool();
        let db =
            Transaction::deferred(pool, Some(pool.acquire().await.map_err(failed)?), None).aside();
        // The statement commits even if the agent hangs up meanwhile, so its guard must be made too.
        let beginning = tokio::spawn(async move {
            let row = engine.while_reachable(db.query_one_raw(polling)).await??;
            let (poll, changed): (i64, bool) =
                row.ok_or_else(superseded)?.try_get_many_by_index()?;
            if changed {
                engine.shared.hub.publish(Notice { workspace, topic: Topic::Hosts });
            }
            Ok(Presence(Some((engine, sql(HUNG_UP, [id.into(), poll.into()])))))
        });
        beginning.await.map_err(Error::internal)?
    }

    /// Takes silent accounts offline, moves the runs that they never began, and raises an alert for
    /// those that have been offline for a lease's length. Returns how long to rest.
    pub async fn watch_accounts(&self) -> Result<Duration> {
        // After an outage, this gives every agent time to come back.
        self.pulse().await?;
        self.take_offline(sql(SILENT, [(2 * POLL_WAIT).as_secs_f64().into()])).await?;
        self.vacate_offline_accounts().await?;
        let patience = self.shared.settings.run_lease.as_secs_f64();
        let gone = format!("SELECT DISTINCT workspace_id FROM accounts WHERE {LONG_GONE}");
        for row in self.db.query_all_raw(sql(gone, [patience.into()])).await? {
            self.report_offline(row.try_get_by_index(0)?, patience).await?;
        }
        Ok(WATCH_EVERY)
    }

    async fn report_offline(&self, workspace: WorkspaceId, patience: f64) -> Result<()> {
        let report = format!(
            "UPDATE accounts SET offline_reported = true WHERE {LONG_GONE} AND workspace_id = $2
             RETURNING name, host, (SELECT name FROM host_groups g WHERE g.id = host_group_id)"
        );
        let mut write = self.own_write(workspace).await?;
        for row in write.tx.query_all_raw(sql(report, [patience.into(), workspace.into()])).await? {
            let (name, host, group): (String, String, String) = row.try_get_many_by_index()?;
            let message = format!("The account {name} on {host} is offline.");
            alerts::raise(&mut write, Event::new(AlertKind::AccountOffline, &group, message))
                .await?;
        }
        write.commit(&()).await
    }

    async fn take_offline(&self, statement: Statement) -> Result<()> {
        for row in self.db.query_all_raw(statement).await? {
            let workspace = row.try_get_by_index(0)?;
            self.shared.hub.publish(Notice { workspace, topic: Topic::Hosts });
        }
        Ok(())
    }
}

fn superseded() -> Error {
    Error::new(Code::Conflict, "This session no longer serves that account. Say hello again.")
}
