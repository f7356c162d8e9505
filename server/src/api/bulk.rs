//! Many items at once.

use muster_engine::Engine;
use muster_model::bulk::{Attention, BulkAction, BulkDone};
use muster_model::items::Item;
use muster_model::{Page, Paging};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Call, Path, Query};
use super::problem::{Answer, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(act_on_items))
        .routes(routes!(attention))
        .routes(routes!(locked_items))
}

/// Retry, resolve, lock, unlock or delete many items
#[utoipa::path(
    post, path = "/queues/{name}/items/actions", tag = "Items", params(("name" = String, Path)),
    request_body = BulkAction, responses((status = 200, body = BulkDone))
)]
async fn act_on_items(
    Path(name): Path<String>,
    Call(engine, caller, action): Call<BulkAction>,
) -> Answer<Json<BulkDone>> {
    Ok(Json(engine.act_on_items(&caller, &name, action).await?))
}

/// Find the abandoned, failed and overdue items of all queues
#[utoipa::path(get, path = "/attention", tag = "Items", responses((status = 200, body = Attention)))]
async fn attention(Call(engine, caller, _): Call) -> Answer<Json<Attention>> {
    Ok(Json(engine.attention(&caller).await?))
}

/// List the locked items of all queues, without their content
#[utoipa::path(get, path = "/locks/items", tag = "Locks", params(Paging), responses((status = 200, body = Page<Item>)))]
async fn locked_items(
    Query(paging): Query<Paging>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Item>>> {
    Ok(Json(engine.locked_items(&caller, &paging).await?))
}
