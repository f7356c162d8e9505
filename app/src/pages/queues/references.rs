//! Freeing a unique reference that a queue has kept.

use muster_model::QueueId;
use muster_model::queues::{FreeReference, Queue};

use crate::pages::items::reason_field;
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "free_reference" fn free_kept(queue: QueueId, request: FreeReference) { engine.free_reference(caller, queue, request).await? }
}

pub fn free(queue: Queue) {
    Dialog::new("Free a reference")
        .says("The queue keeps the reference of a deleted item whose work may have been done. Once it is freed it can be added again, and the work may be done twice.")
        .content(|form| parts([form.field("reference", "Reference").text(), reason_field(form)]))
        .dangerous()
        .ask("Free", queue.id, |id, form| async move {
            // Spaces at its ends make it another reference.
            let reference = form.get("reference");
            let done = format!("Freed the reference “{reference}”.");
            let request = FreeReference { reference, reason: form.optional("reason"), queue_id: None };
            free_kept(id, request).await?;
            announce(done);
            Ok(())
        });
}
