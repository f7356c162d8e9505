//! Who asks for a change to an item, and whether its locks let them.

use muster_model::access::Actor;
use muster_model::items::{LockKind, Status};
use muster_model::{Code, Error, ItemId, Result};

use super::row::Row;
use super::view::no_item;
use crate::Caller;

pub struct Asker<'a> {
    pub caller: &'a Caller,
    /// False for a run that has ended.
    pub alive: bool,
    pub force: bool,
    pub reason: Option<&'a str>,
    /// False when one entry in the audit log stands for a whole bulk action.
    pub audited: bool,
}

impl Asker<'_> {
    pub(super) fn may_write(&self, row: &Row) -> Result<()> {
        self.may_pass(row, LockKind::Write)
    }

    pub(super) fn may_pass(&self, row: &Row, kind: LockKind) -> Result<()> {
        match row.locked_against(kind, self.caller.actor()) {
            Some(owner) if !self.force => Err(locked(row.id, kind, owner)),
            _ => Ok(()),
        }
    }
}

fn locked(id: ItemId, kind: LockKind, owner: Actor) -> Error {
    let detail = format!(
        "Item {id} has a {kind} lock, held by {owner}. Wait for it to go, or have an operator overrule it."
    );
    Error::new(Code::Locked, detail).with_owner(owner)
}

/// To a run, a processed item does not exist.
pub(super) fn existing(row: &Row, asker: &Asker) -> Result<()> {
    if row.status == Status::Processed && asker.caller.run().is_some() {
        Err(no_item(row.id))
    } else {
        Ok(())
    }
}
