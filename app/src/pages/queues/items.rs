//! A queue's items.

use muster_model::items::{Item, LockKind, Status};
use muster_model::queues::Queue;

use super::bulk::{Selection, bulk_menu};
use super::card::card;
use super::{filters, transfer};
use crate::pages::items::{self, lock_cell};
use crate::pages::prelude::*;

/// An item without its content, which may be megabytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub item: Item,
    gist: String,
}

impl From<Item> for Listed {
    fn from(item: Item) -> Self {
        Self {
            gist: summary(&item.data),
            item: Item { data: Default::default(), output: Default::default(), ..item },
        }
    }
}

server_functions! { |engine, caller|
    "items" fn queue_items(name: String, query: Query) -> (Queue, Page<Listed>) {
        let queue = engine.queue(caller, &name).await?;
        let items = engine.items(caller, &name, query.screenful().request()?).await?;
        (queue, items.map(Listed::from))
    }
}

pub fn tab(name: String) -> AnyView {
    live(
        move |query| queue_items(name.clone(), query),
        |data| {
            let address = use_address();
            let (selection, name) = (Selection::default(), data.read().0.name.clone());
            Effect::watch(
                move || address.query.track(),
                move |(), _, _| selection.write().clear(),
                false,
            );
            let row = move |Listed { item, gist }: &Listed| {
                let gist = if item.content_withheld {
                    "Encrypted under a key that you were not granted"
                } else {
                    gist
                };
                let error = item.error.as_ref().filter(|_| items::needs_a_person(item));
                let progress = item.progress.as_ref().filter(|_| item.status != Status::Processed);
                let note = error
                    .map(|error| text(&error.message).class("gist bad"))
                    .or(progress.map(|note| text(note).class("gist")));
                let id = item.id;
                let toggle = move || {
                    let mut selection = selection.write();
                    if !selection.remove(&id) {
                        selection.insert(id);
                    }
                };
                row![id;
                    [tick(format!("Select {}", items::title(item)), selection.read().contains(&id), toggle)],
                    [stack([link(items::title(item), paths::item(item.id)).strong(), text(item.tags.join(", ")).class("gist note").when(!item.tags.is_empty())])],
                    [items::status_badge(item)],
                    [stack([text(gist).class("gist"), note.unwrap_or(Bit::Nothing)])],
                    [text(items::priority(item.priority))],
                    lock_cell(item, LockKind::Read),
                    lock_cell(item, LockKind::Write),
                    [relative(item.updated_at)],
                ]
            };
            let columns = [
                SELECTION,
                column("Item"),
                column("Status"),
                wide("Data"),
                column("Priority"),
                column("Read lock"),
                column("Write lock"),
                numbers("Updated"),
            ];
            let table = Table::new("Items", &columns)
                .empty("No items", "Add one here, import a file, or send them through the API.")
                .hiding(
                    Vec::from_iter((!may(Action::Operate)).then(|| SELECTION.title.to_owned()))
                        .into(),
                )
                .filtered(move || address.is_filtered())
                .rows(move || data.read().1.items.iter().map(row).collect());
            let unfinished_search = move || {
                let more = !address.value("search").is_empty() && data.read().1.next.is_some();
                vec![muted("There are more items to search. Go on with Next page.").when(more)]
            };
            let bulk = may(Action::Operate).then(|| bulk_menu(name.clone(), selection));
            let menus = parts(bulk.into_iter().chain([transfer::export_menu(name)]));
            let content = parts([
                filters::bar(),
                table,
                toolbar(unfinished_search),
                pager(move || data.read().1.next.clone()),
            ]);
            card(
                Signal::derive(move || data.read().0.clone()),
                "Items",
                arranged("column", [arranged("toolbar over-tabs", [menus]), content]),
            )
        },
    )
}
