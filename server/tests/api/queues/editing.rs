//! What people do to items by hand, and what follows from it.

use super::*;

#[tokio::test]
async fn an_empty_item_is_refused() {
    let scene = Scene::new().await;
    let path = "/queues/q/items";
    scene.admin.send_bytes(reqwest::Method::POST, path, "").await.refused("invalid");
    for blank in [
        json!({}),
        json!({ "data": null, "reference": "", "tags": [" "] }),
        json!({ "reference": " \t" }),
    ] {
        scene.admin.post(path, blank).await.refused("invalid");
    }
    assert_eq!(scene.counts().await["ready"], 0);
    for item in [json!({ "data": {} }), json!({ "reference": "A" }), json!({ "tags": ["eu"] })] {
        scene.admin.post(path, item).await.created();
    }
}

#[tokio::test]
async fn an_edit_cannot_empty_an_item() {
    let scene = Scene::new().await;
    scene.add(json!({ "data": 1, "reference": "A" })).await;
    let edit = async |change| scene.admin.patch("/items/1", change).await;
    edit(json!({ "data": null, "reference": null })).await.refused("invalid");
    edit(json!({ "data": null })).await.ok();
    edit(json!({ "reference": " " })).await.refused("invalid");
    edit(json!({ "reference": null, "set": { "a": 1 } })).await.ok();
    edit(json!({ "data": null })).await.refused("invalid");
    assert_eq!(scene.item(1).await["data"], json!({ "a": 1 }));

    let trigger = scene.add(json!({ "tags": ["eu"] })).await;
    scene
        .admin
        .patch(&format!("/items/{trigger}"), json!({ "data": null, "priority": 3 }))
        .await
        .ok();
}

#[tokio::test]
async fn a_kept_reference_can_be_freed_later() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let (admin, item) = (&scene.admin, json!({ "reference": "A/1" }));
    let path = "/queues/q/references?reference=A%2F1";
    let free = async || admin.keyed("once").delete(&format!("{path}&reason=Unpaid")).await;
    admin.delete(path).await.refused("conflict");
    scene.add(item.clone()).await;
    report(admin, 1, "complete", json!({})).await.ok();
    assert_eq!(admin.get(path).await.ok(), json!({ "reference": "A/1", "kept": false, "item": 1 }));
    admin.delete(path).await.refused("conflict");

    admin.delete("/items/1").await.expect(204);
    assert_eq!(admin.get(path).await.ok()["kept"], true);
    let refusal = admin.post("/queues/q/items", item.clone()).await.refused("duplicate_reference");
    assert!(refusal["detail"].as_str().unwrap().contains("muster queue free-reference"));
    admin.delete(&format!("{path}&queue_id=99")).await.refused("conflict");
    free().await.expect(204);
    scene.add(item.clone()).await;
    free().await.expect(204);
    admin.post("/queues/q/items", item).await.refused("duplicate_reference");

    let log = admin.get("/audit-log?search=reference.freed").await.ok();
    let [entry] = &log["items"].as_array().unwrap()[..] else { panic!("{log}") };
    assert_eq!(
        (&entry["before"]["reference"], &entry["reason"]),
        (&json!("A/1"), &json!("Unpaid"))
    );

    // A kept reference is named with what else goes, but does not by itself hold up a deletion.
    report(admin, 2, "complete", json!({})).await.ok();
    admin.delete("/items/2").await.expect(204);
    let waiting = scene.add(json!({ "reference": "B" })).await;
    let refusal = admin.delete("/queues/q").await.refused("in_use");
    assert!(refusal["detail"].as_str().unwrap().contains("keeps of 1 deleted item"), "{refusal}");
    admin.delete(&format!("/items/{waiting}")).await.expect(204);
    admin.delete("/queues/q").await.expect(204);
}

#[tokio::test]
async fn a_retry_leaves_the_attempts_that_remain_and_at_least_one() {
    let scene = Scene::with(json!({ "max_attempts": 3 })).await;
    let id = scene.add(json!({ "data": 1 })).await;
    for (attempt, allowed) in [(1, 3), (2, 3), (3, 4), (4, 5)] {
        assert_eq!(claim(&scene.run, json!({})).await, [id]);
        report(&scene.run, id, "fail", json!({ "attempt": attempt, "kind": "business" }))
            .await
            .ok();
        let item = report(&scene.admin, id, "retry", json!({})).await.ok();
        assert_eq!(
            (&item["attempts_used"], &item["max_attempts"]),
            (&json!(attempt), &json!(allowed))
        );
    }
}

#[tokio::test]
async fn deleting_keeps_the_reference_of_work_that_may_have_been_done() {
    for free in [false, true] {
        let scene = Scene::with(json!({ "unique_references": true })).await;
        let Scene { admin, run, .. } = &scene;
        let names =
            ["processed", "abandoned", "retried", "in progress", "collected", "failed", "new"];
        for name in names {
            scene.add(json!({ "reference": name })).await;
        }
        assert_eq!(claim(run, json!({ "count": 4 })).await, [1, 2, 3, 4]);
        assert_eq!(collect(run, json!({ "status": "new", "deny_writing": true })).await, [5]);
        report(run, 1, "complete", json!({ "attempt": 1 })).await.ok();
        for id in [2, 3] {
            admin.delete(&format!("/items/{id}/locks/write?force=true")).await.ok();
        }
        report(admin, 3, "retry", json!({})).await.ok();
        report(admin, 6, "fail", json!({ "kind": "business" })).await.ok();
        admin.get("/items/1?free_reference=true").await.refused("invalid");

        let mut freed = Vec::new();
        for (id, name) in (1..).zip(names) {
            admin
                .delete(&format!("/items/{id}?force=true&free_reference={free}"))
                .await
                .expect(204);
            let again = admin.post("/queues/q/items", json!({ "reference": name })).await;
            match again.status {
                201 => freed.push(name),
                _ => drop(again.refused("duplicate_reference")),
            }
        }
        assert_eq!(freed, if free { &names[..] } else { &names[5..] });
    }
}

