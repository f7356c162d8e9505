use std::time::Duration;

use muster_model::access::Role;

use super::*;

#[tokio::test]
async fn an_external_run_is_opened_once_and_ended_only_by_itself() {
    let server = TestServer::start().await;
    let (admin, body) = (&server.admin, json!({ "name": "script" }));
    let opened = admin.keyed("k").post("/runs/external", body.clone()).await.created();
    assert_eq!(admin.keyed("k").post("/runs/external", body).await.created(), opened);
    assert!(admin.get("/runs/1").await.ok().get("token").is_none());
    admin.post("/runs/external", json!({ "name": "x", "lease_ms": 999 })).await.refused("invalid");

    let run = admin.with_token(opened["token"].as_str().unwrap());
    for other in [admin, &admin.open_run("other").await] {
        other.post("/runs/1/end", json!({})).await.refused("forbidden");
    }
    run.get("/runs").await.refused("forbidden");
    let end = json!({ "exit_code": 3 });
    let ended = run.keyed("e").post("/runs/1/end", end.clone()).await.ok();
    assert_eq!((&ended["state"], &ended["exit_code"]), (&json!("failed"), &json!(3)));
    assert_eq!(run.keyed("e").post("/runs/1/end", end).await.ok(), ended);
    run.post("/runs/1/heartbeat", json!({})).await.refused("run_ended");
}

#[tokio::test]
async fn a_lease_lapses_unless_it_is_renewed() {
    let server = TestServer::start().await;
    let (renewed, _silent) = (server.admin.open_run("a").await, server.admin.open_run("b").await);
    server.database.set_clock_ahead(Duration::from_secs(400)).await;
    renewed.post("/runs/1/heartbeat", json!({})).await.ok();
    server.database.set_clock_ahead(Duration::from_secs(800)).await;
    until(&server.admin, "/runs/2", "/state", "lost").await;
    assert_eq!(server.admin.get("/runs/1").await.ok()["state"], "running");
}

#[tokio::test]
async fn after_an_outage_every_lease_starts_afresh() {
    let server = TestServer::start().await;
    server.admin.open_run("a").await;
    let an_hour_passes = "
        UPDATE pulse SET at = at - interval '1 hour';
        UPDATE runs SET lease_until = lease_until - interval '1 hour'";
    let server = server.restart_after(an_hour_passes).await;
    server.engine.reap_runs().await.unwrap();
    assert_eq!(server.admin.get("/runs/1").await.ok()["state"], "running");
}

#[tokio::test]
async fn a_run_that_ignores_being_killed_gets_no_more_time() {
    let server = TestServer::start().await;
    let run = server.admin.open_run("a").await;
    server.admin.post("/runs/1/stop", json!({ "kill": true })).await.ok();
    server.database.set_clock_ahead(Duration::from_secs(400)).await;
    assert_eq!(run.post("/runs/1/heartbeat", json!({})).await.ok()["killing"], true);
    server.database.set_clock_ahead(Duration::from_secs(800)).await;
    until(&server.admin, "/runs/1", "/state", "lost").await;
}

#[tokio::test]
async fn a_log_pages_both_ways_and_a_resend_adds_nothing() {
    let server = TestServer::start().await;
    let run = server.admin.open_run("a").await;
    for (offset, texts) in [(0, ["a", "b"]), (0, ["a", "b"]), (1, ["b", "c"])] {
        let lines = texts.map(|text| json!({ "source": "stdout", "text": text }));
        run.post("/runs/1/log", json!({ "offset": offset, "lines": lines })).await.expect(204);
    }
    for (query, expected) in [("", "abc"), ("tail=true&limit=2", "bc"), ("after=2", "c")] {
        let lines = list(&server.admin, &format!("/runs/1/log?{query}")).await;
        let texts: String = lines.iter().map(|line| line["text"].as_str().unwrap()).collect();
        assert_eq!(texts, expected);
    }
}

#[tokio::test]
async fn a_group_must_be_granted_for_every_way_of_launching() {
    let server = TestServer::start().await;
    furnish(&server).await;
    let dev = server.user("dev", Role::Developer).await;
    let ways = [
        ("/runs", json!({})),
        ("/launch-conditions", json!({ "name": "c", "queue": "work" })),
        ("/schedules", json!({ "name": "s", "cron": "0 0 * * *" })),
    ];
    assert_eq!(dev.get("/host-groups/hosts").await.ok()["granted"], false);
    for (path, body) in ways.clone() {
        assert_eq!(dev.post(path, launch(body)).await.refused("forbidden")["field"], "host_group");
    }
    let grants = json!({ "grants": [{ "kind": "user", "name": "DEV" }] });
    server.admin.patch("/host-groups/hosts", grants).await.ok();
    for (path, body) in ways {
        dev.post(path, launch(body)).await.created();
    }

    let stranger = server.user_in("other", "stranger", Role::Admin).await;
    for path in ["/runs/1", "/runs/1/log", "/launch-conditions/1", "/schedules/1", "/robots/bot"] {
        stranger.get(path).await.refused("not_found");
    }
    stranger.post("/runs", launch(json!({}))).await.refused("not_found");
}

#[tokio::test]
async fn inputs_are_checked_at_launch() {
    let server = TestServer::start().await;
    furnish(&server).await;
    publish(&server.admin, "2", "[inputs.n]\ntype = 'number'").await.created();
    for (inputs, field) in [
        (json!({}), "inputs.n"),
        (json!({ "n": "1" }), "inputs.n"),
        (json!({ "n": 1, "m": 1 }), "inputs.m"),
    ] {
        let start = server.admin.post("/runs", launch(json!({ "inputs": inputs }))).await;
        assert_eq!(start.refused("invalid")["field"], field);
    }
    server.admin.post("/runs", launch(json!({ "version": "1" }))).await.created();
}

#[tokio::test]
async fn runs_are_forgotten_ninety_days_after_their_end() {
    let server = TestServer::start().await;
    server.admin.open_run("old").await.end_run(1).await;
    server.database.set_clock_ahead(Duration::from_secs(91 * 86_400)).await;
    server.admin.open_run("new").await.end_run(1).await;
    // The worker prunes too, and a step that meets one of its steps may do nothing.
    let prune = async || {
        server.engine.prune_runs().await.unwrap();
        Vec::from_iter(list(&server.admin, "/runs").await.iter().map(|it| it["name"].clone()))
    };
    eventually(prune, |names| *names == ["new"]).await;
    assert_eq!(list(&server.admin, "/runs/2/log").await.len(), 1);
}
