//! One action on the selected items. The question counts what would change, and exactly that changes.

use muster_model::bulk::{BulkAction, BulkDone, BulkVerb, Refusals, WouldChange};
use muster_model::items::{LockKind, Status};
use muster_model::queues::Queue;
use muster_model::{Error, QueueId};
use strum::VariantArray;

use super::filters;
use super::selection::{Selected, Selection};
use crate::console::console;
use crate::pages::items::{free_reference_field, reason_field, resolve_fields};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    /// Of the items that match `filters`, it acts on those that are named, or on all if none are.
    "act_on_items" fn act_on_items(queue: QueueId, action: BulkAction, filters: Query) -> BulkDone {
        let queue = engine.queue(caller, queue).await?.name;
        engine.act_on_items(caller, &queue, BulkAction { matching: Some(filters.request()?), ..action }).await?
    }
}

/// The list in which the items were selected.
#[derive(Clone)]
pub struct List {
    pub queue: Queue,
    pub filters: Query,
    pub selection: Selection,
}

type Order = (List, BulkAction);

pub fn bulk_menu(selection: Selection, list: Signal<List>) -> AnyView {
    let heading = move || {
        vec![text(selection.in_words().unwrap_or("Tick some items first, or select all.".into()))]
    };
    let entries = move || {
        let entry = |&verb: &BulkVerb| {
            let open = move || untrack(|| begin(list.get(), verb));
            button(sentence(verb), open).class("").when(selection.in_words().is_some())
        };
        BulkVerb::VARIANTS.iter().map(entry).collect()
    };
    menu("Bulk actions", parts([view! { <p>{bits(heading)}</p> }.into_any(), bits(entries)]))
}

fn begin(list: List, verb: BulkVerb) {
    let action = BulkAction {
        action: verb,
        ids: match list.selection.get() {
            Selected::Ticked(ids) => Some(ids.into_iter().collect()),
            Selected::All => None,
        },
        matching: None,
        lock: None,
        until: None,
        // Their rows offer no lock either.
        skip_processed: true,
        // Either outcome changes the same items, so the person chooses it later.
        status: (verb == BulkVerb::Resolve).then_some(Status::Failed),
        free_reference: false,
        force: false,
        reason: None,
        preview: true,
        seen: None,
    };
    match verb {
        BulkVerb::Lock | BulkVerb::Unlock => choose_lock((list, action)),
        _ => act(count_then_ask((list, action))),
    }
}

/// Which items would change depends on these choices, so they come before the question.
fn choose_lock(order: Order) {
    let verb = order.1.action;
    let fields = move |form: Form| {
        parts([
            form.field("lock", "Lock").select(variants::<LockKind>()),
            only_if(
                move || verb == BulkVerb::Lock,
                move || form.field("until", "Until").hint("Optional.").time(),
            ),
            form.field("force", "Overrule locks that others hold").check(),
        ])
    };
    Dialog::new(format!("{} the selected items", sentence(verb)))
        .values(values!["lock" => LockKind::Write])
        .content(fields)
        .ask("Continue", order, |(list, action), form| async move {
            let (lock, until) = (Some(form.choice("lock")?), form.time("until")?);
            if until.is_some_and(|until| until <= console().now.get_untracked()) {
                return Err(Error::invalid("until", "Choose a time in the future.").into());
            }
            count_then_ask((list, BulkAction { lock, until, force: form.flag("force"), ..action }))
                .await
        });
}

async fn count_then_ask((list, action): Order) -> Outcome {
    let preview = act_on_items(list.queue.id, action.clone(), list.filters.clone()).await?;
    let (verb, changing) = (action.action, preview.would_change.clone().unwrap_or_default());
    let scope = untrack(|| scope(&list, &action));
    let passed_over = passed_over(&preview, changing.count);
    if changing.count == 0 {
        Dialog::new(format!("There is nothing to {verb}")).says(scope).warns(passed_over).open();
        return Ok(());
    }
    let label = format!("{} {}", sentence(verb), counted(changing.count, "item"));
    let dialog = Dialog::new(format!("{label}?")).says(scope).says(named(&changing));
    let frees_references = verb == BulkVerb::Delete && list.queue.unique_references;
    let offers_freeing = frees_references && changing.keeping_references > 0;
    let dialog = explained(dialog, &action, &changing);
    let dialog = if frees_references { dialog.says(fate_of_references(&changing)) } else { dialog };
    dialog
        .warns(passed_over)
        .content(move |form| match verb {
            BulkVerb::Resolve => resolve_fields(form),
            _ => parts([
                only_if(move || offers_freeing, move || free_reference_field(form)),
                reason_field(form),
            ]),
        })
        .ask(label, (list, BulkAction { seen: Some(changing.seen), ..action }), carry_out);
    Ok(())
}

