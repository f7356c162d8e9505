use muster_model::access::Role;

use super::*;

#[tokio::test]
async fn names_are_trimmed_and_unique_in_any_case_and_script() {
    let Scene { admin, server: _server, .. } = Scene::new().await;
    assert_eq!(
        admin.post("/queues", json!({ "name": " Счета / EU " })).await.created()["name"],
        "Счета / EU"
    );
    admin.post("/queues", json!({ "name": "счета / eu" })).await.refused("duplicate_name");
    admin.patch("/queues/Q", json!({ "name": "СЧЕТА / EU" })).await.refused("duplicate_name");
    admin
        .post("/queues/%D1%81%D1%87%D0%B5%D1%82%D0%B0%20%2F%20eu/items", json!({ "data": 1 }))
        .await
        .created();

    admin.post("/queues/q/items", json!({ "data": 1 })).await.created();
    assert_eq!(
        admin.patch("/queues/q", json!({ "name": "r", "revision": 1 })).await.ok()["revision"],
        2
    );
    admin.post("/queues/q/items", json!({ "data": 1 })).await.refused("not_found");
    admin.patch("/queues/r", json!({ "paused": true, "revision": 1 })).await.refused("conflict");
    let first = admin.get("/queues?limit=1").await.ok();
    let second = admin
        .get(&format!("/queues?limit=1&cursor={}", first["next"].as_str().unwrap()))
        .await
        .ok();
    assert_eq!(
        (&first["items"][0]["name"], &second["items"][0]["name"]),
        (&json!("r"), &json!("Счета / EU"))
    );
}

#[tokio::test]
async fn a_paused_queue_accepts_items_and_hands_out_none() {
    let scene = Scene::new().await;
    let operator = scene.server.user("olive", Role::Operator).await;
    operator
        .patch("/queues/q", json!({ "paused": true, "max_attempts": 2 }))
        .await
        .refused("forbidden");
    operator.patch("/queues/q", json!({ "paused": true })).await.ok();
    let id = scene.add(json!({})).await;
    assert_eq!(collect(&scene.run, json!({ "status": "new" })).await, NONE);
    let waiter = scene.waiting_claim(&scene.run, json!({})).await;
    assert_eq!(scene.counts().await["ready"], 1);
    operator.patch("/queues/q", json!({ "paused": false })).await.ok();
    assert_eq!(ids(&waiter.await.unwrap().ok()), [id]);
}

#[tokio::test]
async fn turning_on_unique_references_names_the_clashes() {
    let scene = Scene::new().await;
    for reference in ["twice", "once", "twice"] {
        scene.add(json!({ "reference": reference })).await;
    }
    let problem = scene
        .admin
        .patch("/queues/q", json!({ "unique_references": true }))
        .await
        .refused("duplicate_reference");
    assert!(problem["detail"].as_str().unwrap().contains(": “twice”."), "{problem}");
    scene.admin.delete("/items/1").await.expect(204);
    scene.admin.patch("/queues/q", json!({ "unique_references": true })).await.ok();
    scene
        .admin
        .post("/queues/q/items", json!({ "reference": "once" }))
        .await
        .refused("duplicate_reference");
}

#[tokio::test]
async fn retention_deletes_only_processed_items_and_frees_no_reference() {
    let scene = Scene::with(json!({ "unique_references": true, "retention_ms": HOUR_MS })).await;
    let (done, failed) =
        (scene.add(json!({ "reference": "done" })).await, scene.add(json!({})).await);
    report(&scene.admin, done, "complete", json!({})).await.ok();
    report(&scene.admin, failed, "fail", json!({ "kind": "business" })).await.ok();
    scene.server.engine.prune_items().await.unwrap();
    assert_eq!(scene.counts().await["processed"], 1);

    scene.server.database.set_clock_ahead(std::time::Duration::from_secs(40 * 24 * 3600)).await;
    let counts = eventually(async || scene.counts().await, |counts| counts["processed"] == 0).await;
    assert_eq!(counts["failed"], 1);
    scene.admin.get(&format!("/items/{done}")).await.refused("not_found");
    scene
        .admin
        .post("/queues/q/items", json!({ "reference": "done" }))
        .await
        .refused("duplicate_reference");
    let left = "SELECT (SELECT count(*) FROM item_bodies), (SELECT count(*) FROM item_events)";
    let left: (i64, i64) =
        sqlx::query_as(left).fetch_one(&mut scene.server.database.connect().await).await.unwrap();
    assert_eq!(left, (1, 1));
}

