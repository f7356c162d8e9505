use reqwest::Method;

use super::*;

#[tokio::test]
async fn data_comes_back_as_it_was_sent() {
    let scene = Scene::new().await;
    let data =
        r#"{"z": 123456789012345678901234567890.10, "a": [1e999, "\u0000", "\ud800"], "z": null}"#;
    let added = scene
        .admin
        .send_bytes(Method::POST, "/queues/q/items", format!(r#"{{"data": {data}}}"#))
        .await;
    assert_eq!(added.status, 201);
    let listed = scene.admin.get("/queues/q/items").await;
    let claimed = scene.run.post("/queues/q/claim", json!({})).await;
    for reply in [added, listed, claimed] {
        assert!(reply.text.contains(data), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_new_item_has_its_defaults() {
    let scene = Scene::with(json!({ "max_attempts": 3 })).await;
    let mut item = scene
        .item(scene.add(json!({ "data": "x", "tags": [" a ", "a", "", "b\"\\,{"] })).await)
        .await;
    assert_eq!(item["created_at"].take(), item["updated_at"].take());
    let expected = json!({
        "id": 1, "queue": "q", "data": "x", "reference": null, "tags": ["a", "b\"\\,{"], "priority": 2, "status": "new",
        "progress": null, "attempt": 0, "attempts_used": 0, "max_attempts": 3, "not_before": null, "deadline": null,
        "output": null, "error": null, "read_lock": null, "write_lock": null, "created_at": null, "updated_at": null, "revision": 1,
    });
    assert_eq!(item, expected);
}

#[tokio::test]
async fn a_bulk_add_is_all_or_nothing_unless_asked_for_each() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let items = json!([{ "reference": "a" }, { "reference": "a" }, { "max_attempts": 0 }, { "reference": "b" }]);
    let problem = scene
        .admin
        .post("/queues/q/items/bulk", json!({ "items": items }))
        .await
        .refused("duplicate_reference");
    assert_eq!(problem["field"], "items[1].reference");
    assert_eq!(scene.counts().await["new"], 0);

    let answer = scene
        .admin
        .post("/queues/q/items/bulk", json!({ "items": items, "mode": "each" }))
        .await
        .ok();
    let codes: Vec<_> = answer["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|outcome| outcome["code"].as_str())
        .collect();
    assert_eq!(codes, [None, Some("duplicate_reference"), Some("invalid"), None]);
    assert_eq!(scene.counts().await["new"], 2);
}

#[tokio::test]
async fn twenty_clients_that_add_one_unique_reference_add_one_item() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let sibling = scene.server.sibling().await;
    let clients = [&scene.admin, &sibling.admin].into_iter().cycle().take(20);
    let adds: Vec<_> = clients
        .map(|client| in_background(client, "/queues/q/items", json!({ "reference": "INV-1" })))
        .collect();
    let mut statuses = Vec::new();
    for add in adds {
        statuses.push(add.await.unwrap().status);
    }
    statuses.sort();
    assert_eq!(statuses, [[201].as_slice(), &[409; 19]].concat());
    assert_eq!(scene.counts().await["new"], 1);
}

#[tokio::test]
async fn an_edit_or_a_delete_frees_a_unique_reference() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let (a, b) = (
        scene.add(json!({ "reference": "a" })).await,
        scene.add(json!({ "reference": "b" })).await,
    );
    scene
        .admin
        .patch(&format!("/items/{a}"), json!({ "reference": "b" }))
        .await
        .refused("duplicate_reference");
    scene.admin.patch(&format!("/items/{a}"), json!({ "reference": "c" })).await.ok();
    scene.admin.delete(&format!("/items/{b}")).await.expect(204);
    scene.add(json!({ "reference": "a" })).await;
    scene.add(json!({ "reference": "b" })).await;
    scene
        .admin
        .post("/queues/q/items", json!({ "reference": "c" }))
        .await
        .refused("duplicate_reference");
}

#[tokio::test]
async fn a_schema_guards_adds_and_edits() {
    let schema = json!({ "type": "object", "required": ["total"], "properties": { "total": { "type": "number" } } });
    let scene = Scene::with(json!({ "schema": schema })).await;
    let problem = scene
        .admin
        .post("/queues/q/items", json!({ "data": { "total": "many" } }))
        .await
        .refused("invalid");
    assert!(problem["detail"].as_str().unwrap().contains("/total"), "{problem}");
    let id = scene.add(json!({ "data": { "total": 1 } })).await;
    scene.admin.patch(&format!("/items/{id}"), json!({ "data": {} })).await.refused("invalid");

    scene
        .admin
        .patch("/queues/q", json!({ "schema": { "type": "nonsense" } }))
        .await
        .refused("invalid");
    let fetching = json!({ "$ref": format!("{}/api/v1/openapi.json", scene.server.url) });
    scene.admin.patch("/queues/q", json!({ "schema": fetching })).await.refused("invalid");
    scene.admin.patch("/queues/q", json!({ "schema": null })).await.ok();
    scene.add(json!({ "data": 1 })).await;
}

#[tokio::test]
async fn a_bad_request_does_not_fail_those_it_is_merged_with() {
    let scene = Scene::new().await;
    let refuse_one = "ALTER TABLE item_bodies ADD CHECK (data <> '13')";
    scene.server.database.execute(refuse_one).await;
    let adds: Vec<_> = (0..40)
        .map(|n| in_background(&scene.admin, "/queues/q/items", json!({ "data": n })))
        .collect();
    for (n, add) in adds.into_iter().enumerate() {
        assert_eq!(add.await.unwrap().status == 201, n != 13);
    }
    assert_eq!(scene.counts().await["new"], 39);
}

#[tokio::test]
async fn many_items_at_once_are_stored_as_a_few_are() {
    let scene = Scene::new().await;
    let odd = [r#"a"b"#, r"c\", "NULL", "{d,e}", "f g", "é'$1"];
    let item = |n: usize| {
        json!({
            "data": { "n": n }, "priority": n % 3, "tags": odd[n % 7..].to_vec(), "max_attempts": 1 + n % 2,
            "reference": n.is_multiple_of(2).then(|| odd[n % 6]),
            "deadline": n.is_multiple_of(5).then_some("2999-01-01T00:00:00Z"),
            "not_before": n.is_multiple_of(11).then_some("2998-01-01T00:00:00Z"),
        })
    };
    for items in [Vec::from_iter((0..420).map(item)), vec![item(0); 420]] {
        let mut stored = Vec::new();
        for batch in [420, 60] {
            for items in items.chunks(batch) {
                scene.admin.post("/queues/q/items/bulk", json!({ "items": items })).await.ok();
            }
            let latest = scene.admin.get("/queues/q/items?sort=created_desc&limit=420").await.ok();
            let mut listed = latest["items"].as_array().unwrap().clone();
            for item in &mut listed {
                item.as_object_mut()
                    .unwrap()
                    .retain(|name, _| name != "id" && !name.ends_with("_at"));
            }
            stored.push(listed);
        }
        assert_eq!(stored[0][419]["reference"], odd[0]);
        assert_eq!(stored[0], stored[1]);
    }
    let tagged = (0..420).filter(|n| n % 7 <= 1 && n % 11 != 0).count();
    assert_eq!(
        claim(&scene.run, json!({ "tags": [odd[1]], "count": 1000 })).await.len(),
        2 * tagged
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn queues_that_add_at_once_share_no_id() {
    let scene = Scene::new().await;
    let mut adders = tokio::task::JoinSet::new();
    for queue in 0..12 {
        let admin = scene.admin.clone();
        adders.spawn(async move {
            admin.post("/queues", json!({ "name": format!("q{queue}") })).await.created();
            let mut added = Vec::new();
            for count in 1..30 {
                let bulk = json!({ "items": vec![json!({}); count] });
                added.extend(ids(&admin
                    .post(&format!("/queues/q{queue}/items/bulk"), bulk)
                    .await
                    .ok()));
            }
            assert!(added.is_sorted());
            added
        });
    }
    let added = std::collections::HashSet::<i64>::from_iter(adders.join_all().await.concat());
    assert_eq!(added.len(), 12 * (1..30).sum::<usize>());
}
