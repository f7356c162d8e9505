use std::collections::HashSet;

use chrono::{DateTime, TimeDelta, Utc};
use muster_testing::eventually;
use nix::sys::signal::{Signal, kill};
use serde_json::{Value, json};

use crate::site::{Site, WORKER};

fn time(value: &Value) -> DateTime<Utc> {
    value.as_str().unwrap().parse().unwrap()
}

fn accounts(runs: &[Value]) -> usize {
    runs.iter().map(|run| run["account"].as_str().unwrap()).collect::<HashSet<_>>().len()
}

#[tokio::test]
async fn the_backlog_decides_how_many_robots_run() {
    let site = Site::start().await;
    site.publish(WORKER, "").await;
    let _agents = site.agents(7, 2).await;
    let condition = site.condition(10, 100, 6).await;
    let mut added = 0;
    for (items, robots, explanation) in [
        (9, 0, "9 ready, 10 needed"),
        (10, 1, "Running 1; 9 ready, 1 in hand, another starts at 110"),
        (109, 1, "Running 1; 108 ready, 1 in hand, another starts at 110"),
        (110, 2, "Running 2; 108 ready, 2 in hand, another starts at 210"),
        (510, 6, "Running 6, the most allowed; 504 ready, 6 in hand"),
    ] {
        site.add(items - added).await;
        added = items;
        site.until(&condition, "/explanation", explanation).await;
        site.noted(robots).await;
        let runs = site.list("/runs").await;
        assert_eq!((runs.len(), accounts(&runs)), (robots, robots));
    }
    let first = site.list("/runs").await.pop().unwrap();
    assert_eq!(first["cause"]["numbers"]["ready"], 10);
    site.signal("go");
    site.until("/queues/work", "/counts/processed", 510).await;
    let look = async || site.list("/runs?state=succeeded").await.len();
    eventually(look, |succeeded| *succeeded == 6).await;
}

#[tokio::test]
async fn without_a_bound_each_account_gets_one() {
    let site = Site::start().await;
    site.publish(WORKER, "").await;
    let _agents = site.agents(3, 2).await;
    let condition = site.condition(10, 100, -1).await;
    site.add(510).await;
    site.until(&condition, "/explanation", "Wants 6, running 3: every account already runs it")
        .await;
    site.noted(3).await;
    assert_eq!(accounts(&site.list("/runs").await), 3);
}

#[tokio::test]
async fn a_second_item_starts_a_second_robot_while_the_first_works() {
    let site = Site::start().await;
    site.publish(WORKER, "").await;
    let _agents = site.agents(3, 1).await;
    site.condition(1, 1, 3).await;
    for robots in 1..=2 {
        site.add(1).await;
        site.noted(robots).await;
        assert_eq!(site.list("/runs").await.len(), robots);
    }
}

#[tokio::test]
async fn a_killed_robot_abandons_its_item_and_is_replaced_once() {
    let site = Site::start().await;
    site.publish(WORKER, "").await;
    let _agents = site.agents(5, 1).await;
    site.condition(1, 1, 3).await;
    site.add(20).await;
    let (run, pid) = site.noted(3).await[0];
    kill(pid, Signal::SIGKILL).unwrap();

    let killed = site.until(&format!("/runs/{run}"), "/state", "failed").await;
    assert_eq!(killed["reason"], "It was ended by SIGKILL.");
    assert_eq!(site.api.get("/queues/work").await.ok()["counts"]["abandoned"], 1);
    site.noted(4).await;
    let runs = site.list("/runs").await;
    assert_eq!(runs.len(), 4);
    assert!(time(&runs[0]["created_at"]) > time(&killed["ended_at"]));
    assert_ne!(runs[0]["account"], killed["account"], "where it just failed goes last");
}

#[tokio::test]
async fn a_postponed_item_starts_a_robot_when_it_falls_due() {
    let site = Site::start().await;
    let postpone_once = "
import datetime as dt
for item in muster.queue():
    if item.attempt == 1: item.postpone(dt.datetime.now(dt.timezone.utc) + dt.timedelta(seconds=3))
    else: item.complete()";
    site.publish(postpone_once, "").await;
    let _agent = site.agent("a", 1).await;
    site.condition(1, 0, 1).await;
    site.add(1).await;
    site.until("/queues/work", "/counts/processed", 1).await;
    let runs = site.list("/runs").await;
    assert_eq!(runs.len(), 2);
    assert!(time(&runs[0]["created_at"]) >= time(&runs[1]["started_at"]) + TimeDelta::seconds(3));
}

#[tokio::test]
async fn the_longest_wait_starts_one_robot_below_the_first_launch() {
    let site = Site::start().await;
    site.publish(WORKER, "").await;
    let _agent = site.agent("a", 1).await;
    let condition = site.condition(10, 0, 1).await;
    site.api.patch(&condition, json!({ "longest_wait_ms": 700 })).await.ok();
    let item = site.api.post("/queues/work/items", json!({ "data": 1 })).await.created();
    site.noted(1).await;
    let waited = time(&site.list("/runs").await[0]["created_at"]) - time(&item["created_at"]);
    assert!(waited >= TimeDelta::milliseconds(700));
}

