//! Random requests from three runs and a person go to the engine and to the model, which must agree.

use std::collections::BTreeSet;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::model::{self, Outcome, Search, Who};
use super::*;

const SEEDS: u64 = 4;
const STEPS: usize = 500;

struct Game {
    scene: Scene,
    runs: Vec<Api>,
    model: model::Queue,
    dice: StdRng,
    start: chrono::DateTime<chrono::Utc>,
    /// Every kind of answer so far, to show that the game reaches them all.
    seen: BTreeSet<String>,
}

impl Game {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.dice).unwrap()
    }

    /// Half an hour early, so that the seconds the test takes cannot matter.
    fn time(&self, hour: i64) -> String {
        (self.start + chrono::Duration::minutes(60 * hour - 30))
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
    }

    async fn open_run(&self) -> Api {
        let run = self.scene.admin.open_run("player").await;
        self.scene.server.database.lengthen_leases().await;
        run
    }

    fn run(&mut self) -> (Who, Api) {
        let run = self.runs.choose(&mut self.dice).unwrap().clone();
        (Who::Run(run.run_id), run)
    }

    /// Someone, and whether they overrule.
    fn anyone(&mut self) -> (Who, Api, bool) {
        if self.dice.random_bool(0.3) {
            return (Who::Person, self.scene.admin.clone(), self.dice.random());
        }
        let (who, run) = self.run();
        (who, run, false)
    }

    fn search(&mut self) -> (Search, Value) {
        let plain = self.dice.random_bool(0.5);
        let search = Search {
            status: self.pick(&[
                "new",
                "new",
                "new",
                "new",
                "in_progress",
                "failed",
                "abandoned",
                "processed",
            ]),
            tag: self.pick(&[None, Some("a")]).filter(|_| !plain),
            min_priority: if plain { 0 } else { self.pick(&[1, 2]) },
            sort: if plain {
                "default"
            } else {
                self.pick(&[
                    "default",
                    "priority_asc",
                    "priority_desc",
                    "created_desc",
                    "updated_asc",
                ])
            },
            rule: self.pick(&["up_to", "up_to", "up_to", "exactly", "exactly", "all"]),
            count: self.pick(&[1, 1, 2, 3]),
        };
        let filters = json!({ "tags": Vec::from_iter(search.tag), "min_priority": (!plain).then_some(search.min_priority), "sort": search.sort });
        (search, filters)
    }

    fn agree(&mut self, what: &str, reply: &Reply, expected: Outcome) {
        let body: Value = serde_json::from_str(&reply.text).unwrap_or_default();
        assert_eq!(body["code"].as_str(), expected.err(), "{what}: {}", reply.text);
        self.seen.insert(expected.err().unwrap_or("ok").to_owned());
    }

    /// An item for the model, and the request that adds it.
    fn new_item(&mut self) -> (model::Item, Value) {
        let item = model::Item {
            priority: self.pick(&[1, 2, 2, 3]),
            tag: self.pick(&["a", "b"]),
            deadline: self.pick(&[None, None, Some(900), Some(901)]),
            due: self.model.now + self.pick(&[0, 0, 0, 1]),
            allowed: self.pick(&[1, 2, 3]),
            ..Default::default()
        };
        let deadline = item.deadline.map(|hour| self.time(hour));
        let body = json!({ "priority": item.priority, "tags": [item.tag], "deadline": deadline, "not_before": self.time(item.due), "max_attempts": item.allowed });
        (item, body)
    }

    async fn add(&mut self) {
        let (item, body) = self.new_item();
        self.model.add(model::Item { id: self.scene.add(body).await, ..item });
    }

    /// Requests that are sent together, so that they share turns. Each answer has the time of its
    /// change, and the model must agree when it is given them in that order.
    async fn burst(&mut self) {
        enum Sent {
            Add(model::Item),
            Claim(Who),
            Failure(Who, i64, i64),
        }
        let mut sent = Vec::new();
        for run in self.runs.clone() {
            let (who, (item, body)) = (Who::Run(run.run_id), self.new_item());
            sent.push((Sent::Add(item), in_background(&self.scene.admin, "/queues/q/items", body)));
            sent.push((Sent::Claim(who), in_background(&run, "/queues/q/claim", json!({}))));
            let held = self
                .model
                .items
                .iter()
                .find(|it| it.status == "in_progress" && it.holder == Some(who));
            if let Some(&model::Item { id, attempt, .. }) = held {
                let body = json!({ "attempt": attempt, "kind": "technical" });
                sent.push((
                    Sent::Failure(who, id, attempt),
                    in_background(&run, &format!("/items/{id}/fail"), body),
                ));
            }
        }
        let mut changes = Vec::new();
        for (request, reply) in sent {
            let answer: Value = serde_json::from_str(&reply.await.unwrap().text).unwrap();
            let item =
                if matches!(request, Sent::Claim(_)) { &answer["items"][0] } else { &answer };
            // A claim that found nothing changed nothing, wherever it came in the order.
            if answer["items"] != json!([]) {
                let at: chrono::DateTime<chrono::Utc> =
                    serde_json::from_value(item["updated_at"].clone()).unwrap();
                changes.push((at, item["id"].as_i64().unwrap(), request));
            }
        }
        changes.sort_by_key(|change| change.0);
        let any = Search {
            status: "new",
            tag: None,
            min_priority: 0,
            sort: "default",
            rule: "up_to",
            count: 1,
        };
        for (_, id, request) in changes {
            match request {
                Sent::Add(item) => self.model.add(model::Item { id, ..item }),
                Sent::Claim(who) => assert_eq!(self.model.take(who, &any, "claim"), [id]),
                Sent::Failure(who, id, attempt) => {
                    assert_eq!(self.model.report(who, id, Some(attempt), "technical"), Ok(()))
                }
            }
        }
    }

    async fn take(&mut self) {
        let ((who, run), (mut search, mut body)) = (self.run(), self.search());
        let effect = self.pick(&[
            "claim",
            "claim",
            "claim",
            "finish",
            "",
            "read",
            "write",
            "read and write",
        ]);
        (body["rule"], body["count"]) = (json!(search.rule), json!(search.count));
        if matches!(effect, "claim" | "finish") {
            search.status = "new";
        }
        let taken = if effect == "claim" {
            claim(&run, body).await
        } else {
            (body["status"], body["finish"]) = (json!(search.status), json!(effect == "finish"));
            (body["deny_reading"], body["deny_writing"]) =
                (json!(effect.contains("read")), json!(effect.contains("write")));
            collect(&run, body).await
        };
        assert_eq!(taken, self.model.take(who, &search, effect), "{effect} {search:?}");
    }

    async fn list(&mut self) {
        let ((who, api, _), (search, _)) = (self.anyone(), self.search());
        let Search { status, min_priority, sort, tag, .. } = search;
        let query = format!(
            "status={status}&min_priority={min_priority}&sort={sort}&tags={}&limit=1000",
            tag.unwrap_or_default()
        );
        assert_eq!(
            ids(&api.get(&format!("/queues/q/items?{query}")).await.ok()),
            self.model.list(who, &search),
            "{query}"
        );
    }

    async fn report(&mut self, item: &model::Item) {
        let (mut who, mut api, _) = self.anyone();
        if let Some(holder) = self
            .runs
            .iter()
            .find(|run| item.holder == Some(Who::Run(run.run_id)))
            .filter(|_| self.dice.random_bool(0.7))
        {
            (who, api) = (Who::Run(holder.run_id), holder.clone());
        }
        let attempt = self.pick(&[0, item.attempt, item.attempt, item.attempt, item.attempt - 1]);
        let attempt = (attempt > 0).then_some(attempt);
        let result = self.pick(&["complete", "business", "technical", "technical", "postpone"]);
        let (verb, body) = match result {
            "complete" => (result, json!({ "attempt": attempt })),
            "postpone" => {
                (result, json!({ "attempt": attempt, "until": self.time(self.model.now + 1) }))
            }
            kind => ("fail", json!({ "attempt": attempt, "kind": kind })),
        };
        let (reply, expected) = (
            report(&api, item.id, verb, body).await,
            self.model.report(who, item.id, attempt, result),
        );
        self.agree(
            &format!("{who:?} reports {result} for {attempt:?} of {item:?}"),
            &reply,
            expected,
        );
    }

    async fn act(&mut self, item: &model::Item) {
        let ((who, api, force), id) = (self.anyone(), item.id);
        let (lock, name) = self.pick(&[(model::READ, "read"), (model::WRITE, "write")]);
        let (path, lock_path) = (
            format!("/items/{id}?force={force}"),
            format!("/items/{id}/locks/{name}?force={force}"),
        );
        let repair = async |verb: &str, body| {
            self.scene.admin.post(&format!("/items/{id}/{verb}?force={force}"), body).await
        };
        let (roll, hour) = (self.dice.random_range(0..14), self.model.now + 2);
        let (reply, expected) = match roll {
            0 => (api.get(&path).await, self.model.read(who, id)),
            1 | 2 => (
                api.patch(&path, json!({ "priority": roll })).await,
                self.model.set_priority(who, id, roll, force),
            ),
            3 => (api.delete(&path).await, self.model.delete(who, id, force)),
            4 | 5 => {
                (api.put(&lock_path).await, self.model.set_lock(who, id, lock, Some(None), force))
            }
            6 => (
                api.put(&format!("{lock_path}&until={}", self.time(hour))).await,
                self.model.set_lock(who, id, lock, Some(Some(hour)), force),
            ),
            7..=10 => {
                (api.delete(&lock_path).await, self.model.set_lock(who, id, lock, None, force))
            }
            11 | 12 => (repair("retry", json!({})).await, self.model.repair(id, "new", force)),
            _ => (
                repair("resolve", json!({ "status": "processed" })).await,
                self.model.repair(id, "processed", force),
            ),
        };
        self.agree(
            &format!("{who:?} rolls {roll} ({name}, force {force}) on {item:?}"),
            &reply,
            expected,
        );
    }

    async fn end_run(&mut self) {
        let (index, succeeded) = (self.dice.random_range(0..3), self.dice.random::<bool>());
        let next = self.open_run().await;
        let ended = std::mem::replace(&mut self.runs[index], next);
        ended.end_run(i32::from(!succeeded)).await;
        let lost = self.model.end_run(Who::Run(ended.run_id), succeeded);
        // The order in which one run's items are lost is not promised, so the model is told it.
        let by_update =
            ids(&self.scene.admin.get("/queues/q/items?sort=updated_asc&limit=1000").await.ok());
        by_update[by_update.len() - lost.len()..].iter().for_each(|&id| {
            assert!(lost.contains(&id));
            self.model.touch(id);
        });
    }

    async fn step(&mut self) {
        let unfinished: Vec<_> = self
            .model
            .items
            .iter()
            .filter(|item| item.status != "processed" || item.id % 8 == 0)
            .cloned()
            .collect();
        match (self.dice.random_range(0..40), unfinished.choose(&mut self.dice)) {
            (0..=3, _) | (_, None) => self.add().await,
            (4 | 5, _) => self.burst().await,
            (6..=13, _) => self.take().await,
            (14 | 15, _) => self.list().await,
            (16..=25, Some(item)) => self.report(item).await,
            (26..=36, Some(item)) => self.act(item).await,
            (37 | 38, _) => self.end_run().await,
            _ => {
                self.model.pass_an_hour();
                let database = &self.scene.server.database;
                database.set_clock_ahead(Duration::from_secs(3600 * self.model.now as u64)).await;
                // A read waits only briefly for the turn that moves what has fallen due.
                let is_awake = "SELECT coalesce(next_wake > clock(), true) FROM ledgers ORDER BY at DESC LIMIT 1";
                database.until(is_awake).await;
            }
        }
    }

    async fn compare(&mut self) {
        let owner = |lock: &Value| {
            let kind = lock["owner"]["kind"].as_str()?;
            Some(if kind == "run" {
                format!("run {}", lock["owner"]["id"])
            } else {
                kind.to_owned()
            })
        };
        let shown = |item: &Value| {
            let fields = ["id", "status", "priority", "attempt", "attempts_used", "max_attempts"]
                .map(|field| item[field].clone());
            Value::from_iter(
                fields
                    .into_iter()
                    .chain([json!(owner(&item["read_lock"])), json!(owner(&item["write_lock"]))]),
            )
        };
        let page = self.scene.admin.get("/queues/q/items?sort=created_asc&limit=1000").await.ok();
        let real: Vec<_> = page["items"].as_array().unwrap().iter().map(shown).collect();
        assert_eq!(real, Vec::from_iter(self.model.items.iter().map(model::Item::shown)));
        let counts = self.scene.counts().await;
        assert_eq!(counts["ready"], self.model.ready());
        for status in ["new", "in_progress", "processed", "failed", "abandoned"] {
            let count = self.model.items.iter().filter(|item| item.status == status).count();
            assert_eq!(counts[status], count, "{status}");
            self.seen.extend((count > 0).then(|| status.to_owned()));
        }
    }
}