#[tokio::test]
async fn deleting_a_queue_with_unfinished_items_needs_confirming() {
    let scene = Scene::new().await;
    let id = scene.add(json!({})).await;
    claim(&scene.run, json!({})).await;
    let waiter = scene.waiting_claim(&scene.run, json!({})).await;
    let problem = scene.admin.delete("/queues/q").await.refused("in_use");
    assert!(problem["detail"].as_str().unwrap().contains("1 unfinished item."), "{problem}");
    scene.admin.delete("/queues/q?confirm=true").await.expect(204);
    waiter.await.unwrap().refused("not_found");
    report(&scene.run, id, "complete", json!({ "attempt": 1 })).await.refused("not_found");
    scene.run.end_run(0).await;
    assert_eq!(
        scene.admin.post("/queues", json!({ "name": "q" })).await.created()["counts"]["in_progress"],
        0
    );
}

#[tokio::test]
async fn an_access_list_limits_service_accounts_and_their_runs_at_once() {
    let scene = Scene::new().await;
    let service = scene.server.service_account("erp", Role::Operator).await;
    let run = service.open_run("erp-run").await;
    let id = scene.add(json!({ "tags": ["other"] })).await;
    let waiter = scene.waiting_claim(&run, json!({ "tags": ["none"] })).await;
    scene.admin.patch("/queues/q", json!({ "allowed": [] })).await.ok();
    waiter.await.unwrap().refused("forbidden");
    for caller in [&service, &run] {
        caller.post("/queues/q/items", json!({ "data": 1 })).await.refused("forbidden");
        caller.get("/queues/q/items").await.refused("forbidden");
        caller.get(&format!("/items/{id}")).await.refused("forbidden");
        assert_eq!(caller.get("/queues").await.ok()["items"], json!([]));
    }
    scene
        .admin
        .patch("/queues/q", json!({ "allowed": [{ "kind": "robot", "name": "erp" }] }))
        .await
        .refused("invalid");
    let allowed = json!([{ "kind": "service_account", "name": "erp" }]);
    assert_eq!(
        scene.admin.patch("/queues/q", json!({ "allowed": allowed })).await.ok()["allowed"],
        allowed
    );
    assert_eq!(claim(&run, json!({})).await, [id]);
    service.delete(&format!("/items/{id}/locks/write?force=true")).await.refused("forbidden");
}

#[tokio::test]
async fn another_workspace_sees_nothing() {
    let scene = Scene::new().await;
    let id = scene.add(json!({})).await;
    claim(&scene.run, json!({})).await;
    let stranger = scene.server.user_in("elsewhere", "sam", Role::Admin).await;
    stranger.get("/queues/q").await.refused("not_found");
    stranger.get(&format!("/items/{id}")).await.refused("not_found");
    stranger.post("/queues", json!({ "name": "q" })).await.created();
    let run = stranger.open_run("theirs").await;
    let taken =
        run.post("/queues/q/claim", json!({ "complete": [{ "id": id, "attempt": 1 }] })).await.ok();
    assert_eq!(taken["refused"], json!([{ "id": id, "code": "not_found" }]));
}

#[tokio::test]
async fn a_service_account_that_is_not_on_a_queues_list_cannot_change_the_queue() {
    let scene = Scene::with(json!({ "allowed": [] })).await;
    let outsider =
        scene.server.service_account("feeder", muster_model::access::Role::Developer).await;
    outsider.patch("/queues/q", json!({ "allowed": null })).await.refused("forbidden");
    outsider.delete("/queues/q").await.refused("forbidden");
}

