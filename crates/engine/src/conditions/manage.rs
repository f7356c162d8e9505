//! Creating, changing and deleting conditions. None of it stops a run that has begun.

use muster_model::access::Action;
use muster_model::conditions::{Condition, ConditionChange, ConditionSettings, Seen};
use muster_model::notices::Topic;
use muster_model::runs::NewRun;
use muster_model::{ConditionId, Error, Result};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, QuerySelect,
};
use serde_json::json;

use super::reading::{all_in, missing};
use super::survey::stored_settings;
use super::switching::{Switch, locked_with_runs, switch};
use super::waiting::{self, Starter};
use crate::runs::starting::Launch;
use crate::tables::launch_conditions::{ActiveModel, Column, Entity, Model};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, database, names};

impl Engine {
    pub async fn create_condition(
        &self,
        caller: &Caller,
        change: ConditionChange,
    ) -> Result<Condition> {
        caller.require(Action::Develop)?;
        let settings = change.applied_to(ConditionSettings::default()).checked()?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return self.condition(caller, id).await,
        };
        let id = filled(&write, caller, None, &settings).await?.insert(&write.tx).await?.id;
        write.audit(Audit::new("condition.created", &settings.name).after(&settings));
        write.notify(Topic::Conditions);
        write.commit(&id).await?;
        self.condition(caller, id).await
    }

    pub async fn change_condition(
        &self,
        caller: &Caller,
        id: ConditionId,
        change: ConditionChange,
    ) -> Result<Condition> {
        caller.require(if change.only_switches() { Action::Operate } else { Action::Develop })?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let old = locked_with_runs(&write, id).await?;
            write.require_revision(change.revision, old.revision, "condition", &old.name).await?;
            let (enabled, mut row) = (change.enabled, old);
            if !change.only_switches() {
                let before = stored_settings(&write.tx, &row).await?;
                let edit = ConditionChange { enabled: None, ..change };
                let after = edit.applied_to(before.clone()).checked()?;
                let edited = filled(&write, caller, Some(id), &after).await?;
                let edited = ActiveModel { id: Set(id), revision: Set(row.revision + 1), ..edited };
                row = edited.update(&write.tx).await?;
                let entry = Audit::new("condition.changed", &after.name);
                write.audit(entry.before(&before).after(&after));
                write.notify(Topic::Conditions);
            }
            if let Some(enabled) = enabled {
                switch(&mut write, &row, if enabled { Switch::On } else { Switch::Off }, None)
                    .await?;
            }
            write.commit(&()).await?;
        }
        self.condition(caller, id).await
    }

    /// Lifts a suspension or a back-off, and forgets the failures.
    pub async fn resume_condition(&self, caller: &Caller, id: ConditionId) -> Result<Condition> {
        caller.require(Action::Operate)?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let old = locked(&write, id).await?;
            let before = json!({ "suspended": old.suspended, "failures": old.failures });
            let after = json!({ "suspended": false, "failures": 0 });
            write.audit(Audit::new("condition.resumed", &old.name).before(&before).after(&after));
            let row = ActiveModel {
                suspended: Set(false),
                failures: Set(0),
                fruitless_runs: Set(0),
                back_off_until: Set(None),
                ..old.into()
            };
            row.update(&write.tx).await?;
            write.notify(Topic::Conditions);
            write.commit(&()).await?;
        }
        self.condition(caller, id).await
    }

    pub async fn delete_condition(
        &self,
        caller: &Caller,
        id: ConditionId,
        seen: Seen,
    ) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let old = locked_with_runs(&write, id).await?;
        seen.require(old.revision, &old.author)?;
        let before = stored_settings(&write.tx, &old).await?;
        let why = format!("Cancelled, as {} deleted its launch condition.", write.actor);
        waiting::cancel(&mut write, Starter::Condition(id), &why).await?;
        Entity::delete_by_id(id).exec(&write.tx).await?;
        write.audit(Audit::new("condition.deleted", old.name).before(&before));
        write.notify(Topic::Conditions);
        write.commit(&()).await
    }
}

pub(super) async fn locked(write: &Write, id: ConditionId) -> Result<Model> {
    let row = all_in(write.workspace).filter(Column::Id.eq(id)).lock_exclusive();
    row.one(&write.tx).await?.ok_or_else(|| missing(id))
}

/// The columns that `settings` decide, once all that they name is found and allowed.
async fn filled(
    write: &Write,
    caller: &Caller,
    own: Option<ConditionId>,
    settings: &ConditionSettings,
) -> Result<ActiveModel> {
    let settings = settings.clone();
    let name_key = names::key(&settings.name);
    let namesake = all_in(write.workspace).filter(Column::NameKey.eq(&name_key));
    if namesake.one(&write.tx).await?.is_some_and(|other| Some(other.id) != own) {
        return Err(Error::duplicate_name("launch condition", &settings.name));
    }
    let asked = NewRun {
        robot: settings.robot,
        version: settings.version,
        host_group: settings.host_group,
        queue: Some(settings.queue),
        inputs: settings.inputs,
        log_level: settings.log_level,
    };
    let launch = Launch::asked(write, caller, asked).await?;
    let queue = launch.queue.ok_or_else(|| Error::invalid("queue", "Queue is required."))?;
    Ok(ActiveModel {
        workspace_id: Set(write.workspace),
        name: Set(settings.name),
        name_key: Set(name_key),
        queue_id: Set(queue.id),
        robot_id: Set(launch.release.robot.id),
        version_id: Set(launch.release.pinned()),
        inputs: Set(json!(launch.inputs)),
        log_level: Set(launch.log_level),
        host_group_id: Set(launch.group.id),
        first_launch: Set(settings.first_launch),
        max_instances: Set(settings.max_instances),
        additional_launch: Set(settings.additional_launch),
        item_type: Set(settings.item_type),
        tags: Set(settings.tags),
        longest_wait_ms: Set(settings.longest_wait_ms),
        enabled: Set(settings.enabled),
        author: Set(caller.actor().name.clone()),
        author_id: Set(caller.user()),
        updated_at: Set(database::now(&write.tx).await?),
        ..Default::default()
    })
}
