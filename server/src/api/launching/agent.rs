//! What agents call, with an agent key. Each request is safe to repeat.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequest, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use muster_engine::Engine;
use muster_engine::runs::Wakeups;
use muster_model::agent::{Goodbye, Hello, Orders, Poll, Welcome};
use muster_model::runs::{LogBatch, Run, RunEnd};
use muster_model::{AccountId, RunId};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Zip;
use crate::api::extract::{Call, Path};
use crate::api::problem::{Answer, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(agent_hello))
        .routes(routes!(agent_poll))
        .routes(routes!(agent_goodbye))
        .routes(routes!(agent_package))
        .routes(routes!(agent_heartbeat))
        .routes(routes!(agent_log))
        .routes(routes!(agent_end))
        .layer(Extension(Arc::<Wakeups>::default()))
}

/// Begin to serve an account
#[utoipa::path(
    post, path = "/agent/hello", tag = "Agents",
    request_body = Hello, responses((status = 200, body = Welcome))
)]
async fn agent_hello(Call(engine, caller, body): Call<Hello>) -> Answer<Json<Welcome>> {
    Ok(Json(engine.greet_agent(&caller, body).await?))
}

/// Wait up to 15 seconds for runs to start or to kill
///
/// The answer may be empty before that time is over. Poll again at once.
#[utoipa::path(
    post, path = "/agent/accounts/{id}/poll", tag = "Agents",
    params(("id" = AccountId, Path)), request_body = Poll, responses((status = 200, body = Orders))
)]
async fn agent_poll(
    Path(id): Path<AccountId>,
    Extension(wakeups): Extension<Arc<Wakeups>>,
    Call(engine, caller, body): Call<Poll>,
) -> Answer<Json<Orders>> {
    Ok(Json(engine.poll_orders(&caller, &wakeups, id, body).await?))
}

/// Take no more runs, and ask the present ones to stop
#[utoipa::path(
    post, path = "/agent/accounts/{id}/goodbye", tag = "Agents",
    params(("id" = AccountId, Path)), request_body = Goodbye, responses((status = 204))
)]
async fn agent_goodbye(
    Path(id): Path<AccountId>,
    Call(engine, caller, body): Call<Goodbye>,
) -> Answer<StatusCode> {
    engine.part_with_agent(&caller, id, body).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Download a run's package
#[utoipa::path(
    get, path = "/agent/runs/{id}/package", tag = "Agents",
    params(("id" = RunId, Path)), responses((status = 200, content_type = "application/zip"))
)]
async fn agent_package(Path(id): Path<RunId>, Call(engine, caller, _): Call) -> Answer<Zip> {
    Ok(Zip(engine.agent_package(&caller, id).await?))
}

/// Renew a run's lease
#[utoipa::path(
    post, path = "/agent/runs/{id}/heartbeat", tag = "Agents",
    params(("id" = RunId, Path)), responses((status = 200, body = Run))
)]
async fn agent_heartbeat(
    Path(id): Path<RunId>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Run>> {
    Ok(Json(engine.agent_heartbeat(&caller, id).await?))
}

/// Add what a run printed to its log
#[utoipa::path(
    post, path = "/agent/runs/{id}/log", tag = "Agents",
    params(("id" = RunId, Path)), request_body = LogBatch, responses((status = 204))
)]
async fn agent_log(
    Path(id): Path<RunId>,
    Call(engine, caller, body): Call<LogBatch>,
) -> Answer<StatusCode> {
    engine.agent_log(&caller, id, body).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Report that a run's processes are gone
#[utoipa::path(
    post, path = "/agent/runs/{id}/end", tag = "Agents",
    params(("id" = RunId, Path)), request_body = RunEnd, responses((status = 200, body = Run))
)]
async fn agent_end(
    Path(id): Path<RunId>,
    State(engine): State<Engine>,
    request: Request,
) -> Answer<Response> {
    let authorization = request.headers().get(header::AUTHORIZATION).cloned();
    let ending = async {
        let Call(engine, caller, body) = Call::<RunEnd>::from_request(request, &engine).await?;
        Answer::Ok(Json(engine.agent_end(&caller, id, body).await?))
    };
    let answer = ending.await.into_response();
    let key = authorization.as_ref().and_then(|value| value.to_str().ok()?.split_once(' '));
    if let Some((_, key)) = key.filter(|_| answer.status() == StatusCode::UNAUTHORIZED) {
        engine.note_end_with_dead_key(key.trim(), id).await?;
    }
    Ok(answer)
}
