//! Items as the SDK spells them.

use muster_model::items::{ErrorKind, Item, NewItem, Status};
use muster_model::{DateTime, ItemId, Json};
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Priority {
    Low = 1,
    Normal = 2,
    High = 3,
}

/// The SDK sends a time without a zone if it was given one. That is read as UTC.
#[derive(Clone, Copy)]
pub(super) struct Time(pub DateTime);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        text.parse().or_else(|_| format!("{text}Z").parse()).map(Self).map_err(de::Error::custom)
    }
}

/// An item to add, or the description of one to start.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct ItemData {
    /// The queue's.
    pub name: Option<String>,
    pub specific_content: Option<Json>,
    pub reference: Option<String>,
    progress: Option<String>,
    priority: Option<Priority>,
    defer_date: Option<Time>,
    due_date: Option<Time>,
    // The SDK may send these, and Muster has no place for them.
    #[serde(rename = "RiskSlaDate")]
    _risk_sla_date: IgnoredAny,
    #[serde(rename = "Source")]
    _source: IgnoredAny,
    #[serde(rename = "ParentOperationId")]
    _parent_operation_id: IgnoredAny,
    #[serde(rename = "RobotIdentifier")]
    _robot_identifier: IgnoredAny,
}

impl ItemData {
    pub fn queue(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn to_new(&self) -> NewItem {
        NewItem {
            data: self.specific_content.clone().unwrap_or_default(),
            reference: self.reference.clone(),
            priority: self.priority.map(|priority| priority as i32),
            not_before: self.defer_date.map(|time| time.0),
            deadline: self.due_date.map(|time| time.0),
            progress: self.progress.clone(),
            ..NewItem::default()
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ExceptionType {
    BusinessException,
    ApplicationException,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Exception {
    r#type: ExceptionType,
    reason: String,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct QueueItem {
    id: ItemId,
    /// The id again, so that a robot may name the item by either.
    key: String,
    status: &'static str,
    reference: Option<String>,
    priority: Priority,
    specific_content: Json,
    output: Json,
    progress: Option<String>,
    processing_exception: Option<Exception>,
    retry_number: i32,
    defer_date: Option<DateTime>,
    due_date: Option<DateTime>,
    creation_time: DateTime,
}

impl From<Item> for QueueItem {
    fn from(item: Item) -> Self {
        Self {
            id: item.id,
            key: item.id.to_string(),
            status: match item.status {
                Status::New => "New",
                Status::InProgress => "InProgress",
                Status::Processed => "Successful",
                Status::Failed => "Failed",
                Status::Abandoned => "Abandoned",
            },
            reference: item.reference,
            priority: match item.priority {
                ..=1 => Priority::Low,
                2 => Priority::Normal,
                3.. => Priority::High,
            },
            specific_content: item.data,
            output: item.output,
            progress: item.progress,
            processing_exception: item.error.map(|error| Exception {
                r#type: match error.kind {
                    ErrorKind::Business => ExceptionType::BusinessException,
                    _ => ExceptionType::ApplicationException,
                },
                reason: error.message,
            }),
            retry_number: (item.attempts_used - i32::from(item.status != Status::New)).max(0),
            defer_date: item.not_before,
            due_date: item.deadline,
            creation_time: item.created_at,
        }
    }
}
