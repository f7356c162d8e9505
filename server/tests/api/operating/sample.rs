//! Sample data with something of every kind that Muster stores, and the requests that show it.

use muster_model::access::Role;

use super::*;

const FAR: &str = "2999-01-01T00:00:00Z";

/// Returns the paths that show it all to the admin.
pub async fn furnish_with_everything(server: &TestServer) -> Vec<String> {
    let admin = &server.admin;
    let agent = furnish(server).await;
    server.user_in("other", "stranger", Role::Admin).await;
    let create = async |path: &str, body| admin.post(path, body).await.created();
    create(
        "/users",
        json!({ "login": "sample", "role": "viewer", "password": "a sample password" }),
    )
    .await;
    create("/service-accounts", json!({ "name": "feeder", "role": "operator" })).await;
    create("/tokens", json!({ "name": "feed", "service_account": "feeder", "expires_at": FAR }))
        .await;
    create("/webhooks", json!({ "url": "https://alerts.example/hook", "enabled": false })).await;
    admin
        .post("/locks/acquire", json!({ "name": "portal", "owner": "month end", "seats": 2 }))
        .await
        .ok();

    let mut paths = [items(admin).await, encrypted(admin).await].concat();
    imported(server).await;
    let condition = json!({ "name": "rule", "queue": "work", "first_launch": 100, "tags": ["eu"] });
    create("/launch-conditions", launch(condition)).await;
    let schedule = json!({ "name": "leap", "cron": "0 6 29 2 *", "time_zone": "Europe/Berlin" });
    create("/schedules", launch(schedule)).await;
    let poll = online(&agent, "a", 1, false).await;
    let run = create("/runs", launch(json!({}))).await["id"].clone();
    agent.post(&poll, json!({ "session": "a" })).await.ok();
    agent.post(&format!("/agent/runs/{run}/end"), json!({ "exit_code": 3 })).await.ok();
    agent.post(&poll.replace("poll", "goodbye"), json!({ "session": "a" })).await.expect(204);
    paths.push(format!("/runs/{run}/log"));
    let lists = "queues locks locks/items vault robots robots/bot/versions robots/bot/versions/1/package \
        host-groups host-groups/hosts/agent-keys accounts runs launch-conditions schedules webhooks \
        tokens?all=true members service-accounts users workspaces audit-log?limit=1000";
    paths.extend(lists.split(' ').map(|list| format!("/{list}")));
    paths
}

/// As the console does it, so that the queue remembers the column too.
async fn imported(server: &TestServer) {
    server.admin.post("/queues", json!({ "name": "sheet" })).await.created();
    let caller = server.engine.authenticate(server.admin.token()).await.unwrap();
    let caller = caller.having_seen(muster_model::Effect::digest(&[]));
    let mut file = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut file, b"Order\nB-7\n").unwrap();
    let options = serde_json::from_value(json!({ "reference_column": "Order" })).unwrap();
    server.engine.import_items(&caller, "sheet", file, options).await.unwrap();
}

/// One on each shelf.
async fn items(admin: &Api) -> Vec<String> {
    let settings = json!({
        "unique_references": true, "max_attempts": 2, "retry_delay_ms": 1000, "schema": { "type": "object" },
        "allowed": [{ "kind": "robot", "name": "bot" }],
    });
    admin.patch("/queues/work", settings).await.ok();
    let item = |number| json!({ "data": { "n": number, "text": "Müller\t\\N\n" }, "reference": format!("00{number}"), "tags": ["eu"] });
    let mut items = Vec::from_iter((1..=7).map(item));
    (items[5]["not_before"], items[6]["deadline"], items[6]["priority"]) =
        (json!(FAR), json!(FAR), json!(1));
    admin.post("/queues/work/items/bulk", json!({ "items": items })).await.ok();
    let (lost, holder) = (admin.open_run("lost").await, admin.open_run("holder").await);
    lost.post("/queues/work/claim", json!({ "count": 3 })).await.ok();
    lost.send_bytes(Method::PUT, "/items/1/files/scan.txt", "a sample scan").await.ok();
    lost.post("/items/1/complete", json!({ "attempt": 1, "output": { "paid": 1.5 } })).await.ok();
    lost.post("/items/2/fail", json!({ "attempt": 1, "kind": "business", "message": "No order" }))
        .await
        .ok();
    lost.end_run(1).await;
    holder.post("/queues/work/claim", json!({})).await.ok();
    holder.post("/items/4/progress", json!({ "attempt": 1, "text": "half" })).await.ok();
    admin.put("/items/5/locks/write?reason=disputed").await.ok();
    let details =
        (1..=7).flat_map(|id| [format!("/items/{id}/history"), format!("/items/{id}/attempts")]);
    details.chain(["/queues/work/items".into(), "/items/1/files/scan.txt".into()]).collect()
}

async fn encrypted(admin: &Api) -> Vec<String> {
    let mut paths = Vec::new();
    for kind in ["aes", "rsa"] {
        admin.post("/vault", json!({ "name": kind, "kind": kind })).await.created();
        admin.post("/queues", json!({ "name": kind, "encryption_key": kind })).await.created();
        let item = admin
            .post(&format!("/queues/{kind}/items"), json!({ "data": "a sample secret" }))
            .await;
        let item = format!("/items/{}", item.created()["id"]);
        admin
            .send_bytes(Method::PUT, &format!("{item}/files/scan.txt"), "a sealed scan")
            .await
            .ok();
        admin.post(&format!("{item}/complete"), json!({ "output": "a sealed result" })).await.ok();
        paths.extend([format!("{item}/files/scan.txt"), item]);
    }
    let login = json!({ "username": "sample", "password": "not a real one" });
    for (kind, value) in [("text", json!("sample text")), ("login", login)] {
        let granted = json!([{ "kind": "user", "name": "admin" }]);
        admin
            .post(
                "/vault",
                json!({ "name": kind, "kind": kind, "value": value, "grants": granted }),
            )
            .await
            .created();
        paths.push(format!("/vault/{kind}/value"));
    }
    paths
}
