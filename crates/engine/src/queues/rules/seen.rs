//! Acting only on an item that is still as the caller saw it.

use muster_model::items::{LockKind, LockOptions, Status};
use muster_model::{DateTime, Error, Result};

use super::Row;

/// What is given here must still hold. A revision is too strict for overruling a lock, since a
/// robot's every progress note raises it.
#[derive(Default, PartialEq)]
pub struct Seen {
    revision: Option<i64>,
    status: Option<Status>,
    lock: Option<(LockKind, DateTime)>,
}

impl Seen {
    /// `lock` is the one that the request is about, if any.
    pub fn new(options: &LockOptions, lock: Option<LockKind>) -> Result<Self> {
        if options.if_locked_since.is_some() && lock.is_none() {
            let detail = "Only a request that takes or releases a lock can name the lock it saw.";
            return Err(Error::invalid("if_locked_since", detail));
        }
        let lock = lock.zip(options.if_locked_since);
        Ok(Self { revision: options.if_revision, status: options.if_status, lock })
    }

    pub(super) fn check(&self, row: &Row) -> Result<()> {
        let Some(news) = self.news(row) else { return Ok(()) };
        Err(Error::outdated(format!("{news} Nothing was changed.")))
    }

    fn news(&self, row: &Row) -> Option<String> {
        let (id, status) = (row.id, row.status.in_words());
        if let Some(seen) = self.status.filter(|&seen| seen != row.status) {
            return Some(format!("Item {id} was {}, and is now {status}.", seen.in_words()));
        }
        if self.revision.is_some_and(|seen| seen != i64::from(row.revision)) {
            return Some(format!("Item {id} has changed since you saw it, and is {status}."));
        }
        let (kind, since) = self.lock?;
        match row.lock(kind) {
            None => Some(format!("The {kind} lock on item {id} has ended since you saw it.")),
            Some(lock) if lock.since.timestamp_micros() == since.timestamp_micros() => None,
            Some(lock) => Some(format!(
                "The {kind} lock on item {id} has been taken anew since you saw it, by {}.",
                lock.owner
            )),
        }
    }
}
