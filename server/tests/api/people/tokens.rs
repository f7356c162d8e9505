use std::time::Duration;

use chrono::TimeDelta;
use muster_model::access::Role;
use muster_testing::{TestServer, eventually};
use serde_json::json;

#[tokio::test]
async fn a_token_is_shown_once_and_only_its_owner_or_an_admin_revokes_it() {
    let server = TestServer::start().await;
    let (kim, lee) =
        (server.user("kim", Role::Viewer).await, server.user("lee", Role::Developer).await);
    let issued = kim.keyed("once").post("/tokens", json!({ "name": "Laptop" })).await.created();
    assert_eq!(
        kim.keyed("once").post("/tokens", json!({ "name": "Laptop" })).await.created(),
        issued
    );
    let (laptop, path) =
        (kim.with_token(issued["token"].as_str().unwrap()), format!("/tokens/{}", issued["id"]));
    assert_eq!(laptop.get("/me").await.ok()["user"]["login"], "kim");

    let listed = server.admin.get("/tokens?all=true").await.text;
    assert!(listed.contains("Laptop") && !listed.contains(laptop.token()));
    assert!(!lee.get("/tokens").await.text.contains("Laptop"));
    lee.get("/tokens?all=true").await.refused("forbidden");
    lee.delete(&path).await.refused("not_found");
    server.admin.delete(&path).await.expect(204);
    laptop.get("/me").await.refused("unauthenticated");
}

#[tokio::test]
async fn a_token_expires() {
    let server = TestServer::start().await;
    let now = server.engine.now().await.unwrap();
    server
        .admin
        .post("/tokens", json!({ "name": "Past", "expires_at": now }))
        .await
        .refused("invalid");
    let issued = server
        .admin
        .post("/tokens", json!({ "name": "Hour", "expires_at": now + TimeDelta::hours(1) }))
        .await
        .created();
    let brief = server.admin.with_token(issued["token"].as_str().unwrap());
    for later in [None, Some(now + TimeDelta::hours(2))] {
        brief
            .post("/tokens", json!({ "name": "Longer", "expires_at": later }))
            .await
            .refused("invalid");
    }
    brief
        .post("/tokens", json!({ "name": "Shorter", "expires_at": now + TimeDelta::minutes(30) }))
        .await
        .created();
    server.database.set_clock_ahead(Duration::from_secs(7200)).await;
    eventually(async || brief.get("/me").await.status, |status| *status == 401).await;
}

#[tokio::test]
async fn a_service_account_works_by_its_role_until_it_is_disabled() {
    let server = TestServer::start().await;
    server
        .admin
        .post("/service-accounts", json!({ "name": "ERP", "role": "developer" }))
        .await
        .created();
    server
        .admin
        .post("/service-accounts", json!({ "name": "erp", "role": "viewer" }))
        .await
        .refused("duplicate_name");
    let for_erp = json!({ "name": "Production", "service_account": "erp" });
    server
        .user("kim", Role::Developer)
        .await
        .post("/tokens", for_erp.clone())
        .await
        .refused("forbidden");
    let erp = server.admin.with_token(
        server.admin.post("/tokens", for_erp).await.created()["token"].as_str().unwrap(),
    );

    erp.post("/queues", json!({ "name": "invoices" })).await.created();
    erp.post("/tokens", json!({ "name": "One that outlives this" })).await.refused("forbidden");
    server.admin.patch("/service-accounts/erp", json!({ "disabled": true })).await.ok();
    erp.get("/queues").await.refused("unauthenticated");
}
