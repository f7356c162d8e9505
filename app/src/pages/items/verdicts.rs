//! Retrying, resolving and deleting an item.

use muster_model::ItemId;
use muster_model::items::{Attempt, Item, Resolve, Status};

use super::{reason_field, title};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "retry_item" fn retry_item(id: ItemId, reason: Option<String>) {
        engine.retry_item(caller, id, muster_model::items::LockOptions { reason, ..Default::default() }).await?;
    }
    "resolve_item" fn resolve_item(id: ItemId, verdict: Resolve) { engine.resolve_item(caller, id, verdict, Default::default()).await?; }
    "delete_item" fn delete_item(id: ItemId, reason: Option<String>) {
        engine.delete_item(caller, id, muster_model::items::LockOptions { reason, ..Default::default() }).await?
    }
}

/// `last` is its latest attempt.
pub fn retry((item, last): (Item, Option<Attempt>)) {
    let unknown = "Its outcome is unknown: the work may have been done. Check that before a robot does it again.";
    let late = last.as_ref().and_then(|last| {
        let result = last.late_result.as_ref()?;
        Some(format!(
            "Too late, {} reported: {}",
            last.run,
            result.detail.as_deref().unwrap_or("a result")
        ))
    });
    let alive =
        last.filter(|_| item.status == Status::Abandoned).map(|last| match last.run_alive {
            true => format!("{unknown} Its last holder, {}, is still running.", last.run),
            false => format!("{unknown} Its last holder, {}, has ended.", last.run),
        });
    Dialog::new(format!("Retry {}?", title(&item)))
        .says("It becomes new again, with one more attempt.")
        .warns(alive.into_iter().chain(late))
        .content(reason_field)
        .ask("Retry", item.id, |id, form| retry_item(id, form.optional("reason")));
}

pub fn resolve_fields(form: Form) -> AnyView {
    let verdicts = [
        (Status::Processed, "Processed: the work is done"),
        (Status::Failed, "Failed: it will not be done"),
    ];
    let verdicts = or_none(
        "Choose…",
        verdicts.map(|(status, title)| (status.to_string(), title.to_owned())).into(),
    );
    parts([
        form.field("status", "Outcome").select(verdicts),
        form.field("note", "Note").hint("Optional. The history keeps it.").text(),
    ])
}

pub fn resolve(item: Item) {
    Dialog::new(format!("Resolve {}", title(&item))).content(resolve_fields).ask(
        "Resolve",
        item.id,
        |id, form| async move {
            resolve_item(
                id,
                Resolve { status: form.choice("status")?, note: form.optional("note") },
            )
            .await
        },
    );
}

pub fn delete(item: Item) {
    Dialog::new(format!("Delete {}?", title(&item)))
        .says("Its data, files and history cannot be recovered.")
        .content(reason_field)
        .dangerous()
        .ask("Delete", (item.id, item.queue), |(id, queue), form| async move {
            delete_item(id, form.optional("reason")).await?;
            go(paths::queue(&queue));
            Ok(())
        });
}
