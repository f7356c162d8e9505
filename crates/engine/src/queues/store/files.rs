//! Reading the files that are attached to items.

use muster_model::items::AttachedFile;
use muster_model::{ItemId, Result, VaultEntryId};
use sea_orm::ConnectionTrait;

use super::Turn;
use crate::database::{all_rows, sql};

pub async fn list(db: &impl ConnectionTrait, id: ItemId) -> Result<Vec<AttachedFile>> {
    let select = "SELECT name, bytes, attached_at FROM item_files WHERE item_id = $1 ORDER BY name";
    let files = all_rows(db, sql(select, [id.into()])).await?;
    Ok(files
        .into_iter()
        .map(|(name, bytes, attached_at)| AttachedFile { name, bytes, attached_at })
        .collect())
}

/// As this turn has left them.
pub async fn names(turn: &mut Turn<'_>, id: ItemId) -> Result<Vec<String>> {
    turn.flush().await?;
    Ok(list(&turn.write.tx, id).await?.into_iter().map(|file| file.name).collect())
}

/// The key of the file's item, and the file as it is stored.
pub async fn content(
    db: &impl ConnectionTrait,
    id: ItemId,
    name: &str,
) -> Result<Option<(Option<VaultEntryId>, Vec<u8>)>> {
    let select = "SELECT i.key_id, f.content FROM item_files f JOIN items i ON i.id = $1 WHERE f.item_id = $1 AND f.name = $2";
    Ok(all_rows(db, sql(select, [id.into(), name.into()])).await?.pop())
}
