use reqwest::Method;

use super::*;

const MIB: usize = 1 << 20;

#[tokio::test]
async fn input_past_a_limit_is_refused_with_the_limit_and_changes_nothing() {
    let scene = Scene::new().await;
    let limit = |reply: Reply| reply.refused("too_large")["limit"].as_u64().unwrap() as usize;
    let id = scene.add(json!({ "data": "x".repeat(MIB - 2) })).await;
    assert_eq!(
        limit(scene.admin.post("/queues/q/items", json!({ "data": "x".repeat(MIB - 1) })).await),
        MIB
    );
    assert_eq!(
        limit(report(&scene.run, id, "complete", json!({ "output": "x".repeat(MIB) })).await),
        MIB
    );
    for levels in [65, 100_000] {
        let nested = format!(r#"{{"data": {}{}}}"#, "[".repeat(levels), "]".repeat(levels));
        assert_eq!(
            limit(scene.admin.send_bytes(Method::POST, "/queues/q/items", nested).await),
            64
        );
    }
    assert_eq!(
        limit(
            scene
                .admin
                .post("/queues/q/items/bulk", json!({ "items": vec![json!({}); 10_001] }))
                .await
        ),
        10_000
    );
    assert_eq!(
        limit(
            scene.run.post("/queues/q/claim", json!({ "rule": "exactly", "count": 10_001 })).await
        ),
        10_000
    );
    assert_eq!(
        limit(
            scene
                .admin
                .send_bytes(Method::POST, "/queues/q/items/bulk", vec![b' '; 32 * MIB + 1])
                .await
        ),
        32 * MIB
    );
    assert_eq!(
        limit(
            scene.admin.send_bytes(Method::PUT, "/items/1/files/big", vec![0; 50 * MIB + 1]).await
        ),
        50 * MIB
    );
    assert_eq!(scene.counts().await["ready"], 1);
    assert_eq!(scene.history(id).await, ["added"]);
}

#[tokio::test]
async fn past_ten_thousand_matches_all_is_refused_and_up_to_returns_fewer() {
    let scene = Scene::new().await;
    scene.add_many(10_000).await;
    let extra = scene.add_many(2).await;
    let problem = scene
        .run
        .post("/queues/q/claim", json!({ "rule": "all", "complete": [{ "id": extra[0] }] }))
        .await
        .refused("too_large");
    assert_eq!(
        (&problem["limit"], &scene.counts().await["ready"]),
        (&json!(10_000), &json!(10_002))
    );
    assert_eq!(claim(&scene.run, json!({ "count": 50_000 })).await.len(), 10_000);
    assert_eq!(claim(&scene.run, json!({ "rule": "all" })).await, extra);
    scene.run.end_run(1).await;
    assert_eq!(scene.counts().await["abandoned"], 10_002);
}

#[tokio::test]
async fn past_thirty_two_mebibytes_a_list_and_up_to_return_fewer() {
    let scene = Scene::new().await;
    let data = "x".repeat(MIB - 2);
    for _ in 0..33 {
        scene
            .admin
            .send_bytes(Method::POST, "/queues/q/items", format!(r#"{{"data":"{data}"}}"#))
            .await;
    }
    let page = scene.admin.get("/queues/q/items").await.ok();
    assert_eq!(
        (ids(&page).len(), &page["items"][31]["data"], page["next"].is_string()),
        (32, &json!(data), true)
    );
    for request in [json!({ "rule": "all" }), json!({ "rule": "exactly", "count": 33 })] {
        assert_eq!(
            scene.run.post("/queues/q/claim", request).await.refused("too_large")["limit"],
            32 * MIB
        );
    }
    assert_eq!(claim(&scene.run, json!({ "count": 100 })).await.len(), 32);
}

#[tokio::test]
async fn bad_input_is_refused_with_its_field() {
    let scene = Scene::new().await;
    scene.add(json!({})).await;
    let bodies = [
        ("/queues", json!({}), "name"),
        ("/queues", json!({ "name": "a\0" }), "name"),
        ("/queues", json!({ "name": "a", "retry_delay_ms": i64::MAX }), "retry_delay_ms"),
        ("/queues/q/items", json!({ "colour": 1 }), "colour"),
        ("/queues/q/items", json!({ "priority": 1_i64 << 40 }), "priority"),
        ("/queues/q/items", json!({ "reference": "\0" }), "reference"),
        ("/queues/q/items", json!({ "tags": ["\0"] }), "tags"),
        ("/queues/q/items", json!({ "deadline": "tomorrow" }), "deadline"),
        ("/queues/q/items", json!({ "not_before": "-9999-01-01T00:00:00Z" }), "not_before"),
        ("/queues/q/items/bulk", json!({ "items": [{}, { "tags": 1 }] }), "items[1].tags"),
        ("/items/1/fail", json!({}), "kind"),
    ];
    for (path, body, field) in bodies {
        assert_eq!(
            scene.admin.post(path, body.clone()).await.refused("invalid")["field"],
            field,
            "{body}"
        );
    }
    for (body, field) in [
        (json!({ "timeout_ms": -2 }), "timeout_ms"),
        (json!({ "count": 0 }), "count"),
        (json!({ "rule": "most" }), "rule"),
    ] {
        assert_eq!(
            scene.run.post("/queues/q/claim", body).await.refused("invalid")["field"],
            field
        );
    }
    for (query, field) in [
        ("limit=1001", "limit"),
        ("cursor=zz", "cursor"),
        ("status=lost", "status[0]"),
        ("size=1", "size"),
        ("reference=%00", "reference"),
    ] {
        assert_eq!(
            scene.admin.get(&format!("/queues/q/items?{query}")).await.refused("invalid")["field"],
            field
        );
    }
    for body in [&b"{"[..], b"\xff", b"[1]", b"{} {}"] {
        scene.admin.send_bytes(Method::POST, "/queues/q/items", body).await.refused("invalid");
    }
    for path in [
        "/items/x",
        "/items/99999999999999999999",
        "/queues/%00",
        "/queues/%ff",
        "/items/1/files/%00",
    ] {
        assert!(matches!(scene.admin.get(path).await.status, 400 | 404), "{path}");
    }
    assert_eq!(claim(&scene.run, json!({ "timeout_ms": i64::MAX })).await, [1]);
    scene.admin.with_token("nonsense").get("/queues").await.refused("unauthenticated");
}
