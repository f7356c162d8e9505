//! Unique references. The queue's lock keeps two adds from both finding one free.

use muster_model::{Code, Error, Result};
use sea_orm::ConnectionTrait;

use crate::database::sql;
use crate::queues::store::Turn;

/// Looks up which of these references are in use, if the queue cares.
pub async fn load_references<'a>(
    turn: &mut Turn<'_>,
    references: impl Iterator<Item = &'a String>,
) -> Result<()> {
    if !turn.queue.unique_references {
        return Ok(());
    }
    let unknown: Vec<_> =
        references.filter(|reference| !turn.references.contains_key(*reference)).cloned().collect();
    if unknown.is_empty() {
        return Ok(());
    }
    turn.references.extend(unknown.iter().map(|reference| (reference.clone(), false)));
    let find = "
        SELECT wanted FROM unnest($2) wanted,
        LATERAL (SELECT FROM item_references WHERE queue_id = $1 AND reference = wanted LIMIT 1) used";
    for used in
        turn.write.tx.query_all_raw(sql(find, [turn.queue.id.into(), unknown.into()])).await?
    {
        turn.references.insert(used.try_get_by_index(0)?, true);
    }
    Ok(())
}

pub(super) fn duplicate(reference: &str) -> Error {
    let detail =
        format!("An item with the reference “{reference}” was already added to this queue.");
    Error::new(Code::DuplicateReference, detail).in_field("reference")
}

pub(super) fn check_free(turn: &Turn, reference: Option<&String>) -> Result<()> {
    match reference {
        Some(reference) if turn.references.get(reference) == Some(&true) => {
            Err(duplicate(reference))
        }
        _ => Ok(()),
    }
}

pub(super) fn set_used(turn: &mut Turn, references: Vec<String>, used: bool) {
    if !turn.queue.unique_references || references.is_empty() {
        return;
    }
    turn.references.extend(references.iter().map(|reference| (reference.clone(), used)));
    let change = if used {
        "INSERT INTO item_references SELECT $1, unnest($2)"
    } else {
        "DELETE FROM item_references WHERE queue_id = $1 AND reference = ANY ($2)"
    };
    turn.then(sql(change, [turn.queue.id.into(), references.into()]));
}
