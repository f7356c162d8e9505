//! Gathers the facts that the launch rule needs, and applies it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use muster_model::conditions::{ConditionSettings, Decision, Numbers, Situation, decide};
use muster_model::hosts::Candidate;
use muster_model::{
    AccountId, ConditionId, DateTime, HostGroupId, Result, RobotId, RobotVersionId, RunId,
};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::runs::starting::{Launch, Saved};
use crate::tables::launch_conditions::Model;
use crate::tables::queues as queue_rows;
use crate::tables::runs::Column;
use crate::{database, hosts, queues, runs};

/// Filtered items are counted at least this far, so that a small backlog shows exactly.
const ALWAYS_COUNTED: i64 = 100;

pub(super) struct Survey {
    pub launch: Launch,
    pub settings: ConditionSettings,
    pub decision: Decision,
}

/// Loads once what several conditions share, so that each costs one more statement. It must not
/// outlive the request or the lock that it serves.
pub(super) struct Surveyor {
    now: DateTime,
    active: Vec<(ConditionId, RunId, Option<AccountId>)>,
    queues: Vec<queue_rows::Model>,
    launches: HashMap<(HostGroupId, RobotId, Option<RobotVersionId>), Launch>,
    accounts: HashMap<(HostGroupId, RobotId), Vec<Candidate>>,
}

pub(super) async fn survey(db: &impl ConnectionTrait, row: &Model) -> Result<Survey> {
    Surveyor::of(db, std::slice::from_ref(row)).await?.survey(db, row).await
}

impl Surveyor {
    pub async fn of(db: &impl ConnectionTrait, rows: &[Model]) -> Result<Self> {
        let active = runs::active()
            .filter(Column::ConditionId.is_in(rows.iter().map(|row| row.id)))
            .select_only()
            .columns([Column::ConditionId, Column::Id, Column::AccountId]);
        let watched = queue_rows::Column::Id.is_in(rows.iter().map(|row| row.queue_id));
        Ok(Self {
            active: active.into_tuple().all(db).await?,
            queues: queue_rows::Entity::find().filter(watched).all(db).await?,
            now: database::now(db).await?,
            launches: HashMap::new(),
            accounts: HashMap::new(),
        })
    }

    pub async fn survey(&mut self, db: &impl ConnectionTrait, row: &Model) -> Result<Survey> {
        let shared = match self.launches.entry((row.host_group_id, row.robot_id, row.version_id)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Launch::saved(db, Saved { queue: None, ..saved(row) }).await?)
            }
        };
        let launch = Launch {
            queue: self.queues.iter().find(|queue| queue.id == row.queue_id).cloned(),
            inputs: runs::stored(&row.inputs)?,
            log_level: row.log_level,
            ..shared.clone()
        };
        let settings = settings_of(row, &launch);
        let active = self.active.iter().filter(|(condition, ..)| *condition == row.id);
        let (runs, taken): (Vec<_>, Vec<_>) =
            active.map(|(_, run, account)| (*run, *account)).unzip();
        let accounts = match self.accounts.entry((row.host_group_id, row.robot_id)) {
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
        let (now, manifest) = (self.now, &launch.release.manifest);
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

pub(super) async fn stored_settings(
    db: &impl ConnectionTrait,
    row: &Model,
) -> Result<ConditionSettings> {
    Ok(settings_of(row, &Launch::saved(db, saved(row)).await?))
}

fn saved(row: &Model) -> Saved<'_> {
    Saved {
        robot: row.robot_id,
        version: row.version_id,
        group: row.host_group_id,
        queue: Some(row.queue_id),
        inputs: &row.inputs,
        log_level: row.log_level,
    }
}

fn settings_of(row: &Model, launch: &Launch) -> ConditionSettings {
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
