//! Enabling and disabling a schedule. That is no edit, so the author and the revision stay.

use muster_model::notices::Topic;
use muster_model::{Effect, Result, ScheduleId};
use sea_orm::{ActiveModelTrait, ActiveValue::Set};
use serde_json::json;

use super::{first_time, locked, timetable_of};
use crate::conditions::waiting::{self, Starter};
use crate::tables::schedules::{ActiveModel, Model};
use crate::write::{Audit, Write};

/// For a schedule that must stop because of another change. `why` is a sentence that names it.
pub(crate) async fn disable(write: &mut Write, id: ScheduleId, why: &str) -> Result<()> {
    let row = locked(write, id).await?;
    switch(write, &row, false, Some(why)).await
}

/// `row` must be locked.
pub(super) async fn switch(
    write: &mut Write,
    row: &Model,
    enabled: bool,
    why: Option<&str>,
) -> Result<()> {
    if enabled == row.enabled {
        return Ok(());
    }
    let first = match enabled {
        true => Some(first_time(write, Some(row.id), &timetable_of(row)?).await?),
        false => None,
    };
    let (after, next_at) = first.unzip();
    let (next_after, next_at) = (Set(after.unwrap_or(row.next_after)), Set(next_at));
    ActiveModel {
        id: Set(row.id),
        enabled: Set(enabled),
        next_at,
        next_after,
        ..Default::default()
    }
    .update(&write.tx)
    .await?;
    let action = if enabled { "schedule.enabled" } else { "schedule.disabled" };
    let (before, after) = (json!({ "enabled": !enabled }), json!({ "enabled": enabled }));
    let entry = Audit::new(action, &row.name).before(&before).after(&after);
    write.audit(entry.reason(why.map(str::to_owned)));
    write.notify(Topic::Schedules);
    if !enabled {
        let plain = format!("Cancelled, as {} disabled its schedule.", write.actor);
        waiting::cancel(write, Starter::Schedule(row.id), why.unwrap_or(&plain)).await?;
    }
    Ok(())
}

/// What disabling or deleting the schedule does besides.
pub(super) async fn effects_of_stopping(write: &Write, id: ScheduleId) -> Result<Vec<Effect>> {
    let runs = waiting::locked(write, Starter::Schedule(id)).await?;
    let effect = |id| {
        let text = format!("Run {id} is waiting to start, and will be cancelled.");
        Effect::new(format!("run {id}"), text)
    };
    Ok(runs.iter().map(|run| effect(run.id)).collect())
}