#[tokio::test]
async fn a_pause_conflicts_with_no_edit_and_a_conflict_names_the_editor() {
    let scene = Scene::new().await;
    let dora = scene.server.user("dora", Role::Developer).await;
    let edit = |attempts: i32| json!({ "max_attempts": attempts, "revision": 1 });
    assert_eq!(scene.admin.patch("/queues/q", json!({ "paused": true })).await.ok()["revision"], 1);
    let saved = dora.patch("/queues/q", edit(2)).await.ok();
    assert_eq!((&saved["revision"], &saved["paused"]), (&json!(2), &json!(true)));
    scene.admin.patch("/queues/q", json!({ "paused": false })).await.ok();

    let problem = scene.admin.patch("/queues/q", edit(3)).await.refused("conflict");
    assert_eq!(problem["owner"]["name"], "dora");
    assert_eq!(problem["owner_login"], "dora");
    let log = scene.admin.get("/audit-log").await.ok();
    let actions = [0, 1, 2].map(|index| &log["items"][index]["action"]);
    assert_eq!(actions, ["queue.resumed", "queue.changed", "queue.paused"]);
}

#[tokio::test]
async fn a_shorter_retention_says_how_many_items_it_would_delete() {
    let scene = Scene::new().await;
    let added = scene.add_many(4).await;
    for &id in &added[..2] {
        report(&scene.admin, id, "complete", json!({})).await.ok();
    }
    scene.server.database.set_clock_ahead(std::time::Duration::from_secs(7200)).await;
    report(&scene.admin, added[2], "complete", json!({})).await.ok();
    let keep = async |ms: i64, confirm: bool| {
        scene.admin.patch("/queues/q", json!({ "retention_ms": ms, "confirm": confirm })).await
    };

    keep(3 * HOUR_MS, false).await.ok();
    let problem = keep(HOUR_MS, false).await.refused("in_use");
    assert!(problem["detail"].as_str().unwrap().contains("1 hour deletes 2 items"), "{problem}");
    scene.server.engine.prune_items().await.unwrap();
    assert_eq!(scene.counts().await["processed"], 3);
    keep(HOUR_MS, true).await.ok();
    scene.server.engine.prune_items().await.unwrap();
    assert_eq!(scene.counts().await["processed"], 1);
}

#[tokio::test]
async fn raised_attempts_reach_waiting_items_only_when_asked_and_lower_none() {
    let scene = Scene::new().await;
    let added = scene.add_many(3).await;
    let later = scene.add(json!({ "not_before": in_ms(HOUR_MS) })).await;
    let generous = scene.add(json!({ "max_attempts": 9 })).await;
    // After this claim the lane remembers the next ready rows, with their old number.
    assert_eq!(claim(&scene.run, json!({})).await, [added[0]]);
    scene.admin.patch("/queues/q", json!({ "max_attempts": 3 })).await.ok();
    assert_eq!(scene.item(added[1]).await["max_attempts"], 1);
    assert_eq!(claim(&scene.run, json!({})).await, [added[1]]);

    scene.admin.patch("/queues/q", json!({ "apply_to_waiting": true })).await.ok();
    assert_eq!(claim(&scene.run, json!({})).await, [added[2]]);
    for (id, attempts) in [(added[0], 1), (added[2], 3), (later, 3), (generous, 9)] {
        assert_eq!(scene.item(id).await["max_attempts"], attempts, "{id}");
    }
}

