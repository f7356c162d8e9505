//! A queue's settings, as the rules read them.

use std::ops::Deref;

use jsonschema::Validator;
use muster_model::{Error, Result};

use crate::Caller;
use crate::access::Grantable;
use crate::tables::queues;

/// One revision of a queue's settings.
pub struct Settings {
    pub row: queues::Model,
    pub validator: Option<Validator>,
}

impl Deref for Settings {
    type Target = queues::Model;

    fn deref(&self) -> &queues::Model {
        &self.row
    }
}

impl queues::Model {
    /// An access list limits robots and service accounts, never people.
    pub(in crate::queues) fn admits(&self, caller: &Caller) -> bool {
        !self.restricted
            || matches!(caller.grantee(), Some(Grantable::Person(_)))
            || caller.was_granted_queue(self.id)
    }

    pub(in crate::queues) fn admit(&self, caller: &Caller) -> Result<()> {
        if self.admits(caller) {
            return Ok(());
        }
        let name = &self.name;
        Err(Error::forbidden(format!(
            "The queue “{name}” is limited to listed robots and service accounts. Ask a developer to list yours."
        )))
    }
}
