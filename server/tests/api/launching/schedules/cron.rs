//! How expressions and zones are read.

use std::sync::Arc;

use muster_engine::backup;
use muster_testing::{TestDatabase, master_key};

use super::*;

/// Unlike `move_clock_to`, it also goes back.
async fn set_clock(database: &TestDatabase, time: &str) {
    let ahead = (time.parse::<DateTime>().unwrap() - chrono::Utc::now()).num_milliseconds();
    let clock = format!("SELECT clock_timestamp() + interval ''{ahead} milliseconds''");
    let replace = "CREATE OR REPLACE FUNCTION clock() RETURNS timestamptz LANGUAGE sql AS";
    database.execute(&format!("{replace} '{clock}'")).await;
}

async fn on_new_years_day() -> TestServer {
    let server = TestServer::start().await;
    furnish(&server).await;
    set_clock(&server.database, "2027-01-01T12:00:00Z").await;
    server
}

async fn explain(api: &Api, cron: &str, zone: &str) -> Reply {
    let query = serde_html_form::to_string([("cron", cron), ("time_zone", zone)]).unwrap();
    api.get(&format!("/schedules/explain?{query}")).await
}

fn weekdays(meaning: &Value) -> String {
    let times = meaning["next_local_times"].as_array().unwrap();
    Vec::from_iter(times.iter().map(|time| &time.as_str().unwrap()[..3])).join(" ")
}

#[tokio::test]
async fn a_quartz_expression_fires_when_it_does_in_quartz() {
    let server = TestServer::start().await;
    let stopped = "CREATE OR REPLACE FUNCTION clock() RETURNS timestamptz LANGUAGE sql
                   AS 'SELECT timestamptz ''2027-01-01T12:00:00Z'''";
    server.database.execute(stopped).await;
    for line in include_str!("quartz.txt").lines().skip(1) {
        let (cron, wanted) = line.split_once("| ").unwrap();
        let meaning = explain(&server.admin, cron, "UTC").await.ok();
        let times = meaning["next_times"].as_array().unwrap().iter();
        let times = times.map(|time| time.as_str().unwrap().replace(":00Z", "").replace('Z', ""));
        assert_eq!(Vec::from_iter(times).join(" "), wanted, "{cron}");
        assert_eq!(meaning["dialect"], "quartz");
    }
}

#[tokio::test]
async fn what_quartz_refuses_or_partly_ignores_is_refused() {
    let server = TestServer::start().await;
    for (cron, says) in [
        ("0 0 9 ? * 0", "“0” cannot be the day of the week, which is from 1 to 7, or SUN to SAT"),
        ("0 0 9 ? * 8", "from 1 to 7"),
        ("0 9 ? * 2-6", "six fields"),
        ("0 9 ? * 2-6 *", "cannot be the hour"),
        ("0 0 9 1 * 2 *", "Put ?"),
        ("0 0 9 ? * MON-FRI/2", "step after a name"),
        ("0 0 9 1 JAN/3 ?", "step after a name"),
        ("0 0 9 ? * 2,6#3", "cannot be the day of the week"),
        ("0 0 9 ? * 6#6", "from 1 to 5"),
        ("0 0 9 ? * 2-6L", "cannot be the day of the week"),
        ("0 0 9 1,15W * ?", "cannot be the day of the month"),
        ("0 0 9 L-31 * ?", "from 1 to 30"),
        ("0 0/0 9 * * ?", "step of the minute"),
        ("0 0/60 * * * ?", "step of the minute"),
        ("0 0 9 1 1 ? 2030-2028", "end before they begin"),
        ("0 0 9 1 1 ? 2020", "no time left"),
        ("* * * L-30 2 ?", "no time left"),
    ] {
        let refusal = explain(&server.admin, cron, "UTC").await.refused("invalid");
        assert_eq!(refusal["field"], "cron");
        assert!(refusal["detail"].as_str().unwrap().contains(says), "{cron}: {refusal}");
    }
}

