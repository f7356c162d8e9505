//! Gathers the facts that the launch rule needs, and applies it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use muster_model::conditions::{ConditionSettings, Decision, Numbers, Situation, decide};
use muster_model::hosts::Candidate;
use muster_model::{AccountId, HostGroupId, Result, RobotId, RunId};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect};

use super::tables::launch_conditions::Model;
use crate::runs::starting::{Launch, Saved};
use crate::runs::tables::runs::Column;
use crate::{database, hosts, queues, runs};

/// Filtered items are counted at least this far, so that a small backlog shows exactly.
const ALWAYS_COUNTED: i64 = 100;

pub(super) struct Survey {
    pub launch: Launch,
    pub settings: ConditionSettings,
    pub decision: Decision,
}

/// Remembers host groups' accounts, so it must not outlive the request or the lock that it serves.
#[derive(Default)]
pub(super) struct Surveyor(HashMap<(HostGroupId, RobotId), Vec<Candidate>>);

impl Surveyor {
    pub async fn survey(&mut self, db: &impl ConnectionTrait, row: &Model) -> Result<Survey> {
        let launch = launch_of(db, row).await?;
        let settings = settings_of(row, &launch);
        let active = runs::active().filter(Column::ConditionId.eq(row.id)).select_only();
        let active: Vec<(RunId, Option<AccountId>)> =
            active.columns([Column::Id, Column::AccountId]).into_tuple().all(db).await?;
        let (runs, taken): (Vec<_>, Vec<_>) = active.into_iter().unzip();
        let accounts = match self.0.entry((row.host_group_id, row.robot_id)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(hosts::candidates(db, row.host_group_id, Some(row.robot_id)).await?)
            }
        };
        for account in accounts.iter_mut() {
            account.runs_this_condition = taken.contains(&Some(account.id));
        }

        let most = settings.rule().enough((accounts.len() + runs.len()) as i64).max(ALWAYS_COUNTED);
        let demand =
            queues::demand(db, row.queue_id, row.item_type, &row.tags, most, &runs).await?;
        let now = database::now(db).await?;
        let manifest = &launch.release.manifest;
        let situation = Situation {
            numbers: Numbers {
                ready: demand.counted,
                or_more: demand.counted == most && most < demand.counts.ready,
                held: demand.held,
                active: runs.len() as i64,
                fresh: demand.fresh,
                wanted: 0,
            },
            locked: demand.counts.locked,
            not_due: demand.counts.not_due,
            waited_ms: demand.oldest_ready_at.map(|since| (now - since).num_milliseconds()),
            paused: demand.paused,
            suspended: row.suspended,
            back_off_ms: row.back_off_until.map_or(0, |until| (until - now).num_milliseconds()),
            // A newer version may take other inputs than the one that the condition was saved with.
            fault: manifest.fill_inputs(&launch.inputs).err().map(|error| error.detail),
            needs_gui: manifest.gui,
            accounts,
        };
        Ok(Survey { decision: decide(&settings, &situation), launch, settings })
    }
}

pub(super) async fn launch_of(db: &impl ConnectionTrait, row: &Model) -> Result<Launch> {
    let saved = Saved {
        robot: row.robot_id,
        version: row.version_id,
        group: row.host_group_id,
        queue: Some(row.queue_id),
        inputs: &row.inputs,
        log_level: row.log_level,
    };
    Launch::saved(db, saved).await
}

pub(super) fn settings_of(row: &Model, launch: &Launch) -> ConditionSettings {
    ConditionSettings {
        name: row.name.clone(),
        queue: launch.queue.as_ref().map(|queue| queue.name.clone()).unwrap_or_default(),
        robot: launch.release.robot.name.clone(),
        version: launch.release.pinned_name(),
        inputs: launch.inputs.clone(),
        log_level: row.log_level,
        host_group: launch.group.name.clone(),
        first_launch: row.first_launch,
        max_instances: row.max_instances,
        additional_launch: row.additional_launch,
        item_type: row.item_type,
        tags: row.tags.clone(),
        longest_wait_ms: row.longest_wait_ms,
        enabled: row.enabled,
    }
}
