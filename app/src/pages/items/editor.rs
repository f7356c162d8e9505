//! Adding and editing an item.

use muster_model::items::{Item, ItemChange, NORMAL_PRIORITY, NewItem};
use muster_model::{ItemId, QueueId, Result};

use super::page::load_item;
use super::title;
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "add_item" fn add_item(queue: QueueId, item: NewItem) {
        let name = engine.queue(caller, queue).await?.name;
        engine.add_item_to_seen_queue(caller, &name, queue, item).await?;
    }
    "change_item" fn change_item(id: ItemId, change: ItemChange) { engine.change_item(caller, id, change, Default::default()).await?; }
}

fn fields(form: Form, with_data: bool, attempts_hint: &str) -> AnyView {
    parts([
        only_if(
            move || with_data,
            move || {
                form.field("data", "Data")
                    .hint(r#"Any JSON, such as {"invoice": "A-17", "amount": 120.50}"#)
                    .area()
            },
        ),
        pair([
            form.field("reference", "Reference").text(),
            form.field("tags", "Tags").hint("With commas between.").text(),
        ]),
        pair([
            form.field("priority", "Priority")
                .hint("Low, normal and high are 1, 2 and 3.")
                .number(),
            form.field("max_attempts", "Attempts allowed").hint(attempts_hint).number(),
        ]),
        pair([
            form.field("not_before", "Not before").time(),
            form.field("deadline", "Deadline").time(),
        ]),
    ])
}

fn typed(form: Form) -> Result<NewItem> {
    Ok(NewItem {
        data: form.json("data")?.unwrap_or_default(),
        reference: form.optional("reference"),
        tags: form.list("tags"),
        priority: form.optional_number("priority")?,
        not_before: form.time("not_before")?,
        deadline: form.time("deadline")?,
        max_attempts: form.optional_number("max_attempts")?,
        progress: None,
    })
}

pub fn add(queue: QueueId) {
    Dialog::new("Add an item")
        .values(values!["priority" => NORMAL_PRIORITY])
        .content(|form| fields(form, true, "By default, as the queue says."))
        .ask("Add", queue, |queue, form| async move {
            let item = typed(form)?;
            // The other fields say how to treat an item, and not what it is.
            let is_blank = item.data.is_null() && item.reference.is_none();
            add_item(queue, if is_blank { NewItem::default() } else { item }).await
        });
}

fn values_of(item: &Item) -> Values {
    values![
        "data" => item.data.as_str(),
        "reference" => item.reference.clone().unwrap_or_default(),
        "tags" => comma_list(&item.tags),
        "priority" => item.priority,
        "max_attempts" => item.max_attempts,
        "not_before" => local_text(item.not_before),
        "deadline" => local_text(item.deadline),
    ]
}

pub fn edit(item: Item) {
    let (id, with_data) = (item.id, !item.content_withheld);
    let used = format!("Used so far: {}.", item.attempts_used);
    Dialog::new(format!("Edit {}", title(&item)))
        .values(values_of(&item))
        .revised(item.revision, move || async move {
            let item = load_item(id, Query::default()).await?.item;
            Ok((values_of(&item), item.revision))
        })
        .content(move |form| fields(form, with_data, &used))
        .ask("Save", id, |id, form| async move {
            // Only what was edited is sent: a field shows a time to the second, and may show no data.
            let (new, edited) = (typed(form)?, |name| form.has_edited(name));
            let change = ItemChange {
                data: edited("data").then_some(new.data),
                reference: edited("reference").then_some(new.reference),
                tags: edited("tags").then_some(new.tags),
                priority: edited("priority").then(|| new.priority.unwrap_or(NORMAL_PRIORITY)),
                not_before: edited("not_before").then_some(new.not_before),
                deadline: edited("deadline").then_some(new.deadline),
                max_attempts: edited("max_attempts")
                    .then(|| form.number("max_attempts"))
                    .transpose()?,
                revision: form.revision(),
                ..Default::default()
            };
            change_item(id, change).await
        });
}
