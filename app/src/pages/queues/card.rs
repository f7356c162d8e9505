//! What all tabs of a queue's card share, and the tab of its conditions.

use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use muster_model::QueueId;
use muster_model::queues::{Queue, QueueChange};

use super::{Served, change_queue, count, marks, trouble};
use crate::console::console;
use crate::pages::conditions::{self, Origin};
use crate::pages::items;
use crate::pages::prelude::*;

const TABS: [(&str, &str); 4] = [
    ("Items", ""),
    ("Charts", "/charts"),
    ("Launch conditions", "/launch-conditions"),
    ("Settings", "/settings"),
];

server_functions! { |engine, caller|
    "queue" pub fn served_queue(name: String, id: Option<QueueId>) -> Served {
        let queue = engine.queue(caller, super::which(name, id)).await?;
        Served { conditions: super::conditions(engine, caller, Some(&queue.name)).await?, queue }
    }
}

/// A tab that needs only the queue and its conditions.
pub fn served_tab(name: String, view: fn(RwSignal<Served>) -> AnyView) -> AnyView {
    live_by_id(|served: &Served| served.queue.id, move |id, _| served_queue(name.clone(), id), view)
}

/// Moves the page to the queue's new address, so that its links and a reload lead to the same
/// queue. That would close a dialog and drop any ticks, so it waits until there are none.
fn follow_rename(name: Memo<String>, tab: &'static str, has_ticks: Signal<bool>) {
    let (location, navigate) = (use_location(), use_navigate());
    let (first_name, path) = (name.get_untracked(), location.pathname.get_untracked());
    Effect::new(move || {
        let is_due =
            name.get() != first_name && console().dialog.read().is_none() && !has_ticks.get();
        // The dialog may itself have led to another page.
        if is_due && location.pathname.get_untracked() == path {
            let query = Query::parse(&location.search.get_untracked());
            let address = query.on(&(paths::queue(&name.get()) + tab));
            navigate(
                &address,
                NavigateOptions { replace: true, scroll: false, ..Default::default() },
            );
        }
    });
}

/// The header, the counts and the tabs, above the `content` of the `open` one.
pub fn card(queue: Signal<Queue>, open: &str, content: AnyView) -> AnyView {
    card_with_ticks(queue, open, content, false.into())
}

/// A [`card`] in whose content a person can select items.
pub fn card_with_ticks(
    queue: Signal<Queue>,
    open: &str,
    content: AnyView,
    has_ticks: Signal<bool>,
) -> AnyView {
    let name = Memo::new(move |_| queue.read().name.clone());
    follow_rename(
        name,
        TABS.iter().find(|(title, _)| *title == open).map_or("", |(_, rest)| rest),
        has_ticks,
    );
    let actions = move || {
        let Queue { id, name, paused, .. } = queue.get();
        let pause = |(id, paused)| {
            act(change_queue(id, QueueChange { paused: Some(paused), ..Default::default() }))
        };
        vec![
            button(if paused { "Resume" } else { "Pause" }, on(&(id, !paused), pause))
                .when(may(Action::Operate)),
            button("Import", on(&(id, name), super::transfer::import)).when(may(Action::Work)),
            button("Add item", on(&id, items::add)).primary().when(may(Action::Work)),
        ]
    };
    let counts = tiles(move || {
        let Queue { name, counts, oldest_ready_at, .. } = queue.get();
        vec![
            ("Ready", count(counts.ready)),
            ("Locked or not due", count(counts.locked + counts.not_due)),
            ("In progress", count(counts.in_progress)),
            ("Processed", count(counts.processed)),
            ("Failed", trouble(counts.failed, &name, "failed")),
            ("Abandoned", trouble(counts.abandoned, &name, "abandoned")),
            ("Oldest ready", or_dash(oldest_ready_at.map(age))),
        ]
    });
    parts([
        Header::new(name)
            .under("Resource queues", paths::to("/queues"))
            .beside(move || marks(&queue.read()).into())
            .actions(actions)
            .view(),
        only_if(
            move || queue.read().paused,
            || paragraph("alert warning", format!("This queue is paused. {}", Queue::WHILE_PAUSED)),
        ),
        counts,
        tabs(TABS.map(|(title, rest)| (title, paths::queue(&name.get()) + rest, title == open))),
        content,
    ])
}

pub fn conditions_tab(name: String) -> AnyView {
    served_tab(name, |data| {
        let name = data.read().queue.name.clone();
        let origin = Origin(format!("/queues/{}/launch-conditions", paths::segment(&name)));
        let create = conditions::create_button(&origin, &name).class("button");
        let content = parts([
            conditions::table(origin, move || data.read().conditions.clone()),
            toolbar(move || vec![create.clone()]),
        ]);
        card(Signal::derive(move || data.read().queue.clone()), "Launch conditions", content)
    })
}
