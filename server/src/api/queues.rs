//! Queues, and adding to and reading from them.

use axum::http::StatusCode;
use muster_engine::Engine;
use muster_model::items::{BulkAdd, BulkAdded, Item, NewItem};
use muster_model::queues::{
    Confirmation, FreeReference, Queue, QueueChange, Reference, ReferenceQuery, Sample, SampleQuery,
};
use muster_model::search::{Claim, Collect, ItemQuery, Taken};
use muster_model::{Page, Paging};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Call, MANY, Path, Query};
use super::problem::{Answer, Created, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_queues, create_queue))
        .routes(routes!(get_queue, change_queue, delete_queue))
        .routes(routes!(queue_samples))
        .routes(routes!(get_reference, free_reference))
        .routes(routes!(list_items, add_item))
        .routes(routes!(add_items))
        .routes(routes!(claim))
        .routes(routes!(collect))
}

/// List the queues
#[utoipa::path(get, path = "/queues", tag = "Queues", params(Paging), responses((status = 200, body = Page<Queue>)))]
async fn list_queues(
    Query(paging): Query<Paging>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Queue>>> {
    Ok(Json(engine.queues(&caller, &paging).await?))
}

/// Create a queue
#[utoipa::path(post, path = "/queues", tag = "Queues", request_body = QueueChange, responses((status = 201, body = Queue)))]
async fn create_queue(Call(engine, caller, change): Call<QueueChange>) -> Answer<Created<Queue>> {
    Ok(Created(engine.create_queue(&caller, change).await?))
}

/// Read a queue, with its exact counts
#[utoipa::path(get, path = "/queues/{name}", tag = "Queues", params(("name" = String, Path)), responses((status = 200, body = Queue)))]
async fn get_queue(Path(name): Path<String>, Call(engine, caller, _): Call) -> Answer<Json<Queue>> {
    Ok(Json(engine.queue(&caller, &name).await?))
}

/// Change a queue's settings
#[utoipa::path(
    patch, path = "/queues/{name}", tag = "Queues", params(("name" = String, Path)),
    request_body = QueueChange, responses((status = 200, body = Queue))
)]
async fn change_queue(
    Path(name): Path<String>,
    Call(engine, caller, change): Call<QueueChange>,
) -> Answer<Json<Queue>> {
    Ok(Json(engine.change_queue(&caller, &name, change).await?))
}

/// Delete a queue, its items and its launch conditions
///
/// Its schedules are disabled. Without `confirm`, a queue in use is refused, and the refusal names all of that.
#[utoipa::path(delete, path = "/queues/{name}", tag = "Queues", params(("name" = String, Path), Confirmation), responses((status = 204)))]
async fn delete_queue(
    Path(name): Path<String>,
    Query(query): Query<Confirmation>,
    Call(engine, caller, _): Call,
) -> Answer<StatusCode> {
    engine.delete_queue(&caller, &name, query.confirm).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read a queue's backlog and throughput over time
#[utoipa::path(
    get, path = "/queues/{name}/samples", tag = "Queues", params(("name" = String, Path), SampleQuery),
    responses((status = 200, body = Page<Sample>))
)]
async fn queue_samples(
    Path(name): Path<String>,
    Query(query): Query<SampleQuery>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Sample>>> {
    Ok(Json(Page { items: engine.queue_samples(&caller, &name, query).await?, next: None }))
}

/// Look up a reference
#[utoipa::path(
    get, path = "/queues/{name}/references", tag = "Queues", params(("name" = String, Path), ReferenceQuery),
    responses((status = 200, body = Reference))
)]
async fn get_reference(
    Path(name): Path<String>,
    Query(query): Query<ReferenceQuery>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Reference>> {
    Ok(Json(engine.reference(&caller, &name, &query.reference).await?))
}

/// Free a unique reference that no item has any more
///
/// It can then be added again, so its work may be done twice. One that is not kept is a conflict.
#[utoipa::path(
    delete, path = "/queues/{name}/references", tag = "Queues", params(("name" = String, Path), FreeReference),
    responses((status = 204))
)]
async fn free_reference(
    Path(name): Path<String>,
    Query(request): Query<FreeReference>,
    Call(engine, caller, _): Call,
) -> Answer<StatusCode> {
    engine.free_reference(&caller, &name, request).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a queue's items
#[utoipa::path(
    get, path = "/queues/{name}/items", tag = "Items", params(("name" = String, Path), ItemQuery),
    responses((status = 200, body = Page<Item>))
)]
async fn list_items(
    Path(name): Path<String>,
    Query(query): Query<ItemQuery>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Item>>> {
    Ok(Json(engine.items(&caller, &name, query).await?))
}

/// Add an item
#[utoipa::path(
    post, path = "/queues/{name}/items", tag = "Items", params(("name" = String, Path)),
    request_body = NewItem, responses((status = 201, body = Item))
)]
async fn add_item(
    Path(name): Path<String>,
    Call(engine, caller, item): Call<NewItem>,
) -> Answer<Created<Item>> {
    Ok(Created(engine.add_item(&caller, &name, item).await?))
}

/// Add up to 10,000 items
#[utoipa::path(
    post, path = "/queues/{name}/items/bulk", tag = "Items", params(("name" = String, Path)),
    request_body = BulkAdd, responses((status = 200, body = BulkAdded))
)]
async fn add_items(
    Path(name): Path<String>,
    Call(engine, caller, bulk): Call<BulkAdd, MANY>,
) -> Answer<Json<BulkAdded>> {
    Ok(Json(engine.add_items(&caller, &name, bulk).await?))
}

/// Claim ready items
///
/// Starts an attempt on each, and holds their write locks until it ends. Needs a run's token.
#[utoipa::path(
    post, path = "/queues/{name}/claim", tag = "Items", params(("name" = String, Path)),
    request_body = Claim, responses((status = 200, body = Taken))
)]
async fn claim(
    Path(name): Path<String>,
    Call(engine, caller, claim): Call<Claim, MANY>,
) -> Answer<Json<Taken>> {
    Ok(Json(engine.claim(&caller, &name, claim).await?))
}

/// Collect items of one status
///
/// May also lock or finish them, in the same step. Needs a run's token.
#[utoipa::path(
    post, path = "/queues/{name}/collect", tag = "Items", params(("name" = String, Path)),
    request_body = Collect, responses((status = 200, body = Taken))
)]
async fn collect(
    Path(name): Path<String>,
    Call(engine, caller, collect): Call<Collect>,
) -> Answer<Json<Taken>> {
    Ok(Json(engine.collect(&caller, &name, collect).await?))
}
