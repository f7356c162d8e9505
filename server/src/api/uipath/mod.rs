//! The six queue routes that UiPath's Python SDK calls, translated onto the engine.
//!
//! The SDK parses every answer as JSON, so none is empty. The token decides the workspace, and
//! the SDK's folder is not looked at.

mod adding;
mod list;
mod transactions;
mod wire;

use axum::Router;
use axum::routing::{get, post};
use muster_engine::Engine;
use muster_model::Error;

use super::problem::Problem;

pub(super) fn router() -> Router<Engine> {
    let unknown = async || {
        Problem::from(Error::not_found("such route among those that Muster offers UiPath's SDK"))
    };
    let routes = Router::new()
        .route("/QueueItems", get(list::items))
        .route("/Queues/UiPathODataSvc.AddQueueItem", post(adding::one))
        .route("/Queues/UiPathODataSvc.BulkAddQueueItems", post(adding::many))
        .route("/Queues/UiPathODataSvc.StartTransaction", post(transactions::start))
        .route("/{item}/UiPathODataSvc.SetTransactionProgress", post(transactions::set_progress))
        .route("/{item}/UiPathODataSvc.SetTransactionResult", post(transactions::set_result))
        .fallback(unknown);
    Router::new().nest("/uipath/default/orchestrator_/odata", routes)
}
