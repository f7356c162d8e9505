//! Adding items, singly and in the three commit modes.

use muster_engine::{Caller, Engine};
use muster_model::items::{Added, BulkAdd, BulkMode};
use muster_model::{Code, Result, limits};
use serde::{Deserialize, Serialize};

use super::wire::{ItemData, QueueItem};
use crate::api::extract::{Call, MANY};
use crate::api::problem::{Answer, Created, Json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct One {
    item_data: ItemData,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Many {
    queue_name: String,
    commit_type: CommitType,
    #[serde(deserialize_with = "muster_model::bounded::<{ limits::CALL_ITEMS }, _, _>")]
    queue_items: Vec<ItemData>,
}

#[derive(Deserialize)]
enum CommitType {
    AllOrNothing,
    StopOnFirstFailure,
    ProcessAllIndependently,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Outcome {
    success: bool,
    message: String,
    failed_items: Vec<FailedItem>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct FailedItem {
    /// From 1.
    ordinal: usize,
    error_code: Code,
    error_message: String,
}

pub(super) async fn one(Call(engine, caller, body): Call<One>) -> Answer<Created<QueueItem>> {
    let data = body.item_data;
    Ok(Created(engine.add_item(&caller, data.queue(), data.to_new()).await?.into()))
}

pub(super) async fn many(Call(engine, caller, body): Call<Many, MANY>) -> Answer<Json<Outcome>> {
    let Many { queue_name, commit_type, queue_items } = body;
    let add_all = async |mode| {
        let bulk = BulkAdd { items: queue_items.iter().map(ItemData::to_new).collect(), mode };
        Result::<_>::Ok(engine.add_items(&caller, &queue_name, bulk).await?.items)
    };
    let outcomes = match commit_type {
        CommitType::AllOrNothing => add_all(BulkMode::AllOrNothing).await?,
        CommitType::ProcessAllIndependently => add_all(BulkMode::Each).await?,
        CommitType::StopOnFirstFailure => {
            add_up_to_a_refusal(&engine, &caller, &queue_name, &queue_items).await?
        }
    };
    let (mut added, mut failed_items) = (0, Vec::new());
    for (ordinal, outcome) in (1..).zip(outcomes) {
        match outcome {
            Added::Item { .. } => added += 1,
            Added::Refused { code, detail } => {
                failed_items.push(FailedItem { ordinal, error_code: code, error_message: detail });
            }
        }
    }
    let message = format!("Added {added} of {} items.", queue_items.len());
    Ok(Json(Outcome { success: failed_items.is_empty(), message, failed_items }))
}

/// Tries all the items, and when one is refused, all those before it.
async fn add_up_to_a_refusal(
    engine: &Engine,
    caller: &Caller,
    queue: &str,
    mut items: &[ItemData],
) -> Result<Vec<Added>> {
    let mut refusal = None;
    loop {
        let bulk =
            BulkAdd { items: items.iter().map(ItemData::to_new).collect(), ..BulkAdd::default() };
        match engine.add_items(caller, queue, bulk).await {
            Ok(added) => return Ok(added.items.into_iter().chain(refusal).collect()),
            Err(error) => {
                let Some(index) = error.field.as_deref().and_then(index_in) else {
                    return Err(error);
                };
                // Its first sentence says that nothing was added, which will not stay true.
                let detail =
                    error.detail.split_once("]. ").map_or(&*error.detail, |(_, rest)| rest);
                refusal = Some(Added::Refused { code: error.code, detail: detail.to_owned() });
                items = &items[..index];
            }
        }
    }
}

/// The 7 of `items[7].data`.
fn index_in(field: &str) -> Option<usize> {
    field.strip_prefix("items[")?.split_once(']')?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_list_keeps_only_enough_to_be_refused() {
        let items = vec![serde_json::json!({}); 2 * limits::CALL_ITEMS];
        let body = serde_json::json!({
            "queueName": "work", "commitType": "AllOrNothing", "queueItems": items,
        });
        let many: Many = serde_json::from_str(&body.to_string()).unwrap();
        assert_eq!(many.queue_items.len(), limits::CALL_ITEMS + 1);
    }
}
