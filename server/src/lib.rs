//! Muster's HTTP server: the API, the console's hosting, and the worker's loops.

mod api;
#[cfg(feature = "console")]
pub mod console;
mod http;
mod metrics;
mod worker;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use futures::future::OptionFuture;
use muster_engine::Engine;
use tokio::net::TcpListener;

pub use api::uipath_paths;
pub use http::Limits;
use metrics::Traffic;

/// The routes that need no browser.
pub fn api_router(engine: &Engine) -> Router {
    Router::new()
        .route("/healthz", get(api::health))
        .merge(api::router())
        .with_state(engine.clone())
}

#[derive(Default)]
pub struct Options {
    pub limits: Limits,
    /// Where to serve `/metrics`, if anywhere.
    pub metrics: Option<TcpListener>,
}

/// Serves `router` and runs the worker until [`Engine::stop_waiting`] is called, then finishes
/// the requests in flight.
pub async fn serve(engine: Engine, listener: TcpListener, router: Router, options: Options) {
    let (Options { limits, metrics }, traffic) = (options, Arc::<Traffic>::default());
    let router = http::guarded(router, &engine, limits, traffic.clone());
    let metrics = metrics.map(|listener| {
        http::serve(listener, metrics::router(&engine, traffic), limits, engine.stopping())
    });
    tokio::join!(
        http::serve(listener, router, limits, engine.stopping()),
        OptionFuture::from(metrics),
        worker::start(&engine).join_all()
    );
}
