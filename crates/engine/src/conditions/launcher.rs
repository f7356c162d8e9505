//! The launcher applies the rule to the conditions that a change concerns.
//!
//! What it keeps in memory only says where to look. Each launch is decided in the database, under
//! the locks of the host group and the condition, so any number of servers may run one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use muster_model::notices::{Notice, Topic};
use muster_model::runs::Cause;
use muster_model::{Code, ConditionId, QueueId, Result};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};
use tokio::time::{Instant, sleep_until};

use super::manage::locked;
use super::survey::{Survey, survey};
use crate::database::sql;
use crate::runs::starting::{assign, place_waiting};
use crate::tables::launch_conditions::{Column, Entity};
use crate::{Changes, Engine, hosts};

/// A lone change is looked at at once. Under load, this pause merges thousands into one look.
const PACE: Duration = Duration::from_millis(15);
/// How many of the less pressing conditions a step looks at before it listens again.
const ROUND: usize = 3;
const AFTER_FAILURE: Duration = Duration::from_secs(1);

/// The conditions that were touched and that could possibly start a run. The one that has gone
/// longest without a launch comes first, so that conditions take turns at scarce accounts.
fn worth_a_look() -> String {
    format!(
        "
    SELECT c.id, c.queue_id = ANY ($1) FROM launch_conditions c
    CROSS JOIN LATERAL ({}) l
    CROSS JOIN LATERAL (
        SELECT count(*) AS active FROM runs WHERE condition_id = c.id AND ended_at IS NULL) r
    WHERE c.enabled AND NOT c.suspended
      AND (c.queue_id = ANY ($1) OR c.workspace_id = ANY ($2) OR $4 OR c.host_group_id = ANY (ARRAY(
           SELECT host_group_id FROM runs WHERE id = ANY ($3) AND ended_at IS NOT NULL)))
      AND l.ready > 0 AND (c.max_instances = -1 OR r.active < c.max_instances)
      AND (l.ready >= c.first_launch OR r.active > 0 OR c.longest_wait_ms IS NOT NULL)
    ORDER BY (SELECT max(id) FROM runs WHERE condition_id = c.id) NULLS FIRST, c.id",
        crate::queues::ready_count("c.queue_id")
    )
}

#[derive(Default)]
pub struct Launcher {
    /// The queues that have an enabled condition. The others' notices cost nothing.
    served: HashSet<QueueId>,
    /// Conditions to look at once those with news of their own queue have been.
    later: VecDeque<ConditionId>,
    /// When a back-off or a longest wait runs out.
    alarms: HashMap<ConditionId, Instant>,
    pause_until: Option<Instant>,
}

impl Launcher {
    pub fn cares_about(notice: &Notice) -> bool {
        use Topic::*;
        matches!(notice.topic, Queue(_) | Run(_) | Conditions | Hosts | Robots)
    }

    /// Returns how long it may rest if nothing changes.
    pub async fn step(&mut self, engine: &Engine, changes: &Changes) -> Result<Option<Duration>> {
        let mut pressing = self.take_in(engine, changes).await?;
        let now = Instant::now();
        pressing.extend(self.alarms.extract_if(|_, at| *at <= now).map(|(id, _)| id));
        pressing.extend(self.later.drain(..self.later.len().min(ROUND)));
        for id in pressing {
            let again = match look(engine, id).await {
                Ok(again) => again,
                Err(error) if error.code == Code::NotFound => None,
                Err(cause) => {
                    tracing::warn!(condition = %id, %cause, "Cannot apply a launch condition");
                    Some(AFTER_FAILURE)
                }
            };
            match again {
                Some(wait) => self.alarms.insert(id, Instant::now() + wait),
                None => self.alarms.remove(&id),
            };
        }
        if !self.later.is_empty() {
            return Ok(Some(Duration::ZERO));
        }
        Ok(self.alarms.values().min().map(|at| at.saturating_duration_since(Instant::now())))
    }

    /// Returns the conditions to look at first, and notes the others that are concerned.
    async fn take_in(&mut self, engine: &Engine, changes: &Changes) -> Result<Vec<ConditionId>> {
        // Working through `later` is itself what brings the word that anything may have changed.
        let everything = changes.anything && self.later.is_empty();
        if everything || changes.notices.iter().any(|notice| notice.topic == Topic::Conditions) {
            let served = Entity::find().filter(Column::Enabled.eq(true)).select_only();
            let served = served.column(Column::QueueId).into_tuple().all(&engine.db).await?;
            self.served = served.into_iter().collect();
        }
        let (mut queues, mut workspaces, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for notice in &changes.notices {
            match notice.topic {
                Topic::Queue(id) => queues.extend(self.served.contains(&id).then_some(id.0)),
                Topic::Run(id) => runs.push(id.0),
                _ => workspaces.push(notice.workspace.0),
            }
        }
        let touched = everything || queues.len() + workspaces.len() + runs.len() > 0;
        if !touched || self.served.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(until) = self.pause_until.filter(|until| *until > Instant::now()) {
            sleep_until(until).await;
        }
        self.pause_until = Some(Instant::now() + PACE);

        let values = [queues.into(), workspaces.into(), runs.into(), everything.into()];
        let mut noted: HashSet<_> = self.later.iter().copied().collect();
        let mut pressing = Vec::new();
        for row in engine.db.query_all_raw(sql(worth_a_look(), values)).await? {
            let (id, own_queue) = row.try_get_many_by_index()?;
            // The first few have the best claim to a slot that has just come free.
            if own_queue || pressing.len() < ROUND {
                pressing.push(id);
            } else if noted.insert(id) {
                self.later.push_back(id);
            }
        }
        Ok(pressing)
    }
}

/// Starts what the condition calls for. Returns when time alone will change that.
async fn look(engine: &Engine, id: ConditionId) -> Result<Option<Duration>> {
    let Some(seen) = Entity::find_by_id(id).one(&engine.db).await? else { return Ok(None) };
    // Most looks start nothing, and those need no lock.
    let mut decision = survey(&engine.db, &seen).await?.decision;
    if !decision.start.is_empty() {
        let mut write = engine.own_write(seen.workspace_id).await?;
        hosts::lock_group(&write, seen.host_group_id).await?;
        // Runs that are already waiting go first.
        place_waiting(&mut write, seen.host_group_id).await?;
        let row = locked(&write, id).await?;
        if row.host_group_id != seen.host_group_id {
            return Ok(Some(Duration::ZERO));
        }
        let Survey { launch, decision: settled, .. } = survey(&write.tx, &row).await?;
        let cause = Cause::Condition { id, name: row.name, numbers: settled.numbers };
        for account in &settled.start {
            let run = launch.enqueue(&mut write, &cause).await?;
            assign(&mut write, run, *account).await?;
        }
        write.commit(&()).await?;
        decision = settled;
    }
    Ok(decision.look_again_ms.map(|ms| Duration::from_millis(ms.unsigned_abs() + 1)))
}
