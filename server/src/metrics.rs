//! Metrics for Prometheus. They name every workspace and queue, so they have a port of their own.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{Method, header};
use axum::response::IntoResponse;
use axum::routing::get;
use muster_engine::vitals::{QueueVitals, Vitals, WorkspaceVitals};
use muster_engine::{Engine, Fallback, TurnCounts, TurnPath};
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use strum::VariantArray;

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Answered {
    method: &'static str,
    route: String,
    status: u16,
}

/// This server's own requests.
pub(crate) struct Traffic {
    in_flight: Gauge,
    answered: Family<Answered, Histogram>,
}

impl Default for Traffic {
    fn default() -> Self {
        let buckets = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        Self { in_flight: Gauge::default(), answered: Family::new_with_constructor(buckets) }
    }
}

pub(crate) struct InFlight<'a>(&'a Gauge);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Traffic {
    /// Also returns how many other requests are in flight.
    pub fn enter(&self) -> (usize, InFlight<'_>) {
        (self.in_flight.inc() as usize, InFlight(&self.in_flight))
    }

    pub fn record(&self, method: &Method, route: &str, status: u16, took: Duration) {
        // A client can make up any number of methods, and each would be a new series.
        let known =
            ["GET", "POST", "PUT", "PATCH", "DELETE"].into_iter().find(|name| method == name);
        let labels = Answered { method: known.unwrap_or("other"), route: route.to_owned(), status };
        self.answered.get_or_create(&labels).observe(took.as_secs_f64());
    }
}

pub(crate) fn router(engine: &Engine, traffic: Arc<Traffic>) -> Router {
    Router::new().route("/metrics", get(scrape)).with_state((engine.clone(), traffic))
}

async fn scrape(State((engine, traffic)): State<(Engine, Arc<Traffic>)>) -> impl IntoResponse {
    let mut registry = Registry::with_prefix("muster");
    registry.register("http_requests_in_flight", "Waiting ones too", traffic.in_flight.clone());
    registry.register("http_request_seconds", "Time to answer", traffic.answered.clone());
    register_turns(&mut registry, engine.turn_counts());
    let vitals = engine.while_reachable(engine.vitals()).await.flatten();
    let up = Gauge::<i64>::default();
    up.set(vitals.is_ok().into());
    registry.register("database_up", "Whether the database answers this server", up);
    if let Ok(Vitals { queues, workspaces }) = vitals {
        register_queues(&mut registry, &queues);
        register_workspaces(&mut registry, &workspaces);
    }
    let mut page = String::new();
    text::encode(&mut page, &registry).expect("a string takes all that is written to it");
    ([(header::CONTENT_TYPE, MEDIA_TYPE)], page)
}

fn family<M>(registry: &mut Registry, name: &str, help: &str) -> Family<Labels, M>
where
    M: Default,
    Family<Labels, M>: prometheus_client::registry::Metric,
{
    let family = Family::default();
    registry.register(name, help, family.clone());
    family
}

fn in_state(labels: &Labels, state: &str) -> Labels {
    [labels.clone(), vec![("state", state.to_owned())]].concat()
}

fn register_turns(registry: &mut Registry, counts: &TurnCounts) {
    let turns = family::<Counter>(registry, "turns", "Turns that this server's lanes committed");
    for &path in TurnPath::VARIANTS {
        turns
            .get_or_create(&vec![("path", <&str>::from(path).to_owned())])
            .inc_by(counts.committed(path));
    }
    let fallbacks =
        family::<Counter>(registry, "turn_fallbacks", "Failed turns that were taken again");
    for &to in Fallback::VARIANTS {
        fallbacks
            .get_or_create(&vec![("to", <&str>::from(to).to_owned())])
            .inc_by(counts.fallbacks(to));
    }
    let merged = Counter::<u64>::default();
    merged.inc_by(counts.merged());
    registry.register("merged_turns", "Committed turns that served several requests", merged);
}

fn register_queues(registry: &mut Registry, queues: &[QueueVitals]) {
    let items = family::<Gauge>(registry, "queue_items", "Items in each state");
    let paused = family::<Gauge>(registry, "queue_paused", "Whether it is paused");
    let waited = family::<Gauge<f64, AtomicU64>>(
        registry,
        "queue_longest_wait_seconds",
        "How long the oldest ready item has waited",
    );
    let processed = family::<Counter>(registry, "queue_processed", "Items ever processed");
    let failed = family::<Counter>(registry, "queue_failed", "Items ever failed or abandoned");
    for queue in queues {
        let labels = vec![("workspace", queue.workspace.clone()), ("queue", queue.name.clone())];
        for (state, count) in [
            ("ready", queue.counts.ready),
            ("locked", queue.counts.locked),
            ("not_due", queue.counts.not_due),
            ("in_progress", queue.counts.in_progress),
            ("processed", queue.counts.processed),
            ("failed", queue.counts.failed),
            ("abandoned", queue.counts.abandoned),
        ] {
            items.get_or_create(&in_state(&labels, state)).set(count);
        }
        paused.get_or_create(&labels).set(queue.paused.into());
        waited.get_or_create(&labels).set(queue.longest_wait_seconds);
        processed.get_or_create(&labels).inc_by(queue.ever_processed.unsigned_abs());
        failed.get_or_create(&labels).inc_by(queue.ever_failed.unsigned_abs());
    }
}

fn register_workspaces(registry: &mut Registry, workspaces: &[WorkspaceVitals]) {
    let runs = family::<Gauge>(registry, "runs", "Runs that have not ended");
    let accounts = family::<Gauge>(registry, "accounts", "Accounts, online and offline");
    let suspended = family::<Gauge>(registry, "suspended_conditions", "Launch conditions");
    for workspace in workspaces {
        let labels = vec![("workspace", workspace.name.clone())];
        runs.get_or_create(&in_state(&labels, "pending")).set(workspace.pending_runs);
        runs.get_or_create(&in_state(&labels, "running")).set(workspace.running_runs);
        accounts.get_or_create(&in_state(&labels, "online")).set(workspace.online_accounts);
        accounts.get_or_create(&in_state(&labels, "offline")).set(workspace.offline_accounts);
        suspended.get_or_create(&labels).set(workspace.suspended_conditions);
    }
}
