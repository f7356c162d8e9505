use std::collections::HashSet;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn sixty_four_claimers_drain_twenty_thousand_items_each_once() {
    let scene = Scene::new().await;
    let sibling = scene.server.sibling().await;
    let added = [scene.add_many(10_000).await, scene.add_many(10_000).await].concat();
    let mut claimers = tokio::task::JoinSet::new();
    for n in 0..64 {
        let run = if n % 2 == 0 { &scene.admin } else { &sibling.admin }.open_run("claimer").await;
        claimers.spawn(async move {
            let (mut all, mut held) = (Vec::new(), Vec::new());
            loop {
                let complete: Vec<_> =
                    held.iter().map(|id| json!({ "id": id, "attempt": 1 })).collect();
                let taken = run
                    .post("/queues/q/claim", json!({ "count": 1 + n % 4, "complete": complete }))
                    .await
                    .ok();
                assert_eq!(taken["refused"], json!([]));
                held = ids(&taken);
                if held.is_empty() {
                    return all;
                }
                all.extend(held.clone());
            }
        });
    }
    let mut handed_out = claimers.join_all().await.concat();
    handed_out.sort();
    assert_eq!(handed_out, added);
    let counts = scene.counts().await;
    assert_eq!(
        (&counts["processed"], &counts["new"], &counts["in_progress"]),
        (&json!(20_000), &json!(0), &json!(0))
    );
}

#[tokio::test]
async fn exactly_waits_holding_nothing_until_enough_match() {
    let scene = Scene::new().await;
    let mut added = scene.add_many(4).await;
    assert_eq!(
        claim(&scene.run, json!({ "rule": "exactly", "count": 5, "timeout_ms": 50 })).await,
        NONE
    );
    let waiter = scene.waiting_claim(&scene.run, json!({ "rule": "exactly", "count": 5 })).await;
    assert_eq!(scene.counts().await["ready"], 4);
    added.push(scene.add(json!({})).await);
    assert_eq!(ids(&waiter.await.unwrap().ok()), added);
}

#[tokio::test]
async fn of_two_callers_of_exactly_six_on_ten_items_one_gets_six() {
    let scene = Scene::new().await;
    let sibling = scene.server.sibling().await;
    let other = sibling.admin.open_run("other").await;
    scene.add_many(10).await;
    let request = json!({ "status": "new", "rule": "exactly", "count": 6, "deny_writing": true, "timeout_ms": 100 });
    let (one, two) = tokio::join!(collect(&scene.run, request.clone()), collect(&other, request));
    assert_eq!(HashSet::from([one.len(), two.len()]), HashSet::from([6, 0]));
}

#[tokio::test]
async fn the_longest_waiter_that_can_be_satisfied_goes_first() {
    let scene = Scene::new().await;
    let greedy = scene.waiting_claim(&scene.run, json!({ "rule": "exactly", "count": 3 })).await;
    let tagged = scene.waiting_claim(&scene.run, json!({ "tags": ["eu"] })).await;
    let first = scene.waiting_claim(&scene.run, json!({})).await;
    let second = scene.waiting_claim(&scene.run, json!({})).await;
    for (waiter, item) in
        [(first, json!({})), (tagged, json!({ "tags": ["eu"] })), (second, json!({}))]
    {
        let id = scene.add(item).await;
        assert_eq!(ids(&waiter.await.unwrap().ok()), [id]);
    }
    let added = scene.add_many(3).await;
    assert_eq!(ids(&greedy.await.unwrap().ok()), added);
}

#[tokio::test]
async fn a_waiter_that_has_gone_takes_nothing() {
    let scene = Scene::new().await;
    let gone = scene.waiting_claim(&scene.run, json!({})).await;
    gone.abort();
    let other = scene.admin.open_run("other").await;
    let present = scene.waiting_claim(&other, json!({})).await;
    let id = scene.add(json!({})).await;
    assert_eq!(ids(&present.await.unwrap().ok()), [id]);
}

#[tokio::test]
async fn waiters_are_woken_by_whatever_makes_an_item_ready_on_any_server() {
    let scene = Scene::new().await;
    let sibling = scene.server.sibling().await;
    for run in [scene.run.clone(), scene.run.at(&sibling.url)] {
        let wait = async || scene.waiting_claim(&run, json!({ "tags": ["wanted"] })).await;
        let got = async |waiter: JoinHandle<Reply>| ids(&waiter.await.unwrap().ok());

        let waiter = wait().await;
        let id = scene.add(json!({ "tags": ["wanted"] })).await;
        assert_eq!(got(waiter).await, [id], "an add");

        report(&run, id, "fail", json!({ "attempt": 1, "kind": "business" })).await.ok();
        let waiter = wait().await;
        report(&scene.admin, id, "retry", json!({})).await.ok();
        assert_eq!(got(waiter).await, [id], "a retry");

        let waiter = wait().await;
        report(&scene.run, id, "postpone", json!({ "attempt": 2, "until": in_ms(150) })).await.ok();
        assert_eq!(got(waiter).await, [id], "falling due");

        let (id, waiter) = (scene.add(json!({})).await, wait().await);
        scene.admin.patch(&format!("/items/{id}"), json!({ "tags": ["wanted"] })).await.ok();
        assert_eq!(got(waiter).await, [id], "an edit");

        for until in [None, Some(500)] {
            let id = scene.add(json!({})).await;
            let lock = async || {
                let date = until.map(|ms| format!("?until={}", in_ms(ms))).unwrap_or_default();
                scene.admin.put(&format!("/items/{id}/locks/read{date}")).await
            };
            // On a busy machine the date may pass before the request arrives.
            eventually(lock, |reply| reply.status == 200).await;
            scene.admin.patch(&format!("/items/{id}"), json!({ "tags": ["wanted"] })).await.ok();
            let waiter = wait().await;
            if until.is_none() {
                scene.admin.delete(&format!("/items/{id}/locks/read")).await.ok();
            }
            assert_eq!(got(waiter).await, [id], "a lock going");
        }
    }
}

