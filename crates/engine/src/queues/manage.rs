//! Creating, changing and deleting queues.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::queues::{Queue, QueueChange};
use muster_model::{Code, Error, QueueId, Result, check};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ConnectionTrait, EntityTrait, IntoActiveModel};

use super::directory::{find_queue, named_queue};
use super::rules::schema;
use super::store::{Ledger, erase};
use super::summary::summary;
use crate::access::grants::{self, Granted};
use crate::database::{Mutex, sql};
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
        Ledger::create(&write.tx, row.id).await?;
        let queue = apply(&mut write, caller, row, change, true).await?;
        write.audit(Audit::new("queue.created", &queue.name).after(&audited(&queue)));
        write.commit(&queue.id).await?;
        Ok(queue)
    }

    pub async fn change_queue(
        &self,
        caller: &Caller,
        name: &str,
        change: QueueChange,
    ) -> Result<Queue> {
        caller.require(if change.only_pauses() { Action::Operate } else { Action::Develop })?;
        let change = change.checked()?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => return summary(&self.db, id).await,
        };
        let mut row = lock(&write, caller, name).await?;
        check::revision(change.revision, row.revision)?;
        let before = summary(&write.tx, row.id).await?;
        if let Some(name) = change.name.clone().filter(|name| *name != row.name) {
            claim_name(&write, &name, Some(row.id)).await?;
            (row.name_key, row.name) = (names::key(&name), name);
            write.notify(Topic::Access);
        }
        row.revision += 1;
        let queue = apply(&mut write, caller, row, change, before.counts.total() == 0).await?;
        write.audit(
            Audit::new("queue.changed", &queue.name)
                .before(&audited(&before))
                .after(&audited(&queue)),
        );
        write.commit(&queue.id).await?;
        Ok(queue)
    }

    pub async fn delete_queue(&self, caller: &Caller, name: &str, confirm: bool) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::<()>::Fresh(mut write) = self.write(caller).await? else { return Ok(()) };
        let id = lock(&write, caller, name).await?.id;
        // Holding the row keeps a new launch condition from naming it meanwhile.
        write
            .tx
            .execute_raw(sql("SELECT FROM queues WHERE id = $1 FOR UPDATE", [id.into()]))
            .await?;
        let queue = summary(&write.tx, id).await?;
        let conditions = texts(
            &write,
            "SELECT name FROM launch_conditions WHERE queue_id = $1 ORDER BY name",
            id,
        )
        .await?;
        if !confirm {
            refuse_if_in_use(&queue, &conditions)?;
        }
        write
            .tx
            .execute_raw(erase("DELETE FROM items WHERE queue_id = $1 RETURNING id", [id.into()]))
            .await?;
        for table in ["ready_tags", "item_references", "ledgers"] {
            write
                .tx
                .execute_raw(sql(format!("DELETE FROM {table} WHERE queue_id = $1"), [id.into()]))
                .await?;
        }
        queues::Entity::delete_by_id(id).exec(&write.tx).await?;
        let before = serde_json::json!({ "settings": audited(&queue), "counts": queue.counts, "launch_conditions": conditions });
        write.audit(Audit::new("queue.deleted", &queue.name).before(&before));
        [Topic::Queue(id), Topic::Conditions, Topic::Access]
            .into_iter()
            .for_each(|topic| write.notify(topic));
        write.commit(&()).await
    }
}

/// The queue's settings, read under its lock, so no turn is in flight and the next sees the change.
async fn lock(write: &Write, caller: &Caller, name: &str) -> Result<queues::Model> {
    let id = named_queue(&write.tx, caller, name).await?.id;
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
    const REFERENCES: &str = "FROM items WHERE queue_id = $1 AND reference IS NOT NULL";
    if !unique {
        write
            .tx
            .execute_raw(sql("DELETE FROM item_references WHERE queue_id = $1", [queue.into()]))
            .await?;
        return Ok(());
    }
    let find = format!(
        "SELECT reference {REFERENCES} GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 LIMIT {CLASHES_NAMED} + 1"
    );
    let mut clashes = texts(write, &find, queue).await?;
    if !clashes.is_empty() {
        let more = if clashes.len() as i64 > CLASHES_NAMED { ", and more" } else { "" };
        clashes.truncate(CLASHES_NAMED as usize);
        let detail = format!(
            "Several items share each of these references: {}{more}. Edit or delete them first.",
            quoted(&clashes)
        );
        return Err(Error::new(Code::DuplicateReference, detail).in_field("unique_references"));
    }
    write
        .tx
        .execute_raw(sql(
            format!("INSERT INTO item_references SELECT queue_id, reference {REFERENCES}"),
            [queue.into()],
        ))
        .await?;
    Ok(())
}

fn refuse_if_in_use(queue: &Queue, conditions: &[String]) -> Result<()> {
    let unfinished = queue.counts.unfinished();
    let reasons = [
        (unfinished > 0).then(|| {
            format!(
                "holds {unfinished} unfinished {}",
                if unfinished == 1 { "item" } else { "items" }
            )
        }),
        (!conditions.is_empty())
            .then(|| format!("is used by the launch condition {}", quoted(conditions))),
    ];
    let reasons: Vec<_> = reasons.into_iter().flatten().collect();
    if reasons.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "The queue “{}” {}. Confirm (confirm=true) to delete all of that with it.",
        queue.name,
        reasons.join(" and ")
    );
    Err(Error::new(Code::InUse, detail))
}

async fn texts(write: &Write, select: &str, queue: QueueId) -> Result<Vec<String>> {
    let rows = write.tx.query_all_raw(sql(select, [queue.into()])).await?;
    rows.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
}

fn quoted(texts: &[String]) -> String {
    texts.iter().map(|text| format!("“{text}”")).collect::<Vec<_>>().join(", ")
}

/// A queue's settings, without what changes by itself.
fn audited(queue: &Queue) -> serde_json::Value {
    let mut settings = serde_json::to_value(queue).unwrap_or_default();
    if let Some(fields) = settings.as_object_mut() {
        fields.retain(|field, _| {
            !["id", "counts", "oldest_ready_at", "revision", "created_at"].contains(&field.as_str())
        });
    }
    settings
}
