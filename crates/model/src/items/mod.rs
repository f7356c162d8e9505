//! Items, and the requests that act on them.

mod data;
mod history;
mod reports;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::access::{Actor, ActorKind};
use crate::{Code, DateTime, Error, ItemId, Json, Result, check, limits, present};
pub use data::{DataEdit, Difference, with_fields};
pub use history::{Attempt, Event, EventKind};
pub use reports::{Complete, Fail, Postpone, Progress, Resolve};

pub const NORMAL_PRIORITY: i32 = 2;

words! {
    pub enum Status { New, InProgress, Processed, Failed, Abandoned }
}

words! {
    pub enum LockKind { Read, Write }
}

words! {
    pub enum FailureKind {
        /// The item itself is at fault, so trying again cannot help.
        Business,
        Technical,
    }
}

words! {
    pub enum ErrorKind {
        Business,
        Technical,
        /// Its run ended, or was overruled, without reporting.
        Lost,
        /// Its stored content could not be opened.
        Damaged,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub id: ItemId,
    pub queue: String,
    pub data: Json,
    pub reference: Option<String>,
    pub tags: Vec<String>,
    pub priority: i32,
    pub status: Status,
    pub progress: Option<String>,
    /// The number of its latest claim, from 1. It never repeats.
    pub attempt: i32,
    pub attempts_used: i32,
    pub max_attempts: i32,
    pub not_before: Option<DateTime>,
    pub deadline: Option<DateTime>,
    pub output: Json,
    pub error: Option<ItemError>,
    pub read_lock: Option<ItemLock>,
    pub write_lock: Option<ItemLock>,
    #[serde(serialize_with = "in_one_piece")]
    pub created_at: DateTime,
    #[serde(serialize_with = "in_one_piece")]
    pub updated_at: DateTime,
    /// Rises with every change that moves `updated_at`.
    pub revision: i64,
    /// Set when `data` and `output` are null because the caller may not see them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub content_withheld: bool,
    /// Set when its content is stored encrypted. That outlasts the removal of its queue's key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub encrypted: bool,
}

impl Status {
    /// As it stands in a sentence.
    pub fn in_words(self) -> String {
        self.to_string().replace('_', " ")
    }

    /// Whether the work of an item with this status and last error is done, or may be. Deleting such
    /// an item keeps its unique reference, so that it cannot be added and done again.
    pub fn may_have_been_done(self, error: Option<&ItemError>) -> bool {
        match self {
            Self::Processed | Self::Abandoned | Self::InProgress => true,
            Self::New => error.is_some_and(|error| error.kind == ErrorKind::Lost),
            Self::Failed => false,
        }
    }
}

/// A retry leaves an item the attempts that remain, and at least one.
pub fn attempts_after_retry(used: i32, allowed: i32) -> i32 {
    (allowed - used).max(1)
}

impl Item {
    pub fn may_have_been_done(&self) -> bool {
        self.status.may_have_been_done(self.error.as_ref())
    }

    pub fn attempts_after_retry(&self) -> i32 {
        attempts_after_retry(self.attempts_used, self.max_attempts)
    }

    /// What a person who sets the read lock must know, if a run has the item already.
    pub fn read_lock_warning(&self) -> Option<String> {
        let run = &self.write_lock.as_ref()?.owner;
        let is_open = matches!(self.status, Status::New | Status::InProgress);
        (is_open && run.kind == ActorKind::Run).then(|| {
            format!(
                "A read lock does not stop the attempt of {run}, which has the item already and may \
                 still finish it. To end that, remove the write lock or stop the run."
            )
        })
    }
}

/// The same text as chrono's own, which is written a character at a time, and slowly.
fn in_one_piece<S: serde::Serializer>(time: &DateTime, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemError {
    pub kind: ErrorKind,
    pub message: String,
    /// The message is encrypted like the item's content. A caller who may not see that gets only
    /// the kind, in words, in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub encrypted: bool,
}

impl ItemError {
    pub fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message, encrypted: false }
    }
}

impl ErrorKind {
    /// Whether its message is a robot's, which may quote the item's data. The others are Muster's.
    pub fn is_reported(self) -> bool {
        matches!(self, Self::Business | Self::Technical)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Business => "Business error",
            Self::Technical => "Technical error",
            Self::Lost => "Outcome unknown",
            Self::Damaged => "Damaged",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemLock {
    pub owner: Actor,
    #[serde(serialize_with = "in_one_piece")]
    pub since: DateTime,
    pub until: Option<DateTime>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewItem {
    pub data: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "crate::json::bounded::<{ limits::TAGS }, _, _>")]
    pub tags: Vec<String>,
    /// Higher goes first. Low, normal and high are 1, 2 and 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<DateTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<DateTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<i32>,
    /// Only UiPath's SDK adds an item with a note. One that is too long is cut.
    #[serde(skip)]
    pub progress: Option<String>,
}

impl NewItem {
    pub fn checked(self) -> Result<Self> {
        self.data.check("data", limits::DATA_BYTES)?;
        Ok(Self {
            reference: check::optional("reference", self.reference, limits::KEY_CHARS)?,
            tags: check::tags(&self.tags)?,
            not_before: check::optional_time("not_before", self.not_before)?,
            deadline: check::optional_time("deadline", self.deadline)?,
            max_attempts: checked_attempts(self.max_attempts)?,
            progress: self.progress.filter(|note| !note.is_empty()),
            ..self
        })
    }

