//! A queue's settings, and deleting it.

use muster_model::Result;
use muster_model::queues::{OnLostRun, Queue, QueueChange};

use super::card::{card, served_queue};
use super::{Served, change_queue};
use crate::pages::grants;
use crate::pages::prelude::*;

const ATTEMPTS: &str = "Attempts for each item";
const DELAY: &str = "Delay before a retry";
const LOST: &str = "When a run is lost";
const RETENTION: &str = "Keep processed items for";

server_functions! { |engine, caller|
    "delete_queue" fn delete_queue(name: String, confirm: bool) { engine.delete_queue(caller, &name, confirm).await? }
    "encryption_keys" fn encryption_keys() -> Vec<String> {
        let entries = every(|paging| async move { engine.vault_entries(caller, &paging).await }).await?;
        entries.into_iter().filter(|entry| entry.kind.is_key()).map(|entry| entry.name).collect()
    }
}

pub fn tab(name: String) -> AnyView {
    live(
        move |_| served_queue(name.clone()),
        |data| {
            let actions = move || {
                let served = data.read();
                vec![
                    button("Edit settings", on(&served.queue, edit)).when(may(Action::Develop)),
                    button("Who may use it", on(&served.queue, restrict))
                        .when(may(Action::Develop)),
                    button("Encryption", on(&served.queue, encrypt)).when(may(Action::Administer)),
                    button("Delete queue", on(&*served, delete)).when(may(Action::Develop)),
                ]
            };
            let content = parts([facts(move || settings(&data.read().queue)), toolbar(actions)]);
            card(Signal::derive(move || data.read().queue.clone()), "Settings", content)
        },
    )
}

fn on_lost_run(choice: OnLostRun) -> &'static str {
    match choice {
        OnLostRun::Abandon => "Abandon its items, for a person to look at",
        OnLostRun::Retry => "Retry its items, which may do them twice",
    }
}

fn settings(queue: &Queue) -> Facts {
    let allowed =
        queue.allowed.as_ref().map(|allowed| grants::shown(allowed, "No robot or service account"));
    vec![
        ("Description", text(&queue.description).when(!queue.description.is_empty())),
        (ATTEMPTS, text(queue.max_attempts)),
        (DELAY, text(exactly(queue.retry_delay_ms))),
        (LOST, text(on_lost_run(queue.on_lost_run))),
        ("Unique references", text(yes_or_no(queue.unique_references))),
        (RETENTION, text(queue.retention_ms.map_or("Ever".into(), exactly))),
        (
            "JSON Schema for data",
            or_dash(
                queue.schema.as_ref().map(|schema| code(schema.as_str()).class("code verbatim")),
            ),
        ),
        ("Who may use it", allowed.unwrap_or(text("Every robot and service account"))),
        ("Encryption key", or_dash(queue.encryption_key.as_ref().map(text))),
    ]
}

fn edit(queue: Queue) {
    let values = values![
        "name" => queue.name,
        "description" => queue.description,
        "max_attempts" => queue.max_attempts,
        "retry_delay_ms" => exactly(queue.retry_delay_ms),
        "on_lost_run" => queue.on_lost_run,
        "unique_references" => queue.unique_references,
        "retention_ms" => queue.retention_ms.map(exactly).unwrap_or_default(),
        "schema" => queue.schema.as_ref().map_or("", |schema| schema.as_str()),
    ];
    let fields = |form: Form| {
        let lost = [OnLostRun::Abandon, OnLostRun::Retry]
            .map(|choice| (choice.to_string(), on_lost_run(choice).to_owned()));
        parts([
            pair([
                form.field("name", "Name").text(),
                form.field("description", "Description").text(),
            ]),
            pair([
                form.field("max_attempts", ATTEMPTS).number(),
                form.field("retry_delay_ms", DELAY).hint("Such as 30 s or 5 min.").text(),
            ]),
            pair([
                form.field("on_lost_run", LOST).select(lost.into()),
                form.field("retention_ms", RETENTION)
                    .hint("Such as 90 d. Empty is for ever.")
                    .text(),
            ]),
            form.field("unique_references", "Unique references")
                .hint("Refuse an item whose reference the queue has had before.")
                .check(),
            form.field("schema", "JSON Schema for data").hint("Optional.").area(),
        ])
    };
    Dialog::new("Queue settings").wide().values(values).content(fields).ask(
        "Save",
        queue,
        |queue, form| async move { save(queue, typed(form)?).await },
    );
}

