//! Listing the items of one queue, or of all.

use muster_engine::{Caller, Engine};
use muster_model::items::Status;
use muster_model::queues::Queue;
use muster_model::search::{ItemQuery, Sort};
use muster_model::{Error, Paging, Result, limits};
use serde::{Deserialize, Serialize};

use super::wire::QueueItem;
use crate::api::extract::{Call, Query};
use crate::api::problem::{Answer, Json};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Listing {
    #[serde(rename = "$filter")]
    filter: Option<String>,
    /// Where the page before ended: in the queue with this id, at this cursor.
    queue: Option<i64>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Listed {
    /// On all pages together.
    #[serde(rename = "@odata.count")]
    count: i64,
    #[serde(rename = "@odata.nextLink", skip_serializing_if = "Option::is_none")]
    next_link: Option<String>,
    value: Vec<QueueItem>,
}

pub(super) async fn items(
    Query(mut listing): Query<Listing>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Listed>> {
    let queues = queues(&engine, &caller, listing.filter.as_deref()).await?;
    let count = queues.iter().map(|queue| queue.counts.total()).sum();
    let (first, mut value) = (listing.queue.unwrap_or(0), Vec::new());
    for queue in queues.iter().filter(|queue| queue.id.0 >= first) {
        let room = limits::PAGE_ITEMS - value.len();
        if room > 0 {
            let query = ItemQuery {
                status: vec![
                    Status::New,
                    Status::InProgress,
                    Status::Processed,
                    Status::Failed,
                    Status::Abandoned,
                ],
                sort: Sort::CreatedAsc,
                limit: Some(room as u32),
                // If the cursor's queue has gone, the next one is read from its start.
                cursor: listing.cursor.take().filter(|_| queue.id.0 == first),
                ..ItemQuery::default()
            };
            let page = engine.items(&caller, &queue.name, query).await?;
            value.extend(page.items.into_iter().map(QueueItem::from));
            listing.cursor = page.next;
        }
        if room == 0 || listing.cursor.is_some() {
            listing.queue = Some(queue.id.0);
            let next = serde_html_form::to_string(listing).map_err(Error::internal)?;
            return Ok(Json(Listed {
                count,
                next_link: Some(format!("QueueItems?{next}")),
                value,
            }));
        }
    }
    Ok(Json(Listed { count, next_link: None, value }))
}

/// By id.
async fn queues(engine: &Engine, caller: &Caller, filter: Option<&str>) -> Result<Vec<Queue>> {
    if let Some(filter) = filter {
        // The SDK does not double a quote in the name, as OData would.
        let name = filter
            .strip_prefix("QueueDefinitionName eq '")
            .and_then(|rest| rest.strip_suffix('\''));
        let detail = "The only filter that Muster knows is QueueDefinitionName eq 'NAME'.";
        let name = name.ok_or_else(|| Error::invalid("$filter", detail))?;
        return Ok(vec![engine.queue(caller, name).await?]);
    }
    let (mut queues, mut paging) = (Vec::new(), Paging::most());
    loop {
        let page = engine.queues(caller, &paging).await?;
        queues.extend(page.items);
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            queues.sort_by_key(|queue| queue.id);
            return Ok(queues);
        }
    }
}