    /// Whether it has no field at all, or only a blank reference. One with only a tag or a time is
    /// not empty, since that is enough to trigger a robot.
    pub fn is_empty(&self) -> bool {
        self.data.is_null()
            && is_blank(self.reference.as_ref())
            && *self == Self { reference: self.reference.clone(), ..Self::default() }
    }
}

pub fn is_blank(reference: Option<&String>) -> bool {
    reference.is_none_or(|reference| reference.trim().is_empty())
}

fn checked_attempts(attempts: Option<i32>) -> Result<Option<i32>> {
    attempts
        .map(|attempts| check::range("max_attempts", attempts, 1..=limits::ATTEMPTS))
        .transpose()
}

/// An absent field keeps its value, and null clears it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ItemChange {
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Value, required = false)]
    pub data: Option<Json>,
    /// Fields to set in the data, which keeps its others.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = Object, required = false)]
    pub set: BTreeMap<String, Json>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub reference: Option<Option<String>>,
    #[serde(deserialize_with = "some_tags", skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Option<DateTime>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Option<DateTime>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<i32>,
    /// The revision that was edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
}

fn some_tags<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    struct Tags(
        #[serde(deserialize_with = "crate::json::bounded::<{ limits::TAGS }, _, _>")] Vec<String>,
    );

    Ok(Some(Option::deserialize(from)?.map(|Tags(tags)| tags).unwrap_or_default()))
}

impl ItemChange {
    pub fn changes_data(&self) -> bool {
        self.data.is_some() || !self.set.is_empty()
    }

    pub fn checked(self) -> Result<Self> {
        if let Some(data) = &self.data {
            if !self.set.is_empty() {
                return Err(Error::invalid(
                    "set",
                    "Give all of the data or some fields, not both.",
                ));
            }
            data.check("data", limits::DATA_BYTES)?;
        }
        let reference = |value| check::optional("reference", value, limits::KEY_CHARS);
        Ok(Self {
            reference: self.reference.map(reference).transpose()?,
            tags: self.tags.as_deref().map(check::tags).transpose()?,
            not_before: self
                .not_before
                .map(|at| check::optional_time("not_before", at))
                .transpose()?,
            deadline: self.deadline.map(|at| check::optional_time("deadline", at)).transpose()?,
            max_attempts: checked_attempts(self.max_attempts)?,
            ..self
        })
    }
}

words! {
    #[derive(Default)]
    pub enum BulkMode {
        #[default]
        AllOrNothing,
        Each,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkAdd {
    #[serde(deserialize_with = "crate::json::bounded::<{ limits::CALL_ITEMS }, _, _>")]
    pub items: Vec<NewItem>,
    #[serde(default)]
    pub mode: BulkMode,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BulkAdded {
    /// One for each item sent, in order.
    pub items: Vec<Added>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Added {
    Item { id: ItemId },
    Refused { code: Code, detail: String },
}

impl From<Result<ItemId>> for Added {
    fn from(result: Result<ItemId>) -> Self {
        match result {
            Ok(id) => Self::Item { id },
            Err(Error { code, detail, .. }) => Self::Refused { code, detail },
        }
    }
}

/// How a request meets someone else's lock, and what it expects of the item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LockOptions {
    /// How long to wait for it to go: 0 or absent is not at all, -1 for ever.
    pub timeout_ms: Option<i64>,
    /// Overrule it. Only for people.
    pub force: bool,
    /// For the history and the audit log.
    pub reason: Option<String>,
    /// When taking a lock: keep it until this time, even past the end of the run.
    pub until: Option<DateTime>,
    /// When deleting: free its unique reference even if its work may have been done.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub free_reference: bool,
    /// Act only if the item still has this revision.
    pub if_revision: Option<i64>,
    /// Act only if the item still has this status.
    pub if_status: Option<Status>,
    /// When taking or releasing a lock: act only if it is still the one that has this `since`.
    pub if_locked_since: Option<DateTime>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttachedFile {
    pub name: String,
    pub bytes: i64,
    pub attached_at: DateTime,
}
