//! The runs that were asked for, and that no agent has taken yet.

use muster_model::runs::RunState;
use muster_model::{ConditionId, Result, ScheduleId};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::runs::{self, Outcome};
use crate::tables::runs::{Column, Entity, Model};
use crate::write::{Audit, Write};

#[derive(Clone, Copy)]
pub(crate) enum Starter<'a> {
    Condition(ConditionId),
    AnyCondition,
    Schedule(ScheduleId),
    /// Whoever started them for the queue of this name.
    AnyFor(&'a str),
}

/// No agent can take them until the write ends.
pub(crate) async fn locked(write: &Write, starter: Starter<'_>) -> Result<Vec<Model>> {
    let own = match starter {
        Starter::Condition(id) => Column::ConditionId.eq(id),
        Starter::AnyCondition => Column::ConditionId.is_not_null(),
        Starter::Schedule(id) => Column::ScheduleId.eq(id),
        Starter::AnyFor(queue) => Column::Queue.eq(queue),
    };
    let pending = Entity::find()
        .filter(Column::WorkspaceId.eq(write.workspace))
        .filter(own)
        .filter(Column::State.eq(RunState::Pending));
    let pending = pending.filter(Column::EndedAt.is_null()).order_by_asc(Column::Id);
    Ok(pending.lock_exclusive().all(&write.tx).await?)
}

/// `why` is a sentence, which becomes each run's reason.
pub(crate) async fn cancel(write: &mut Write, starter: Starter<'_>, why: &str) -> Result<()> {
    for run in locked(write, starter).await? {
        let subject = format!("run {} ({})", run.id, run.name);
        write.audit(Audit::new("run.cancelled", subject).reason(Some(why.to_owned())));
        // Its robot never began, so its condition has no cause to back off.
        let run = Model { condition_id: None, ..run };
        runs::finish(write, &run, Outcome::new(RunState::Stopped, why)).await?;
    }
    Ok(())
}
