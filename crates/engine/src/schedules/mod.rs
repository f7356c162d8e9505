//! Schedules: managing them, and firing them.

mod firing;
mod manage;
mod quartz;
mod reading;
mod switching;
mod timetable;
mod words;

use muster_model::schedules::ScheduleSettings;
use muster_model::{DateTime, Error, Result, ScheduleId, WorkspaceId};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select};

use crate::tables::schedules::{Column, Entity, Model};
pub(crate) use switching::disable;
use timetable::Timetable;

use crate::database::{one_row, sql};
use crate::runs::starting::{Launch, Saved};
use crate::write::Write;

fn all_in(workspace: WorkspaceId) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(workspace))
}

fn missing(id: ScheduleId) -> Error {
    Error::not_found(format_args!("schedule {id}"))
}

async fn locked(write: &Write, id: ScheduleId) -> Result<Model> {
    let row = all_in(write.workspace).filter(Column::Id.eq(id)).lock_exclusive();
    row.one(&write.tx).await?.ok_or_else(|| missing(id))
}

fn timetable_of(row: &Model) -> Result<Timetable> {
    Timetable::parse(&row.cron, row.dialect, &row.time_zone)
}

async fn last_fired(write: &Write, id: ScheduleId) -> Result<Option<DateTime>> {
    let last = sql("SELECT max(due_at) FROM firings WHERE schedule_id = $1", [id.into()]);
    Ok(one_row(&write.tx, last).await?.try_get_by_index(0)?)
}

/// The time after which a timetable that takes effect now fires, and its first firing.
async fn first_time(
    write: &Write,
    id: Option<ScheduleId>,
    timetable: &Timetable,
) -> Result<(DateTime, DateTime)> {
    let mut from = crate::database::now(&write.tx).await?;
    if let Some(id) = id {
        // A clock that was set back must not bring round a firing that has happened.
        from = last_fired(write, id).await?.map_or(from, |fired| fired.max(from));
    }
    Ok((from, timetable.first_after(from)?))
}

async fn launch_of(db: &impl ConnectionTrait, row: &Model) -> Result<Launch> {
    let saved = Saved {
        robot: row.robot_id,
        version: row.version_id,
        group: row.host_group_id,
        queue: row.queue_id,
        inputs: &row.inputs,
        log_level: row.log_level,
    };
    Launch::saved(db, saved).await
}

fn settings_of(row: &Model, launch: &Launch) -> ScheduleSettings {
    ScheduleSettings {
        name: row.name.clone(),
        cron: row.cron.clone(),
        time_zone: row.time_zone.clone(),
        robot: launch.release.robot.name.clone(),
        version: launch.release.pinned_name(),
        inputs: launch.inputs.clone(),
        log_level: row.log_level,
        host_group: launch.group.name.clone(),
        queue: launch.queue.as_ref().map(|queue| queue.name.clone()),
        on_missed: row.on_missed,
        on_overlap: row.on_overlap,
        enabled: row.enabled,
    }
}
