//! What a condition learns from the ends of its runs: when to back off, and when to give up.

use chrono::TimeDelta;
use muster_model::alerts::AlertKind;
use muster_model::conditions::{FAILURES_TO_SUSPEND, back_off_ms};
use muster_model::notices::Topic;
use muster_model::runs::RunState;
use muster_model::{ConditionId, Result, RunId};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, EntityTrait, QuerySelect};

use crate::alerts::{self, Event};
use crate::tables::launch_conditions;
use crate::write::Write;
use crate::{database, queues};

pub(crate) async fn note_end(
    write: &mut Write,
    id: ConditionId,
    run: RunId,
    state: RunState,
    reason: &str,
) -> Result<()> {
    let found = launch_conditions::Entity::find_by_id(id).lock_exclusive().one(&write.tx).await?;
    let Some(old) = found else { return Ok(()) };
    let worked = state == RunState::Succeeded && queues::has_reported(&write.tx, run).await?;
    let fruitless_runs = if worked { 0 } else { old.fruitless_runs.saturating_add(1) };
    let failures = match state {
        RunState::Succeeded => 0,
        _ => old.failures.saturating_add(state.is_failure().into()),
    };
    let suspended = old.suspended || failures >= FAILURES_TO_SUSPEND;
    if suspended {
        alerts::withdraw(write, id).await?;
    }
    if suspended && !old.suspended {
        let message = format!(
            "“{}” is suspended after {failures} failed runs in a row. The last was run {run}: {reason}",
            old.name
        );
        alerts::raise(write, Event::new(AlertKind::ConditionSuspended, &old.name, message)).await?;
        write.notify(Topic::Conditions);
    }
    let pause = TimeDelta::milliseconds(back_off_ms(fruitless_runs));
    let row = launch_conditions::ActiveModel {
        failures: Set(failures),
        fruitless_runs: Set(fruitless_runs),
        back_off_until: Set((!worked).then_some(database::now(&write.tx).await? + pause)),
        suspended: Set(suspended),
        ..old.into()
    };
    row.update(&write.tx).await?;
    Ok(())
}
