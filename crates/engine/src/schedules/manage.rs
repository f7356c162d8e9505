//! Creating, changing and deleting schedules. None of it stops a run.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::runs::NewRun;
use muster_model::schedules::{Schedule, ScheduleChange, ScheduleSettings};
use muster_model::{Error, Result, ScheduleId, check};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter};
use serde_json::json;

use super::reading::timetable_in;
use super::tables::schedules::{ActiveModel, Column, Entity, Model};
use super::{all_in, launch_of, locked, settings_of};
use crate::database::{one_row, sql};
use crate::runs::starting::Launch;
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, database, names};

impl Engine {
    pub async fn create_schedule(
        &self,
        caller: &Caller,
        change: ScheduleChange,
    ) -> Result<Schedule> {
        caller.require(Action::Develop)?;
        let settings = change.applied_to(ScheduleSettings::default()).checked()?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return self.schedule(caller, id).await,
        };
        let launch = Launch::asked(&write, caller, asked(&settings)).await?;
        let id = filled(&write, None, &settings, launch).await?.insert(&write.tx).await?.id;
        write.audit(Audit::new("schedule.created", &settings.name).after(&settings));
        write.notify(Topic::Schedules);
        write.commit(&id).await?;
        self.schedule(caller, id).await
    }

    pub async fn change_schedule(
        &self,
        caller: &Caller,
        id: ScheduleId,
        change: ScheduleChange,
    ) -> Result<Schedule> {
        let only_switches = change.only_switches();
        caller.require(if only_switches { Action::Operate } else { Action::Develop })?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let old = locked(&write, id).await?;
            check::revision(change.revision, old.revision)?;
            let mut launch = launch_of(&write.tx, &old).await?;
            let before = settings_of(&old, &launch);
            let after = change.applied_to(before.clone()).checked()?;
            if !only_switches {
                launch = Launch::asked(&write, caller, asked(&after)).await?;
            }
            let row = filled(&write, Some(&old), &after, launch).await?;
            ActiveModel { id: Set(id), revision: Set(old.revision + 1), ..row }
                .update(&write.tx)
                .await?;
            write.audit(Audit::new("schedule.changed", &after.name).before(&before).after(&after));
            write.notify(Topic::Schedules);
            write.commit(&()).await?;
        }
        self.schedule(caller, id).await
    }

    pub async fn delete_schedule(&self, caller: &Caller, id: ScheduleId) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let old = locked(&write, id).await?;
        let before = settings_of(&old, &launch_of(&write.tx, &old).await?);
        Entity::delete_by_id(id).exec(&write.tx).await?;
        write.audit(Audit::new("schedule.deleted", old.name).before(&before));
        write.notify(Topic::Schedules);
        write.commit(&()).await
    }
}

fn asked(settings: &ScheduleSettings) -> NewRun {
    let ScheduleSettings { robot, version, host_group, queue, inputs, log_level, .. } =
        settings.clone();
    NewRun { robot, version, host_group, queue, inputs, log_level }
}

/// The columns that `settings` decide.
async fn filled(
    write: &Write,
    old: Option<&Model>,
    settings: &ScheduleSettings,
    launch: Launch,
) -> Result<ActiveModel> {
    let ScheduleSettings { name, cron, time_zone, on_missed, on_overlap, enabled, .. } =
        settings.clone();
    let namesake = all_in(write.workspace).filter(Column::NameKey.eq(names::key(&name)));
    if namesake.one(&write.tx).await?.is_some_and(|other| old.is_none_or(|old| old.id != other.id))
    {
        return Err(Error::duplicate_name("schedule", &name));
    }
    let timetable = timetable_in(&write.tx, write.workspace, &cron, &time_zone).await?;
    let now = database::now(&write.tx).await?;
    // A clock that was set back must not bring round a firing that has happened.
    let fired = "SELECT greatest(max(due_at), $2) FROM firings WHERE schedule_id = $1";
    let fired = one_row(&write.tx, sql(fired, [old.map(|old| old.id).into(), now.into()])).await?;
    let same_times = old.filter(|old| old.cron == cron && old.time_zone == timetable.zone());
    let next_at = match same_times {
        Some(_) if !enabled => None,
        // A firing that is due at this moment survives the edit.
        Some(Model { next_at: Some(due), .. }) => Some(*due),
        _ => Some(timetable.first_after(fired.try_get_by_index(0)?)?).filter(|_| enabled),
    };
    Ok(ActiveModel {
        workspace_id: Set(write.workspace),
        name_key: Set(names::key(&name)),
        name: Set(name),
        cron: Set(cron),
        time_zone: Set(timetable.zone().to_owned()),
        robot_id: Set(launch.release.robot.id),
        version_id: Set(launch.release.pinned()),
        inputs: Set(json!(launch.inputs)),
        log_level: Set(launch.log_level),
        host_group_id: Set(launch.group.id),
        queue_id: Set(launch.queue.map(|queue| queue.id)),
        on_missed: Set(on_missed),
        on_overlap: Set(on_overlap),
        enabled: Set(enabled),
        next_at: Set(next_at),
        author: Set(write.actor.name.clone()),
        updated_at: Set(now),
        ..Default::default()
    })
}
