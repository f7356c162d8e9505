//! The queue routes that UiPath's Python SDK calls.

use axum::Router;
use muster_engine::Engine;

pub(super) fn router() -> Router<Engine> {
    Router::new()
}
