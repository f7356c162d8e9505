use super::*;

#[tokio::test]
async fn revoking_a_token_disarms_the_runs_that_it_opened() {
    let scene = Scene::new().await;
    let issued = scene.admin.post("/tokens", json!({ "name": "laptop" })).await.created();
    let run =
        scene.admin.with_token(issued["token"].as_str().unwrap()).open_run("on the laptop").await;
    let waiter = scene.waiting_claim(&run, json!({})).await;
    scene.admin.delete(&format!("/tokens/{}", issued["id"])).await.expect(204);
    waiter.await.unwrap().refused("unauthenticated");
    run.get("/queues").await.refused("unauthenticated");
    scene.run.get("/queues").await.ok();
}

#[tokio::test]
async fn a_secret_that_a_run_has_read_stays_masked_once_its_grant_and_value_are_gone() {
    let scene = Scene::new().await;
    let entry = json!({ "name": "api", "kind": "text", "value": "hunter22", "grants": [{ "kind": "user", "name": "admin" }] });
    scene.admin.post("/vault", entry).await.created();
    scene.run.get("/vault/api/value").await.ok();
    scene.admin.delete("/vault/api").await.expect(204);
    let log = format!("/runs/{}/log", scene.run.run_id);
    let printed = scene
        .run
        .post(&log, json!({ "lines": [{ "source": "stdout", "text": "key hunter22" }] }))
        .await;
    assert!(printed.status < 300, "{printed:?}");
    assert_eq!(scene.admin.get(&log).await.ok()["items"][0]["text"], "key •••");
}

#[tokio::test]
async fn no_kind_of_token_is_made_already_expired() {
    let Scene { admin, server: _server, .. } = Scene::new().await;
    admin.post("/host-groups", json!({ "name": "hosts" })).await.created();
    for path in ["/tokens", "/host-groups/hosts/agent-keys"] {
        admin
            .post(path, json!({ "name": "old", "expires_at": in_ms(-1) }))
            .await
            .refused("invalid");
    }
}