/// "You selected all items of “invoices”, with these filters: Status: Failed."
fn scope(list: &List, action: &BulkAction) -> String {
    let what = action.ids.as_ref().map_or("all items".into(), |ids| counted(ids.len(), "item"));
    let filters = match &filters::in_words(&list.filters)[..] {
        [] => "with no filter".to_owned(),
        filters => format!("filtered by {}", filters.join("; ")),
    };
    format!("You selected {what} of “{}”, {filters}.", list.queue.name)
}

/// What deleting does to references that must be unique.
fn fate_of_references(changing: &WouldChange) -> String {
    let kept = match changing.keeping_references {
        0 => return "Their references can then be added again.".to_owned(),
        1 => "its reference stays taken unless you free it",
        _ => "their references stay taken unless you free them",
    };
    let has_others = changing.keeping_references < changing.count;
    let others = if has_others { " Any other reference can then be added again." } else { "" };
    let items = counted(changing.keeping_references, "item");
    format!("The work of {items} may have been done, so {kept}.{others}")
}

/// "This changes 1 new and 2 failed: ."
fn named(WouldChange { count, statuses, first, .. }: &WouldChange) -> String {
    let status = |(status, &count): (&Status, &u64)| {
        format!("{} {}", figure(count as i64), sentence(status).to_lowercase())
    };
    let more = match count - first.len() as u64 {
        0 => String::new(),
        more => format!(" and {} more", figure(more as i64)),
    };
    let statuses = match &Vec::from_iter(statuses.iter().map(status))[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        one => one.concat(),
    };
    format!("This changes {statuses}: {}{more}.", first.join(", "))
}

fn explained(dialog: Dialog, action: &BulkAction, changing: &WouldChange) -> Dialog {
    let warning =
        |status, text: &str| changing.statuses.contains_key(&status).then(|| text.to_owned());
    match (action.action, action.lock) {
        (BulkVerb::Retry, _) => dialog
            .says("Each becomes new again. It keeps the attempts that it has left, and gets at least one.")
            .warns(warning(Status::Abandoned, "The work of an abandoned item may have been done, or its run may still be doing it.")),
        (BulkVerb::Delete, _) => dialog.says("Their data, files and history cannot be recovered.").dangerous(),
        (verb, Some(kind)) => {
            let until = action.until.map(|at| untrack(|| time_text(at, TimeStyle::Moment)));
            let what = match (verb, until) {
                (BulkVerb::Lock, Some(until)) => format!("You take the {kind} lock on each, until {until}."),
                (BulkVerb::Lock, None) => format!("You take the {kind} lock on each, until someone removes it."),
                _ => format!("The {kind} lock on each is removed."),
            };
            let in_progress = match (verb, kind) {
                (_, LockKind::Write) => "An item in progress loses its write lock, and so is abandoned.",
                (BulkVerb::Lock, _) => "A read lock does not stop an attempt that is in progress.",
                _ => "An attempt that is in progress goes on.",
            };
            let overruling = "Locks that others hold are overruled. An item that a run has collected may then be taken by another.";
            dialog.says(what).warns(warning(Status::InProgress, in_progress)).warns(action.force.then(|| overruling.to_owned()))
        }
        _ => dialog,
    }
}

/// Accounts for every selected item but the `changed` ones.
fn passed_over(BulkDone { matched, refused, .. }: &BulkDone, changed: u64) -> Vec<String> {
    let line = |count: u64, why: &str| format!("{} left out. {why}", counted(count, "item"));
    let as_asked = matched - changed - refused.iter().map(|refusals| refusals.count).sum::<u64>();
    let refused = refused.iter().map(|Refusals { count, detail, .. }| line(*count, detail));
    refused
        .chain((as_asked > 0).then(|| line(as_asked, "The lock is already as you ask.")))
        .collect()
}

async fn carry_out((list, action): Order, form: Form) -> Outcome {
    let verb = action.action;
    let action = BulkAction {
        status: (verb == BulkVerb::Resolve).then(|| form.choice("status")).transpose()?,
        free_reference: form.flag("free_reference"),
        reason: form.optional("reason").or(form.optional("note")),
        preview: false,
        ..action
    };
    let done = act_on_items(list.queue.id, action, list.filters).await?;
    list.selection.clear();
    announce(format!("Done for {}.", counted(done.done, "item")));
    Ok(())
}
