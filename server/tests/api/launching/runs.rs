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

#[tokio::test]
async fn a_kill_is_audited_as_one_and_a_stop_needs_the_state_that_was_seen() {
    let server = TestServer::start().await;
    let run = server.admin.open_run("a").await;
    let stop = async |body| server.admin.post("/runs/1/stop", body).await;
    let refusal = stop(json!({ "state": "pending" })).await.refused("conflict");
    assert_eq!(refusal["detail"], "Run 1 has begun in the meantime.");
    assert_eq!(server.admin.get("/runs/1").await.ok()["stopping"], false);
    stop(json!({ "state": "running" })).await.ok();
    stop(json!({ "kill": true })).await.ok();
    run.end_run(0).await;
    stop(json!({ "state": "running" })).await.refused("conflict");
    assert_eq!(audited(&server, "run.").await, ["run.stopped", "run.killed"]);
}

#[tokio::test]
async fn ending_a_run_that_never_began_is_audited_as_cancelling_it() {
    let server = TestServer::start().await;
    furnish(&server).await;
    for kill in [true, false] {
        let id = server.admin.post("/runs", launch(json!({}))).await.created()["id"].clone();
        server.admin.post(&format!("/runs/{id}/stop"), json!({ "kill": kill })).await.ok();
    }
    assert_eq!(audited(&server, "run.").await, ["run.started", "run.cancelled"].repeat(2));
}

#[tokio::test]
async fn a_secret_is_stored_in_no_end_reason_owner_string_or_coloured_line() {
    let server = TestServer::start().await;
    let grants = json!([{ "kind": "user", "name": "admin" }]);
    let entry = json!({ "name": "erp", "kind": "text", "value": "swordfish", "grants": grants });
    server.admin.post("/vault", entry).await.created();
    let run = server.admin.open_run("a").await;
    let lines = ["\x1b[31msword-\x08fish", "\x1b[1mfine"]
        .map(|text| json!({ "source": "stdout", "text": text }));
    run.post("/runs/1/log", json!({ "lines": lines })).await.expect(204);
    let lock = |name| json!({ "name": name, "owner": "job swordfish" });
    for name in ["erp", "mail"] {
        run.post("/locks/acquire", lock(name)).await.ok();
    }
    let ended = run.post("/runs/1/end", json!({ "error": "Refused: swordfish" })).await.ok();
    assert_eq!(ended["reason"], "Refused: •••");
    let log = list(&server.admin, "/runs/1/log").await;
    assert_eq!((&log[0]["text"], &log[1]["text"]), (&json!("•••"), &json!("\x1b[1mfine")));
    for table in ["runs", "log_lines", "alerts", "lock_holders"] {
        let is_clean = format!("SELECT bool_and(t::text NOT LIKE '%sword%') FROM {table} t");
        assert!(server.database.holds(&is_clean).await, "{table}");
    }

    // The owner string still names the lock, also for someone who was not granted the secret.
    let olive = server.user("olive", Role::Operator).await;
    olive
        .post("/locks/release", json!({ "name": "erp", "owner": "job •••" }))
        .await
        .refused("not_owner");
    assert_eq!(olive.post("/locks/release", lock("erp")).await.ok()["released"], true);
    let all = olive.post("/locks/release-all", json!({ "owner": "job swordfish" })).await.ok();
    assert_eq!(all["released"], 1);
}
