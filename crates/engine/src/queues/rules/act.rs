//! Requests about one item, and the locks and rights that stand in their way.

use std::sync::Arc;

use muster_model::access::{Action, Actor};
use muster_model::items::{ItemChange, LockKind, Resolve};
use muster_model::{Code, DateTime, Error, Result};
use serde_json::json;

use super::asker::{Asker, existing};
use super::results::Report;
use super::seen::Seen;
use super::{Change, Plan, Row, edit, locks};
use crate::write::Audit;

pub enum Act {
    Read,
    Edit(Box<ItemChange>),
    /// Keeps the unique reference of an item whose work may have been done.
    Delete,
    DeleteFreeingReference,
    Report(Option<i32>, Report),
    Retry,
    Resolve(Resolve),
    Lock(LockKind, Option<DateTime>),
    Unlock(LockKind),
    /// Attaches a file, or without content removes it.
    File(String, Option<Arc<[u8]>>),
    /// Refuses the act if the item is no longer as the caller saw it.
    IfUnchanged(Seen, Box<Act>),
}

impl Act {
    pub fn needs(&self, force: bool) -> Action {
        match self {
            _ if force => Action::Overrule,
            Self::Read => Action::ViewQueues,
            Self::Edit(_) | Self::Report(..) | Self::File(..) => Action::Work,
            Self::Delete | Self::DeleteFreeingReference => Action::Work,
            Self::Retry | Self::Resolve(_) => Action::Operate,
            Self::Lock(..) | Self::Unlock(_) => Action::LockItems,
            Self::IfUnchanged(_, act) => act.needs(force),
        }
    }

    /// The act without its condition.
    fn plain(&self) -> &Self {
        if let Self::IfUnchanged(_, act) = self { act } else { self }
    }

    pub fn deletes(&self) -> bool {
        matches!(self.plain(), Self::Delete | Self::DeleteFreeingReference)
    }

    /// The size of the file that it attaches, or 0 if it removes one. None unless it is about a file.
    pub fn file_bytes(&self) -> Option<usize> {
        let Self::File(_, content) = self.plain() else { return None };
        Some(content.as_ref().map_or(0, |content| content.len()))
    }

    pub fn lock(&self) -> Option<LockKind> {
        match self.plain() {
            Self::Lock(kind, _) | Self::Unlock(kind) => Some(*kind),
            _ => None,
        }
    }

    /// The reference that it would give the item.
    pub fn reference(&self) -> Option<&String> {
        match self.plain() {
            Self::Edit(change) => change.reference.as_ref()?.as_ref(),
            _ => None,
        }
    }

    /// A resend must not suggest that the caller holds a lock that it has since lost.
    pub fn check_resent(&self, row: Option<&Row>, actor: &Actor) -> Result<()> {
        match (self.plain(), row) {
            (Self::Lock(kind, _), Some(row))
                if !row.lock(*kind).is_some_and(|lock| lock.owner.is(actor)) =>
            {
                let detail =
                    format!("You took the {kind} lock on item {}, but no longer hold it.", row.id);
                Err(Error::new(Code::NotOwner, detail))
            }
            _ => Ok(()),
        }
    }

    /// `files` are the names of the item's files, if this is about one.
    pub fn apply(&self, plan: &mut Plan, asker: &Asker, row: Row, files: &[String]) -> Result<()> {
        let id = row.id;
        let before = (asker.audited && asker.caller.user().is_some()).then(|| audited(&row));
        if !matches!(self.plain(), Self::Report(..)) {
            if !asker.alive {
                return Err(Error::run_ended());
            }
            existing(&row, asker)?;
        }
        let (action, done) = match self {
            Self::IfUnchanged(seen, act) => {
                return seen.check(&row).and_then(|()| act.apply(plan, asker, row, files));
            }
            Self::Read if asker.caller.run().is_some() => {
                return asker.may_pass(&row, LockKind::Read);
            }
            Self::Read => return Ok(()),
            Self::Edit(change) => ("item.edited", edit::edit(plan, asker, row, change)),
            Self::Delete => ("item.deleted", edit::delete(plan, asker, row, false)),
            Self::DeleteFreeingReference => ("item.deleted", edit::delete(plan, asker, row, true)),
            Self::Report(attempt, report) => {
                ("item.reported", report.apply(plan, asker, row, *attempt))
            }
            Self::Retry => ("item.retried", edit::retry(plan, asker, row)),
            Self::Resolve(verdict) => ("item.resolved", edit::resolve(plan, asker, row, verdict)),
            Self::Lock(kind, until) => {
                ("item.locked", locks::lock(plan, asker, row, *kind, *until))
            }
            Self::Unlock(kind) => ("item.unlocked", locks::unlock(plan, asker, row, *kind)),
            Self::File(name, content) => {
                ("item.file_changed", edit::file(plan, asker, row, name, content.as_deref(), files))
            }
        };
        done?;
        let Some(mut before) = before else { return Ok(()) };
        let mut after = plan.latest(id).map(audited);
        let is_changed = self.deletes() || after.as_ref().is_some_and(|after| *after != before);
        if is_changed {
            match (self, &mut after) {
                (Self::Edit(change), Some(after)) if change.changes_data() => {
                    after["data_changed"] = json!(true);
                }
                (Self::File(name, content), Some(after)) => {
                    (after["file"], after["removed"]) = (json!(name), json!(content.is_none()));
                }
                (_, None) if plan.queue.unique_references => {
                    let frees = |change: &Change| matches!(change, Change::Reference(_, false));
                    before["reference_freed"] = json!(plan.changes.iter().any(frees));
                }
                _ => {}
            }
            let entry = Audit::new(action, format!("Item {id} of {}", plan.queue.name))
                .before(&before)
                .after(&after);
            let entry = entry.reason(asker.reason.map(str::to_owned));
            plan.changes.push(Change::Audit(asker.caller.actor().clone(), Box::new(entry)));
        }
        Ok(())
    }
}

/// All that the audit log keeps of an item. Its content stays out, since it may be secret.
fn audited(row: &Row) -> serde_json::Value {
    json!({
        "status": row.status,
        "reference": row.reference,
        "tags": row.tags,
        "priority": row.priority,
        "not_before": row.not_before,
        "deadline": row.deadline,
        "max_attempts": row.max_attempts,
        "progress": row.progress.as_ref().filter(|_| row.key.is_none()),
        "read_lock": row.lock(LockKind::Read),
        "write_lock": row.lock(LockKind::Write),
        "revision": row.revision,
    })
}
