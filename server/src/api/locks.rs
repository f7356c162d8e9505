//! Named locks.

use muster_engine::Engine;
use muster_model::locks::{
    Acquire, Acquired, NamedLock, Release, ReleaseAll, Released, ReleasedAll,
};
use muster_model::{Page, Paging};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Call, Query};
use super::problem::{Answer, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_locks))
        .routes(routes!(acquire_lock))
        .routes(routes!(release_lock))
        .routes(routes!(release_all_locks))
}

/// List the named locks, with their holders and waiters
#[utoipa::path(get, path = "/locks", tag = "Locks", params(Paging), responses((status = 200, body = Page<NamedLock>)))]
async fn list_locks(
    Query(paging): Query<Paging>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<NamedLock>>> {
    Ok(Json(engine.locks(&caller, &paging).await?))
}

/// Try for a named lock, or wait for it
#[utoipa::path(post, path = "/locks/acquire", tag = "Locks", request_body = Acquire, responses((status = 200, body = Acquired)))]
async fn acquire_lock(Call(engine, caller, request): Call<Acquire>) -> Answer<Json<Acquired>> {
    Ok(Json(engine.acquire_lock(&caller, request).await?))
}

/// Release a named lock
#[utoipa::path(post, path = "/locks/release", tag = "Locks", request_body = Release, responses((status = 200, body = Released)))]
async fn release_lock(Call(engine, caller, request): Call<Release>) -> Answer<Json<Released>> {
    Ok(Json(engine.release_lock(&caller, request).await?))
}

/// Release all locks under an owner string, or everyone's
#[utoipa::path(post, path = "/locks/release-all", tag = "Locks", request_body = ReleaseAll, responses((status = 200, body = ReleasedAll)))]
async fn release_all_locks(
    Call(engine, caller, request): Call<ReleaseAll>,
) -> Answer<Json<ReleasedAll>> {
    Ok(Json(engine.release_all_locks(&caller, request).await?))
}
