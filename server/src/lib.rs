//! Muster's HTTP server: the API, the console's hosting, and the worker's loops.

mod api;
#[cfg(feature = "console")]
pub mod console;
mod worker;

use std::io;

use axum::Router;
use axum::routing::get;
use axum::serve::ListenerExt;
use muster_engine::Engine;
use tokio::net::TcpListener;

pub use api::uipath_paths;

/// The routes that need no browser.
pub fn api_router(engine: &Engine) -> Router {
    Router::new()
        .route("/healthz", get(api::health))
        .merge(api::router())
        .with_state(engine.clone())
}

/// Serves `router` and runs the worker until [`Engine::stop_waiting`] is called, then finishes
/// the requests in flight.
pub async fn serve(engine: Engine, listener: TcpListener, router: Router) -> io::Result<()> {
    let listener = listener.tap_io(|stream| {
        if let Err(cause) = stream.set_nodelay(true) {
            tracing::debug!(%cause, "Cannot turn off Nagle's algorithm");
        }
    });
    let stopping = {
        let engine = engine.clone();
        async move { engine.stopping().await }
    };
    let serving =
        axum::serve(listener, router.into_make_service()).with_graceful_shutdown(stopping);
    let worker = worker::start(&engine);
    let served = serving.await;
    worker.join_all().await;
    served
}
