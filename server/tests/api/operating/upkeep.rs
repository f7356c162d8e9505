//! Metrics and retention.

use super::*;

#[tokio::test]
async fn metrics_count_items_runs_and_requests_and_keep_names_as_text() {
    let server = TestServer::start().await;
    let (admin, agent) = (&server.admin, furnish(&server).await);
    online(&agent, "a", 1, false).await;
    admin.post("/queues", json!({ "name": "say \"hi\"} 1", "paused": true })).await.created();
    admin.post("/queues/work/items/bulk", json!({ "items": [{}, {}, {}] })).await.ok();
    let run = admin.open_run("payer").await;
    run.post("/queues/work/claim", json!({ "complete": [{ "id": 1 }] })).await.ok();
    admin.get("/queues/made-up").await.refused("not_found");

    let page = metrics(&server).await;
    for line in [
        "muster_database_up 1",
        r#"muster_queue_items{workspace="default",queue="work",state="ready"} 1"#,
        r#"muster_queue_items{workspace="default",queue="work",state="in_progress"} 1"#,
        r#"muster_queue_processed_total{workspace="default",queue="work"} 1"#,
        r#"muster_queue_paused{workspace="default",queue="say \"hi\"} 1"} 1"#,
        r#"muster_runs{workspace="default",state="running"} 1"#,
        r#"muster_accounts{workspace="default",state="online"} 1"#,
        r#"muster_http_request_seconds_count{method="GET",route="/api/v1/queues/{name}",status="404"} 1"#,
    ] {
        assert!(page.lines().any(|it| it == line), "{line} is not in\n{page}");
    }
    assert_eq!(reqwest::get(format!("{}/metrics", server.url)).await.unwrap().status(), 404);
}

#[tokio::test]
async fn ended_runs_and_their_logs_are_kept_for_the_time_that_is_set() {
    const DAY: Duration = Duration::from_hours(24);
    let server = TestServer::start_with(|settings| settings.keep_runs_for = 7 * DAY).await;
    let old = server.admin.open_run("old").await;
    old.end_run(0).await;
    server.database.set_clock_ahead(2 * DAY).await;
    let recent = server.admin.open_run("recent").await;
    recent.end_run(0).await;
    server.database.set_clock_ahead(8 * DAY).await;

    let old = format!("/runs/{}", old.run_id);
    eventually(async || server.admin.get(&old).await.status, |status| *status == 404).await;
    let lines = sqlx::query_scalar::<_, i64>("SELECT run_id FROM log_lines");
    assert_eq!(
        lines.fetch_all(&mut server.database.connect().await).await.unwrap(),
        [recent.run_id]
    );
}
