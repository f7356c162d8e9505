//! Freeing a unique reference that a queue has kept.

use muster_model::queues::{FreeReference, Queue};

use crate::pages::items::reason_field;
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "free_reference" fn free_kept(queue: String, request: FreeReference) { engine.free_reference(caller, &queue, request).await? }
}

pub fn free(queue: Queue) {
    Dialog::new("Free a reference")
        .says("The queue keeps the reference of a deleted item whose work may have been done. Once it is freed it can be added again, and the work may be done twice.")
        .content(|form| parts([form.field("reference", "Reference").text(), reason_field(form)]))
        .dangerous()
        .ask("Free", (queue.id, queue.name), |(id, name), form| async move {
            let reference = form.optional("reference").unwrap_or_default();
            let done = format!("Freed the reference “{reference}”.");
            let request = FreeReference { reference, reason: form.optional("reason"), queue_id: Some(id) };
            free_kept(name, request).await?;
            announce(done);
            Ok(())
        });
}