#[tokio::test]
async fn a_robot_that_always_fails_runs_five_times_and_raises_one_alert() {
    let site = Site::start().await;
    site.publish_file("run", "#!/bin/sh\nexit 3", "command = ['./run']").await;
    let _agent = site.agent("a", 1).await;
    let condition = site.condition(1, 0, 1).await;
    site.add(1).await;
    eventually(async || site.list("/runs").await.len(), |runs| *runs >= 4).await;
    site.until(&condition, "/state", "suspended").await;
    assert_eq!(site.list("/runs?state=failed").await.len(), 5);
    let alerts = site.list("/alerts").await;
    assert_eq!(alerts.len(), 1, "{alerts:?}");
    assert_eq!(alerts[0]["kind"], "condition_suspended");

    assert_eq!(site.list("/runs").await.len(), 5);
    site.api.post(&format!("{condition}/resume"), json!({})).await.ok();
    eventually(async || site.list("/runs").await.len(), |runs| *runs > 5).await;
}

#[tokio::test]
async fn a_robot_that_exits_without_claiming_backs_off() {
    let site = Site::start().await;
    site.publish_file("run", "#!/bin/sh", "command = ['./run']").await;
    let _agent = site.agent("a", 1).await;
    site.condition(1, 0, 1).await;
    site.add(1).await;
    let mut runs = eventually(async || site.list("/runs").await, |runs| runs.len() >= 3).await;
    runs.reverse();
    for (pair, seconds) in runs.windows(2).zip([1, 2]) {
        assert_eq!(pair[0]["state"], "succeeded");
        let pause = time(&pair[1]["created_at"]) - time(&pair[0]["ended_at"]);
        assert!(pause >= TimeDelta::milliseconds(seconds * 1000 - 1), "{pause}");
    }
}

#[tokio::test]
async fn a_condition_disabled_mid_run_stays_off() {
    let site = Site::start().await;
    let one_item = "
with next(iter(muster.queue())):
    note(os.getpid())
    wait_for('go')";
    site.publish(one_item, "").await;
    let _agent = site.agent("a", 1).await;
    let condition = site.condition(1, 0, 1).await;
    site.add(5).await;
    let (run, _) = site.noted(1).await[0];
    let off = site.api.patch(&condition, json!({ "enabled": false })).await.ok();
    assert_eq!(off["explanation"], "Disabled; 1 still running");
    site.signal("go");
    site.until(&format!("/runs/{run}"), "/state", "succeeded").await;

    let site = site.restart().await;
    // A run by hand shows that the agent is back, and has the launcher look again when it ends.
    site.until(&site.start_run(json!({})).await, "/state", "succeeded").await;
    assert_eq!(site.api.get(&condition).await.ok()["explanation"], "Disabled");
    assert_eq!(site.list("/runs").await.len(), 2);
}

#[tokio::test]
async fn two_servers_never_exceed_the_most_allowed() {
    let site = Site::start().await;
    let other = site.server.sibling().await;
    site.publish("\nwith next(iter(muster.queue())): pass", "").await;
    let _agents = site.agents(5, 2).await;
    site.condition(1, 1, 2).await;
    for api in [&site.api, &other.admin].into_iter().cycle().take(16) {
        api.post("/queues/work/items", json!({ "data": 1 })).await.created();
    }
    site.until("/queues/work", "/counts/processed", 16).await;
    let runs = site.list("/runs").await;
    let active_at = |at| {
        let spans = runs.iter().filter(|run| time(&run["created_at"]) <= at);
        spans.filter(|run| run["ended_at"].is_null() || time(&run["ended_at"]) > at).count()
    };
    assert_eq!(runs.iter().map(|run| active_at(time(&run["created_at"]))).max(), Some(2));
}

#[tokio::test]
async fn a_schedule_starts_a_real_robot() {
    let site = Site::start().await;
    site.publish("print('tick')", "").await;
    let _agent = site.agent("a", 1).await;
    let body = json!({ "name": "s", "cron": "* * * * * *", "robot": "bot", "host_group": "hosts" });
    site.api.post("/schedules", body).await.created();
    let run = site.until("/runs?state=succeeded", "/items/0/cause/kind", "schedule").await;
    assert_eq!(site.log(&format!("/runs/{}", run["items"][0]["id"])).await[0], "tick");
}

#[tokio::test]
async fn runs_that_fail_after_the_suspension_raise_no_second_alert() {
    let site = Site::start().await;
    site.publish("note(os.getpid()); wait_for('go'); sys.exit(3)", "").await;
    let _agents = site.agents(6, 1).await;
    site.condition(1, 1, 6).await;
    site.add(6).await;
    site.noted(6).await;
    site.signal("go");
    eventually(async || site.list("/runs?state=failed").await.len(), |&failed| failed >= 6).await;
    let alerts = site.list("/alerts").await;
    assert_eq!((alerts.len(), &alerts[0]["kind"]), (1, &json!("condition_suspended")));
}
