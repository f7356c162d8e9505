//! Creating, changing and deleting schedules. None of it stops a run that has begun.

use muster_model::access::Action;
use muster_model::conditions::Seen;
use muster_model::notices::Topic;
use muster_model::runs::NewRun;
use muster_model::schedules::{Schedule, ScheduleChange, ScheduleSettings};
use muster_model::{Effect, Error, Result, ScheduleId};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter};
use serde_json::json;

use super::reading::{quartz_description, timetable_in};
use super::switching::{effects_of_stopping, switch};
use super::{all_in, first_time, launch_of, locked, settings_of, timetable_of};
use crate::conditions::waiting::{self, Starter};
use crate::runs::starting::Launch;
use crate::tables::schedules::{ActiveModel, Column, Entity, Model};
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
        let row = filled(&write, caller, None, &settings).await?.insert(&write.tx).await?;
        let (id, settings) = (row.id, ScheduleSettings { time_zone: row.time_zone, ..settings });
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
            write.require_revision(change.revision, old.revision, "schedule", &old.name).await?;
            let enabled = change.enabled.unwrap_or(old.enabled);
            let row = match only_switches {
                true => old.clone(),
                false => edit(&mut write, caller, &old, change).await?,
            };
            let mut effects = Vec::from_iter(change_of_dialect(&old, &row)?);
            if old.enabled && !enabled {
                effects.extend(effects_of_stopping(&write, id).await?);
            }
            caller.confirm(effects)?;
            switch(&mut write, &row, enabled, None).await?;
            write.commit(&()).await?;
        }
        self.schedule(caller, id).await
    }

    pub async fn delete_schedule(&self, caller: &Caller, id: ScheduleId, seen: Seen) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let old = locked(&write, id).await?;
        seen.require(old.revision, &old.author)?;
        caller.confirm(effects_of_stopping(&write, id).await?)?;
        let before = settings_of(&old, &launch_of(&write.tx, &old).await?);
        let why = format!("Cancelled, as {} deleted its schedule.", write.actor);
        waiting::cancel(&mut write, Starter::Schedule(id), &why).await?;
        Entity::delete_by_id(id).exec(&write.tx).await?;
        write.audit(Audit::new("schedule.deleted", old.name).before(&before));
        write.notify(Topic::Schedules);
        write.commit(&()).await
    }

    /// What deleting the schedule would do besides.
    pub async fn effects_of_deleting_schedule(
        &self,
        caller: &Caller,
        id: ScheduleId,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Develop)?;
        // It is never committed.
        let write = self.own_write(caller.workspace()).await?;
        locked(&write, id).await?;
        effects_of_stopping(&write, id).await
    }
}

/// Saves all of `change` but its `enabled`.
async fn edit(
    write: &mut Write,
    caller: &Caller,
    old: &Model,
    change: ScheduleChange,
) -> Result<Model> {
    let before = settings_of(old, &launch_of(&write.tx, old).await?);
    let after = ScheduleChange { enabled: None, ..change }.applied_to(before.clone()).checked()?;
    let row = filled(write, caller, Some(old), &after).await?;
    let row = ActiveModel { id: Set(old.id), revision: Set(old.revision + 1), ..row };
    let row = row.update(&write.tx).await?;
    let after = ScheduleSettings { time_zone: row.time_zone.clone(), ..after };
    write.audit(Audit::new("schedule.changed", &after.name).before(&before).after(&after));
    write.notify(Topic::Schedules);
    Ok(row)
}

/// Whoever changes only the hour of an expression from 0.1.0 does not expect its days to move.
fn change_of_dialect(old: &Model, new: &Model) -> Result<Option<Effect>> {
    if new.dialect == old.dialect || quartz_description(&old.cron, &timetable_of(old)?).is_none() {
        return Ok(None);
    }
    let text = format!(
        "The expression will now be read as Quartz reads it: “{}”. Until now it was “{}”.",
        timetable_of(new)?.description(),
        timetable_of(old)?.description(),
    );
    Ok(Some(Effect::new(format!("dialect {}", new.cron), text)))
}

fn asked(settings: &ScheduleSettings) -> NewRun {
    let ScheduleSettings { robot, version, host_group, queue, inputs, log_level, .. } =
        settings.clone();
    NewRun { robot, version, host_group, queue, inputs, log_level }
}

/// The columns that `settings` decide.
async fn filled(
    write: &Write,
    caller: &Caller,
    old: Option<&Model>,
    settings: &ScheduleSettings,
) -> Result<ActiveModel> {
    let launch = Launch::asked(write, caller, asked(settings)).await?;
    let ScheduleSettings { name, cron, time_zone, on_missed, on_overlap, enabled, .. } =
        settings.clone();
    let namesake = all_in(write.workspace).filter(Column::NameKey.eq(names::key(&name)));
    if namesake.one(&write.tx).await?.is_some_and(|other| old.is_none_or(|old| old.id != other.id))
    {
        return Err(Error::duplicate_name("schedule", &name));
    }
    let timetable = timetable_in(&write.tx, write.workspace, &cron, &time_zone, old).await?;
    let (next_after, next_at) = match old {
        // A firing that is due at this moment survives the edit.
        Some(old) if old.cron == cron && old.time_zone == timetable.zone.name() => {
            (old.next_after, old.next_at)
        }
        _ => {
            let (after, first) = first_time(write, old.map(|old| old.id), &timetable).await?;
            (after, enabled.then_some(first))
        }
    };
    Ok(ActiveModel {
        workspace_id: Set(write.workspace),
        name_key: Set(names::key(&name)),
        name: Set(name),
        cron: Set(cron),
        dialect: Set(timetable.dialect),
        time_zone: Set(timetable.zone.name().to_owned()),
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
        next_after: Set(next_after),
        author: Set(write.actor.name.clone()),
        author_id: Set(caller.user()),
        updated_at: Set(database::now(&write.tx).await?),
        ..Default::default()
    })
}
