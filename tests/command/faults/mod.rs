//! Two servers, three agents and one Postgres are killed, paused and cut off while clients work.
//! What the clients were told is then checked against the promises, and against the database.
//!
//! `MUSTER_FAULTS`, `MUSTER_FAULT_ITEMS` and `MUSTER_FAULT_SEED` make a longer or another round. The
//! seed fixes the faults and each client's choices; how they interleave is up to the machine.

mod checker;
mod claiming;
mod clients;
mod cluster;
mod history;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use muster_testing::setting;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use strum::VariantArray;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use clients::Clients;
use cluster::{Cluster, Fault};

/// For everything to finish once the faults are over.
const SETTLING: Duration = Duration::from_secs(180);

#[tokio::test(flavor = "multi_thread")]
async fn the_promises_hold_through_faults() {
    let faults = setting("MUSTER_FAULTS", Fault::VARIANTS.len() as u64);
    let items = setting("MUSTER_FAULT_ITEMS", 3_000);
    let mut dice = StdRng::seed_from_u64(setting("MUSTER_FAULT_SEED", 1));
    let mut cluster = Cluster::start().await;
    let batch = (items / faults / 20).clamp(5, 500) as u32;
    let clients = Arc::new(Clients::new(cluster.admin.clone(), batch));

    let mut tasks = JoinSet::new();
    let mut own_dice = || StdRng::seed_from_u64(dice.random());
    tasks.spawn(clients.clone().produce_in_bulk());
    tasks.spawn(clients.clone().produce_singly());
    tasks.spawn(clients.clone().wake_a_waiter());
    for _ in 0..6 {
        tasks.spawn(clients.clone().claim(own_dice()));
        tasks.spawn(clients.clone().use_locks(own_dice()));
    }

    let mut deck = Vec::new();
    for number in 1..=faults {
        if deck.is_empty() {
            deck = Fault::VARIANTS.to_vec();
            deck.shuffle(&mut dice);
        }
        clients.due.store(items * number / faults, Relaxed);
        sleep(Duration::from_millis(dice.random_range(100..700))).await;
        let fault = deck.pop().unwrap();
        println!("Fault {number}: {fault:?}");
        cluster.suffer(fault, &mut dice).await;
    }
    clients.winding_down.store(true, Relaxed);
    let settling = async {
        tasks.join_all().await;
        cluster.until_robots_are_done().await;
    };
    let settled = timeout(SETTLING, settling).await;

    let history = std::mem::take(&mut *clients.history());
    let mut violations = checker::check(&history, &checker::Stored::read(&cluster).await);
    violations.extend(settled.err().map(|_| "the work did not finish after the faults".to_owned()));
    println!("{history}; {} connections cut", cluster.cuts);
    cluster.stop().await;
    assert_eq!(violations[..violations.len().min(10)], [""; 0], "of {}", violations.len());
    history.assert_is_varied();
}
