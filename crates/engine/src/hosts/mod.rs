//! Host groups, their agent keys, and their accounts.

mod accounts;
pub(crate) mod grantees;
mod groups;
mod keys;
mod presence;
mod vacating;

use muster_model::access::Action;
use muster_model::hosts::Candidate;
use muster_model::{Error, HostGroupId, Result, RobotId, WorkspaceId};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};

use crate::tables::host_groups;
pub(crate) use accounts::find as account;
pub(crate) use groups::by_id as group;
pub(crate) use presence::POLL_WAIT;

use crate::database::{Mutex, sql};
use crate::write::Write;
use crate::{Caller, names};

/// Takes the turn to change which runs the group's accounts have.
pub(crate) async fn lock_group(write: &Write, group: HostGroupId) -> Result<()> {
    write.tx.execute_raw(Mutex::Launching.lock(group.0)).await?;
    Ok(())
}

async fn group_named(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    name: &str,
) -> Result<host_groups::Model> {
    let named = host_groups::Entity::find()
        .filter(host_groups::Column::WorkspaceId.eq(workspace))
        .filter(host_groups::Column::NameKey.eq(names::key(name)));
    let missing = || Error::not_found(format_args!("host group named “{name}”"));
    named.one(db).await?.ok_or_else(|| missing().in_field("host_group"))
}

/// The API names a group. A form holds its id, since someone may rename it meanwhile.
pub enum WhichGroup {
    Named(String),
    Id(HostGroupId),
}

impl From<&String> for WhichGroup {
    fn from(name: &String) -> Self {
        Self::Named(name.clone())
    }
}

impl From<HostGroupId> for WhichGroup {
    fn from(id: HostGroupId) -> Self {
        Self::Id(id)
    }
}

async fn find_group(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    which: impl Into<WhichGroup>,
) -> Result<host_groups::Model> {
    match which.into() {
        WhichGroup::Named(name) => group_named(db, workspace, &name).await,
        WhichGroup::Id(id) => {
            let own = Some(group(db, id).await?).filter(|group| group.workspace_id == workspace);
            own.ok_or_else(groups::gone)
        }
    }
}

fn is_granted(caller: &Caller, group: &host_groups::Model) -> bool {
    caller.standing().may(Action::Administer)
        || caller.user().is_some_and(|user| group.grantees.contains(&user.0))
}

/// The group of that name, provided that the caller may launch on it.
pub(crate) async fn granted_group(
    db: &impl ConnectionTrait,
    caller: &Caller,
    name: &str,
) -> Result<host_groups::Model> {
    let group = group_named(db, caller.workspace(), name).await?;
    if is_granted(caller, &group) {
        return Ok(group);
    }
    let detail = format!("The host group “{}” was not granted to you. Ask an admin.", group.name);
    Err(Error::forbidden(detail).in_field("host_group"))
}

/// "Just failed" means that the robot's last run there failed, in the past ten minutes.
const CANDIDATES: &str = "
    SELECT a.id, a.name, a.online, a.draining, a.gui,
           a.slots - coalesce(busy.runs, 0), coalesce(last.failed, false)
    FROM accounts a
    LEFT JOIN (SELECT account_id, count(*)::int AS runs FROM runs
               WHERE ended_at IS NULL AND host_group_id = $1 GROUP BY 1) busy ON busy.account_id = a.id
    LEFT JOIN (SELECT DISTINCT ON (account_id) account_id, state IN ('failed', 'timed_out', 'lost') AS failed
               FROM runs WHERE robot_id = $2 AND ended_at > (SELECT clock()) - interval '10 minutes'
               ORDER BY account_id, ended_at DESC) last ON last.account_id = a.id
    WHERE a.host_group_id = $1 ORDER BY a.name_key";

/// The group's accounts, as they stand towards a run of `robot` that no condition starts.
pub(crate) async fn candidates(
    db: &impl ConnectionTrait,
    group: HostGroupId,
    robot: Option<RobotId>,
) -> Result<Vec<Candidate>> {
    let rows = db.query_all_raw(sql(CANDIDATES, [group.into(), robot.into()])).await?;
    rows.iter()
        .map(|row| {
            let (id, name, online, draining, gui, free_slots, robot_just_failed) =
                row.try_get_many_by_index()?;
            Ok(Candidate {
                id,
                name,
                online,
                draining,
                gui,
                free_slots,
                runs_this_condition: false,
                robot_just_failed,
            })
        })
        .collect()
}

/// Refuses while a launch condition, a schedule or an active run has this id in `column`.
pub(crate) async fn require_unused(
    db: &impl ConnectionTrait,
    (column, id): (&'static str, i64),
    what: &str,
) -> Result<()> {
    const NAMED: usize = 10;
    let users = format!(
        "SELECT 'the launch condition “' || name || '”' FROM launch_conditions WHERE {column} = $1
         UNION ALL SELECT 'the schedule “' || name || '”' FROM schedules WHERE {column} = $1
         UNION ALL SELECT 'run ' || id FROM runs WHERE {column} = $1 AND ended_at IS NULL"
    );
    let rows = db.query_all_raw(sql(users, [id.into()])).await?;
    let named = rows.iter().take(NAMED).map(|row| row.try_get_by_index(0));
    let named = named.collect::<Result<Vec<String>, _>>()?.join(", ");
    let (users, them) = match rows.len() {
        0 => return Ok(()),
        1 => (named, "that"),
        2..=NAMED => (named, "those"),
        all => (format!("{named} and {} more", all - NAMED), "those"),
    };
    let detail = format!("This {what} is in use by {users}. Change, stop or delete {them} first.");
    Err(Error::new(muster_model::Code::InUse, detail))
}
