//! Queues and items.

mod adding;
mod backlog;
mod bulk;
mod editing;
mod encryption;
mod exporting;
pub mod importing;
mod item_locks;
mod lifecycle;
mod limits;
mod listing;
mod masking;
mod model;
mod overlapping;
mod random;
mod resending;
mod revoking;
mod sealing;
mod seen;
mod settings;
mod taking;
mod turns;

use muster_testing::{Api, Reply, TestServer, eventually};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

/// A server with the queue `q`, and a run.
struct Scene {
    server: TestServer,
    admin: Api,
    run: Api,
}

impl Scene {
    async fn new() -> Self {
        Self::with(json!({})).await
    }

    async fn with(settings: Value) -> Self {
        Self::on(TestServer::start_with(trust_notices).await, settings).await
    }

    async fn on(server: TestServer, mut settings: Value) -> Self {
        let admin = server.admin.clone();
        settings["name"] = json!("q");
        admin.post("/queues", settings).await.created();
        Self { run: admin.open_run("first").await, server, admin }
    }

    /// `{}` stands for any item, although the API refuses an empty one.
    async fn add(&self, item: Value) -> i64 {
        let item = if item == json!({}) { json!({ "priority": 2 }) } else { item };
        self.admin.post("/queues/q/items", item).await.created()["id"].as_i64().unwrap()
    }

    async fn add_many(&self, count: usize) -> Vec<i64> {
        let items: Vec<_> = (0..count).map(|n| json!({ "data": n })).collect();
        ids(&self.admin.post("/queues/q/items/bulk", json!({ "items": items })).await.ok())
    }

    async fn item(&self, id: i64) -> Value {
        self.admin.get(&format!("/items/{id}")).await.ok()
    }

    async fn counts(&self) -> Value {
        self.admin.get("/queues/q").await.ok()["counts"].clone()
    }

    async fn history(&self, id: i64) -> Vec<String> {
        let history = self.admin.get(&format!("/items/{id}/history")).await.ok();
        history["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["kind"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The last entry of the item's history, as `caller` sees it.
    async fn last_event(&self, caller: &Api, id: i64) -> Value {
        let history = caller.get(&format!("/items/{id}/history")).await.ok();
        history["items"].as_array().unwrap().last().unwrap().clone()
    }

    /// Every table's rows, as text.
    async fn dump(&self) -> String {
        let mut command = tokio::process::Command::new("pg_dump");
        let dump = command.arg(self.server.database.url()).output().await.unwrap();
        assert!(dump.status.success(), "{dump:?}");
        String::from_utf8(dump.stdout).unwrap()
    }

    /// Starts a claim, and returns once it is waiting. Nothing shows a waiter, so the claim also
    /// completes a marker item, which happens in the turn that parks it.
    async fn waiting_claim(&self, run: &Api, mut claim: Value) -> JoinHandle<Reply> {
        let marker = self.add(json!({ "not_before": "2999-01-01T00:00:00Z" })).await;
        claim["complete"] = json!([{ "id": marker }]);
        if claim["timeout_ms"].is_null() {
            claim["timeout_ms"] = json!(-1);
        }
        let waiter = in_background(run, "/queues/q/claim", claim);
        eventually(async || self.item(marker).await, |item| item["status"] == "processed").await;
        waiter
    }
}

/// Servers look at everything now and then, which would hide a missing notice from these tests.
pub fn trust_notices(settings: &mut muster_engine::Settings) {
    settings.look_again_every = std::time::Duration::from_secs(3600);
}

fn ids(answer: &Value) -> Vec<i64> {
    answer["items"].as_array().unwrap().iter().map(|item| item["id"].as_i64().unwrap()).collect()
}

async fn claim(run: &Api, request: Value) -> Vec<i64> {
    ids(&run.post("/queues/q/claim", request).await.ok())
}

async fn collect(run: &Api, request: Value) -> Vec<i64> {
    ids(&run.post("/queues/q/collect", request).await.ok())
}

async fn report(run: &Api, id: i64, verb: &str, body: Value) -> Reply {
    run.post(&format!("/items/{id}/{verb}"), body).await
}

pub fn in_background(api: &Api, path: &str, body: Value) -> JoinHandle<Reply> {
    let (api, path) = (api.clone(), path.to_owned());
    tokio::spawn(async move { api.post(&path, body).await })
}

fn in_ms(ms: i64) -> String {
    (chrono::Utc::now() + chrono::Duration::milliseconds(ms))
        .to_rfc3339_opts(chrono::SecondsFormat::Micros, true)
}

const NONE: [i64; 0] = [];
const HOUR_MS: i64 = 3_600_000;
