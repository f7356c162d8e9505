//! The unique references that stay taken although their items are gone.

use muster_model::access::Action;
use muster_model::queues::{FreeReference, Queue, Reference};
use muster_model::{Code, Error, QueueId, Result, check, limits};
use sea_orm::ConnectionTrait;
use serde_json::json;

use super::directory::WhichQueue;
use super::manage;
use super::store::references;
use crate::write::{Audit, Start};
use crate::{Caller, Engine};

impl Engine {
    pub async fn reference(&self, caller: &Caller, queue: &str, text: &str) -> Result<Reference> {
        caller.require(Action::ViewQueues)?;
        look_up(&self.db, self.queue_id(caller, queue).await?, text).await
    }

    /// It lets work be done again, so it needs the right that a retry needs.
    pub async fn free_reference(
        &self,
        caller: &Caller,
        queue: impl Into<WhichQueue>,
        request: FreeReference,
    ) -> Result<()> {
        caller.require(Action::Operate)?;
        let FreeReference { reference, reason, queue_id } = request;
        let reason = check::optional("reason", reason, limits::NOTE_CHARS)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let queue = manage::lock(&write, caller, queue).await?;
        if queue_id.is_some_and(|id| id != queue.id) {
            return Err(Queue::name_has_passed(&queue.name));
        }
        let found = look_up(&write.tx, queue.id, &reference).await?;
        if !found.kept {
            let detail = match found.item {
                Some(id) => format!(
                    "Item {id} still has the reference “{reference}”, so it was not freed. Retry that item, or delete it first."
                ),
                None => format!(
                    "The reference “{reference}” is not taken, so it can be added. One that differs by a space or a capital is another reference."
                ),
            };
            return Err(Error::new(Code::Conflict, detail).in_field("reference"));
        }
        references::free(&write.tx, queue.id, &reference).await?;
        let entry = Audit::new("reference.freed", &queue.name);
        write.audit(entry.before(&json!({ "reference": reference })).reason(reason));
        write.commit(&()).await
    }
}

async fn look_up(db: &impl ConnectionTrait, queue: QueueId, text: &str) -> Result<Reference> {
    check::filled("reference", text, limits::KEY_CHARS)?;
    let (is_taken, item) = references::look_up(db, queue, text).await?;
    Ok(Reference { reference: text.to_owned(), kept: is_taken && item.is_none(), item })
}
