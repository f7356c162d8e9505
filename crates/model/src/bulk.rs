//! Acting on many items at once, and finding those that need a person.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::items::{ItemError, LockKind, Status};
use crate::search::ItemQuery;
use crate::{Code, DateTime, ItemId};

words! {
    pub enum BulkVerb { Retry, Resolve, Lock, Unlock, Delete }
}

/// One step, for the items named by `ids` or for all that are `matching`. Those that cannot take it
/// are passed over and counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkAction {
    pub action: BulkVerb,
    pub ids: Option<Vec<ItemId>>,
    pub matching: Option<ItemQuery>,
    /// For `lock` and `unlock`.
    pub lock: Option<LockKind>,
    /// For `lock`.
    pub until: Option<DateTime>,
    /// For `resolve`: `processed` or `failed`.
    pub status: Option<Status>,
    /// Overrule others' locks. Only for people.
    #[serde(default)]
    pub force: bool,
    /// For the items' history and the audit log.
    pub reason: Option<String>,
    /// Only count the matches.
    #[serde(default)]
    pub preview: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BulkDone {
    pub matched: u64,
    pub done: u64,
    pub refused: Vec<Refusals>,
}

/// The items that were passed over for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Refusals {
    pub code: Code,
    pub count: u64,
    /// What the first of them was refused with.
    pub detail: String,
}

/// What in a workspace's queues needs a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attention {
    pub abandoned: Vec<ItemGroup>,
    /// The commonest causes among each queue's latest 1,000 failed items.
    pub failures: Vec<ItemGroup>,
    /// New and in-progress items past their deadline, counted up to 10,000 a queue.
    pub missed_deadlines: Vec<ItemGroup>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemGroup {
    pub queue: String,
    pub count: i64,
    /// One of the items.
    pub example: ItemId,
    /// For failures, the example's error. The others' differ from it only in their numbers.
    pub cause: Option<ItemError>,
}
