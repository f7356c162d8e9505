//! The six queue routes that UiPath's Python SDK calls, translated onto the engine.
//!
//! The SDK parses every answer as JSON, so none is empty. The token decides the workspace, and
//! the SDK's folder is not looked at.

mod adding;
mod list;
mod transactions;
mod wire;

use axum::Router;
use axum::routing::{MethodRouter, get, post};
use muster_engine::Engine;
use muster_model::Error;

use super::problem::Problem;

fn routes() -> [(&'static str, MethodRouter<Engine>); 6] {
    [
        ("/QueueItems", get(list::items)),
        ("/Queues/UiPathODataSvc.AddQueueItem", post(adding::one)),
        ("/Queues/UiPathODataSvc.BulkAddQueueItems", post(adding::many)),
        ("/Queues/UiPathODataSvc.StartTransaction", post(transactions::start)),
        ("/{item}/UiPathODataSvc.SetTransactionProgress", post(transactions::set_progress)),
        ("/{item}/UiPathODataSvc.SetTransactionResult", post(transactions::set_result)),
    ]
}

/// The routes' paths. They are not in the OpenAPI document, and the table of rights needs them all.
pub fn uipath_paths() -> [&'static str; 6] {
    routes().map(|(path, _)| path)
}

pub(super) fn router() -> Router<Engine> {
    let unknown = async || {
        Problem::from(Error::not_found("such route among those that Muster offers UiPath's SDK"))
    };
    let routes =
        routes().into_iter().fold(Router::new(), |router, (path, route)| router.route(path, route));
    Router::new().nest("/uipath/default/orchestrator_/odata", routes.fallback(unknown))
}
