//! Unique references.

use muster_model::{Code, Error, QueueId, Result};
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
    // If a turn that is still underway takes one too, the table's key fails this turn, which is redone.
    let used = in_use(&turn.write.tx.at_once(), turn.queue.id, unknown).await?;
    turn.references.extend(used.into_iter().map(|reference| (reference, true)));
    Ok(())
}

pub async fn in_use(
    db: &impl ConnectionTrait,
    queue: QueueId,
    references: Vec<String>,
) -> Result<Vec<String>> {
    let find = "
        SELECT wanted FROM unnest($2) wanted,
        LATERAL (SELECT FROM item_references WHERE queue_id = $1 AND reference = wanted LIMIT 1) used";
    let used = db.query_all_raw(sql(find, [queue.into(), references.into()])).await?;
    used.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
}

pub(super) fn duplicate(reference: &str) -> Error {
    let detail = format!(
        "An item with the reference “{reference}” was already added to this queue. If it is gone, an \
         operator can free the reference in the queue's settings, or with `muster queue free-reference`."
    );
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
