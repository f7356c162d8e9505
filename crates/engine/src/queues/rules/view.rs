//! What a caller is shown of an item.

use muster_model::items::{ErrorKind, Item, ItemError, LockKind};
use muster_model::{Error, ItemId, Json, Result, VaultEntryId, limits};

use super::row::Row;
use crate::Caller;
use crate::vault::Keyring;

/// The data, and what robots reported. None if they are damaged, or their key is not on the ring.
pub type Content = Option<(Json, Reported)>;

#[derive(Default)]
pub struct Reported {
    pub output: Json,
    /// The last error's message, if that is stored encrypted.
    pub message: Option<String>,
}

/// The item with its content, if the caller may see that and it can be opened.
pub fn show(row: &Row, queue: &str, caller: &Caller, keyring: &Keyring) -> Item {
    let hidden =
        caller.run().is_some() && row.locked_against(LockKind::Read, caller.actor()).is_some();
    let may_see = !hidden && row.key.is_none_or(|key| caller.was_granted_entry(key));
    with_content(row, queue, may_see.then(|| open(row, keyring)).flatten())
}

pub fn open(row: &Row, keyring: &Keyring) -> Content {
    let open = |stored: &str| open_json(keyring, row.key, stored);
    let data = open(row.data.as_deref()?)?;
    let output = row.output.as_deref().map_or(Some(Json::default()), open)?;
    let message = secret_error(row).and_then(|error| match error.encrypted {
        true => open_text(keyring, row.key, &error.message),
        // An older version stored it, and the upkeep has yet to seal it.
        false => Some(error.message.clone()),
    });
    Some((data, Reported { output, message }))
}

pub fn open_text(keyring: &Keyring, key: Option<VaultEntryId>, stored: &str) -> Option<String> {
    String::from_utf8(keyring.open(key, stored.as_bytes())?).ok()
}

pub fn open_json(keyring: &Keyring, key: Option<VaultEntryId>, stored: &str) -> Option<Json> {
    Json::parse(open_text(keyring, key, stored)?).ok()
}

/// The stored error, if its message is part of the encrypted content.
pub fn secret_error(row: &Row) -> Option<&ItemError> {
    row.error.as_ref().filter(|error| row.key.is_some() && error.kind.is_reported())
}

/// The last error, as whoever has this `content` may see it.
pub fn error(row: &Row, content: &Content) -> Option<ItemError> {
    let Some(&ItemError { kind, .. }) = secret_error(row) else { return row.error.clone() };
    Some(match content.as_ref().and_then(|(_, reported)| reported.message.clone()) {
        Some(message) => ItemError { kind, message, encrypted: true },
        None => withheld_error(kind),
    })
}

pub fn withheld_error(kind: ErrorKind) -> ItemError {
    let message = format!("{}. Its message is encrypted.", kind.title());
    ItemError { kind, message, encrypted: true }
}

pub fn with_content(row: &Row, queue: &str, content: Content) -> Item {
    let (content_withheld, error) = (content.is_none(), error(row, &content));
    let (data, Reported { output, .. }) = content.unwrap_or_default();
    Item {
        id: row.id,
        queue: queue.to_owned(),
        data,
        reference: row.reference.clone(),
        tags: row.tags.clone(),
        priority: row.priority,
        status: row.status,
        progress: row.progress.clone(),
        attempt: row.attempt,
        attempts_used: row.attempts_used,
        max_attempts: row.max_attempts,
        not_before: row.not_before,
        deadline: row.deadline,
        output,
        error,
        read_lock: row.lock(LockKind::Read),
        write_lock: row.lock(LockKind::Write),
        created_at: row.created_at,
        updated_at: row.updated_at,
        revision: row.revision.into(),
        content_withheld,
        encrypted: row.key.is_some(),
    }
}

/// How many of the first rows fit into one answer.
pub fn fitting<'a>(rows: impl IntoIterator<Item = &'a Row>) -> usize {
    let mut bytes = 0;
    let fits = |row: &&Row| {
        bytes += row.size;
        bytes <= limits::CALL_BYTES
    };
    rows.into_iter().take_while(fits).count()
}

pub fn require_key(caller: &Caller, key: Option<VaultEntryId>) -> Result<()> {
    if key.is_none_or(|key| caller.was_granted_entry(key)) {
        return Ok(());
    }
    Err(Error::forbidden(
        "This content is encrypted under a key that you were not granted. Ask an admin to grant it.",
    ))
}

pub fn no_item(id: ItemId) -> Error {
    Error::not_found(format_args!("item {id}"))
}
