//! Which items a bulk action changes. Its preview and the action itself count in the same way, so
//! the action can tell whether it has met exactly the items that the preview did.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use muster_model::bulk::{BulkDone, Refusals, WouldChange};
use muster_model::items::{LockKind, Status};
use muster_model::queues::figure;
use muster_model::{Code, DateTime, Error, ItemId, Result};
use serde::{Deserialize, Serialize};

use crate::paging;
use crate::queues::rules::Row;
use crate::queues::rules::act::Act;
use crate::queues::rules::asker::Asker;

const NAMED: usize = 10;

/// What a preview counted.
#[derive(Serialize, Deserialize)]
pub(super) struct Seen {
    /// The queue's latest time. An item that is added or changed afterwards gets a later one.
    pub at: DateTime,
    count: u64,
    /// Of the items' ids and locks. A lock comes and goes without moving the item's time.
    digest: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    done: BulkDone,
    changing: WouldChange,
    digest: DefaultHasher,
    /// The ids that were asked for and have not been met.
    unmet: BTreeSet<ItemId>,
    skip_processed: bool,
}

impl Tally {
    pub fn new(expected: &[ItemId], skip_processed: bool) -> Self {
        Self { unmet: expected.iter().copied().collect(), skip_processed, ..Self::default() }
    }

    /// Counts a matching item, and returns whether the action changes it.
    pub fn meet(&mut self, act: &Act, asker: &Asker, row: &Row) -> bool {
        self.done.matched += 1;
        self.unmet.remove(&row.id);
        if self.skip_processed && row.status == Status::Processed {
            self.refuse(Error::new(Code::Conflict, "A processed item needs no lock."), 1);
            return false;
        }
        let changes = changes(act, asker, row).unwrap_or_else(|error| {
            self.refuse(error, 1);
            false
        });
        if changes {
            let WouldChange { count, statuses, keeping_references, first, .. } = &mut self.changing;
            *count += 1;
            *statuses.entry(row.status).or_default() += 1;
            *keeping_references += u64::from(row.may_have_been_done() && row.reference.is_some());
            if first.len() < NAMED {
                first.push(row.reference.clone().unwrap_or_else(|| format!("Item {}", row.id)));
            }
            (row.id, Vec::from_iter(row.taken_locks().map(|lock| lock.since)))
                .hash(&mut self.digest);
        }
        changes
    }

    pub fn record(&mut self, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.done.done += 1,
            Err(error) => self.refuse(error, 1),
        }
    }

    fn refuse(&mut self, Error { code, detail, .. }: Error, count: u64) {
        match self.done.refused.iter_mut().find(|refusals| refusals.code == code) {
            Some(refusals) => refusals.count += count,
            None => self.done.refused.push(Refusals { code, count, detail }),
        }
    }

    pub fn require_as(&self, seen: &Seen) -> Result<()> {
        let what = match (seen.count, seen.count.saturating_sub(self.changing.count)) {
            (_, 0) if seen.digest == self.digest.finish() => return Ok(()),
            (_, 0) => "A lock on these items has been taken or released".to_owned(),
            (1, _) => "The item has been changed, locked or deleted".to_owned(),
            (all, gone) => format!(
                "{} of the {} items {} been changed, locked or deleted",
                figure(gone as i64),
                figure(all as i64),
                if gone == 1 { "has" } else { "have" }
            ),
        };
        Err(Error::outdated(format!(
            "{what} since you were asked, so nothing was done. If robots keep doing that, pause the queue first."
        )))
    }

    pub fn into_preview(mut self, at: DateTime) -> Result<BulkDone> {
        let seen = Seen { at, count: self.changing.count, digest: self.digest.finish() };
        let would_change =
            WouldChange { seen: paging::encode(&seen)?, ..std::mem::take(&mut self.changing) };
        Ok(BulkDone { would_change: Some(would_change), ..self.into_done() })
    }

    pub fn into_done(mut self) -> BulkDone {
        if let Some(id) = self.unmet.first() {
            let detail = format!("Item {id} is gone, or does not match the filters.");
            let count = self.unmet.len() as u64;
            self.done.matched += count;
            self.refuse(Error::new(Code::NotFound, detail), count);
        }
        self.done
    }
}

/// Whether the action would change the item, or why it is passed over. The reason is worded to fit
/// every item that is passed over for it.
fn changes(act: &Act, asker: &Asker, row: &Row) -> Result<bool> {
    let actor = asker.caller.actor();
    let pass = |kind, code| match row.locked_against(kind, actor) {
        Some(_) if !asker.force => {
            Err(Error::new(code, format!("A run or another person holds the {kind} lock.")))
        }
        _ => Ok(true),
    };
    match *act {
        Act::Lock(kind, until) => {
            let is_as_asked =
                row.lock(kind).is_some_and(|lock| lock.owner.is(actor) && lock.until == until);
            Ok(pass(kind, Code::Locked)? && !is_as_asked)
        }
        Act::Unlock(kind) => Ok(pass(kind, Code::NotOwner)? && row.lock(kind).is_some()),
        Act::Retry | Act::Resolve(_)
            if !matches!(row.status, Status::Failed | Status::Abandoned) =>
        {
            let detail = "Only a failed or abandoned item can be retried or resolved.";
            Err(Error::new(Code::Conflict, detail))
        }
        _ => pass(LockKind::Write, Code::Locked),
    }
}
