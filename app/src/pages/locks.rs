//! Named locks and item locks: who holds them, who waits, and overruling.

use muster_model::access::{Actor, ActorKind};
use muster_model::items::LockKind;
use muster_model::locks::{Acquire, Holder, NamedLock, Release};

use super::items::{self, actor, lock_cell, reason_field};
use super::prelude::*;
use super::queues::Listed;

server_functions! { |engine, caller|
    "locks" fn locks(query: Query) -> Page<NamedLock> { engine.locks(caller, &query.paging()).await? }
    "locked_items" fn locked_items(query: Query) -> Page<Listed> { engine.locked_items(caller, &query.paging()).await?.map(Listed::from) }
    "acquire_lock" fn acquire_lock(request: Acquire) {
        let answer = engine.acquire_lock(caller, Acquire { timeout_ms: None, ..request }).await?;
        if !answer.acquired {
            let holders: Vec<_> = answer.holders.iter().map(|holder| holder.by.to_string()).collect();
            let holders = if holders.is_empty() { "someone who asked earlier".to_owned() } else { holders.join(", ") };
            let detail = format!("It is held by {holders}.");
            return Err(muster_model::Error::new(muster_model::Code::Locked, detail));
        }
    }
    "release_lock" fn release_lock(request: Release) -> bool { engine.release_lock(caller, request).await?.released }
    "release_all_locks" fn release_all_locks(reason: Option<String>) -> u64 {
        engine.release_all_locks(caller, muster_model::locks::ReleaseAll { owner: None, reason }).await?.released
    }
}

const STILL_WORKING: &str = "A run is not told, and may carry on as if it still held the lock.";

fn lock_tabs(open: &str) -> AnyView {
    tabs(
        [("Named locks", "/locks"), ("Item locks", "/locks/items")]
            .map(|(title, path)| (title, paths::to(path), title == open)),
    )
}

pub fn named_tab() -> AnyView {
    live(locks, |data| {
        let actions = move || {
            let all = button("Release all", release_all).when(!data.read().items.is_empty());
            [all, button("Take a lock", || take(None)).primary()]
                .map(|one| one.when(may(Action::Overrule)))
                .into()
        };
        parts([
            Header::new("Locks").actions(actions).view(),
            lock_tabs("Named locks"),
            Table::new(
                "Named locks",
                &[
                    column("Lock"),
                    column("Holder"),
                    column("Held for"),
                    column("Ends"),
                    wide("Waiting"),
                    ACTIONS,
                ],
            )
            .empty(
                "No named locks are held",
                "A robot takes one to have something to itself, such as a login to a portal.",
            )
            .rows(move || data.read().items.iter().flat_map(rows).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

/// One for each holder. The first also shows the waiters.
fn rows(lock: &NamedLock) -> Vec<Row> {
    let waiters = lock
        .waiters
        .iter()
        .map(|waiter| line([party(&waiter.by, &waiter.owner), muted("for"), age(waiter.since)]));
    let waiting = if lock.waiters.is_empty() { muted("Nobody") } else { stack(waiters) };
    let seats = text(format!("{} of {} seats", lock.holders.len(), lock.seats))
        .class("tag")
        .when(lock.seats > 1);
    let row = |(index, holder): (usize, &Holder)| {
        let unending = if holder.owner.is_none() && holder.by.kind == ActorKind::Run {
            "With its run"
        } else {
            "When released"
        };
        row![format!("{} {}", holder.fence, lock.name);
            [text(&lock.name).strong(), seats.clone()],
            [party(&holder.by, &holder.owner)], [age(holder.since)], [holder.until.map_or(muted(unending), relative)],
            [waiting.clone().when(index == 0)],
            [
                button("Take over", on(&Some(lock.clone()), take)).when(index == 0 && may(Action::Overrule)),
                button("Release", on(&(lock.name.clone(), holder.clone()), release)).when(may(Action::Overrule)),
            ],
        ]
    };
    lock.holders.iter().enumerate().map(row).collect()
}

fn party(by: &Actor, owner: &Option<String>) -> Bit {
    line([actor(by), owner.as_ref().map_or(Bit::Nothing, |owner| muted(format!("as “{owner}”")))])
}

/// Takes `held` from its longest holder, or without it asks for the name of a free lock.
fn take(held: Option<NamedLock>) {
    let dialog = match &held {
        Some(lock) => {
            let longest = lock
                .holders
                .iter()
                .min_by_key(|holder| holder.since)
                .filter(|_| lock.holders.len() as i32 >= lock.seats);
            Dialog::new(format!("Take over “{}”?", lock.name))
                .warns(
                    longest
                        .map(|holder| format!("This takes it from {}. {STILL_WORKING}", holder.by)),
                )
                .values(values!["name" => lock.name, "seats" => lock.seats])
        }
        None => Dialog::new("Take a lock")
            .says("Robots that ask for it will wait until it is released.")
            .values(values!["seats" => 1]),
    };
    let force = held.is_some();
    let fields = move |form: Form| {
        let naming = move || {
            pair([form.field("name", "Name").text(), form.field("seats", "Seats").number()])
        };
        parts([
            only_if(move || !force, naming),
            form.field("ttl_ms", "Release after").hint("Optional, such as 30 min.").text(),
            reason_field(form),
        ])
    };
    dialog.content(fields).ask("Take lock", force, |force, form| async move {
        let (ttl_ms, seats) = (form.duration_ms("ttl_ms")?, Some(form.number("seats")?));
        acquire_lock(Acquire {
            name: form.get("name"),
            ttl_ms,
            seats,
            force,
            reason: form.optional("reason"),
            ..Default::default()
        })
        .await
    });
}

fn release((name, holder): (String, Holder)) {
    Dialog::new(format!("Release “{name}”?"))
        .says(format!("It is held by {}. The next in line gets it at once.", holder.by))
        .warns((holder.by.kind == ActorKind::Run).then(|| STILL_WORKING.to_owned()))
        .content(reason_field)
        .dangerous()
        .ask("Release", (name, holder.fence), |(name, fence), form| async move {
            if !release_lock(Release {
                name,
                owner: None,
                fence: Some(fence),
                force: true,
                reason: form.optional("reason"),
            })
            .await?
            {
                announce("That holder had already let go.");
            }
            Ok(())
        });
}

fn release_all() {
    Dialog::new("Release all named locks?")
        .says("Every holder loses its lock.")
        .warns([STILL_WORKING.to_owned()])
        .content(reason_field)
        .dangerous()
        .ask("Release all", (), |(), form| async move {
            announce(format!(
                "Released {}.",
                counted(release_all_locks(form.optional("reason")).await?, "lock")
            ));
            Ok(())
        });
}

pub fn items_tab() -> AnyView {
    live(locked_items, |data| {
        let row = |Listed { item, .. }: &Listed| {
            row![item.id;
                [link(items::title(item), paths::item(item.id)).strong()], [link(&item.queue, paths::queue(&item.queue))],
                [items::status_badge(item)], lock_cell(item, LockKind::Read), lock_cell(item, LockKind::Write),
            ]
        };
        parts([
            Header::new("Locks").view(),
            lock_tabs("Item locks"),
            Table::new(
                "Item locks",
                &[
                    column("Item"),
                    column("Resource queue"),
                    column("Status"),
                    column("Read lock"),
                    wide("Write lock"),
                ],
            )
            .empty(
                "No items are locked",
                "A run locks the items that it works on. An operator can lock one in its queue.",
            )
            .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}
