//! Files attached to items.

use axum::http::{HeaderName, header};
use axum::response::IntoResponse;
use muster_engine::Engine;
use muster_model::items::{AttachedFile, Item, LockOptions};
use muster_model::{ItemId, Page, limits};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Call, Path, Query, Upload};
use super::problem::{Answer, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(list_files)).routes(routes!(
        get_file,
        attach_file,
        remove_file
    ))
}

/// Headers that make a browser save the body, and never show or run it.
pub(super) fn download(media_type: &str, name: &str) -> [(HeaderName, String); 3] {
    [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC)),
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
    ]
}

/// List an item's files
#[utoipa::path(
    get, path = "/items/{id}/files", tag = "Files", params(("id" = ItemId, Path), LockOptions),
    responses((status = 200, body = Page<AttachedFile>))
)]
async fn list_files(
    Path(id): Path<ItemId>,
    Query(options): Query<LockOptions>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<AttachedFile>>> {
    Ok(Json(engine.item_files(&caller, id, options).await?))
}

/// Download a file
#[utoipa::path(
    get, path = "/items/{id}/files/{name}", tag = "Files", params(("id" = ItemId, Path), ("name" = String, Path), LockOptions),
    responses((status = 200, content_type = "application/octet-stream"))
)]
async fn get_file(
    Path((id, name)): Path<(ItemId, String)>,
    Query(options): Query<LockOptions>,
    Call(engine, caller, _): Call,
) -> Answer<impl IntoResponse> {
    Ok((
        download("application/octet-stream", &name),
        engine.item_file(&caller, id, &name, options).await?,
    ))
}

/// Attach a file, in place of any of the same name
#[utoipa::path(
    put, path = "/items/{id}/files/{name}", tag = "Files", params(("id" = ItemId, Path), ("name" = String, Path), LockOptions),
    request_body(content_type = "application/octet-stream"), responses((status = 200, body = Item))
)]
async fn attach_file(
    Path((id, name)): Path<(ItemId, String)>,
    Query(options): Query<LockOptions>,
    Upload(engine, caller, content): Upload<{ limits::FILE_BYTES }>,
) -> Answer<Json<Item>> {
    Ok(Json(engine.attach_file(&caller, id, &name, &content, options).await?))
}

/// Remove a file
#[utoipa::path(
    delete, path = "/items/{id}/files/{name}", tag = "Files", params(("id" = ItemId, Path), ("name" = String, Path), LockOptions),
    responses((status = 200, body = Item))
)]
async fn remove_file(
    Path((id, name)): Path<(ItemId, String)>,
    Query(options): Query<LockOptions>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Item>> {
    Ok(Json(engine.remove_file(&caller, id, &name, options).await?))
}