#[tokio::test]
async fn every_expression_is_put_in_words() {
    let server = TestServer::start().await;
    let mut wrong = Vec::new();
    for (cron, words) in [
        ("0 0 9 ? * 2-6", "At 09:00, on Monday to Friday"),
        ("0 9 * * 1-5", "At 09:00, on Monday to Friday"),
        ("0 0 9 * * 6,0", "At 09:00, on Sunday and Saturday"),
        ("0 0 9 ? * 6L", "At 09:00, on the last Friday of the month"),
        ("0 0 9 ? * 6#3", "At 09:00, on the 3rd Friday of the month"),
        ("0 0 9 L-3 * ?", "At 09:00, 3 days before the last day of the month"),
        ("0 0 9 1/1 * ? *", "At 09:00"),
        ("0 0 9 1 1 ? 2150", "At 09:00, on day 1, in January, in year 2150"),
        ("0 0/5 * * * ?", "Every 5 minutes"),
        ("30 2,14 * * *", "At 02:30 and 14:30"),
        ("15 30 2 * * *", "At 02:30:15"),
        ("* * * * * *", "Every second"),
        ("*/10 * * * * *", "Every 10 seconds"),
        ("* * * * *", "Every minute"),
        ("@hourly", "Every hour"),
        ("0 */2 * * *", "Every 2 hours"),
        ("30 * * * *", "At minute 30 of every hour"),
        ("30 */2 * * *", "At minute 30 of hours 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20 and 22"),
        ("0 9-17 * * *", "Every hour from 09:00 to 17:00"),
        ("*/15 9-17 * * *", "Every 15 minutes from 09:00 to 17:45"),
        ("*/5 6-8,20 * * *", "Every 5 minutes of hours 6 to 8 and 20"),
        ("*/25 * * * *", "At minutes 0, 25 and 50 of every hour"),
        ("*/10 0 * * * *", "Every 10 seconds of minute 0 of every hour"),
    ] {
        let meaning = explain(&server.admin, cron, "UTC").await.ok();
        wrong.extend((meaning["description"] != words).then(|| format!("{cron}: {meaning}")));
    }
    assert_eq!(wrong, [""; 0]);
}

#[tokio::test]
async fn times_are_shown_in_the_schedules_zone_by_its_present_rules() {
    let server = on_new_years_day().await;
    let fields = json!({ "name": "s", "cron": "0 30 7 ? * 2-6", "time_zone": "europe/berlin" });
    let berlin = create(&server, fields).await;
    assert_eq!(berlin["time_zone"], "Europe/Berlin");
    assert_eq!(berlin["next_local_times"][0], "Mon 4 Jan 2027, 07:30 CET");
    set_clock(&server.database, "2027-01-04T06:30:01Z").await;
    assert_eq!(firings(&server, 1).await[0]["due_local_time"], "Mon 4 Jan 2027, 07:30 CET");

    // British Columbia has stayed at UTC-7 since 2026.
    let vancouver = explain(&server.admin, "0 9 * * *", "America/Vancouver").await.ok();
    assert_eq!(vancouver["next_times"][0], "2027-01-04T16:00:00Z");
}

#[tokio::test]
async fn a_time_that_was_stored_under_a_zones_old_rules_is_put_right() {
    let server = on_new_years_day().await;
    let fields = json!({ "name": "s", "cron": "0 9,10 * * *", "time_zone": "America/Vancouver" });
    create(&server, fields).await;
    let fired = async |stored: &str, now: &str| {
        server.database.execute(&format!("UPDATE schedules SET next_at = '{stored}'")).await;
        set_clock(&server.database, now).await;
        Vec::from_iter(firings(&server, 1).await.iter().map(|firing| firing["due_at"].clone()))
    };
    assert_eq!(
        fired("2027-01-01T18:00:00Z", "2027-01-01T17:00:01Z").await,
        ["2027-01-01T17:00:00Z"]
    );
    // A server with the old rules would store this once more.
    assert_eq!(fired("2027-01-01T18:00:00Z", "2027-01-01T18:00:01Z").await.len(), 1);
    let next = server.admin.get("/schedules/1").await.ok()["next_times"][0].clone();
    assert_eq!(next, "2027-01-02T16:00:00Z");
}

#[tokio::test]
async fn a_zones_new_rules_cost_an_hourly_schedule_no_firing() {
    // The server learns the new rules before 09:00, or between the new 09:00 and the old one.
    for now in ["2027-01-01T16:00:01Z", "2027-01-01T16:30:00Z"] {
        let server = on_new_years_day().await;
        let fields = json!({
            "name": "s", "cron": "0 9-17 * * *", "time_zone": "America/Vancouver", "on_missed": "skip",
        });
        create(&server, fields).await;
        // This was 09:00 by the old rules. It is 10:00 by the new ones, and so still a firing.
        server.database.execute("UPDATE schedules SET next_at = '2027-01-01T17:00:00Z'").await;
        let next = async || server.admin.get("/schedules/1").await.ok()["next_times"][0].clone();
        assert_eq!(next().await, "2027-01-01T16:00:00Z");
        set_clock(&server.database, now).await;
        let fired = firings(&server, 1).await;
        assert_eq!((fired.len(), &fired[0]["due_at"]), (1, &json!("2027-01-01T16:00:00Z")));
        assert_eq!(fired[0]["skipped"], Value::Null);
        assert_eq!(next().await, "2027-01-01T17:00:00Z");
    }
}

