//! Backlogs longer than a lane keeps in memory, which it therefore reads in parts and ahead.

use std::cmp::Reverse;

use muster_model::DateTime;
use muster_model::search::Sort;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

#[derive(Clone, Copy, Debug)]
struct Waiting {
    id: i64,
    priority: i64,
    /// The year of its deadline.
    year: Option<i32>,
    tagged: bool,
}

async fn add_varied(api: &Api, dice: &mut StdRng, count: usize) -> Vec<Waiting> {
    let mut items = Vec::from_iter((0..count).map(|_| Waiting {
        id: 0,
        priority: [1, 2, 2, 2, 2, 3][dice.random_range(0..6)],
        year: dice.random_bool(0.2).then(|| dice.random_range(2900..2903)),
        tagged: dice.random_bool(0.1),
    }));
    let body = |item: &Waiting| {
        let deadline = item.year.map(|year| format!("{year}-01-01T00:00:00Z"));
        json!({ "priority": item.priority, "deadline": deadline, "tags": Vec::from_iter(item.tagged.then_some("t")) })
    };
    let bulk = json!({ "items": Vec::from_iter(items.iter().map(body)) });
    let added = ids(&api.post("/queues/q/items/bulk", bulk).await.ok());
    items.iter_mut().zip(added).for_each(|(item, id)| item.id = id);
    items
}

#[tokio::test]
async fn claims_keep_the_order_whatever_changes_between_them_and_on_whichever_server() {
    let scene = Scene::new().await;
    let sibling = scene.server.sibling().await;
    let (mut dice, mut ready) = (StdRng::seed_from_u64(7), Vec::<Waiting>::new());
    for _ in 0..400 {
        let url = if dice.random_bool(0.03) { &sibling.url } else { &scene.server.url };
        let run = scene.run.at(url);
        ready.sort_by_key(|item| (Reverse(item.priority), item.year.unwrap_or(9999), item.id));
        let (count, index) = ([1, 1, 5, 70, 300][dice.random_range(0..5)], dice.random_range(0..3));
        match dice.random_range(0..20) {
            _ if ready.len() < 3 => ready.extend(add_varied(&run, &mut dice, 900).await),
            0..3 => ready.extend(add_varied(&run, &mut dice, count).await),
            3 => drop(report(&run, ready.remove(index).id, "complete", json!({})).await.ok()),
            4 => {
                let change = json!({ "priority": 1, "tags": Vec::from_iter((!ready[index].tagged).then_some("t")) });
                run.patch(&format!("/items/{}", ready[index].id), change).await.ok();
                (ready[index].priority, ready[index].tagged) = (1, !ready[index].tagged);
            }
            kind => {
                let tags = Vec::from_iter((kind == 5).then_some("t"));
                let matching = ready.extract_if(.., |item| item.tagged || tags.is_empty());
                let expected = Vec::from_iter(matching.take(count).map(|item| item.id));
                assert_eq!(claim(&run, json!({ "count": count, "tags": tags })).await, expected);
            }
        }
    }
    assert_eq!(scene.counts().await["ready"], ready.len());
}

#[tokio::test]
async fn an_item_that_a_flood_pushes_out_of_memory_does_not_come_back() {
    let scene = Scene::new().await;
    scene.add_many(8_000).await;
    let flood = json!({ "items": vec![json!({ "priority": 3 }); 256] });
    let mut done = std::collections::HashSet::new();
    for _ in 0..20 {
        let first = ids(&scene.admin.get("/queues/q/items?status=new&limit=2").await.ok());
        assert_eq!(claim(&scene.run, json!({})).await, first[..1]);
        // The first request keeps the lane busy, so that the others tend to share a turn.
        let (_, finished, _, claimed) = tokio::join!(
            scene.admin.post("/queues/q/items", json!({ "priority": 1 })),
            report(&scene.run, first[1], "complete", json!({})),
            scene.run.post("/queues/q/items/bulk", flood.clone()),
            async {
                tokio::task::yield_now().await;
                claim(&scene.run, json!({ "count": 256 })).await
            },
        );
        let finished = (finished.status == 200).then_some(first[1]);
        for id in claimed.into_iter().chain(finished).chain([first[0]]) {
            assert!(done.insert(id), "item {id} was done twice");
        }
    }
}

