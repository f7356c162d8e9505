//! The loops that start runs, end lost ones, and send alerts.

use std::sync::Arc;

use muster_engine::conditions::Launcher;
use muster_model::notices::{Notice, Topic};
use tokio::sync::Mutex;

use super::{Loops, housekeeping, nothing};

pub(super) fn start(loops: &mut Loops) {
    let launcher = Arc::new(Mutex::new(Launcher::default()));
    loops.spawn("launcher", Launcher::cares_about, move |engine, changes| {
        let launcher = launcher.clone();
        async move { launcher.lock().await.step(&engine, &changes).await }
    });
    loops.spawn("reaper", nothing, |engine, _| async move { engine.reap_runs().await.map(Some) });
    loops.spawn("account watcher", nothing, |engine, _| async move {
        engine.watch_accounts().await.map(Some)
    });
    loops.spawn("placer", frees_a_slot, |engine, _| async move {
        engine.place_waiting_runs().await.map(|()| None)
    });
    loops.spawn(
        "scheduler",
        |notice| notice.topic == Topic::Schedules,
        |engine, _| async move { engine.fire_schedules().await },
    );
    loops.spawn("item watcher", nothing, |engine, _| async move {
        engine.watch_items().await.map(|()| None)
    });
    loops.spawn(
        "alert sender",
        |notice| notice.topic == Topic::Alerts,
        |engine, _| async move { engine.send_alerts().await },
    );
    loops.spawn("run pruner", nothing, |engine, _| async move {
        engine.prune_runs().await.map(housekeeping)
    });
}

fn frees_a_slot(notice: &Notice) -> bool {
    matches!(notice.topic, Topic::Run(_) | Topic::Hosts)
}
