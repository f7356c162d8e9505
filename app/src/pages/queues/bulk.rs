//! One action on the selected items, or on all that match the filters.

use std::collections::BTreeSet;

use muster_model::ItemId;
use muster_model::bulk::{BulkAction, BulkDone, BulkVerb};
use muster_model::items::LockKind;
use strum::VariantArray;

use crate::pages::items::{reason_field, resolve_fields};
use crate::pages::prelude::*;

pub type Selection = RwSignal<BTreeSet<ItemId>>;

server_functions! { |engine, caller|
    /// Without ids, it acts on all that match `filters`.
    "act_on_items" fn act_on_items(queue: String, action: BulkAction, filters: Query) -> BulkDone {
        let matching = if action.ids.is_some() { None } else { Some(filters.request()?) };
        engine.act_on_items(caller, &queue, BulkAction { matching, ..action }).await?
    }
}

#[derive(Clone)]
struct Order {
    queue: String,
    action: BulkAction,
    filters: Query,
    selection: Selection,
}

pub fn bulk_menu(queue: String, selection: Selection) -> AnyView {
    let query = use_address().query;
    let target = move || {
        vec![match selection.read().len() {
            0 => text("For all items that match"),
            selected => text(format!("For the {} selected", counted(selected, "item"))),
        }]
    };
    let entry = |&verb: &BulkVerb| {
        let queue = queue.clone();
        let open = move || {
            let ids = Some(Vec::from_iter(selection.get_untracked())).filter(|ids| !ids.is_empty());
            let action = BulkAction {
                action: verb,
                ids,
                matching: None,
                lock: Some(LockKind::Write),
                until: None,
                status: Some(muster_model::items::Status::Failed),
                force: false,
                reason: None,
                preview: true,
            };
            act(count_then_ask(Order {
                queue: queue.clone(),
                action,
                filters: query.get_untracked().without(&["cursor"]),
                selection,
            }));
        };
        button(sentence(verb), open).class("").view()
    };
    let heading = view! { <p>{bits(target)}</p> }.into_any();
    menu("Bulk actions", parts([heading].into_iter().chain(BulkVerb::VARIANTS.iter().map(entry))))
}

async fn count_then_ask(order: Order) -> Outcome {
    let matched = act_on_items(order.queue.clone(), order.action.clone(), order.filters.clone())
        .await?
        .matched;
    if matched == 0 {
        announce("No item matches, so there is nothing to do.");
        return Ok(());
    }
    let verb = order.action.action;
    let label = format!("{} {}", sentence(verb), counted(matched, "item"));
    let dialog = Dialog::new(format!("{label}?")).says(match order.action.ids {
        Some(_) => "These are the items that you selected.",
        None => "These are all that match the filters, on every page. Any that come to match before you confirm are included.",
    });
    let dialog = match verb {
        BulkVerb::Retry => dialog
            .says("Failed and abandoned ones become new again, with one more attempt.")
            .warns(["The work of an abandoned item may have been done, or its run may still be doing it.".to_owned()]),
        BulkVerb::Resolve => dialog.says("Only failed and abandoned ones can be resolved."),
        BulkVerb::Lock | BulkVerb::Unlock => dialog,
        BulkVerb::Delete => dialog.says("Their data, files and history cannot be recovered.").dangerous(),
    };
    dialog
        .values(values!["lock" => LockKind::Write])
        .content(move |form| fields(form, verb))
        .ask(label, order, carry_out);
    Ok(())
}

fn fields(form: Form, verb: BulkVerb) -> AnyView {
    let overruling = "An item in progress that loses its write lock is abandoned. One that was collected may be taken by another robot.";
    match verb {
        BulkVerb::Retry | BulkVerb::Delete => reason_field(form),
        BulkVerb::Resolve => resolve_fields(form),
        BulkVerb::Lock | BulkVerb::Unlock => parts([
            form.field("lock", "Lock").select(variants::<LockKind>()),
            only_if(
                move || verb == BulkVerb::Lock,
                move || form.field("until", "Until").hint("Optional.").time(),
            ),
            form.field("force", "Overrule locks that others hold").hint(overruling).check(),
            reason_field(form),
        ]),
    }
}

async fn carry_out(Order { queue, action, filters, selection }: Order, form: Form) -> Outcome {
    let verb = action.action;
    let action = BulkAction {
        lock: matches!(verb, BulkVerb::Lock | BulkVerb::Unlock)
            .then(|| form.choice("lock"))
            .transpose()?,
        until: form.time("until")?,
        status: (verb == BulkVerb::Resolve).then(|| form.choice("status")).transpose()?,
        force: form.flag("force"),
        reason: form.optional("reason").or(form.optional("note")),
        preview: false,
        ..action
    };
    let BulkDone { matched, done, refused } = act_on_items(queue, action, filters).await?;
    selection.try_set(BTreeSet::new());
    if refused.is_empty() {
        announce(format!("Done for {}.", counted(done, "item")));
    } else {
        let reasons = refused
            .iter()
            .map(|one| format!("{} passed over: {}", counted(one.count, "item"), one.detail));
        Dialog::new(format!("Done for {done} of {}", counted(matched, "item")))
            .warns(reasons)
            .open();
    }
    Ok(())
}
