//! Creating and changing queues.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::queues::{Queue, QueueChange, figure};
use muster_model::{Code, Effect, Error, QueueId, Result, durations};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ConnectionTrait, EntityTrait, IntoActiveModel};

use super::directory::{WhichQueue, find_queue};
use super::renaming;
use super::rules::schema;
use super::store::{self, QueueState, references};
use super::summary::summary;
use crate::access::grants::{self, Granted};
use crate::database::Mutex;
use crate::tables::queues;
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, names, vault};

const CLASHES_NAMED: i64 = 10;

impl Engine {
    pub async fn create_queue(&self, caller: &Caller, change: QueueChange) -> Result<Queue> {
        caller.require(Action::Develop)?;
        let change = change.checked()?;
        let name =
            change.name.clone().ok_or_else(|| Error::invalid("name", "Name is required."))?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return summary(&self.db, id).await,
        };
        claim_name(&write, &name, None).await?;
        let row = queues::ActiveModel {
            workspace_id: Set(caller.workspace()),
            name_key: Set(names::key(&name)),
            name: Set(name),
            ..Default::default()
        };
        let row = row.insert(&write.tx).await?;
        QueueState::create(&write.tx, row.id).await?;
        let queue = apply(&mut write, caller, row, change, true).await?;
        write.audit(Audit::new("queue.created", &queue.name).after(&audited(&queue)));
        write.commit(&queue.id).await?;
        Ok(queue)
    }

    pub async fn change_queue(
        &self,
        caller: &Caller,
        queue: impl Into<WhichQueue>,
        change: QueueChange,
    ) -> Result<Queue> {
        caller.require(if change.only_pauses() { Action::Operate } else { Action::Develop })?;
        let change = change.checked()?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return summary(&self.db, id).await,
        };
        let mut row = lock(&write, caller, queue).await?;
        if change.id.is_some_and(|id| id != row.id) {
            return Err(Queue::name_has_passed(&row.name));
        }
        write.require_revision(change.revision, row.edit_revision, "queue", &row.name).await?;
        let expired = expiry(&write, &row, &change).await?;
        let losses =
            Vec::from_iter(expired.into_iter().chain(forgetting(&write, &row, &change).await?));
        if change.confirm == Some(false) && !losses.is_empty() {
            return Err(unconfirmed("Nothing was changed.", &losses, "go ahead"));
        }
        let renaming = renaming::effects(&write, &row, change.name.as_deref()).await?;
        let before = summary(&write.tx, row.id).await?;
        let exposure = Vec::from_iter(end_of_encryption(&before, &change));
        caller.confirm([losses, renaming, exposure].concat())?;
        if let Some(name) = change.name.clone().filter(|name| *name != row.name) {
            claim_name(&write, &name, Some(row.id)).await?;
            renaming::tell_pending_runs(&write, &row, &name).await?;
            (row.name_key, row.name) = (names::key(&name), name);
            write.notify(Topic::Access);
        }
        let (only_pauses, apply_to_waiting) = (change.only_pauses(), change.apply_to_waiting);
        row.revision += 1;
        row.edit_revision += i64::from(!only_pauses);
        let queue = apply(&mut write, caller, row, change, before.counts.total() == 0).await?;
        if !only_pauses {
            let mut after = audited(&queue);
            if apply_to_waiting {
                after["waiting_items_raised"] =
                    store::queue::raise_attempts(&write.tx, queue.id, queue.max_attempts)
                        .await?
                        .into();
            }
            let entry = Audit::new("queue.changed", &queue.name);
            write.audit(entry.before(&audited(&before)).after(&after));
        } else if queue.paused != before.paused {
            let action = if queue.paused { "queue.paused" } else { "queue.resumed" };
            write.audit(Audit::new(action, &queue.name));
        }
        write.commit(&queue.id).await?;
        Ok(queue)
    }
}

/// What a shorter retention deletes at once, if it deletes anything.
async fn expiry(
    write: &Write,
    row: &queues::Model,
    change: &QueueChange,
) -> Result<Option<Effect>> {
    let is_shorter = |&new: &i64| row.retention_ms.is_none_or(|before| new < before);
    let Some(retention_ms) = change.retention_ms.flatten().filter(is_shorter) else {
        return Ok(None);
    };
    let count = store::queue::count_expired(&write.tx, row.id, retention_ms).await?;
    let text = format!(
        "Keeping processed items for {} deletes {} at once, with all history and files. That cannot be undone.",
        durations::in_words(retention_ms),
        items_in_words(count, "")
    );
    Ok((count > 0)
        .then(|| Effect::new(format!("retention {retention_ms} of {}", roughly(count)), text)))
}

/// The references that only the queue still knows, which turning unique references off loses.
async fn forgetting(
    write: &Write,
    row: &queues::Model,
    change: &QueueChange,
) -> Result<Option<Effect>> {
    if change.unique_references != Some(false) || !row.unique_references {
        return Ok(None);
    }
    let count = references::count_kept(&write.tx, row.id).await?;
    let text = format!(
        "Turning unique references off forgets those of {}, even if you turn it on again. The same work could then be added twice.",
        items_in_words(count, "deleted ")
    );
    Ok((count > 0).then(|| Effect::new(format!("{} forgotten references", roughly(count)), text)))
}

/// An empty queue needs no warning, because its encryption can be turned on again.
fn end_of_encryption(queue: &Queue, change: &QueueChange) -> Option<Effect> {
    let ends = queue.encryption_key.is_some() && change.encryption_key == Some(None);
    let text = "Items that are added from now on are not encrypted, so everyone who may see the queue can read them. \
        Encryption cannot be turned on again while the queue has items.";
    (ends && queue.counts.total() > 0).then(|| Effect::new("end of encryption", text))
}

