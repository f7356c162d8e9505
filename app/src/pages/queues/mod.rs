//! Resource queues: their list, and the tabs of each one's card.

mod bulk;
mod card;
mod charts;
mod filters;
mod items;
mod references;
mod searching;
mod selection;
mod settings;
mod transfer;

use muster_model::QueueId;
use muster_model::conditions::Condition;
use muster_model::queues::{Queue, QueueChange};

pub use card::conditions_tab;
pub use charts::tab as charts_tab;
pub use items::{Listed, tab as items_tab};
pub use settings::tab as settings_tab;

use super::prelude::*;

/// A queue, and the conditions that serve it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Served {
    pub queue: Queue,
    pub conditions: Vec<Condition>,
}

server_functions! { |engine, caller|
    "queues" fn queues(query: Query) -> Page<Served> { served(engine, caller, &query.paging()).await? }
    "create_queue" fn create_queue(change: QueueChange) -> String { engine.create_queue(caller, change).await?.name }
    "change_queue" fn change_queue(id: QueueId, change: QueueChange) { engine.change_queue(caller, id, change).await?; }
}

/// Once a page knows its queue's `id`, the name in its address no longer counts.
#[cfg(feature = "ssr")]
fn which(name: String, id: Option<QueueId>) -> muster_engine::WhichQueue {
    id.map_or(muster_engine::WhichQueue::Named(name), Into::into)
}

/// All that serve the queue, or any queue.
#[cfg(feature = "ssr")]
async fn conditions(
    engine: &muster_engine::Engine,
    caller: &muster_engine::Caller,
    queue: Option<&str>,
) -> muster_model::Result<Vec<Condition>> {
    every(|Paging { limit, cursor }| async move {
        let queue = queue.map(str::to_owned);
        let query =
            muster_model::conditions::ConditionQuery { queue, limit, cursor, ..Default::default() };
        engine.conditions(caller, &query).await
    })
    .await
}

#[cfg(feature = "ssr")]
pub async fn served(
    engine: &muster_engine::Engine,
    caller: &muster_engine::Caller,
    paging: &Paging,
) -> muster_model::Result<Page<Served>> {
    let conditions = conditions(engine, caller, None).await?;
    Ok(engine.queues(caller, paging).await?.map(|queue| Served {
        conditions: conditions
            .iter()
            .filter(|one| one.settings.queue == queue.name)
            .cloned()
            .collect(),
        queue,
    }))
}

pub fn list() -> AnyView {
    live(queues, |data| {
        parts([
            Header::new("Resource queues")
                .actions(|| {
                    vec![button("Create queue", create).primary().when(may(Action::Develop))]
                })
                .view(),
            table(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

pub fn table(rows: impl Fn() -> Vec<Row> + Send + Sync + 'static) -> AnyView {
    let columns = [
        column("Resource queue"),
        wide("Served by"),
        numbers("Ready"),
        numbers("In progress"),
        numbers("Processed"),
        numbers("Failed"),
        numbers("Abandoned"),
        numbers("Oldest ready"),
    ];
    Table::new("Resource queues", &columns)
        .empty("No queues", "A queue holds the items that robots work on. A developer creates one.")
        .rows(rows)
}

pub fn row(Served { queue, conditions }: &Served) -> Row {
    let condition = |one: &Condition| {
        let name = link(&one.settings.name, paths::condition(one.id));
        line([name, super::conditions::state_badge(one.state)])
    };
    let counts = queue.counts;
    let [paused, encrypted] = marks(queue);
    row![queue.id;
        [link(&queue.name, paths::queue(&queue.name)).strong(), paused, encrypted],
        [if conditions.is_empty() { muted("No launch condition") } else { stack(conditions.iter().map(condition)) }],
        [count(counts.ready)],
        [count(counts.in_progress)],
        [count(counts.processed)],
        [trouble(counts.failed, &queue.name, "failed")],
        [trouble(counts.abandoned, &queue.name, "abandoned")],
        [or_dash(queue.oldest_ready_at.map(age))],
    ]
}

fn marks(queue: &Queue) -> [Bit; 2] {
    [
        badge(Tone::Warning, "Paused").when(queue.paused),
        symbol(icons::LuKeyRound, "Encrypted").when(queue.encryption_key.is_some()),
    ]
}

pub fn count(number: i64) -> Bit {
    if number == 0 { muted(0) } else { text(figure(number)) }
}

/// A count of items that need a person, which leads to them.
fn trouble(number: i64, queue: &str, status: &str) -> Bit {
    if number == 0 {
        muted(0)
    } else {
        link(figure(number), format!("{}?status={status}", paths::queue(queue))).class("bad")
    }
}

fn create() {
    let fields = |form: Form| {
        parts([
            form.field("name", "Name").text(),
            form.field("description", "Description").hint("Optional.").text(),
            settings::attempts_field(form),
            settings::unique_references_field(form),
        ])
    };
    Dialog::new("Create a queue").values(values!["max_attempts" => 1]).content(fields).ask(
        "Create",
        (),
        |(), form| async move {
            let change = QueueChange {
                name: Some(form.get("name")),
                description: form.optional("description"),
                max_attempts: Some(form.number("max_attempts")?),
                unique_references: Some(form.flag("unique_references")),
                ..Default::default()
            };
            go(paths::queue(&create_queue(change).await?));
            Ok(())
        },
    );
}
