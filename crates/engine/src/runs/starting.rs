//! Starting runs, and giving them accounts.
//!
//! Whatever fills or empties a host group's accounts first takes the group's lock, so that any
//! server may do it and no slot is given twice.

use muster_model::access::Action;
use muster_model::hosts::ranked;
use muster_model::notices::Topic;
use muster_model::robots::{Inputs, STOP_GRACE_MS};
use muster_model::runs::{Cause, LogLevel, NewRun, Run, RunState};
use muster_model::{
    AccountId, Error, HostGroupId, QueueId, Result, RobotId, RobotVersionId, RunId, WorkspaceId,
};
use sea_orm::sea_query::Expr;
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter,
    QueryOrder, QuerySelect, Select,
};
use serde_json::json;

use super::{active, stored};
use crate::database::sql;
use crate::robots::Release;
use crate::tables::host_groups;
use crate::tables::queues;
use crate::tables::runs::{self, Column};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, hosts, names, robots};

/// What to start, and where.
#[derive(Clone)]
pub(crate) struct Launch {
    pub release: Release,
    pub group: host_groups::Model,
    pub queue: Option<queues::Model>,
    /// As they were given, without defaults.
    pub inputs: Inputs,
    pub log_level: LogLevel,
}

pub(crate) struct Saved<'a> {
    pub robot: RobotId,
    /// None is the latest.
    pub version: Option<RobotVersionId>,
    pub group: HostGroupId,
    pub queue: Option<QueueId>,
    pub inputs: &'a serde_json::Value,
    pub log_level: LogLevel,
}

impl Launch {
    /// Looks up what a caller named, and checks that they may launch it there.
    pub async fn asked(write: &Write, caller: &Caller, asked: NewRun) -> Result<Self> {
        let queue = match asked.queue.filter(|name| !name.is_empty()) {
            Some(name) => Some(queue_named(write, &name).await?),
            None => None,
        };
        let version = asked.version.as_deref();
        let release = robots::release(&write.tx, write.workspace, &asked.robot, version).await?;
        let group = hosts::granted_group(&write.tx, caller, &asked.host_group).await?;
        release.manifest.fill_inputs(&asked.inputs)?;
        Ok(Self { release, group, queue, inputs: asked.inputs, log_level: asked.log_level })
    }

    /// What a condition or a schedule has stored.
    pub async fn saved(db: &impl ConnectionTrait, saved: Saved<'_>) -> Result<Self> {
        let group = hosts::group(db, saved.group).await?;
        let queue = match saved.queue {
            Some(id) => queues::Entity::find_by_id(id).one(db).await?,
            None => None,
        };
        let release = Release::load(db, saved.robot, saved.version).await?;
        Ok(Self {
            release,
            group,
            queue,
            inputs: stored(saved.inputs)?,
            log_level: saved.log_level,
        })
    }

    /// Adds a pending run that has no account yet.
    pub async fn enqueue(&self, write: &mut Write, cause: &Cause) -> Result<RunId> {
        let Release { robot, version, manifest, .. } = &self.release;
        let mut row = runs::ActiveModel {
            workspace_id: Set(write.workspace),
            name: Set(robot.name.clone()),
            state: Set(RunState::Pending),
            cause: Set(json!(cause)),
            robot_id: Set(Some(robot.id)),
            version_id: Set(Some(version.id)),
            version: Set(Some(version.version.clone())),
            needs_gui: Set(manifest.gui),
            host_group_id: Set(Some(self.group.id)),
            host_group: Set(Some(self.group.name.clone())),
            queue: Set(self.queue.as_ref().map(|queue| queue.name.clone())),
            inputs: Set(json!(manifest.fill_inputs(&self.inputs)?)),
            log_level: Set(self.log_level),
            lease_ms: Set(write.engine.lease_ms()),
            stop_grace_ms: Set(manifest.stop_grace_ms.unwrap_or(STOP_GRACE_MS)),
            ..Default::default()
        };
        match cause {
            Cause::Condition { id, .. } => row.condition_id = Set(Some(*id)),
            Cause::Schedule { id, .. } => row.schedule_id = Set(Some(*id)),
            Cause::Manual { .. } | Cause::External { .. } => {}
        }
        let id = row.insert(&write.tx).await?.id;
        write.notify(Topic::Run(id));
        Ok(id)
    }
}