#[tokio::test]
async fn a_wait_ends_when_its_run_is_asked_to_stop_or_ends() {
    let scene = Scene::new().await;
    let waiter = scene.waiting_claim(&scene.run, json!({})).await;
    scene.admin.post(&format!("/runs/{}/stop", scene.run.run_id), json!({})).await.ok();
    assert_eq!(waiter.await.unwrap().ok()["stopping"], true);
    scene.add(json!({ "tags": ["other"] })).await;
    assert_eq!(
        scene.run.post("/queues/q/claim", json!({})).await.ok(),
        json!({ "items": [], "stopping": true, "refused": [] })
    );

    let other = scene.admin.open_run("other").await;
    let waiter = scene.waiting_claim(&other, json!({ "tags": ["none"] })).await;
    other.end_run(0).await;
    waiter.await.unwrap().refused("run_ended");
}

#[tokio::test]
async fn a_stopping_server_releases_its_waiters() {
    let scene = Scene::new().await;
    let waiter = scene.waiting_claim(&scene.run, json!({})).await;
    scene.server.engine.stop_waiting();
    waiter.await.unwrap().refused("unavailable");
}

#[tokio::test]
async fn claims_go_by_priority_then_deadline_then_order_of_adding() {
    let scene = Scene::new().await;
    let plain = scene.add_many(2).await;
    assert_eq!(claim(&scene.run, json!({})).await, [plain[0]]);
    let low = scene.add(json!({ "priority": i32::MIN })).await;
    let late = scene.add(json!({ "deadline": in_ms(2 * HOUR_MS) })).await;
    let soon = scene.add(json!({ "deadline": in_ms(HOUR_MS) })).await;
    let high = scene.add(json!({ "priority": i32::MAX })).await;
    report(&scene.run, plain[0], "postpone", json!({ "attempt": 1, "until": in_ms(-1) }))
        .await
        .ok();
    for expected in [high, soon, late, plain[0], plain[1], low] {
        assert_eq!(claim(&scene.run, json!({})).await, [expected]);
    }
}

#[tokio::test]
async fn a_plain_collect_changes_nothing_and_finishing_returns_items_as_found() {
    let scene = Scene::new().await;
    let added = scene.add_many(3).await;
    let before = scene.item(added[0]).await;
    assert_eq!(
        collect(&scene.run, json!({ "status": "new", "rule": "all", "count": 1 })).await,
        added
    );
    assert_eq!(scene.item(added[0]).await, before);

    let finished =
        scene.run.post("/queues/q/collect", json!({ "status": "new", "finish": true })).await.ok();
    assert_eq!(finished["items"], json!([before]));
    assert_eq!(scene.history(added[0]).await, ["added", "completed"]);
    assert_eq!(collect(&scene.run, json!({ "status": "processed" })).await, NONE);
    scene
        .run
        .post("/queues/q/collect", json!({ "status": "failed", "finish": true }))
        .await
        .refused("invalid");
    assert_eq!(
        scene.run.post("/queues/q/collect", json!({})).await.refused("invalid")["field"],
        "status"
    );
    scene.admin.post("/queues/q/claim", json!({})).await.refused("forbidden");
}

#[tokio::test]
async fn a_claim_completes_what_it_can_and_names_the_rest() {
    let scene = Scene::new().await;
    let added = scene.add_many(3).await;
    claim(&scene.run, json!({ "count": 2 })).await;
    let complete = json!([{ "id": added[0], "attempt": 1, "output": [1] }, { "id": added[1], "attempt": 2 }, { "id": 999, "attempt": 1 }]);
    let taken = scene.run.post("/queues/q/claim", json!({ "complete": complete })).await.ok();
    assert_eq!(ids(&taken), [added[2]]);
    assert_eq!(
        taken["refused"],
        json!([{ "id": added[1], "code": "stale_attempt" }, { "id": 999, "code": "not_found" }])
    );
    assert_eq!(scene.item(added[0]).await["output"], json!([1]));
}
