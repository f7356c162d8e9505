//! A queue's settings, and deleting it.

use muster_model::queues::{OnLostRun, Queue, QueueChange};
use muster_model::{Effect, QueueId, Result};

use super::card::{card, served_queue, served_tab};
use super::{change_queue, references};
use crate::pages::grants;
use crate::pages::prelude::*;

const ATTEMPTS: &str = "Attempts for each item";
const DELAY: &str = "Delay before a retry";
const LOST: &str = "When a run is lost";
const RETENTION: &str = "Keep processed items for";

server_functions! { |engine, caller|
    "effects_of_deleting_queue" fn effects_of_deleting_queue(id: QueueId) -> Vec<Effect> { engine.effects_of_deleting_queue(caller, id).await? }
    /// The engine checks that the person was shown all that goes with it.
    "delete_queue" fn delete_queue(id: QueueId) { engine.delete_queue(caller, id, true).await? }
    "encryption_keys" fn encryption_keys() -> Vec<String> {
        let entries = every(|paging| async move { engine.vault_entries(caller, &paging).await }).await?;
        entries.into_iter().filter(|entry| entry.kind.is_key()).map(|entry| entry.name).collect()
    }
}

pub fn tab(name: String) -> AnyView {
    served_tab(name, |data| {
        let actions = move || {
            let served = data.read();
            vec![
                button("Edit settings", on(&served.queue, edit)).when(may(Action::Develop)),
                button("Who may use it", on(&served.queue, restrict)).when(may(Action::Develop)),
                button("Encryption", on(&served.queue, encrypt)).when(may(Action::Administer)),
                button("Free a reference", on(&served.queue, references::free))
                    .when(served.queue.unique_references && may(Action::Operate)),
                button("Delete queue", on(&served.queue, delete)).when(may(Action::Develop)),
            ]
        };
        let content = parts([facts(move || settings(&data.read().queue)), toolbar(actions)]);
        card(Signal::derive(move || data.read().queue.clone()), "Settings", content)
    })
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
        (RETENTION, text(queue.retention_ms.map_or("An unlimited time".into(), exactly))),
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

pub fn attempts_field(form: Form) -> AnyView {
    form.field("max_attempts", ATTEMPTS)
        .hint("With more than 1, a technical failure is tried again.")
        .number()
}

pub fn unique_references_field(form: Form) -> AnyView {
    form.field("unique_references", "Unique references")
        .hint("Refuse an item whose reference the queue has had before.")
        .check()
}

/// A dialog on some of the settings, which are its `values`. It notices others' edits.
fn editor(title: &str, queue: &Queue, values: fn(&Queue) -> Values) -> Dialog {
    let (id, name) = (queue.id, queue.name.clone());
    Dialog::new(title).values(values(queue)).revised(queue.revision, move || {
        let name = name.clone();
        async move {
            let queue = served_queue(name, Some(id)).await?.queue;
            Ok((values(&queue), queue.revision))
        }
    })
}

fn edit(queue: Queue) {
    let values = |queue: &Queue| {
        values![
            "name" => queue.name,
            "description" => queue.description,
            "max_attempts" => queue.max_attempts,
            "retry_delay_ms" => exactly(queue.retry_delay_ms),
            "on_lost_run" => queue.on_lost_run,
            "unique_references" => queue.unique_references,
            "retention_ms" => queue.retention_ms.map(exactly).unwrap_or_default(),
            "schema" => queue.schema.as_ref().map_or("", |schema| schema.as_str()),
        ]
    };
    let (attempts, waiting) = (queue.max_attempts, queue.counts.new);
    let fields = move |form: Form| {
        let lost = [OnLostRun::Abandon, OnLostRun::Retry]
            .map(|choice| (choice.to_string(), on_lost_run(choice).to_owned()));
        let offer = move || {
            let hint = format!(
                "Waiting now: {}. Otherwise each keeps the attempts that it has.",
                counted(waiting, "item")
            );
            form.field("apply_to_waiting", "Give waiting items these attempts too")
                .hint(&hint)
                .check()
        };
        parts([
            pair([
                form.field("name", "Name").text(),
                form.field("description", "Description").text(),
            ]),
            pair([
                attempts_field(form),
                form.field("retry_delay_ms", DELAY).hint("Such as 30 s or 5 min.").duration(),
            ]),
            only_if(move || waiting > 0 && raises(form, attempts), offer),
            pair([
                form.field("on_lost_run", LOST).select(lost.into()),
                form.field("retention_ms", RETENTION)
                    .hint("Such as 90 d. Empty is for ever.")
                    .duration(),
            ]),
            unique_references_field(form),
            form.field("schema", "JSON Schema for data").hint("Optional.").area(),
        ])
    };
    editor("Queue settings", &queue, values).wide().content(fields).ask(
        "Save",
        queue,
        |queue, form| async move {
            let apply_to_waiting =
                form.flag("apply_to_waiting") && raises(form, queue.max_attempts);
            save(queue, form, QueueChange { apply_to_waiting, ..typed(form)? }).await
        },
    );
}

fn raises(form: Form, attempts: i32) -> bool {
    form.number("max_attempts").is_ok_and(|typed: i32| typed > attempts)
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

async fn save(queue: Queue, form: Form, change: QueueChange) -> Outcome {
    change_queue(queue.id, QueueChange { revision: form.revision(), ..change }).await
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
        let values = |queue: &Queue| {
            let allowed = grants::value(queue.allowed.as_deref().unwrap_or_default());
            values!["all" => queue.allowed.is_none(), "allowed" => allowed]
        };
        editor("Who may use this queue", &queue, values).content(fields).ask(
            "Save",
            queue,
            |queue, form| {
                save(
                    queue,
                    form,
                    QueueChange {
                        allowed: Some((!form.flag("all")).then(|| grants::ticked(form, "allowed"))),
                        ..Default::default()
                    },
                )
            },
        );
        Ok(())
    });
}

fn encrypt(queue: Queue) {
    act(async move {
        let keys = encryption_keys().await?;
        let obstacle = match queue.encryption_key {
            None if queue.counts.total() > 0 => Some(
                "Encryption can be turned on only while the queue is empty, since its items would stay readable.",
            ),
            None if keys.is_empty() => {
                Some("The vault has no key yet. Create an AES key or an RSA key pair there first.")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            Dialog::new("Encryption").says(obstacle).open();
            return Ok(());
        }
        let keys = or_none("None", named(keys));
        let values = |queue: &Queue| values!["encryption_key" => queue.encryption_key.clone().unwrap_or_default()];
        editor("Encryption", &queue, values)
            .says("Data, output, errors and files are stored under a key from the vault. Each item keeps the key that it was added under.")
            .content(move |form| form.field("encryption_key", "Key").select(keys.clone()))
            .ask("Save", queue, |queue, form| {
                let encryption_key = Some(form.optional("encryption_key"));
                save(queue, form, QueueChange { encryption_key, ..Default::default() })
            });
        Ok(())
    });
}

fn delete(Queue { id, name, .. }: Queue) {
    Dialog::new(format!("Delete “{name}”?"))
        .effects(move || effects_of_deleting_queue(id))
        .dangerous()
        .ask("Delete", id, |id, _| async move {
            delete_queue(id).await?;
            go(paths::to("/queues"));
            Ok(())
        });
}