#[tokio::test]
async fn pages_in_every_order_have_each_item_once_and_in_place() {
    let scene = Scene::new().await;
    let mut dice = StdRng::seed_from_u64(1);
    let mut added = Vec::new();
    // Changed and unchanged items, usual and not, end up mixed in every order.
    for _ in 0..4 {
        added.extend(add_varied(&scene.admin, &mut dice, 40).await);
        claim(&scene.run, json!({ "count": 4, "sort": "created_desc" })).await;
        scene
            .run
            .post(
                "/queues/q/collect",
                json!({ "status": "new", "count": 4, "sort": "created_desc", "finish": true }),
            )
            .await
            .ok();
        for _ in 0..10 {
            let path = format!("/items/{}", added[dice.random_range(0..added.len())].id);
            scene.admin.patch(&path, json!({ "data": 1 })).await;
        }
    }
    let mut items = Vec::new();
    for waiting in added {
        let item = scene.item(waiting.id).await;
        let time = |name: &str| item[name].as_str().unwrap().parse::<DateTime>().unwrap();
        items.push((waiting, [time("created_at"), time("updated_at")]));
    }
    let (from, to) = (items[30].1[0], items[130].1[0]);
    for sort in [
        Sort::Default,
        Sort::PriorityAsc,
        Sort::PriorityDesc,
        Sort::CreatedAsc,
        Sort::CreatedDesc,
        Sort::UpdatedAsc,
        Sort::UpdatedDesc,
    ] {
        items.sort_by_key(|(item, [_, updated])| match sort {
            Sort::Default => (-item.priority, item.year.unwrap_or(9999).into(), item.id),
            Sort::PriorityAsc => (item.priority, 0, item.id),
            Sort::PriorityDesc => (-item.priority, 0, item.id),
            Sort::CreatedAsc => (0, 0, item.id),
            Sort::CreatedDesc => (0, 0, -item.id),
            Sort::UpdatedAsc => (0, updated.timestamp_micros(), 0),
            Sort::UpdatedDesc => (0, -updated.timestamp_micros(), 0),
        });
        for bounded in [None, Some((0, "created")), Some((1, "updated"))] {
            let bounds = bounded.map(|(_, time)| format!("{time}_from={from:?}&{time}_to={to:?}"));
            let (mut listed, mut cursor) = (Vec::new(), Some(String::new()));
            while let Some(after) = cursor {
                let query = format!(
                    "sort={sort}&limit=7&cursor={after}&{}",
                    bounds.as_deref().unwrap_or("")
                );
                let page = scene.admin.get(&format!("/queues/q/items?{query}")).await.ok();
                listed.extend(ids(&page));
                cursor = page["next"].as_str().map(str::to_owned);
            }
            let within = items.iter().filter(|(_, times)| {
                bounded.is_none_or(|(time, _)| (from..=to).contains(&times[time]))
            });
            assert_eq!(
                listed,
                Vec::from_iter(within.map(|(item, _)| item.id)),
                "{sort} {bounds:?}"
            );
        }
    }
}

#[tokio::test]
async fn waiters_whose_items_are_too_large_for_one_turn_are_all_served() {
    let scene = Scene::with(json!({ "paused": true })).await;
    let mut waiters = Vec::new();
    for _ in 0..3 {
        let large = vec![json!({ "data": "x".repeat(1_000_000) }); 17];
        scene.admin.post("/queues/q/items/bulk", json!({ "items": large })).await.ok();
        waiters.push(scene.waiting_claim(&scene.run, json!({ "count": 17 })).await);
    }
    scene.admin.patch("/queues/q", json!({ "paused": false })).await.ok();
    for waiter in waiters {
        assert_eq!(ids(&waiter.await.unwrap().ok()).len(), 17);
    }
}
