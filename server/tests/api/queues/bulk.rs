use super::*;

async fn act(api: &Api, action: Value) -> Value {
    api.post("/queues/q/items/actions", action).await.ok()
}

#[tokio::test]
async fn an_action_covers_everything_that_matches_and_counts_what_it_passes_over() {
    let scene = Scene::new().await;
    let added = scene.add_many(6_000).await;
    claim(&scene.run, json!({ "count": 5_500 })).await;
    scene.run.end_run(1).await;
    let other = scene.admin.open_run("other").await;
    other.put(&format!("/items/{}/locks/write", added[0])).await.ok();

    let retry = json!({ "action": "retry", "matching": { "status": ["abandoned"] } });
    let mut preview = retry.clone();
    preview["preview"] = json!(true);
    assert_eq!(
        act(&scene.admin, preview).await,
        json!({ "matched": 5_500, "done": 0, "refused": [] })
    );
    let done = act(&scene.admin.keyed("k"), retry.clone()).await;
    assert_eq!(
        (&done["done"], &done["refused"][0]["code"], &done["refused"][0]["count"]),
        (&json!(5_499), &json!("locked"), &json!(1))
    );
    assert_eq!(act(&scene.admin.keyed("k"), retry.clone()).await, done);
    assert_eq!(scene.history(added[1]).await, ["added", "claimed", "abandoned", "retried"]);
    other.post("/queues/q/items/actions", retry).await.refused("forbidden");

    assert_eq!(
        act(&scene.admin, json!({ "action": "delete", "matching": { "search": "599" } })).await["done"],
        16
    );
    assert_eq!(
        act(
            &scene.admin,
            json!({ "action": "unlock", "lock": "write", "force": true, "ids": [added[0]] })
        )
        .await["done"],
        1
    );
    assert_eq!(
        act(
            &scene.admin,
            json!({ "action": "resolve", "status": "processed", "ids": [added[0], added[1]] })
        )
        .await["done"],
        1
    );
    let counts = scene.counts().await;
    assert_eq!((&counts["ready"], &counts["processed"]), (&json!(5_983), &json!(1)));
    scene
        .admin
        .post("/queues/q/items/actions", json!({ "action": "delete" }))
        .await
        .refused("invalid");
}

#[tokio::test]
async fn attention_groups_what_needs_a_person_and_locked_items_are_listed() {
    let scene = Scene::new().await;
    let added = scene.add_many(5).await;
    for (id, message) in added.iter().zip(["No order 17", "Portal down", "No order 4711"]) {
        report(&scene.run, *id, "fail", json!({ "kind": "business", "message": message }))
            .await
            .ok();
    }
    claim(&scene.run, json!({ "count": 2 })).await;
    scene.admin.put(&format!("/items/{}/locks/write?force=true", added[3])).await.ok();
    let overdue = scene.add(json!({ "deadline": in_ms(-1000) })).await;
    scene.add(json!({ "deadline": in_ms(HOUR_MS) })).await;

    let group = |count: i32, example: i64, message: Option<&str>| json!({ "queue": "q", "count": count, "example": example, "cause": message.map(|message| json!({ "kind": "business", "message": message })) });
    let expected = json!({
        "abandoned": [group(1, added[3], None)],
        "failures": [group(2, added[2], Some("No order 4711")), group(1, added[1], Some("Portal down"))],
        "missed_deadlines": [group(1, overdue, None)],
    });
    assert_eq!(scene.admin.get("/attention").await.ok(), expected);
    assert_eq!(ids(&scene.admin.get("/locks/items").await.ok()), added[3..]);
}

#[tokio::test]
async fn locking_a_processed_item_keeps_its_output() {
    let scene = Scene::new().await;
    let id = scene.add(json!({})).await;
    report(&scene.run, id, "complete", json!({ "output": "paid" })).await.ok();
    act(&scene.admin, json!({ "action": "lock", "lock": "read", "ids": [id] })).await;
    scene.admin.delete(&format!("/items/{id}/locks/read")).await.ok();
    assert_eq!(scene.item(id).await["output"], "paid");
}
