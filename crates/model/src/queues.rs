//! Queues, their settings and their counts.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::Grantee;
use crate::{DateTime, Error, ItemId, Json, QueueId, Result, check, limits, present};

words! {
    /// What becomes of an item whose run ended without reporting on it.
    #[derive(Default)]
    pub enum OnLostRun {
        #[default]
        Abandon,
        Retry,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Queue {
    pub id: QueueId,
    pub name: String,
    pub description: String,
    /// The attempts that an item gets as it is added, unless it names its own number.
    pub max_attempts: i32,
    pub retry_delay_ms: i64,
    pub on_lost_run: OnLostRun,
    pub unique_references: bool,
    /// The JSON Schema that items' data must satisfy.
    #[schema(value_type = Value, required = false)]
    pub schema: Option<Json>,
    /// How long processed items are kept; null is for ever.
    pub retention_ms: Option<i64>,
    pub paused: bool,
    /// The name of the vault key under which content is stored.
    pub encryption_key: Option<String>,
    /// The robots and service accounts that may use the queue; null is all in the workspace.
    pub allowed: Option<Vec<Grantee>>,
    pub counts: Counts,
    /// Since when the earliest added of the ready items has been ready.
    pub oldest_ready_at: Option<DateTime>,
    /// Rises with each change of the settings, but not with a pause or its end.
    pub revision: i64,
    pub created_at: DateTime,
}

impl Queue {
    /// What a pause does and does not do, for whoever pauses a queue or finds it paused.
    pub const WHILE_PAUSED: &str = "It hands out no items, and its launch conditions start no robots. \
        Items can still be added, and running robots are not stopped: they can finish what they hold.";

    /// The refusal of a change that was meant for the queue that had this name before.
    pub fn name_has_passed(name: &str) -> Error {
        Error::outdated(format!(
            "The name “{name}” has passed to another queue since you opened this."
        ))
    }
}

/// Exact numbers of items. `new` is the sum of `ready`, `locked` and `not_due`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub new: i64,
    pub ready: i64,
    pub locked: i64,
    pub not_due: i64,
    pub in_progress: i64,
    pub processed: i64,
    pub failed: i64,
    pub abandoned: i64,
}

impl Counts {
    pub fn unfinished(&self) -> i64 {
        self.new + self.in_progress + self.failed + self.abandoned
    }

    pub fn total(&self) -> i64 {
        self.unfinished() + self.processed
    }
}

/// A count, with its thousands set apart.
pub fn figure(number: i64) -> String {
    match number {
        -999..=999 => number.to_string(),
        _ => format!("{},{:03}", figure(number / 1_000), (number % 1_000).abs()),
    }
}

/// Creates or changes a queue. An absent field keeps its value, or at creation takes its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QueueChange {
    /// Required at creation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_delay_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_lost_run: Option<OnLostRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique_references: Option<bool>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Value, required = false)]
    pub schema: Option<Option<Json>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub retention_ms: Option<Option<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<bool>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub encryption_key: Option<Option<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub allowed: Option<Option<Vec<Grantee>>>,
    /// Also give the queue's `max_attempts` to the new items that have fewer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub apply_to_waiting: bool,
    /// With false, a change that would at once delete items or forget references is refused, with their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    /// The queue that is meant. If another has its name by now, the answer is `conflict`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<QueueId>,
    /// The revision that was edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
}

impl QueueChange {
    pub fn checked(mut self) -> Result<Self> {
        if let Some(name) = &mut self.name {
            *name = check::name("name", name, limits::NAME_CHARS)?;
        }
        if let Some(description) = &self.description {
            check::text("description", description, limits::NOTE_CHARS)?;
        }
        if let Some(attempts) = self.max_attempts {
            check::range("max_attempts", attempts, 1..=limits::ATTEMPTS)?;
        }
        if let Some(delay) = self.retry_delay_ms {
            check::duration_ms("retry_delay_ms", delay, 0)?;
        }
        if let Some(Some(retention)) = self.retention_ms {
            check::duration_ms("retention_ms", retention, 1)?;
        }
        if let Some(Some(schema)) = &self.schema {
            schema.check("schema", limits::SCHEMA_BYTES)?;
        }
        Ok(self)
    }

    /// Pausing and resuming are an operator's job; the rest is a developer's.
    pub fn only_pauses(&self) -> bool {
        let Self { paused, id, revision, .. } = *self;
        *self == Self { paused, id, revision, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Confirmation {
    /// Go ahead although it is in use.
    #[serde(alias = "force")]
    pub confirm: bool,
}

/// How a reference stands in a queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reference {
    pub reference: String,
    /// No item has it any more, but it cannot be added again until it is freed.
    pub kept: bool,
    /// An item that has it.
    pub item: Option<ItemId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReferenceQuery {
    pub reference: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FreeReference {
    pub reference: String,
    /// For the audit log.
    pub reason: Option<String>,
    /// Act only if the name still belongs to this queue.
    pub queue_id: Option<QueueId>,
}

/// A queue's state at one moment, for charts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sample {
    pub at: DateTime,
    /// New items.
    pub backlog: i64,
    /// The most new items at any time since the sample before.
    pub peak_backlog: i64,
    /// Items processed since the sample before.
    pub processed: i64,
    /// Items failed or abandoned since the sample before.
    pub failed: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SampleQuery {
    /// How far back the 60 evenly spaced samples reach: from ten minutes to 30 days, an hour by default.
    pub span_ms: Option<i64>,
}
