//! An item's page: its data, files, attempts and history.

use muster_model::ItemId;
use muster_model::items::{AttachedFile, Attempt, Event, Item, LockKind, Status};

use super::{
    actor, editor, files, lock_cell, needs_a_person, priority, status_badge, title, verdicts,
};
use crate::pages::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Dossier {
    item: Item,
    files: Vec<AttachedFile>,
    attempts: Vec<Attempt>,
    history: Page<Event>,
}

server_functions! { |engine, caller|
    "item" fn load_item(id: ItemId, query: Query) -> Dossier {
        let item = engine.item(caller, id, Default::default()).await?;
        Dossier {
            files: if item.content_withheld { Vec::new() } else { engine.item_files(caller, id, Default::default()).await?.items },
            attempts: engine.item_attempts(caller, id, &Paging::default()).await?.items,
            history: engine.item_history(caller, id, &query.paging()).await?,
            item,
        }
    }
}

pub fn page(id: ItemId) -> AnyView {
    live(
        move |query| load_item(id, query),
        move |data| {
            let unfinished = move || data.read().item.status != Status::Processed;
            let actions = move || {
                let Dossier { item, attempts, .. } = &*data.read();
                let judging = needs_a_person(item) && may(Action::Operate);
                vec![
                    button("Delete", on(item, verdicts::delete)).when(may(Action::Work)),
                    button("Edit", on(item, editor::edit))
                        .when(item.status != Status::Processed && may(Action::Work)),
                    button("Resolve", on(item, verdicts::resolve)).when(judging),
                    button(
                        "Retry",
                        on(&(item.clone(), attempts.first().cloned()), verdicts::retry),
                    )
                    .primary()
                    .when(judging),
                ]
            };
            let error = Signal::derive(move || {
                let item = &data.read().item;
                let error = item.error.as_ref().filter(|_| item.status != Status::Processed)?;
                Some(format!("{}: {}", sentence(error.kind), error.message))
            });
            let content = move |case| match case {
                0 => section(
                    "Data",
                    empty_state((
                        "Encrypted",
                        "Its data, output and files are under a key that you were not granted.",
                    )),
                ),
                _ => parts([
                    section("Data", data_table("Data", move || data.read().item.data.clone())),
                    only_if(
                        move || !data.read().item.output.is_null(),
                        move || {
                            section(
                                "Output",
                                data_table("Output", move || data.read().item.output.clone()),
                            )
                        },
                    ),
                    files::files(
                        id,
                        Signal::derive(move || unfinished() && may(Action::Work)),
                        Signal::derive(move || data.read().files.clone()),
                    ),
                ]),
            };
            let locks = Table::new("Locks", &[column("Lock"), wide("Owner")])
                .empty("No locks", "")
                .rows(move || lock_rows(&data.read().item));
            let attempts = Table::new(
                "Attempts",
                &[numbers("No."), column("Run"), column("Started"), wide("Outcome")],
            )
            .empty("No robot has taken it", "")
            .rows(move || data.read().attempts.iter().map(attempt).collect());
            let history = Table::new(
                "History",
                &[column("When"), column("What"), column("Who"), wide("Detail")],
            )
            .rows(move || data.read().history.items.iter().enumerate().map(event).collect());
            let queue = data.read().item.queue.clone();
            parts([
                Header::new(Signal::derive(move || title(&data.read().item)))
                    .under(&queue, paths::queue(&queue))
                    .beside(move || vec![status_badge(&data.read().item)])
                    .actions(actions)
                    .view(),
                alert(error),
                arranged(
                    "with-aside",
                    [
                        arranged(
                            "column",
                            [
                                switch(
                                    Signal::derive(move || {
                                        usize::from(!data.read().item.content_withheld)
                                    }),
                                    Box::new(content),
                                ),
                                section("Attempts", attempts),
                                section("History", history),
                                pager(move || data.read().history.next.clone()),
                            ],
                        ),
                        arranged(
                            "column",
                            [
                                section("Details", facts(move || details(&data.read().item))),
                                section("Locks", locks),
                            ],
                        ),
                    ],
                ),
            ])
        },
    )
}

/// A processed item is offered no lock, so a free one has nothing to show.
fn lock_rows(item: &Item) -> Vec<Row> {
    let locks = [(LockKind::Read, &item.read_lock), (LockKind::Write, &item.write_lock)];
    let shown =
        locks.into_iter().filter(|(_, lock)| lock.is_some() || item.status != Status::Processed);
    shown.map(|(kind, _)| row![kind; [text(sentence(kind))], lock_cell(item, kind)]).collect()
}

fn details(item: &Item) -> Facts {
    vec![
        ("Id", text(item.id)),
        ("Tags", tags(&item.tags).when(!item.tags.is_empty())),
        ("Priority", text(priority(item.priority))),
        ("Progress", item.progress.as_ref().map_or(Bit::Nothing, text)),
        ("Attempts used", text(format!("{} of {}", item.attempts_used, item.max_attempts))),
        ("Not before", item.not_before.map_or(Bit::Nothing, moment)),
        ("Deadline", item.deadline.map_or(Bit::Nothing, moment)),
        ("Created", moment(item.created_at)),
        ("Updated", moment(item.updated_at)),
    ]
}

fn attempt(attempt: &Attempt) -> Row {
    let detail = |event: &Event| event.detail.as_ref().map_or(Bit::Nothing, muted);
    let end = attempt.end.as_ref().map_or(badge(Tone::Busy, "In progress"), |end| {
        line([text(sentence(end.kind)), detail(end)])
    });
    let late = attempt
        .late_result
        .as_ref()
        .map_or(Bit::Nothing, |late| line([badge(Tone::Warning, "Late result"), detail(late)]));
    row![attempt.started_at.timestamp_micros(); [text(attempt.number).when(attempt.number > 0)], [actor(&attempt.run)], [moment(attempt.started_at)], [stack([end, late])]]
}

fn event((index, event): (usize, &Event)) -> Row {
    let detail =
        event.detail.as_ref().map_or(Bit::Nothing, |detail| text(detail).class("verbatim"));
    row![index; [moment(event.at)], [text(sentence(event.kind))], [actor(&event.actor)], [detail]]
}
