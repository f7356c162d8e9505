//! Compares what the clients were told with the promises, and with what the database holds.

use std::collections::{HashMap, HashSet};

use muster_client::path;
use muster_model::DateTime;
use serde_json::Value;
use sqlx::{query_as, query_scalar};

use super::claiming::output_of;
use super::clients::SEATS;
use super::cluster::{Cluster, MOST_ROBOTS};
use super::history::{History, Report, Verdict};

const SHELVES: [&str; 7] =
    ["ready", "locked", "not_due", "in_progress", "processed", "failed", "abandoned"];

pub struct Stored {
    items: Vec<Item>,
    runs: HashMap<i64, Run>,
    /// Runs that still held something when they ended.
    dropping_runs: HashSet<i64>,
    /// What the API says of each queue.
    counts: Vec<(String, Value)>,
    stray_tags: i64,
    /// Each item that a robot acted on.
    deeds: Vec<i64>,
}

#[derive(Debug)]
struct Item {
    id: i64,
    queue: String,
    shelf: i16,
    attempt: i32,
    data: String,
    output: Option<String>,
}

struct Run {
    launched: bool,
    created_at: DateTime,
    ended_at: Option<DateTime>,
}

impl Item {
    fn is(&self, state: &str) -> bool {
        SHELVES[self.shelf as usize] == state
    }
}

impl Stored {
    pub async fn read(cluster: &Cluster) -> Self {
        let db = &mut cluster.connect().await.unwrap();
        let items = "SELECT i.id, q.name AS queue, shelf, attempt, data, output
                     FROM items i JOIN item_bodies USING (id) JOIN queues q ON q.id = i.queue_id";
        let runs =
            "SELECT id, condition_id IS NOT NULL AS launched, created_at, ended_at FROM runs";
        let dropping = "SELECT DISTINCT (actor ->> 'id')::bigint FROM item_events WHERE kind IN ('requeued', 'abandoned')";
        let tags = "SELECT (SELECT count(*) FROM ready_tags) - (SELECT count(*) FROM items_ready, unnest(tags))";
        let runs = query_as(runs).fetch_all(&mut *db).await.unwrap().into_iter();
        let items = query_as(items).fetch_all(&mut *db).await.unwrap().into_iter();
        let run =
            |(id, launched, created_at, ended_at)| (id, Run { launched, created_at, ended_at });
        let item = |(id, queue, shelf, attempt, data, output)| Item {
            id,
            queue,
            shelf,
            attempt,
            data,
            output,
        };
        let queues: Value = cluster.admin.get(path!["queues"]).send().await.unwrap();
        let counts =
            |queue: &Value| (queue["name"].as_str().unwrap().to_owned(), queue["counts"].clone());
        let deeds = std::fs::read_to_string(cluster.deeds()).unwrap();
        Self {
            items: items.map(item).collect(),
            runs: runs.map(run).collect(),
            dropping_runs: query_scalar(dropping)
                .fetch_all(&mut *db)
                .await
                .unwrap()
                .into_iter()
                .collect(),
            counts: queues["items"].as_array().unwrap().iter().map(counts).collect(),
            stray_tags: query_scalar(tags).fetch_one(db).await.unwrap(),
            deeds: deeds.lines().map(|line| line.parse().unwrap()).collect(),
        }
    }

    /// The earlier of `time` and the run's end.
    fn while_alive(&self, run: i64, time: DateTime) -> DateTime {
        self.runs[&run].ended_at.map_or(time, |ended| ended.min(time))
    }
}

struct Checker<'a> {
    history: &'a History,
    stored: &'a Stored,
    items: HashMap<i64, &'a Item>,
    /// For each item and attempt, the reports that were not refused.
    reports: HashMap<(i64, i32), Vec<&'a Report>>,
    violations: Vec<String>,
}

macro_rules! demand {
    ($checker:expr, $condition:expr, $($violation:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $checker.violations.push(format!($($violation)*));
        }
    };
}

pub fn check(history: &History, stored: &Stored) -> Vec<String> {
    let mut reports = HashMap::<_, Vec<_>>::new();
    for report in history.reports.iter().filter(|report| report.verdict != Verdict::Refused) {
        reports.entry((report.of.item, report.of.attempt)).or_default().push(report);
    }
    let items = stored.items.iter().map(|item| (item.id, item)).collect();
    let mut checker = Checker { history, stored, items, reports, violations: Vec::new() };
    checker.no_stale_result_is_accepted();
    checker.no_item_has_two_holders();
    checker.no_seat_has_two_holders();
    checker.nothing_is_lost_or_doubled();
    checker.no_claim_is_partial();
    checker.robots_repeat_nothing_and_keep_to_their_number();
    checker.counts_equal_a_recount();
    [checker.violations, history.surprises.clone()].concat()
}