async fn queue_named(write: &Write, name: &str) -> Result<queues::Model> {
    let named = queues::Entity::find()
        .filter(queues::Column::WorkspaceId.eq(write.workspace))
        .filter(queues::Column::NameKey.eq(names::key(name)));
    let missing = || Error::not_found(format_args!("queue named “{name}”")).in_field("queue");
    named.one(&write.tx).await?.ok_or_else(missing)
}

/// Gives a waiting run its account, which starts its lease. It needs the group's lock.
pub(crate) async fn assign(write: &mut Write, run: RunId, account: AccountId) -> Result<()> {
    let assign = "
        UPDATE runs SET account_id = $2, account = (SELECT name FROM accounts WHERE id = $2),
                        lease_until = clock() + lease_ms * interval '1 millisecond'
        WHERE id = $1 AND ended_at IS NULL";
    write.tx.execute_raw(sql(assign, [run.into(), account.into()])).await?;
    write.notify(Topic::Run(run));
    Ok(())
}

/// The runs that lack only an account. A schedule's runs go one after another.
fn waiting() -> Select<runs::Entity> {
    let first_of_its_schedule = "NOT EXISTS (
        SELECT FROM runs earlier WHERE earlier.schedule_id = runs.schedule_id
            AND earlier.id < runs.id AND earlier.ended_at IS NULL)";
    active()
        .filter(Column::AccountId.is_null())
        .filter(Column::HostGroupId.is_not_null())
        .filter(Expr::cust(first_of_its_schedule))
}

/// Gives accounts to a group's waiting runs, oldest first. It needs the group's lock.
pub(crate) async fn place_waiting(write: &mut Write, group: HostGroupId) -> Result<()> {
    let mut queue = waiting().filter(Column::HostGroupId.eq(group)).order_by_asc(Column::Id);
    while let Some(run) = queue.clone().one(&write.tx).await? {
        let accounts = hosts::candidates(&write.tx, group, run.robot_id).await?;
        match ranked(&accounts, run.needs_gui).first() {
            Some(account) => assign(write, run.id, *account).await?,
            // Runs that need no GUI may pass those that wait for one.
            None if run.needs_gui => queue = queue.filter(Column::NeedsGui.eq(false)),
            None => break,
        }
    }
    Ok(())
}

impl Engine {
    /// The run waits its turn if no account can take it now.
    pub async fn start_run(&self, caller: &Caller, new: NewRun) -> Result<Run> {
        caller.require(Action::Operate)?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return self.run(caller, id).await,
        };
        let launch = Launch::asked(&write, caller, new.clone()).await?;
        hosts::lock_group(&write, launch.group.id).await?;
        let id = launch.enqueue(&mut write, &Cause::Manual { by: caller.actor().clone() }).await?;
        place_waiting(&mut write, launch.group.id).await?;
        let subject = format!("run {id} ({})", launch.release.robot.name);
        write.audit(Audit::new("run.started", subject).after(&new));
        write.commit(&id).await?;
        self.run(caller, id).await
    }

    /// Gives accounts to the runs that wait for one, in every host group.
    pub async fn place_waiting_runs(&self) -> Result<()> {
        let groups = waiting().select_only().columns([Column::WorkspaceId, Column::HostGroupId]);
        let groups: Vec<(WorkspaceId, HostGroupId)> =
            groups.distinct().into_tuple().all(&self.db).await?;
        for (workspace, group) in groups {
            let mut write = self.own_write(workspace).await?;
            hosts::lock_group(&write, group).await?;
            place_waiting(&mut write, group).await?;
            write.commit(&()).await?;
        }
        Ok(())
    }
}