#[tokio::test]
async fn deleting_a_queue_names_robots_in_mid_item_and_disables_its_schedules() {
    use crate::launching::{furnish, launch};
    let scene = Scene::new().await;
    let admin = &scene.admin;
    furnish(&scene.server).await;
    let schedule = async |name: &str, queue: &str| {
        let fields = json!({ "name": name, "cron": "0 9 * * *", "queue": queue });
        admin.post("/schedules", launch(fields)).await.created()["id"].clone()
    };
    let (nightly, other) = (schedule("Nightly", "q").await, schedule("Other", "work").await);
    admin.delete("/queues/q").await.refused("in_use");

    scene.add_many(3).await;
    claim(&scene.run, json!({ "count": 2 })).await;
    let collector = admin.open_run("collector").await;
    collect(&collector, json!({ "status": "new", "deny_writing": true })).await;
    let problem = admin.delete("/queues/q").await.refused("in_use");
    for part in [
        format!("“first” (run {}) is in the middle of 2 items", scene.run.run_id),
        format!("“collector” (run {}) is in the middle of 1 item.", collector.run_id),
        "The schedule “Nightly” loses its queue, and is disabled".to_owned(),
    ] {
        assert!(problem["detail"].as_str().unwrap().contains(&part), "{problem}");
    }
    admin.delete("/queues/q?confirm=true").await.expect(204);
    for (id, enabled) in [(nightly, false), (other, true)] {
        assert_eq!(admin.get(&format!("/schedules/{id}")).await.ok()["enabled"], enabled);
    }
}

#[tokio::test]
async fn turning_unique_references_off_says_how_many_it_would_forget() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    scene.add(json!({ "reference": "waiting" })).await;
    let paid = scene.add(json!({ "reference": "paid" })).await;
    report(&scene.admin, paid, "complete", json!({})).await.ok();
    scene.admin.delete(&format!("/items/{paid}")).await.expect(204);
    let off = |confirm: bool| json!({ "unique_references": false, "confirm": confirm });
    let problem = scene.admin.patch("/queues/q", off(false)).await.refused("in_use");
    assert!(problem["detail"].as_str().unwrap().contains("of 1 deleted item,"), "{problem}");
    assert_eq!(scene.admin.patch("/queues/q", off(true)).await.ok()["unique_references"], false);
}

#[tokio::test]
async fn a_pending_run_follows_its_queues_new_name_and_ends_with_the_queue() {
    use crate::launching::{furnish, launch};
    let Scene { server, admin, .. } = Scene::new().await;
    furnish(&server).await;
    let start = async |queue| {
        let run = admin.post("/runs", launch(json!({ "queue": queue }))).await.created();
        format!("/runs/{}", run["id"])
    };
    let (own, other) = (start("q").await, start("work").await);
    admin.patch("/queues/q", json!({ "name": "renamed" })).await.ok();
    assert_eq!(admin.get(&own).await.ok()["queue"], "renamed");

    let problem = admin.delete("/queues/renamed").await.refused("in_use");
    assert!(problem["detail"].as_str().unwrap().contains("waits to work on it"), "{problem}");
    admin.delete("/queues/renamed?confirm=true").await.expect(204);
    for (run, state) in [(own, "stopped"), (other, "pending")] {
        assert_eq!(admin.get(&run).await.ok()["state"], state);
    }
}

#[tokio::test]
async fn a_change_that_names_an_id_spares_another_queue_that_took_the_name() {
    let scene = Scene::new().await;
    let (admin, operator) = (&scene.admin, scene.server.user("olive", Role::Operator).await);
    let id = admin.patch("/queues/q", json!({ "name": "old" })).await.ok()["id"].clone();
    admin.post("/queues", json!({ "name": "q", "unique_references": true })).await.created();
    let edit = json!({ "id": id, "revision": 1, "unique_references": false });
    admin.patch("/queues/q", edit).await.refused("conflict");
    let pause = json!({ "id": id, "paused": true });
    operator.patch("/queues/q", pause.clone()).await.refused("conflict");
    let other = admin.get("/queues/q").await.ok();
    assert_eq!((&other["unique_references"], &other["paused"]), (&json!(true), &json!(false)));
    assert_eq!(operator.patch("/queues/old", pause).await.ok()["paused"], true);
}
