//! The HTTP API. A handler only unpacks a request, calls the engine, and packs its answer.

mod bulk;
mod extract;
mod files;
mod items;
mod launching;
mod locks;
mod people;
mod problem;
mod queues;
mod transfer;
mod uipath;
mod vault;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use muster_engine::Engine;
use muster_model::Error;
use muster_model::transfer::{DateOrder, DecimalMark, ExportFormat, ImportFormat, RowChoice};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{ContentBuilder, Ref, RefOr, Response, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::{Config, SwaggerUi};

use problem::Answer;
pub(crate) use problem::Problem;
pub use uipath::uipath_paths;

const PREFIX: &str = "/api/v1";
pub(crate) const REFERENCE_PATH: &str = "/api/v1/openapi.json";

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Muster",
        description = "Bodies are JSON, times are RFC 3339 and durations are milliseconds. The token decides \
                       the workspace. Any write may carry an `Idempotency-Key` header, which makes it safe to resend."
    ),
    // A type that only a query string names is not collected from the routes.
    components(schemas(problem::ProblemBody, DateOrder, DecimalMark, ExportFormat, ImportFormat, RowChoice)),
    security(("token" = []))
)]
struct Reference;

fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .merge(queues::routes())
        .merge(items::routes())
        .merge(files::routes())
        .merge(bulk::routes())
        .merge(transfer::routes())
        .merge(locks::routes())
        .merge(vault::routes())
        .merge(launching::routes())
        .merge(people::routes())
}

pub(crate) fn router() -> Router<Engine> {
    let unknown = async || Problem::from(Error::not_found("such route in the API. See /api/docs"));
    let routes = routes().fallback(unknown);
    let (router, reference) =
        OpenApiRouter::with_openapi(Reference::openapi()).nest(PREFIX, routes).split_for_parts();
    // The default validator is a service on another host.
    let browser =
        SwaggerUi::new("/api/docs").config(Config::from(REFERENCE_PATH).validator_url("none"));
    let reference = serde_json::to_vec(&with_shared_parts(reference)).expect("it is plain data");
    let reference = ([(header::CONTENT_TYPE, "application/json")], Bytes::from(reference));
    router
        .merge(uipath::router())
        .layer(CatchPanicLayer::custom(problem::from_panic))
        .merge(browser)
        .route(REFERENCE_PATH, get(reference))
}

/// Adds what is true of every operation: its token, and how it refuses.
fn with_shared_parts(mut reference: utoipa::openapi::OpenApi) -> utoipa::openapi::OpenApi {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    reference.components.get_or_insert_default().add_security_scheme("token", bearer);
    let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let refusal = ResponseBuilder::new()
        .description("A refusal")
        .content(problem::MEDIA_TYPE, content)
        .build();
    for path in reference.paths.paths.values_mut() {
        let operations =
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
            for (status, response) in &mut operation.responses.responses {
                describe(status, response);
            }
        }
    }
    reference
}

/// OpenAPI 3.1 requires a description of every response, and most need only their status's name.
fn describe(status: &str, response: &mut RefOr<Response>) {
    if let RefOr::T(Response { description, .. }) = response
        && description.is_empty()
    {
        let name = status.parse().ok().and_then(|status: StatusCode| status.canonical_reason());
        *description = name.unwrap_or(status).to_owned();
    }
}

pub(crate) async fn health(State(engine): State<Engine>) -> Answer<&'static str> {
    engine.check_health().await?;
    Ok("ok\n")
}
