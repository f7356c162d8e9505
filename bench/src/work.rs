//! The loads on Muster. Each checks that every item was stored, or processed, exactly once.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use muster_model::items::{BulkAdd, NewItem};
use muster_model::search::{Claim, Completion};
use muster_model::{ItemId, Json};
use serde::Deserialize;
use serde_json::json;

use crate::report::ms_since;
use crate::stage::Server;
use crate::wire::Wire;

/// 200 bytes of JSON, the same as the peers get.
pub static DATA: LazyLock<Json> =
    LazyLock::new(|| Json::from_value(&json!({ "text": "x".repeat(189) })).expect("it is JSON"));

pub fn item() -> NewItem {
    NewItem { data: DATA.clone(), ..NewItem::default() }
}

/// So many of the [`varied`] items are rare, however many there are.
pub const RARE: usize = 100;

/// Items of mixed priority, each with a reference and a tag.
pub fn varied(total: usize) -> impl Fn(usize) -> NewItem {
    move |number| {
        let (every, scattered) = (total / RARE, number.wrapping_mul(2_654_435_761) >> 7);
        NewItem {
            reference: Some(format!(
                "{}-{number}",
                if number % every == 1 { "RARE" } else { "INV" }
            )),
            tags: vec![
                if number % every == 2 { "rare" } else { ["eu", "us"][number % 2] }.to_owned(),
            ],
            priority: Some(1 + (scattered % 3) as i32),
            ..item()
        }
    }
}

#[derive(Deserialize)]
pub struct Taken {
    pub items: Vec<Held>,
}

#[derive(Deserialize)]
pub struct Held {
    pub id: ItemId,
    attempt: i32,
    data: Json,
}

impl Held {
    pub fn completion(&self) -> Completion {
        Completion { id: self.id, attempt: Some(self.attempt), output: Json::default() }
    }
}

/// Adds `count` items, made by `make` from their numbers. Returns items a second.
pub async fn add(
    server: &Server,
    queue: &str,
    count: usize,
    (producers, batch): (usize, usize),
    make: impl Fn(usize) -> NewItem,
) -> Result<f64> {
    let (before, next) = (server.count(queue, "new").await?, Cell::new(0));
    let path = format!("/queues/{queue}/items{}", if batch == 1 { "" } else { "/bulk" });
    let produce = async |mut wire: Wire| {
        while let first = next.replace(next.get() + batch)
            && first < count
        {
            if batch == 1 {
                wire.post(&path, &make(first)).await?;
            } else {
                let items = (first..count.min(first + batch)).map(&make).collect();
                wire.post(&path, &BulkAdd { items, ..BulkAdd::default() }).await?;
            }
        }
        anyhow::Ok(())
    };
    let (producers, start) = (server.producers(producers).await?, Instant::now());
    try_join_all(producers.into_iter().map(produce)).await?;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    ensure!(server.count(queue, "new").await? == before + count, "the count of items is wrong");
    Ok(rate)
}

pub async fn fill(server: &Server, queue: &str, count: usize) -> Result<f64> {
    add(server, queue, count, (4, 1_000), |_| item()).await
}

#[derive(Clone, Copy)]
pub struct Drain {
    pub workers: usize,
    pub batch: u32,
    /// Each item is completed by a call of its own, and not with the next claim.
    pub separately: bool,
}

/// Works until the queue is empty or `on_taken` says to stop.
pub async fn work(
    mut run: Wire,
    queue: &str,
    how: Drain,
    mut on_taken: impl FnMut(&[Held]) -> bool,
) -> Result<()> {
    let mut claim = Claim { count: Some(how.batch), ..Claim::default() };
    let path = format!("/queues/{queue}/claim");
    loop {
        let Taken { items } = serde_json::from_slice(run.post(&path, &claim).await?)?;
        ensure!(items.iter().all(|held| held.data == *DATA), "an item's data changed");
        if !on_taken(&items) {
            return Ok(());
        }
        claim.complete = items.iter().map(Held::completion).collect();
        if how.separately {
            for Completion { id, attempt, .. } in claim.complete.drain(..) {
                run.post(&format!("/items/{id}/complete"), &json!({ "attempt": attempt })).await?;
            }
        }
    }
}

/// Processes all that the queue holds. Returns items a second.
pub async fn drain(server: &Server, queue: &str, how: Drain) -> Result<f64> {
    let (count, before) =
        (server.count(queue, "ready").await?, server.count(queue, "processed").await?);
    let (runs, seen) =
        (server.workers(how.workers).await?, RefCell::new(Vec::with_capacity(count)));
    let note = |items: &[Held]| {
        seen.borrow_mut().extend(items.iter().map(|held| held.id));
        !items.is_empty()
    };
    let start = Instant::now();
    try_join_all(runs.into_iter().map(|run| work(run, queue, how, note))).await?;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    let mut seen = seen.into_inner();
    seen.sort();
    ensure!(
        seen.len() == count && seen.windows(2).all(|pair| pair[0] != pair[1]),
        "an item was lost or handed out twice"
    );
    ensure!(
        server.count(queue, "processed").await? == before + count,
        "not every result was stored"
    );
    Ok(rate)
}

/// Milliseconds from the start of each add until a waiting worker holds the item.
pub async fn latencies(server: &Server, samples: usize) -> Result<Vec<f64>> {
    let (mut worker, mut producer) =
        (server.workers(1).await?.remove(0), server.producers(1).await?.remove(0));
    let mut claim = Claim { timeout_ms: Some(10_000), ..Claim::default() };
    let mut latencies = Vec::new();
    for _ in 0..samples {
        let start = Cell::new(Instant::now());
        let wait = async {
            let taken: Taken =
                serde_json::from_slice(worker.post("/queues/q/claim", &claim).await?)?;
            anyhow::Ok((taken, ms_since(start.get())))
        };
        let add = async {
            tokio::time::sleep(Duration::from_millis(5)).await;
            start.set(Instant::now());
            producer.post("/queues/q/items", &item()).await.map(drop)
        };
        let ((taken, latency), ()) = tokio::try_join!(wait, add)?;
        ensure!(taken.items.len() == 1, "the waiter got nothing");
        claim.complete = vec![taken.items[0].completion()];
        latencies.push(latency);
    }
    Ok(latencies)
}
