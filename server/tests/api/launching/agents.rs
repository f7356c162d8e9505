use std::time::Duration;

use super::*;

/// A server whose account `a` has yet to be given run 1, the agent, and the path at which it polls.
async fn with_a_run_owed(slots: i32) -> (TestServer, Api, String) {
    let server = TestServer::start().await;
    let agent = furnish(&server).await;
    let poll = online(&agent, "a", slots, false).await;
    server.admin.post("/runs", launch(json!({}))).await.created();
    (server, agent, poll)
}

#[tokio::test]
async fn a_run_is_given_again_only_while_the_agent_does_not_know_it() {
    let (server, agent, poll) = with_a_run_owed(2).await;
    for _ in 0..2 {
        assert_eq!(agent.post(&poll, json!({ "session": "a" })).await.ok()["start"][0]["run"], 1);
    }
    server.admin.post("/runs", launch(json!({}))).await.created();
    let orders = agent.post(&poll, json!({ "session": "a", "running": [1] })).await.ok();
    assert_eq!(orders["start"].as_array().unwrap().len(), 1);

    let robot = agent.with_token(orders["start"][0]["token"].as_str().unwrap());
    robot.post("/runs/2/end", json!({})).await.refused("forbidden");
    robot.post("/agent/runs/2/end", json!({})).await.refused("forbidden");
    agent.get("/queues").await.refused("forbidden");
}

#[tokio::test]
async fn a_run_that_is_stopped_after_its_hand_over_was_lost_comes_with_the_order_to_kill_it() {
    let (server, agent, poll) = with_a_run_owed(1).await;
    assert_eq!(agent.post(&poll, json!({ "session": "a" })).await.ok()["kill"], json!([]));
    server.admin.post("/runs/1/stop", json!({})).await.ok();
    let orders = agent.post(&poll, json!({ "session": "a" })).await.ok();
    assert_eq!((&orders["start"][0]["run"], &orders["kill"]), (&json!(1), &json!([1])));
}

#[tokio::test]
async fn a_key_reaches_only_its_own_group() {
    let (server, agent, poll) = with_a_run_owed(1).await;
    agent.post(&poll, json!({ "session": "a" })).await.ok();

    server.admin.post("/host-groups", json!({ "name": "other" })).await.created();
    let key = server.admin.post("/host-groups/other/agent-keys", json!({})).await.created();
    let other = agent.with_token(key["token"].as_str().unwrap());
    other.get("/agent/runs/1/package").await.refused("not_found");
    other.post("/agent/runs/1/end", json!({})).await.refused("not_found");
    other.post(&poll, json!({ "session": "a" })).await.refused("conflict");
    other.post("/agent/hello", hello("A", 1, false)).await.refused("in_use");
}

#[tokio::test]
async fn a_run_that_its_account_never_starts_is_lost_with_its_lease() {
    let server = TestServer::start().await;
    online(&furnish(&server).await, "a", 1, false).await;
    for _ in 0..2 {
        server.admin.post("/runs", launch(json!({}))).await.created();
    }
    server.database.set_clock_ahead(Duration::from_secs(100)).await;
    let lost = until(&server.admin, "/runs/1", "/state", "lost").await;
    assert_eq!(lost["reason"], "Its account never started it.");
    until(&server.admin, "/runs/2", "/account", "a").await;
}

#[tokio::test]
async fn a_robot_that_needs_a_gui_waits_for_one_and_holds_up_no_other() {
    let server = TestServer::start().await;
    let (agent, admin) = (furnish(&server).await, &server.admin);
    publish(admin, "2", "gui = true").await.created();
    online(&agent, "plain", 5, false).await;
    let waiting = admin.post("/runs", launch(json!({}))).await.created();
    assert_eq!(waiting["waiting"], json!([{ "account": "plain", "reason": "no_gui" }]));
    let passing = admin.post("/runs", launch(json!({ "version": "1" }))).await.created();
    assert_eq!(passing["account"], "plain");
    online(&agent, "desk", 1, true).await;
    until(admin, "/runs/1", "/account", "desk").await;
}

#[tokio::test]
async fn draining_moves_a_run_that_has_not_begun() {
    let server = TestServer::start().await;
    let (agent, admin) = (furnish(&server).await, &server.admin);
    online(&agent, "roomy", 3, false).await;
    online(&agent, "small", 1, false).await;
    assert_eq!(admin.post("/runs", launch(json!({}))).await.created()["account"], "roomy");
    admin.patch("/accounts/1", json!({ "draining": true })).await.ok();
    assert_eq!(until(admin, "/runs/1", "/account", "small").await["stopping"], false);
    let next = admin.post("/runs", launch(json!({}))).await.created();
    assert_eq!(next["waiting"][0], json!({ "account": "roomy", "reason": "draining" }));
}
