use muster_model::access::Role;
use muster_testing::{Api, Reply, TestServer};
use reqwest::Method;
use serde_json::json;

async fn set_role(admin: &Api, login: &str, role: &str) -> Reply {
    Reply::to(
        admin.request(Method::PUT, &format!("/members/{login}")).json(&json!({ "role": role })),
    )
    .await
}

#[tokio::test]
async fn a_changed_role_counts_at_once_on_every_server_and_is_audited() {
    let server = TestServer::start().await;
    let other = server.sibling().await;
    let kim = server.user("kim", Role::Developer).await.at(&other.url);
    kim.post("/queues", json!({ "name": "one" })).await.created();
    set_role(&server.admin, "kim", "viewer").await.ok();
    kim.post("/queues", json!({ "name": "two" })).await.refused("forbidden");

    let log = server.admin.get("/audit-log?search=MEMBER.CHANGED").await.ok();
    let [entry] = &log["items"].as_array().unwrap()[..] else { panic!("{log}") };
    assert_eq!((&entry["actor"]["name"], &entry["subject"]), (&json!("admin"), &json!("kim")));
    assert_eq!(
        (&entry["before"]["role"], &entry["after"]["role"]),
        (&json!("developer"), &json!("viewer"))
    );
}

#[tokio::test]
async fn the_last_admin_cannot_go() {
    let server = TestServer::start().await;
    // Neither of these could run the workspace.
    server
        .admin
        .post("/service-accounts", json!({ "name": "erp", "role": "admin" }))
        .await
        .created();
    server.user("gone", Role::Admin).await;
    server.admin.patch("/users/gone", json!({ "disabled": true })).await.ok();

    set_role(&server.admin, "admin", "developer").await.refused("in_use");
    server.admin.delete("/members/admin").await.refused("in_use");
    server.admin.patch("/users/admin", json!({ "server_admin": false })).await.refused("in_use");
    server.user_in("finance", "lee", Role::Admin).await;
    let refusal =
        server.admin.patch("/users/lee", json!({ "disabled": true })).await.refused("in_use");
    assert!(refusal["detail"].as_str().unwrap().contains("finance"));
}

#[tokio::test]
async fn of_two_admins_who_remove_each_other_one_stays() {
    let server = TestServer::start().await;
    let kim = server.user("kim", Role::Admin).await;
    let (one, other) =
        tokio::join!(server.admin.delete("/members/kim"), kim.delete("/members/admin"));
    assert_eq!([one.status, other.status].iter().filter(|status| **status == 204).count(), 1);
}

#[tokio::test]
async fn coming_back_revives_no_token_and_no_grant() {
    let server = TestServer::start().await;
    let kim = server.user("kim", Role::Viewer).await;
    let grants = json!([{ "kind": "user", "name": "kim" }]);
    server
        .admin
        .post("/host-groups", json!({ "name": "office", "grants": grants }))
        .await
        .created();
    server
        .admin
        .post("/vault", json!({ "name": "key", "kind": "aes", "grants": grants }))
        .await
        .created();
    server.admin.send_bytes(Method::POST, "/robots", super::package("payer")).await.created();
    server.admin.patch("/robots/payer", json!({ "publishers": grants })).await.ok();
    server.admin.delete("/members/kim").await.expect(204);
    set_role(&server.admin, "kim", "viewer").await.ok();
    kim.get("/me").await.refused("unauthenticated");
    for path in ["/host-groups/office", "/vault/key"] {
        assert_eq!(server.admin.get(path).await.ok()["grants"], json!([]));
    }
    assert_eq!(
        server.admin.get("/robots/payer").await.ok()["publishers"],
        json!([{ "kind": "user", "name": "admin" }])
    );
    set_role(&server.admin, "nobody", "viewer").await.refused("not_found");
}

#[tokio::test]
async fn a_workspace_starts_with_its_creator_and_shows_no_other_members() {
    let server = TestServer::start().await;
    server.user("kim", Role::Viewer).await;
    server
        .admin
        .post("/workspaces", json!({ "name": "Finance", "time_zone": "Mars" }))
        .await
        .refused("invalid");
    server
        .admin
        .post("/workspaces", json!({ "name": "Finance", "time_zone": "Europe/Berlin" }))
        .await
        .created();
    server.admin.post("/workspaces", json!({ "name": "FINANCE" })).await.refused("duplicate_name");

    let there = server
        .admin
        .with_token(&server.engine.local("finance").await.unwrap().token("admin").await.unwrap());
    let only =
        json!([{ "login": "admin", "full_name": "admin", "role": "admin", "disabled": false }]);
    assert_eq!(there.get("/members").await.ok()["items"], only);
    there
        .patch("/workspace", json!({ "time_zone": "UTC", "revision": 7 }))
        .await
        .refused("conflict");
    assert_eq!(there.get("/workspace").await.ok()["time_zone"], "Europe/Berlin");
}
