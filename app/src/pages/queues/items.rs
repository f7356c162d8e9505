//! A queue's items.

use muster_model::items::{Item, LockKind, Status};
use muster_model::queues::Queue;
use muster_model::{ItemId, QueueId};

use super::bulk::{List, bulk_menu};
use super::card::card_with_ticks;
use super::searching::{Progress, keep_searching};
use super::selection::Selection;
use super::{filters, transfer};
use crate::console::console;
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

#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    queue: Queue,
    /// Whether the viewer has the key, if the queue is encrypted.
    may_open: bool,
    items: Vec<Listed>,
    /// What one call found.
    first: Progress,
    /// How many of a longer search's finds were asked for as well.
    finds_fetched: u64,
    /// The items that pass every filter but the search.
    count: u64,
}

server_functions! { |engine, caller|
    /// `found` are the items that a longer search has found so far.
    "items" fn queue_items(name: String, id: Option<QueueId>, query: Query, found: Option<Vec<ItemId>>) -> Listing {
        let queue = engine.queue(caller, super::which(name, id)).await?;
        let name = queue.name.clone();
        let may_open = engine.may_open_items(caller, &name).await?;
        let request = filters::request(&query, may_open)?;
        let start = Progress { next: query.text("cursor"), query, ..Default::default() };
        let (first, items) = start.step(engine, caller, &name, request.clone()).await?;
        let mut items = Vec::from_iter(items.into_iter().map(Listed::from));
        let mut found = found.unwrap_or_default();
        let finds_fetched = found.len() as u64;
        found.retain(|id| first.goes_on && !first.found.contains(id));
        if !found.is_empty() {
            items.extend(engine.items_among(caller, &name, &request, &found, Listed::from).await?);
        }
        Listing { queue, may_open, items, first, finds_fetched, count: engine.count_items(caller, &name, &request).await? }
    }
}

pub fn tab(name: String) -> AnyView {
    let further = RwSignal::new(None::<Progress>);
    let fetch = move |id, query: Query| {
        let further = further.try_get_untracked().flatten();
        let found = further.filter(|further| further.query == query).map(|further| further.found);
        queue_items(name.clone(), id, query, found)
    };
    let id_of = |listing: &Listing| listing.queue.id;
    live_by_id(id_of, fetch, move |data| {
        let name = data.read().queue.name.clone();
        let (first, again) = (Signal::derive(move || data.read().first.clone()), Trigger::new());
        keep_searching(data.read().queue.id, first, further, again);
        let progress = Memo::new(move |_| data.read().progress(further.get()));
        let selection = Selection::new(Memo::new(move |_| {
            data.read().items.iter().map(|listed| listed.item.id).collect()
        }));
        let may_open = Memo::new(move |_| data.read().may_open);
        let query = use_address().query;
        let applied = Signal::derive(move || filters::applied(&query.get(), may_open.get()));
        let list =
            move || List { queue: data.read().queue.clone(), filters: applied.get(), selection };
        let menus = parts([
            only_if(|| may(Action::Operate), move || bulk_menu(selection, Signal::derive(list))),
            only_if(move || may_open.get(), move || transfer::export_menu(name.clone(), applied)),
        ]);
        let summary = move || {
            let progress = progress.get();
            let controls =
                may(Action::Operate).then(|| selection.controls(progress.has_other_pages()));
            let count = muted(data.read().in_words(&progress)).class("muted count");
            let withheld = format!(
                "In {}, encrypted under a key that you were not granted, only the reference was searched.",
                counted(progress.withheld, "item")
            );
            [count, text(withheld).class("bad").when(progress.withheld > 0)]
                .into_iter()
                .chain(controls.into_iter().flatten())
                .collect()
        };
        let searching = move || {
            let (done, all) = (
                move || progress.read().looked_at.to_string(),
                move || data.read().count.to_string(),
            );
            view! { <progress aria-label="Search" value=done max=all></progress> }.into_any()
        };
        // With more to look through, it would be untrue to say that nothing matches.
        let is_settled = move || {
            let progress = progress.read();
            !data.read().items.is_empty() || (!progress.goes_on && progress.next.is_none())
        };
        let content = arranged(
            "column queue-items",
            [
                arranged("toolbar over-tabs", [menus]),
                filters::bar(may_open, again),
                toolbar(summary),
                only_if(move || progress.read().goes_on, searching),
                only_if(is_settled, move || table(data, selection)),
                pager(move || {
                    progress.with(|progress| progress.next.clone().filter(|_| !progress.goes_on))
                }),
            ],
        );
        let has_ticks = Signal::derive(move || selection.in_words().is_some());
        card_with_ticks(
            Signal::derive(move || data.read().queue.clone()),
            "Items",
            content,
            has_ticks,
        )
    })
}

