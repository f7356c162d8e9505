//! Runs and their logs.

use axum::http::StatusCode;
use muster_engine::Engine;
use muster_model::runs::{
    LogBatch, LogLine, LogQuery, NewExternalRun, NewRun, Run, RunEnd, RunQuery, StopRun,
};
use muster_model::{Page, RunId};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::extract::{Call, Path, Query};
use crate::api::problem::{Answer, Created, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_runs, start_run))
        .routes(routes!(open_run))
        .routes(routes!(get_run))
        .routes(routes!(heartbeat))
        .routes(routes!(end_run))
        .routes(routes!(stop_run))
        .routes(routes!(read_log, write_log))
}

/// List runs, newest first
#[utoipa::path(
    get, path = "/runs", tag = "Runs",
    params(RunQuery), responses((status = 200, body = Page<Run>))
)]
async fn list_runs(
    Query(query): Query<RunQuery>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Run>>> {
    Ok(Json(engine.runs(&caller, &query).await?))
}

/// Start a robot
#[utoipa::path(
    post, path = "/runs", tag = "Runs",
    request_body = NewRun, responses((status = 201, body = Run))
)]
async fn start_run(Call(engine, caller, body): Call<NewRun>) -> Answer<Created<Run>> {
    Ok(Created(engine.start_run(&caller, body).await?))
}

/// Open an external run
#[utoipa::path(
    post, path = "/runs/external", tag = "Runs",
    request_body = NewExternalRun, responses((status = 201, body = Run))
)]
async fn open_run(Call(engine, caller, body): Call<NewExternalRun>) -> Answer<Created<Run>> {
    Ok(Created(engine.open_run(&caller, body).await?))
}

/// Read a run
#[utoipa::path(
    get, path = "/runs/{id}", tag = "Runs",
    params(("id" = RunId, Path)), responses((status = 200, body = Run))
)]
async fn get_run(Path(id): Path<RunId>, Call(engine, caller, _): Call) -> Answer<Json<Run>> {
    Ok(Json(engine.run(&caller, id).await?))
}

/// Renew an external run's lease, with its own token
#[utoipa::path(
    post, path = "/runs/{id}/heartbeat", tag = "Runs",
    params(("id" = RunId, Path)), responses((status = 200, body = Run))
)]
async fn heartbeat(Path(id): Path<RunId>, Call(engine, caller, _): Call) -> Answer<Json<Run>> {
    Ok(Json(engine.heartbeat(&caller, id).await?))
}

/// End an external run, with its own token
#[utoipa::path(
    post, path = "/runs/{id}/end", tag = "Runs",
    params(("id" = RunId, Path)), request_body = RunEnd, responses((status = 200, body = Run))
)]
async fn end_run(
    Path(id): Path<RunId>,
    Call(engine, caller, body): Call<RunEnd>,
) -> Answer<Json<Run>> {
    Ok(Json(engine.end_run(&caller, id, body).await?))
}

/// Ask a run to stop
#[utoipa::path(
    post, path = "/runs/{id}/stop", tag = "Runs",
    params(("id" = RunId, Path)), request_body = StopRun, responses((status = 200, body = Run))
)]
async fn stop_run(
    Path(id): Path<RunId>,
    Call(engine, caller, body): Call<StopRun>,
) -> Answer<Json<Run>> {
    Ok(Json(engine.stop_run(&caller, id, body).await?))
}

/// Read a run's log
#[utoipa::path(
    get, path = "/runs/{id}/log", tag = "Runs",
    params(("id" = RunId, Path), LogQuery), responses((status = 200, body = Page<LogLine>))
)]
async fn read_log(
    Path(id): Path<RunId>,
    Query(query): Query<LogQuery>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<LogLine>>> {
    Ok(Json(engine.run_log(&caller, id, &query).await?))
}

/// Add to an external run's log, with its own token
#[utoipa::path(
    post, path = "/runs/{id}/log", tag = "Runs",
    params(("id" = RunId, Path)), request_body = LogBatch, responses((status = 204))
)]
async fn write_log(
    Path(id): Path<RunId>,
    Call(engine, caller, body): Call<LogBatch>,
) -> Answer<StatusCode> {
    engine.write_log(&caller, id, body).await?;
    Ok(StatusCode::NO_CONTENT)
}
