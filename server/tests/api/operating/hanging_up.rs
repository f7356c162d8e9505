//! Callers who leave while Postgres is still at their request.

use sqlx::{Connection, PgConnection};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::*;

const AT_THE_GATE: &str = "wait_event = 'advisory'";

/// Holds up the commit of each such `change`, until the returned connection is closed.
async fn gate_before_commit(server: &TestServer, change: &str) -> PgConnection {
    let trap = format!(
        "CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$
         BEGIN PERFORM pg_advisory_xact_lock_shared(99); RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER trap AFTER {change} INITIALLY DEFERRED
         FOR EACH ROW EXECUTE FUNCTION trap()"
    );
    server.database.gate(&trap).await
}

async fn hang_up_at_the_gate(server: &TestServer, request: JoinHandle<impl Sized>) {
    server.database.until_connections(1, AT_THE_GATE).await;
    request.abort();
    until_metric(server, "muster_http_requests_in_flight 0").await;
}

#[tokio::test]
async fn an_agent_that_leaves_as_its_poll_begins_goes_offline_at_once() {
    let server = TestServer::start().await;
    let agent = furnish(&server).await;
    let poll = online(&agent, "a", 1, false).await;
    let gate = gate_before_commit(&server, "UPDATE OF polls ON accounts").await;
    hang_up_at_the_gate(&server, in_background(&agent, &poll, json!({ "session": "a" }))).await;
    gate.close().await.unwrap();

    server.database.until("SELECT NOT online FROM accounts").await;
    // Silence would take it offline too, but would leave it as last seen long ago.
    assert!(server.database.holds("SELECT seen_at > now() - interval '25 s' FROM accounts").await);
}

#[tokio::test]
async fn a_waiter_that_leaves_as_it_joins_a_line_gives_up_its_place() {
    let server = TestServer::start().await;
    let (holder, waiter) = (server.admin.open_run("a").await, server.admin.open_run("b").await);
    holder.post("/locks/acquire", json!({ "name": "erp" })).await.ok();
    let gate = gate_before_commit(&server, "INSERT ON lock_waiters").await;
    let wait = json!({ "name": "erp", "timeout_ms": -1 });
    hang_up_at_the_gate(&server, in_background(&waiter, "/locks/acquire", wait)).await;
    // Giving it up waits for the commit that makes it.
    server.database.until_connections(2, AT_THE_GATE).await;
    gate.close().await.unwrap();
    server
        .database
        .until("SELECT count(*) = 1 FROM lock_waiters WHERE alive_until < clock()")
        .await;
}

#[tokio::test]
async fn notes_are_added_with_their_items() {
    let server = TestServer::start().await;
    server.admin.post("/queues", json!({ "name": "q" })).await.created();
    let gate = gate_before_commit(&server, "INSERT ON item_bodies").await;
    let items = json!([{ "Progress": "Fresh" }, {}, { "Progress": "Fresh" }]);
    let body = json!({ "queueName": "q", "commitType": "AllOrNothing", "queueItems": items });
    let path = "uipath/default/orchestrator_/odata/Queues/UiPathODataSvc.BulkAddQueueItems";
    let url = format!("{}/{path}", server.url);
    let request = reqwest::Client::new().post(url).bearer_auth(server.admin.token()).json(&body);
    hang_up_at_the_gate(&server, tokio::spawn(request.send())).await;
    gate.close().await.unwrap();

    let noted = async || server.admin.get("/queues/q/items?progress=Fresh").await.ok();
    eventually(noted, |page| page["items"].as_array().unwrap().len() == 2).await;
    let all = server.admin.get("/queues/q/items").await.ok();
    let notes = Vec::from_iter(all["items"].as_array().unwrap().iter().map(|it| &it["progress"]));
    assert_eq!(json!(notes), json!(["Fresh", null, "Fresh"]));
}

#[tokio::test]
async fn a_statement_that_nobody_waits_for_does_not_keep_its_connection() {
    let server = TestServer::start().await;
    server.admin.post("/queues", json!({ "name": "q" })).await.created();
    let mut busy = server.database.connect().await;
    let hold_the_queue = sqlx::query("SELECT pg_advisory_lock(2, id::integer) FROM queues");
    hold_the_queue.execute(&mut busy).await.unwrap();
    let delete = json!({ "action": "delete", "ids": [1] });
    hang_up_at_the_gate(&server, in_background(&server.admin, "/queues/q/items/actions", delete))
        .await;
    server.database.until_connections(0, AT_THE_GATE).await;
}

#[tokio::test]
async fn a_resent_change_of_access_answers_only_once_every_server_has_forgotten_the_old() {
    let server = TestServer::start().await;
    let issued = server.admin.post("/tokens", json!({ "name": "Laptop" })).await.created();
    let gate = gate_before_commit(&server, "INSERT ON request_keys").await;
    let revoke = || {
        let (admin, path) = (server.admin.keyed("once"), format!("/tokens/{}", issued["id"]));
        tokio::spawn(async move { admin.delete(&path).await })
    };
    hang_up_at_the_gate(&server, revoke()).await;
    let (resent, before_the_commit) = (revoke(), Instant::now());
    gate.close().await.unwrap();
    resent.await.unwrap().expect(204);
    // For this long a server that has missed the notice may trust what it knows.
    assert!(before_the_commit.elapsed() >= Duration::from_millis(200));
}