/// A count for an effect's key: exact below 100, and above that only its two leading digits.
/// So a person is asked again when much more would be lost, and can still confirm on a busy queue.
pub(super) fn roughly(count: i64) -> i64 {
    if count < 100 { count } else { roughly(count / 10) * 10 }
}

/// The queue's settings, read under its lock, so no turn is in flight and the next sees the change.
pub(super) async fn lock(
    write: &Write,
    caller: &Caller,
    queue: impl Into<WhichQueue>,
) -> Result<queues::Model> {
    let id = queue.into().find(&write.tx, caller).await?.id;
    write.tx.execute_raw(Mutex::Queue.lock(id.0)).await?;
    let row = queues::Entity::find_by_id(id).one(&write.tx).await?;
    let row = row.ok_or_else(|| Error::not_found("such queue any more"))?;
    // Or a service account that is not on its list could put itself there.
    row.admit(caller).map(|()| row)
}

async fn claim_name(write: &Write, name: &str, own: Option<QueueId>) -> Result<()> {
    write.tx.execute_raw(Mutex::Names.lock(write.workspace.0)).await?;
    match find_queue(&write.tx, write.workspace, name).await? {
        Some(other) if Some(other.id) != own => Err(Error::duplicate_name("queue", &other.name)),
        _ => Ok(()),
    }
}

async fn apply(
    write: &mut Write,
    caller: &Caller,
    mut row: queues::Model,
    change: QueueChange,
    is_empty: bool,
) -> Result<Queue> {
    if let Some(name) = change.encryption_key {
        let key = match name {
            Some(name) => Some(vault::key_named(&write.tx, write.workspace, &name).await?),
            None => None,
        };
        if key != row.key_id {
            caller.require(Action::Administer)?;
        }
        if row.key_id.is_none() && key.is_some() && !is_empty {
            let detail = "Encryption can be turned on only while the queue is empty, since its items would stay readable.";
            return Err(Error::new(Code::Conflict, detail).in_field("encryption_key"));
        }
        row.key_id = key;
    }
    if let Some(schema) = change.schema {
        row.schema = schema.map(|schema| schema.as_str().to_owned());
        row.schema.as_deref().map(schema::compile).transpose()?;
    }
    if let Some(unique) = change.unique_references.filter(|&unique| unique != row.unique_references)
    {
        index_references(write, row.id, unique).await?;
        row.unique_references = unique;
    }
    if let Some(allowed) = change.allowed {
        row.restricted = allowed.is_some();
        write.notify(Topic::Access);
        grants::replace(write, Granted::Queue(row.id), "allowed", &allowed.unwrap_or_default())
            .await?;
    }
    row.description = change.description.unwrap_or(row.description);
    row.max_attempts = change.max_attempts.unwrap_or(row.max_attempts);
    row.retry_delay_ms = change.retry_delay_ms.unwrap_or(row.retry_delay_ms);
    row.on_lost_run = change.on_lost_run.unwrap_or(row.on_lost_run);
    row.retention_ms = change.retention_ms.unwrap_or(row.retention_ms);
    row.paused = change.paused.unwrap_or(row.paused);
    let id = row.into_active_model().reset_all().update(&write.tx).await?.id;
    write.notify(Topic::Queue(id));
    summary(&write.tx, id).await
}

async fn index_references(write: &Write, queue: QueueId, unique: bool) -> Result<()> {
    if !unique {
        return references::free_all(&write.tx, queue).await;
    }
    let mut clashes = references::shared(&write.tx, queue, CLASHES_NAMED + 1).await?;
    if !clashes.is_empty() {
        let more = if clashes.len() as i64 > CLASHES_NAMED { ", and more" } else { "" };
        clashes.truncate(CLASHES_NAMED as usize);
        let detail = format!(
            "Several items share each of these references: {}{more}. Edit or delete them first.",
            quoted(&clashes)
        );
        return Err(Error::new(Code::DuplicateReference, detail).in_field("unique_references"));
    }
    references::take_all(&write.tx, queue).await
}

/// The refusal that tells a program's author what confirming would do.
pub(super) fn unconfirmed(what: &str, effects: &[Effect], to: &str) -> Error {
    let effects = Vec::from_iter(effects.iter().map(|effect| effect.text.as_str())).join(" ");
    Error::new(Code::InUse, format!("{what} {effects} Confirm (confirm=true) to {to}."))
}

/// "1 item", or with the `kind` "unfinished ", "2 unfinished items".
pub(super) fn items_in_words(count: i64, kind: &str) -> String {
    format!("{} {kind}item{}", figure(count), if count == 1 { "" } else { "s" })
}

fn quoted(texts: &[String]) -> String {
    texts.iter().map(|text| format!("“{text}”")).collect::<Vec<_>>().join(", ")
}

/// A queue's settings, without what changes by itself.
pub(super) fn audited(queue: &Queue) -> serde_json::Value {
    let mut settings = serde_json::to_value(queue).unwrap_or_default();
    if let Some(fields) = settings.as_object_mut() {
        fields.retain(|field, _| {
            !["id", "counts", "oldest_ready_at", "revision", "created_at"].contains(&field.as_str())
        });
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::roughly;

    #[test]
    fn a_rough_count_keeps_two_digits() {
        let counts = [0, 1, 99, 100, 109, 110, 501, 12_999];
        assert_eq!(counts.map(roughly), [0, 1, 99, 100, 100, 110, 500, 12_000]);
    }
}
