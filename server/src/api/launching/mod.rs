//! Robots, hosts, runs, agents, launch conditions, schedules and alerts.

use muster_engine::Engine;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
}
