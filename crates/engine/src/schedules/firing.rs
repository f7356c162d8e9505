//! Firing. A firing, its run and the schedule's next time commit together, under the schedule's
//! lock, so each happens once however many servers try.

use std::time::Duration;

use chrono::TimeDelta;
use muster_model::alerts::AlertKind;
use muster_model::notices::Topic;
use muster_model::runs::Cause;
use muster_model::schedules::LatePolicy;
use muster_model::{DateTime, Result, RunId};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter,
    QueryOrder, QuerySelect,
};

use super::timetable::SHIFT;
use super::{last_fired, launch_of, locked, timetable_of};
use crate::alerts::{self, Event};
use crate::database::{self, sql};
use crate::tables::runs::Column as RunColumn;
use crate::tables::schedules::{ActiveModel, Column, Entity, Model};
use crate::write::Write;
use crate::{Engine, runs};

/// A firing that is later than this was missed. One during a quick restart was not.
const ON_TIME: TimeDelta = TimeDelta::seconds(60);
const AFTER_FAILURE: Duration = Duration::from_secs(1);

enum Fired {
    Run(RunId),
    Skipped(String),
}

impl Engine {
    /// Fires the schedules that are due. Returns how long it is until the next.
    pub async fn fire_schedules(&self) -> Result<Option<Duration>> {
        let soonest = Entity::find().filter(Column::NextAt.is_not_null());
        let soonest = soonest.order_by_asc(Column::NextAt).limit(100).all(&self.db).await?;
        let (now, mut rest) = (database::now(&self.db).await?, None);
        let mut soonest = Vec::from_iter(soonest.into_iter().map(|row| (due(&row, now), row)));
        soonest.sort_by_key(|(due, _)| *due);
        for (due, row) in soonest {
            if let Some(wait) = due.and_then(|at| (at - now).to_std().ok()) {
                return Ok(rest.or(Some(wait)));
            }
            // One schedule that cannot fire must not hold up the others.
            rest = Some(self.fire(&row).await.map_or_else(
                |cause| {
                    tracing::warn!(schedule = %row.id, %cause, "Cannot fire a schedule");
                    AFTER_FAILURE
                },
                |()| Duration::ZERO,
            ));
        }
        Ok(rest)
    }

    async fn fire(&self, seen: &Model) -> Result<()> {
        let mut write = self.own_write(seen.workspace_id).await?;
        let row = locked(&write, seen.id).await?;
        let now = database::now(&write.tx).await?;
        let Some(first) = due(&row, now).filter(|due| *due <= now) else { return Ok(()) };
        let timetable = timetable_of(&row)?;
        let last = timetable.last_due(first, now);
        // A zone's new rules can move a firing back to a time that has had one.
        let fired = last_fired(&write, row.id).await?;
        if first < last && fired < Some(first) {
            let why = "No server was running then, nor at any firing before the next one listed.";
            record(&write, &row, first, Fired::Skipped(why.to_owned())).await?;
        }
        if fired < Some(last) {
            // If new rules moved it back, a server may well have been running then, by the old ones.
            let lateness = now - row.next_at.map_or(last, |stored| stored.max(last));
            let outcome = if lateness > ON_TIME && row.on_missed == LatePolicy::Skip {
                Fired::Skipped("No server was running then.".to_owned())
            } else {
                start(&mut write, &row, last).await?
            };
            record(&write, &row, last, outcome).await?;
        }
        let (next_at, next_after) = (Set(timetable.after(now)), Set(now));
        ActiveModel { next_at, next_after, ..row.into() }.update(&write.tx).await?;
        write.notify(Topic::Schedules);
        write.commit(&()).await
    }
}

/// When the schedule fires next. The stored time is checked against its zone's present rules once it
/// is near. It is not rewritten, or two servers with different rules would undo each other's work.
fn due(row: &Model, now: DateTime) -> Option<DateTime> {
    let stored = row.next_at?;
    let timetable = (stored - now < SHIFT * 2).then(|| timetable_of(row).ok()).flatten();
    Some(timetable.map_or(stored, |timetable| timetable.corrected(stored, row.next_after)))
}

/// The run is left to wait its turn, which also keeps it behind its predecessor.
async fn start(write: &mut Write, row: &Model, due_at: DateTime) -> Result<Fired> {
    let active = runs::active().filter(RunColumn::ScheduleId.eq(row.id));
    if let Some(last) = active.order_by_desc(RunColumn::Id).one(&write.tx).await? {
        if last.account_id.is_none() {
            return Ok(Fired::Skipped(format!("Run {} was still waiting to start.", last.id)));
        }
        if row.on_overlap == LatePolicy::Skip {
            return Ok(Fired::Skipped(format!("Run {} had not ended.", last.id)));
        }
    }
    let launch = launch_of(&write.tx, row).await?;
    // A newer version may take other inputs than the one that the schedule was saved with.
    if let Err(misfit) = launch.release.manifest.fill_inputs(&launch.inputs) {
        let message = format!("The schedule “{}” cannot start its robot. {misfit}", row.name);
        let event = Event::new(AlertKind::RunFailed, &launch.release.robot.name, message);
        alerts::raise(write, event).await?;
        return Ok(Fired::Skipped(misfit.detail));
    }
    let cause = Cause::Schedule { id: row.id, name: row.name.clone(), due_at };
    Ok(Fired::Run(launch.enqueue(write, &cause).await?))
}

async fn record(write: &Write, row: &Model, due_at: DateTime, fired: Fired) -> Result<()> {
    let (run, skipped) = match fired {
        Fired::Run(id) => (Some(id), None),
        Fired::Skipped(why) => (None, Some(why)),
    };
    let insert =
        "INSERT INTO firings (schedule_id, due_at, run_id, skipped) VALUES ($1, $2, $3, $4)";
    let values = [row.id.into(), due_at.into(), run.into(), skipped.into()];
    write.tx.execute_raw(sql(insert, values)).await?;
    Ok(())
}