#[tokio::test]
async fn an_hourly_schedule_makes_up_for_nothing_from_before_it_was_enabled() {
    let server = on_new_years_day().await;
    create(&server, json!({ "name": "s", "cron": "30 * * * *", "enabled": false })).await;
    set_clock(&server.database, "2027-01-01T14:45:00Z").await;
    let enabled = server.admin.patch("/schedules/1", json!({ "enabled": true })).await.ok();
    assert_eq!(enabled["next_times"][0], "2027-01-01T15:30:00Z");
    assert!(firings(&server, 1).await.is_empty());
}

/// The sample of 0.1.0, as its dump has it.
async fn released_database() -> TestDatabase {
    let database = TestDatabase::create().await;
    database.execute(include_str!("../../../formats/0.1.0/database.sql")).await;
    database
}

/// Gives the schedule of 0.1.0's sample an expression that Quartz reads differently, and upgrades.
async fn upgraded(database: TestDatabase) -> TestServer {
    let pasted = "UPDATE schedules SET cron = '0 0 9 ? * 2-6', next_at = '2027-01-05T08:00:00Z'";
    database.execute(pasted).await;
    set_clock(&database, "2027-01-03T12:00:00Z").await;
    let shown: Value =
        serde_json::from_str(include_str!("../../../formats/0.1.0/shown.json")).unwrap();
    TestServer::on(Arc::new(database), shown["token"].as_str().unwrap(), |_| {}).await
}

#[tokio::test]
async fn an_expression_from_an_old_backup_keeps_its_times() {
    let database = TestDatabase::create().await;
    let zip = Cursor::new(include_bytes!("../../../formats/0.1.0/backup.zip"));
    backup::load(&database.url().into(), &master_key(), zip).await.unwrap();
    let server = upgraded(database).await;
    let enabled = server.admin.patch("/schedules/1", json!({ "enabled": true })).await.ok();
    assert_eq!(weekdays(&enabled), "Tue Wed Thu Fri Sat");
}

#[tokio::test]
async fn a_stored_expression_keeps_its_times_until_it_is_rewritten() {
    let server = upgraded(released_database().await).await;
    let change = async |change: Value| server.admin.patch("/schedules/1", change).await.ok();
    let stored = server.admin.get("/schedules/1").await.ok();
    assert_eq!(weekdays(&stored), "Tue Wed Thu Fri Sat");
    assert_eq!(stored["quartz_description"], "At 09:00, on Monday to Friday");
    let preview = server.admin.get("/schedules/explain?schedule=1&cron=0+0+9+%3F+*+2-6").await.ok();
    assert_eq!(preview["description"], stored["description"]);

    change(json!({ "enabled": false })).await;
    for unrelated in [
        json!({ "enabled": true }),
        json!({ "name": "renamed", "cron": " 0 0 9 ? * 2-6 " }),
        json!({ "time_zone": "Europe/Paris" }),
    ] {
        assert_eq!(change(unrelated).await["next_times"], stored["next_times"]);
    }
    let rewritten = change(json!({ "cron": "0 0 10 ? * 2-6" })).await;
    assert_eq!(weekdays(&rewritten), "Mon Tue Wed Thu Fri");
    assert_eq!(rewritten["quartz_description"], Value::Null);
}

#[tokio::test]
async fn an_upgrade_finds_the_authors_of_what_is_stored() {
    let database = released_database().await;
    // Only the audit log knows the condition's author, and only its name tells the schedule's.
    let forget = "UPDATE launch_conditions SET author = 'Whoever enabled it';
                  DELETE FROM audit_entries WHERE action LIKE 'schedule.%'";
    database.execute(forget).await;
    let server = upgraded(database).await;
    let known = "SELECT bool_and(u.login IS NOT DISTINCT FROM 'admin') AND count(*) > 1
                 FROM (SELECT author_id FROM schedules UNION ALL SELECT author_id FROM launch_conditions) own
                 LEFT JOIN users u ON u.id = own.author_id";
    assert!(server.database.holds(known).await);
}

#[tokio::test]
async fn a_schedule_whose_last_year_is_over_can_still_be_edited() {
    let server = on_new_years_day().await;
    create(&server, json!({ "name": "s", "cron": "0 0 9 2 1 ? 2027" })).await;
    set_clock(&server.database, "2027-01-02T09:00:01Z").await;
    assert_eq!(firings(&server, 1).await.len(), 1);
    let renamed = server.admin.patch("/schedules/1", json!({ "name": "done" })).await.ok();
    assert_eq!((&renamed["enabled"], &renamed["next_times"]), (&json!(true), &json!([])));
}