async fn play(seed: u64, plain_turns: bool) -> BTreeSet<String> {
    let (retries_lost, retry_delay) = (seed % 2 == 1, (seed / 2 % 2) as i64);
    let on_lost_run = if retries_lost { "retry" } else { "abandon" };
    let server = TestServer::start_with(move |settings| {
        trust_notices(settings);
        settings.plain_turns = plain_turns;
    });
    let settings =
        json!({ "on_lost_run": on_lost_run, "retry_delay_ms": retry_delay * HOUR_MS / 2 });
    let scene = Scene::on(server.await, settings).await;
    let mut model = model::Queue::default();
    (model.retries_lost, model.retry_delay) = (retries_lost, retry_delay);
    let (dice, start) = (StdRng::seed_from_u64(seed), chrono::Utc::now());
    let mut game = Game { scene, runs: Vec::new(), model, dice, start, seen: BTreeSet::new() };
    for _ in 0..3 {
        game.runs.push(game.open_run().await);
    }
    for step in 1..=STEPS {
        game.step().await;
        if step % 5 == 0 {
            game.compare().await;
        }
    }
    let counts = game.scene.server.engine.turn_counts();
    assert!(counts.merged() > 0);
    assert_eq!(counts.committed(muster_engine::TurnPath::Optimistic) == 0, plain_turns);
    game.seen
}

#[tokio::test]
async fn the_engine_and_the_model_agree() {
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        println!("seed {seed}");
        seen.extend(play(seed, false).await);
    }
    let all = "abandoned conflict failed in_progress invalid locked new not_found not_owner ok processed stale_attempt";
    assert_eq!(Vec::from_iter(seen).join(" "), all);
}

#[tokio::test]
async fn the_plain_path_and_the_model_agree() {
    assert!(play(SEEDS + 1, true).await.contains("processed"));
}