impl Listing {
    /// A search is not over until its last finds are on show.
    fn progress(&self, further: Option<Progress>) -> Progress {
        match further.filter(|further| self.first.goes_on && further.query == self.first.query) {
            Some(further) => {
                let lacks_finds = self.finds_fetched < further.found.len() as u64;
                let is_news = further.found.iter().any(|id| !self.first.found.contains(id));
                Progress { goes_on: further.goes_on || (lacks_finds && is_news), ..further }
            }
            None => self.first.clone(),
        }
    }

    fn in_words(&self, progress: &Progress) -> String {
        let (query, all) = (&progress.query, counted(self.count, "item"));
        let (found, order) = (self.items.len(), filters::order_of(query).to_lowercase());
        if !filters::looks_for_text(query) {
            format!("{all}, {order}")
        } else if progress.goes_on {
            format!("Searching: {found} found in {} of {all}…", figure(progress.looked_at as i64))
        } else if progress.has_other_pages() {
            format!("{found} found on this page, {order}")
        } else {
            // The queue may have grown since, by items that the search never saw.
            format!("{found} found in {}, {order}", counted(progress.looked_at, "item"))
        }
    }
}

impl Progress {
    fn has_other_pages(&self) -> bool {
        self.next.is_some() || self.query.text("cursor").is_some()
    }
}

fn table(data: RwSignal<Listing>, selection: Selection) -> AnyView {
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
    let hidden = Vec::from_iter((!may(Action::Operate)).then(|| SELECTION.title.to_owned()));
    Table::new("Items", &columns)
        .empty("No items", "Add one here, import a file, or send them through the API.")
        .hiding(hidden.into())
        .filtered(move || data.read().queue.counts.total() > 0)
        .rows(move || data.read().items.iter().map(|listed| row(listed, selection)).collect())
}

fn row(Listed { item, gist }: &Listed, selection: Selection) -> Row {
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
    let title = items::title(item);
    row![item.id;
        [selection.tick(item.id, &title)],
        [stack([link(&title, paths::item(item.id)).strong(), text(item.tags.join(", ")).class("gist note").when(!item.tags.is_empty())])],
        [items::status_badge(item)],
        [stack([text(gist).class("gist"), note.unwrap_or(Bit::Nothing)].into_iter().chain(times(item)))],
        [text(items::priority(item.priority))],
        lock_cell(item, LockKind::Read),
        lock_cell(item, LockKind::Write),
        [relative(item.updated_at)],
    ]
}

/// When a waiting item falls due, and the deadline of one that is not processed.
fn times(item: &Item) -> Vec<Bit> {
    let due = item.not_before.filter(|_| item.status == Status::New);
    let due = due.map(|at| line([muted("Due"), moment(at)]).class("words item-time"));
    let deadline = item.deadline.filter(|_| item.status != Status::Processed).map(|at| {
        let is_missed = at < console().now.get_untracked();
        let label =
            if is_missed { text("Missed deadline").class("bad") } else { muted("Deadline") };
        line([label, moment(at)]).class("words item-time")
    });
    due.into_iter().chain(deadline).collect()
}
