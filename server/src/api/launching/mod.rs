//! Robots, hosts, runs, agents, launch conditions, schedules and alerts.

mod agent;
mod alerts;
mod conditions;
mod hosts;
mod robots;
mod runs;
mod schedules;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use muster_engine::Engine;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .merge(runs::routes())
        .merge(robots::routes())
        .merge(hosts::routes())
        .merge(conditions::routes())
        .merge(schedules::routes())
        .merge(alerts::routes())
        .merge(agent::routes())
}

/// Answers with a robot's package.
struct Zip(Vec<u8>);

impl IntoResponse for Zip {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/zip")], self.0).into_response()
    }
}