#[tokio::test]
async fn an_edit_can_set_single_fields_and_the_history_keeps_the_data_from_before() {
    let scene = Scene::new().await;
    let (admin, before) = (&scene.admin, json!({ "amount": 120, "customer": "Ajax" }));
    scene.add(json!({ "data": before })).await;
    let after = json!({ "amount": 120, "customer": "Acme" });
    let set = json!({ "set": { "customer": "Acme" } });
    assert_eq!(admin.patch("/items/1", set.clone()).await.ok()["data"], after);
    assert_eq!(
        scene.last_event(admin, 1).await["edit"],
        json!({ "before": before, "after": after })
    );

    admin.patch("/items/1", json!({ "data": 1, "set": { "a": 1 } })).await.refused("invalid");
    let half = "x".repeat(600_000);
    admin.patch("/items/1", json!({ "set": { "a": half } })).await.ok();
    admin.patch("/items/1", json!({ "set": { "b": half } })).await.refused("too_large");
    admin.patch("/items/1", json!({ "data": [1] })).await.ok();
    admin.patch("/items/1", set).await.refused("invalid");
    admin.patch("/items/1", json!({ "priority": 3 })).await.ok();
    assert_eq!(scene.last_event(admin, 1).await.get("edit"), None);
}

#[tokio::test]
async fn a_history_of_large_edits_comes_in_pages_that_lose_none() {
    let scene = Scene::new().await;
    scene.add(json!({ "data": 0 })).await;
    for letter in ["a", "b", "c", "d", "e", "f"] {
        scene.admin.patch("/items/1", json!({ "data": letter.repeat(1_000_000) })).await.ok();
    }
    let first = scene.admin.get("/items/1/history").await.ok();
    let next = format!("/items/1/history?cursor={}", first["next"].as_str().unwrap());
    let second = scene.admin.get(&next).await.ok();
    let events = [&first, &second].into_iter().flat_map(|page| page["items"].as_array().unwrap());
    let letters = events.filter_map(|event| event["edit"]["after"].as_str()?.get(..1));
    assert_eq!((String::from_iter(letters).as_str(), &second["next"]), ("abcdef", &Value::Null));
}

#[tokio::test]
async fn a_failures_output_stays_until_the_item_is_tried_again() {
    let scene = Scene::with(json!({ "max_attempts": 2 })).await;
    let Scene { admin, run, .. } = &scene;
    scene.add(json!({ "data": 1 })).await;
    for (attempt, kept) in [(1, Value::Null), (2, json!(2))] {
        claim(run, json!({})).await;
        let failure = json!({ "attempt": attempt, "kind": "technical", "output": attempt });
        assert_eq!(report(run, 1, "fail", failure).await.ok()["output"], kept);
        assert_eq!(scene.last_event(admin, 1).await["output"], attempt);
    }
    // A bulk action loads no data, and must still put the output back.
    let resolve = json!({ "action": "resolve", "status": "failed", "ids": [1] });
    assert_eq!(admin.post("/queues/q/items/actions", resolve).await.ok()["done"], 1);
    assert_eq!(scene.item(1).await["output"], 2);
    assert_eq!(report(admin, 1, "retry", json!({})).await.ok()["output"], Value::Null);
    assert!(scene.server.database.holds("SELECT size = 1 FROM items").await);
}

#[tokio::test]
async fn a_new_reference_frees_the_old_one_only_if_no_work_may_have_been_done() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let begun = scene.add(json!({ "reference": "begun" })).await;
    claim(&scene.run, json!({})).await;
    scene.run.end_run(1).await;
    let fresh = scene.add(json!({ "reference": "fresh" })).await;
    for id in [begun, fresh] {
        scene
            .admin
            .patch(&format!("/items/{id}"), json!({ "reference": id.to_string() }))
            .await
            .ok();
    }
    let again = scene.admin.post("/queues/q/items", json!({ "reference": "begun" })).await;
    again.refused("duplicate_reference");
    scene.add(json!({ "reference": "fresh" })).await;
}

#[tokio::test]
async fn only_someone_who_can_read_the_data_can_set_a_field_of_it() {
    let scene = Scene::new().await;
    let (admin, set) = (&scene.admin, json!({ "set": { "b": 2 } }));
    let plain = format!("/items/{}", scene.add(json!({ "data": { "a": 1 } })).await);
    admin.put(&format!("{plain}/locks/read")).await.ok();
    scene.run.patch(&plain, set.clone()).await.refused("locked");

    admin.post("/vault", json!({ "name": "key", "kind": "aes" })).await.created();
    admin.post("/queues", json!({ "name": "sealed", "encryption_key": "key" })).await.created();
    let item = admin.post("/queues/sealed/items", json!({ "data": { "a": 1 } })).await.created();
    let sealed = format!("/items/{}", item["id"]);
    let kim = scene.server.user("kim", muster_model::access::Role::Developer).await;
    kim.patch(&sealed, set.clone()).await.refused("forbidden");
    assert_eq!(admin.patch(&sealed, set).await.ok()["data"], json!({ "a": 1, "b": 2 }));
}
