//! Unique references.

use muster_model::{Code, Error, Result};

use super::plan::Plan;

pub(super) fn duplicate(reference: &str) -> Error {
    let detail = format!(
        "An item with the reference “{reference}” was already added to this queue. If it is gone, an \
         operator can free the reference in the queue's settings, or with `muster queue free-reference`."
    );
    Error::new(Code::DuplicateReference, detail).in_field("reference")
}

pub(super) fn check_free(plan: &Plan, reference: Option<&String>) -> Result<()> {
    match reference {
        Some(reference) if plan.references.get(reference) == Some(&true) => {
            Err(duplicate(reference))
        }
        _ => Ok(()),
    }
}
