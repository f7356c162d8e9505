//! Enabling and disabling conditions. That is no edit, so the author and the revision stay.

use muster_model::access::Action;
use muster_model::conditions::{SeenCondition, SwitchAll, Switched};
use muster_model::notices::Topic;
use muster_model::{ConditionId, Error, Result};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
};
use serde_json::json;

use super::reading::all_in;
use super::waiting::{self, Starter};
use crate::tables::launch_conditions::{ActiveModel, Column, Entity, Model};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Switch {
    On,
    Off,
    /// By Disable all, which is remembered so that Enable all can undo just that.
    OffWithAll,
}

impl Engine {
    pub async fn switch_conditions(&self, caller: &Caller, all: SwitchAll) -> Result<Switched> {
        caller.require(Action::Operate)?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(changed) => return Ok(Switched { changed }),
        };
        // Runs are locked before their conditions, as in `locked_with_runs`.
        waiting::locked(&write, Starter::AnyCondition).await?;
        let rows = all_in(write.workspace).order_by_asc(Column::NameKey).lock_exclusive();
        let mut rows = rows.all(&write.tx).await?;
        if let Some(only) = &all.only {
            only.iter().try_for_each(|seen| require_as_seen(&rows, seen))?;
            rows.retain(|row| only.iter().any(|seen| seen.id == row.id));
        }
        let mut changed = Vec::new();
        for row in rows.iter().filter(|row| row.enabled != all.enabled) {
            let to = if all.enabled { Switch::On } else { Switch::OffWithAll };
            switch(&mut write, row, to, None).await?;
            changed.push(row.name.clone());
        }
        if all.enabled {
            // Those that were left out are now off by someone's choice.
            let forget = Entity::update_many()
                .set(ActiveModel { disabled_with_all: Set(false), ..Default::default() })
                .filter(Column::WorkspaceId.eq(write.workspace))
                .filter(Column::DisabledWithAll.eq(true));
            forget.exec(&write.tx).await?;
            write.notify(Topic::Conditions);
        }
        write.commit(&changed).await?;
        Ok(Switched { changed })
    }
}

fn require_as_seen(rows: &[Model], seen: &SeenCondition) -> Result<()> {
    let what = match rows.iter().find(|row| row.id == seen.id) {
        None => "One of these launch conditions has been deleted".to_owned(),
        Some(row) if seen.revision.is_some_and(|revision| revision != row.revision) => {
            format!("{} has edited “{}”", row.author, row.name)
        }
        Some(_) => return Ok(()),
    };
    Err(Error::outdated(format!("{what} since they were listed. None was switched.")))
}

/// Locks a condition that may be about to lose its waiting runs. A run's end locks the run and then
/// its condition, so this takes them in that order too.
pub(super) async fn locked_with_runs(write: &Write, id: ConditionId) -> Result<Model> {
    waiting::locked(write, Starter::Condition(id)).await?;
    super::manage::locked(write, id).await
}

/// `row` must be locked. `why` is a sentence, for a switch that follows from another change.
pub(super) async fn switch(
    write: &mut Write,
    row: &Model,
    to: Switch,
    why: Option<&str>,
) -> Result<()> {
    let enabled = to == Switch::On;
    let switched = ActiveModel {
        id: Set(row.id),
        enabled: Set(enabled),
        disabled_with_all: Set(to == Switch::OffWithAll),
        ..Default::default()
    };
    switched.update(&write.tx).await?;
    write.notify(Topic::Conditions);
    if enabled == row.enabled {
        return Ok(());
    }
    let action = if enabled { "condition.enabled" } else { "condition.disabled" };
    let (before, after) = (json!({ "enabled": !enabled }), json!({ "enabled": enabled }));
    let entry = Audit::new(action, &row.name).before(&before).after(&after);
    write.audit(entry.reason(why.map(str::to_owned)));
    if !enabled {
        let plain = format!("Cancelled, as {} disabled its launch condition.", write.actor);
        waiting::cancel(write, Starter::Condition(row.id), why.unwrap_or(&plain)).await?;
    }
    Ok(())
}
