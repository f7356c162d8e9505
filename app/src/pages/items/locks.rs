//! An item's two locks: who holds each, and overruling them.

use muster_model::ItemId;
use muster_model::items::{Item, ItemLock, LockKind, LockOptions, Status};

use super::{actor, reason_field, title};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    /// Sets or removes a lock. It overrules only `shown`, the lock that the person was warned of.
    "set_item_lock" fn set_item_lock(id: ItemId, kind: LockKind, keep: bool, shown: Option<ItemLock>, options: LockOptions) {
        caller.require(Action::Overrule)?;
        let item = engine.item(caller, id, LockOptions::default()).await?;
        if lock(&item, kind).is_some_and(|held| Some(held) != shown.as_ref()) {
            let detail = "The lock has changed hands in the meantime. Close this and look again.";
            return Err(muster_model::Error::new(muster_model::Code::Conflict, detail));
        }
        let options = LockOptions { force: shown.is_some(), ..options };
        if keep { engine.lock_item(caller, id, kind, options).await?; } else { engine.unlock_item(caller, id, kind, options).await?; }
    }
}

fn lock(item: &Item, kind: LockKind) -> Option<&ItemLock> {
    match kind {
        LockKind::Read => item.read_lock.as_ref(),
        LockKind::Write => item.write_lock.as_ref(),
    }
}

/// The button that sets or removes the lock, then its owner and age.
pub fn lock_cell(item: &Item, kind: LockKind) -> [Bit; 2] {
    let (subject, allowed) = ((item.clone(), kind), may(Action::Overrule));
    let Some(held) = lock(item, kind) else {
        let offered = allowed && item.status != Status::Processed;
        return [
            icon_button(icons::LuLockOpen, format!("Set {kind} lock"), on(&subject, set))
                .when(offered),
            muted("Free").when(item.status != Status::Processed),
        ];
    };
    let until = held
        .until
        .map_or(Bit::Nothing, |until| line([text("· ends"), relative(until)]).class("words"));
    [
        icon_button(icons::LuLock, format!("Remove {kind} lock"), on(&subject, remove))
            .class("button quiet held")
            .when(allowed),
        stack([
            actor(&held.owner),
            line([text("for"), age(held.since), until]).class("words note"),
        ]),
    ]
}

fn set((item, kind): (Item, LockKind)) {
    let effect = match kind {
        LockKind::Read => "Robots will not see the item until the lock is removed.",
        LockKind::Write => {
            "Robots will not take, change or finish the item until the lock is removed."
        }
    };
    Dialog::new(format!("Set the {kind} lock of {}", title(&item)))
        .says(effect)
        .content(|form| {
            parts([
                form.field("until", "Until").hint("Optional. The lock then ends by itself.").time(),
                reason_field(form),
            ])
        })
        .ask("Set lock", (item.id, kind), |(id, kind), form| async move {
            let options = LockOptions {
                until: form.time("until")?,
                reason: form.optional("reason"),
                ..Default::default()
            };
            set_item_lock(id, kind, true, None, options).await
        });
}

fn remove((item, kind): (Item, LockKind)) {
    let Some(held) = lock(&item, kind).cloned() else { return };
    let by_run = held.owner.kind == muster_model::access::ActorKind::Run;
    let warning = match (kind, item.status) {
        (LockKind::Write, Status::InProgress) => Some(
            "This ends its attempt, and the item becomes abandoned. The run is not stopped: it may still \
             do the work, and its result will be refused.",
        ),
        (_, Status::New) if by_run => Some(
            "The item stays new, so another robot may now take it while that run is still working on it.",
        ),
        _ => None,
    };
    Dialog::new(format!("Remove the {kind} lock of {}?", title(&item)))
        .says(format!(
            "It has been held by {} for {}.",
            held.owner,
            untrack(|| time_text(held.since, TimeStyle::Age))
        ))
        .warns(warning.map(str::to_owned))
        .content(|form| {
            parts([
                reason_field(form),
                form.field("keep", "Take the lock myself, so that it stays locked").check(),
            ])
        })
        .dangerous()
        .ask("Remove lock", (item.id, kind, held), |(id, kind, held), form| {
            set_item_lock(
                id,
                kind,
                form.flag("keep"),
                Some(held),
                LockOptions { reason: form.optional("reason"), ..Default::default() },
            )
        });
}