impl Checker<'_> {
    fn no_stale_result_is_accepted(&mut self) {
        for report in self.history.reports.iter().filter(|report| report.is_stale) {
            demand!(
                self,
                report.verdict != Verdict::Accepted,
                "a stale result was accepted: {report:?}"
            );
        }
    }

    fn no_item_has_two_holders(&mut self) {
        let mut grants = self.history.grants.clone();
        grants.sort_by_key(|grant| (grant.item, grant.attempt));
        for [first, next] in grants.array_windows().filter(|[first, next]| first.item == next.item)
        {
            let mut reports = self.reports.get(&(first.item, first.attempt)).into_iter().flatten();
            let was_let_go = reports.any(|report| report.sent < next.received)
                || self.stored.while_alive(first.run, next.received) < next.received;
            demand!(
                self,
                was_let_go && first.attempt < next.attempt,
                "two holders: {first:?}, {next:?}"
            );
        }
        for intrusion in self.history.intrusions.iter().filter(|intrusion| intrusion.accepted) {
            let was_lost =
                self.stored.while_alive(intrusion.on.run, intrusion.answered) < intrusion.answered;
            demand!(self, was_lost, "a write lock was passed: {intrusion:?}");
        }
    }

    fn no_seat_has_two_holders(&mut self) {
        let seats = &self.history.seats;
        let held =
            seats.iter().map(|it| (it.received, self.stored.while_alive(it.run, it.release_sent)));
        let most = most_at_once(held);
        demand!(self, most <= SEATS, "{most} held a lock with {SEATS} seats");
        let mut by_fence = seats.clone();
        by_fence.sort_by_key(|seat| seat.fence);
        let mut latest_asked = DateTime::MIN_UTC;
        for [lower, higher] in by_fence.array_windows() {
            latest_asked = latest_asked.max(lower.asked);
            let rises = lower.fence < higher.fence && latest_asked < higher.received;
            demand!(self, rises, "a fence did not rise: {higher:?}");
        }
    }

    fn nothing_is_lost_or_doubled(&mut self) {
        let stored = self.stored.items.iter().filter(|item| item.queue == "work").count();
        let added = self.history.adds.len();
        demand!(
            self,
            stored == added,
            "{added} adds were acknowledged, and {stored} items are stored"
        );
        for (id, serial) in &self.history.adds {
            let Some(item) = self.items.get(id).filter(|item| item.data == serial.to_string())
            else {
                self.violations.push(format!("item {id} is lost"));
                continue;
            };
            let mut reports = self.reports.get(&(*id, item.attempt)).into_iter().flatten();
            let is_its_result =
                |it: &&Report| it.completes && Some(output_of(&it.of).to_string()) == item.output;
            demand!(
                self,
                item.is("processed") && reports.any(is_its_result),
                "no run completed {item:?}"
            );
        }
        for report in
            self.history.reports.iter().filter(|it| it.completes && it.verdict == Verdict::Accepted)
        {
            let kept = self.items.get(&report.of.item).and_then(|item| item.output.clone());
            demand!(
                self,
                kept == Some(output_of(&report.of).to_string()),
                "a result is lost: {report:?}"
            );
        }
    }

    fn no_claim_is_partial(&mut self) {
        for &(asked, given) in &self.history.exact_claims {
            demand!(self, given == 0 || given == asked, "exactly {asked} gave {given}");
        }
        for run in &self.history.clean_runs {
            demand!(
                self,
                !self.stored.dropping_runs.contains(run),
                "run {run} held items unawares"
            );
        }
    }

    fn robots_repeat_nothing_and_keep_to_their_number(&mut self) {
        let mut done = HashSet::new();
        for id in &self.stored.deeds {
            demand!(self, done.insert(id), "robots did item {id} twice");
        }
        for id in &self.history.robot_adds {
            let item = self.items.get(id);
            let is_settled = item
                .is_some_and(|it| it.is("abandoned") || it.is("processed") && done.contains(id));
            demand!(self, is_settled, "robots left item {id} as {item:?}");
        }
        let launched = self.stored.runs.values().filter(|run| run.launched);
        let most = most_at_once(
            launched.map(|run| (run.created_at, run.ended_at.unwrap_or(DateTime::MAX_UTC))),
        );
        demand!(self, most <= MOST_ROBOTS, "the condition had {most} runs at once");
    }

    fn counts_equal_a_recount(&mut self) {
        for (queue, counts) in &self.stored.counts {
            for state in SHELVES {
                let recount = self
                    .stored
                    .items
                    .iter()
                    .filter(|it| it.queue == *queue && it.is(state))
                    .count();
                demand!(
                    self,
                    counts[state] == recount,
                    "{queue} has {recount} {state}, and says {counts}"
                );
            }
        }
        demand!(
            self,
            self.stored.stray_tags == 0,
            "the index of tags is off by {}",
            self.stored.stray_tags
        );
    }
}

fn most_at_once(spans: impl Iterator<Item = (DateTime, DateTime)>) -> usize {
    let spans = spans.filter(|(start, end)| start < end);
    let mut edges = Vec::from_iter(spans.flat_map(|(start, end)| [(start, 1), (end, -1)]));
    edges.sort();
    let mut open = 0;
    let step = |(_, change)| {
        open += change;
        open as usize
    };
    edges.into_iter().map(step).max().unwrap_or(0)
}
