//! Runs as people see them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use muster_model::access::Action;
use muster_model::hosts::{AccountObstacle, Candidate};
use muster_model::runs::{Run, RunQuery};
use muster_model::{DateTime, Page, Paging, Result, RunId};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, Order, QueryFilter, QueryTrait};

use super::{find, stored};
use crate::tables::runs::{self, Column};
use crate::{Caller, Engine, database, hosts, names, paging};

impl Engine {
    pub async fn runs(&self, caller: &Caller, query: &RunQuery) -> Result<Page<Run>> {
        caller.require(Action::View)?;
        let states = Some(&query.state).filter(|states| !states.is_empty());
        let only_active = states.filter(|states| states.iter().all(|state| state.is_active()));
        let select = runs::Entity::find()
            .filter(Column::WorkspaceId.eq(caller.workspace()))
            .apply_if(states, |select, states| select.filter(Column::State.is_in(states.clone())))
            // It follows from the states, and lets Postgres use the small index of active runs.
            .apply_if(only_active, |select, _| select.filter(Column::EndedAt.is_null()))
            .apply_if(query.condition, |select, id| select.filter(Column::ConditionId.eq(id)))
            .apply_if(query.schedule, |select, id| select.filter(Column::ScheduleId.eq(id)))
            .apply_if(query.account, |select, id| select.filter(Column::AccountId.eq(id)))
            .apply_if(query.robot.as_ref().filter(|name| !name.is_empty()), |select, name| {
                let named = "robot_id IN (SELECT id FROM robots WHERE name_key = $1)";
                select.filter(Expr::cust_with_values(named, [names::key(name)]))
            });
        let paging = Paging { limit: query.limit, cursor: query.cursor.clone() };
        let newest_first = (Column::Id, Order::Desc);
        let page = paging::fetch(&self.db, select, &paging, newest_first, |run| run.id).await?;
        Ok(Page { items: self.describe_runs(page.items).await?, next: page.next })
    }

    /// A run may read itself.
    pub async fn run(&self, caller: &Caller, id: RunId) -> Result<Run> {
        caller.require(if caller.run() == Some(id) { Action::Work } else { Action::View })?;
        self.load_run(caller, id).await
    }

    pub(super) async fn load_run(&self, caller: &Caller, id: RunId) -> Result<Run> {
        let row = find(&self.db, caller.workspace(), id).await?;
        Ok(self.describe_runs(vec![row]).await?.remove(0))
    }

    async fn describe_runs(&self, rows: Vec<runs::Model>) -> Result<Vec<Run>> {
        let now = database::now(&self.db).await?;
        let mut groups = HashMap::new();
        let mut described = Vec::with_capacity(rows.len());
        for row in rows {
            let (needs_gui, scheduled) = (row.needs_gui, row.schedule_id.is_some());
            let waits = row.ended_at.is_none() && row.account_id.is_none();
            let waits_in = row.host_group_id.filter(|_| waits);
            let mut run = describe(row, now)?;
            if let Some(group) = waits_in {
                let accounts = match groups.entry(group) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(hosts::candidates(&self.db, group, None).await?)
                    }
                };
                explain_wait(&mut run, accounts, needs_gui, scheduled);
            }
            described.push(run);
        }
        Ok(described)
    }
}

fn explain_wait(run: &mut Run, accounts: &[Candidate], needs_gui: bool, scheduled: bool) {
    let blocked = |it: &Candidate| {
        Some(AccountObstacle { account: it.name.clone(), reason: it.obstacle(needs_gui)? })
    };
    run.waiting = accounts.iter().filter_map(blocked).collect();
    let reason = match accounts.len() {
        0 => "The host group has no accounts. Start an agent with one of its keys.",
        all if all == run.waiting.len() => "No account can take it yet.",
        _ if scheduled => "It waits for the schedule's run before it to end.",
        _ => "It waits its turn.",
    };
    run.reason = Some(reason.to_owned());
}

pub(super) fn describe(row: runs::Model, now: DateTime) -> Result<Run> {
    let active = row.state.is_active();
    Ok(Run {
        id: row.id,
        robot: row.version.as_ref().map(|_| row.name.clone()),
        name: row.name,
        state: row.state,
        version: row.version,
        host_group: row.host_group,
        account: row.account,
        account_id: row.account_id,
        queue: row.queue,
        cause: stored(&row.cause)?,
        inputs: stored(&row.inputs)?,
        log_level: row.log_level,
        exit_code: row.exit_code,
        reason: row.reason.or(row.stop_reason),
        waiting: Vec::new(),
        stopping: active && row.stop_requested_at.is_some(),
        killing: active && row.kill_at.is_some_and(|at| at <= now),
        lease_ms: row.lease_ms,
        created_at: row.created_at,
        started_at: row.started_at,
        ended_at: row.ended_at,
        token: None,
    })
}