fn typed(form: Form) -> Result<QueueChange> {
    Ok(QueueChange {
        name: Some(form.get("name")),
        description: Some(form.get("description")),
        max_attempts: Some(form.number("max_attempts")?),
        retry_delay_ms: Some(form.duration_ms("retry_delay_ms")?.unwrap_or(0)),
        on_lost_run: Some(form.choice("on_lost_run")?),
        unique_references: Some(form.flag("unique_references")),
        retention_ms: Some(form.duration_ms("retention_ms")?),
        schema: Some(form.json("schema")?),
        ..Default::default()
    })
}

async fn save(queue: Queue, change: QueueChange) -> Outcome {
    let name =
        change_queue(queue.name.clone(), QueueChange { revision: Some(queue.revision), ..change })
            .await?;
    if name != queue.name {
        go(paths::queue(&name) + "/settings");
    }
    Ok(())
}

fn restrict(queue: Queue) {
    act(async move {
        let allowed = queue.allowed.clone().unwrap_or_default();
        let options = grants::options(grants::PROGRAMS, &allowed).await?;
        let fields = move |form: Form| {
            let chosen = form.field("allowed", "Only these").disabled(move || form.flag("all"));
            parts([
                form.field("all", "Every robot and service account").check(),
                chosen.checks(options.clone()),
            ])
        };
        Dialog::new("Who may use this queue")
            .values(values!["all" => queue.allowed.is_none(), "allowed" => grants::value(&allowed)])
            .content(fields)
            .ask("Save", queue, |queue, form| {
                save(
                    queue,
                    QueueChange {
                        allowed: Some((!form.flag("all")).then(|| grants::ticked(form, "allowed"))),
                        ..Default::default()
                    },
                )
            });
        Ok(())
    });
}

fn encrypt(queue: Queue) {
    act(async move {
        let keys = or_none("None", named(encryption_keys().await?));
        Dialog::new("Encryption")
            .says("Data, output and files are stored under a key from the vault. It can be turned on only while the queue is empty.")
            .values(values!["encryption_key" => queue.encryption_key.clone().unwrap_or_default()])
            .content(move |form| form.field("encryption_key", "Key").select(keys.clone()))
            .ask("Save", queue, |queue, form| save(queue, QueueChange { encryption_key: Some(form.optional("encryption_key")), ..Default::default() }));
        Ok(())
    });
}

fn delete(Served { queue, conditions }: Served) {
    let names: Vec<_> = conditions.into_iter().map(|condition| condition.settings.name).collect();
    let unfinished = queue.counts.unfinished();
    let warnings = [
        (unfinished > 0).then(|| format!("It holds {}.", counted(unfinished, "unfinished item"))),
        (!names.is_empty())
            .then(|| format!("Its launch conditions go with it: {}.", listed(&names))),
    ];
    // Only what was warned of is confirmed. A queue that has come into use meanwhile is refused.
    let warned = warnings.iter().any(Option::is_some);
    Dialog::new(format!("Delete “{}”?", queue.name))
        .says("All of its items and their history are deleted, and cannot be recovered.")
        .warns(warnings.into_iter().flatten())
        .dangerous()
        .ask("Delete", (queue.name, warned), |(name, warned), _| async move {
            delete_queue(name, warned).await?;
            go(paths::to("/queues"));
            Ok(())
        });
}
