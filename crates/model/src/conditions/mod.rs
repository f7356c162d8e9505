//! Launch conditions: rules that start runs from a queue's depth.

mod rule;
mod switching;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use rule::{Decision, FAILURES_TO_SUSPEND, Numbers, Rule, Situation, back_off_ms, decide};
pub use switching::{Seen, SeenCondition, Stranded, StrandedKind, SwitchAll, Switched};

use crate::robots::Inputs;
use crate::runs::LogLevel;
use crate::search::ItemType;
use crate::{
    AccountId, ConditionId, DateTime, Error, HostGroupId, QueueId, Result, check, limits, present,
};

pub const NAME_CHARS: usize = 60;
/// The `max_instances` that means as many as there are accounts.
pub const UNBOUNDED: i32 = -1;

words! {
    pub enum ConditionState {
        Disabled,
        Suspended,
        /// Too few items.
        Waiting,
        Running,
        /// It wants a run that it cannot start.
        Blocked,
    }
}

/// All that a person sets on a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConditionSettings {
    pub name: String,
    pub queue: String,
    pub robot: String,
    /// Null is the latest.
    pub version: Option<String>,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub inputs: Inputs,
    pub log_level: LogLevel,
    pub host_group: String,
    pub first_launch: i32,
    pub max_instances: i32,
    pub additional_launch: i32,
    pub item_type: ItemType,
    /// Only items with any of these count.
    pub tags: Vec<String>,
    pub longest_wait_ms: Option<i64>,
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Condition {
    pub id: ConditionId,
    #[serde(flatten)]
    pub settings: ConditionSettings,
    /// Unlike the names, these two stay the same after a rename.
    pub queue_id: QueueId,
    pub host_group_id: HostGroupId,
    /// The version that would start now.
    pub current_version: String,
    /// Whether that version needs a GUI.
    pub gui: bool,
    /// The full name of whoever created it or last edited it.
    pub author: String,
    pub state: ConditionState,
    pub explanation: String,
    pub numbers: Numbers,
    pub suspended: bool,
    /// Whether it is disabled because all were disabled together.
    pub disabled_with_all: bool,
    pub revision: i64,
    pub updated_at: DateTime,
}

/// Creates or changes a condition. An absent field keeps its value, or at creation takes its
/// default. Name, queue, robot and host group have no default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConditionChange {
    pub name: Option<String>,
    pub queue: Option<String>,
    pub robot: Option<String>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub version: Option<Option<String>>,
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub inputs: Option<Inputs>,
    pub log_level: Option<LogLevel>,
    pub host_group: Option<String>,
    pub first_launch: Option<i32>,
    pub max_instances: Option<i32>,
    pub additional_launch: Option<i32>,
    pub item_type: Option<ItemType>,
    pub tags: Option<Vec<String>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub longest_wait_ms: Option<Option<i64>>,
    pub enabled: Option<bool>,
    /// The revision that was edited.
    pub revision: Option<i64>,
}

/// Conditions are listed by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ConditionQuery {
    pub queue: Option<String>,
    pub robot: Option<String>,
    /// Those that launch on this account's host group.
    pub account: Option<AccountId>,
    pub suspended: Option<bool>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

impl Default for ConditionSettings {
    fn default() -> Self {
        Self {
            name: String::new(),
            queue: String::new(),
            robot: String::new(),
            version: None,
            inputs: Inputs::new(),
            log_level: LogLevel::default(),
            host_group: String::new(),
            first_launch: 1,
            max_instances: 1,
            additional_launch: 0,
            item_type: ItemType::All,
            tags: Vec::new(),
            longest_wait_ms: None,
            enabled: true,
        }
    }
}

impl ConditionSettings {
    pub fn rule(&self) -> Rule {
        Rule { first: self.first_launch, max: self.max_instances, step: self.additional_launch }
    }

    /// Everything that is wrong, at most once for each field, so that a form can show it all.
    pub fn problems(&self) -> Vec<Error> {
        let chosen = |field, value: &str| check::filled(field, value.trim(), limits::NAME_CHARS);
        let refuse = |wrong: bool, field, detail| wrong.then(|| Error::invalid(field, detail));
        let Rule { first, max, step } = self.rule();
        let wait = self.longest_wait_ms;
        [
            check::name("name", &self.name, NAME_CHARS).err(),
            chosen("queue", &self.queue).err(),
            chosen("robot", &self.robot).err(),
            chosen("host_group", &self.host_group).err(),
            refuse(first < 1, "first_launch", "The first launch needs at least 1 item."),
            refuse(
                max < 1 && max != UNBOUNDED,
                "max_instances",
                "Allow at least 1 instance, or -1 for as many as there are accounts.",
            ),
            refuse(
                max == 1 && step != 0,
                "additional_launch",
                "With 1 instance there are no additional launches, so this must be 0.",
            ),
            refuse(
                max != 1 && step < 1,
                "additional_launch",
                "An additional launch needs at least 1 item.",
            ),
            check::tags(&self.tags).err(),
            wait.and_then(|wait| check::duration_ms("longest_wait_ms", wait, 1).err()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub fn checked(self) -> Result<Self> {
        if let Some(problem) = self.problems().into_iter().next() {
            return Err(problem);
        }
        Ok(Self { name: self.name.trim().to_owned(), tags: check::tags(&self.tags)?, ..self })
    }

    /// The change that saves these settings, as edited from `revision`.
    pub fn into_change(self, revision: Option<i64>) -> ConditionChange {
        ConditionChange {
            name: Some(self.name),
            queue: Some(self.queue),
            robot: Some(self.robot),
            version: Some(self.version),
            inputs: Some(self.inputs),
            log_level: Some(self.log_level),
            host_group: Some(self.host_group),
            first_launch: Some(self.first_launch),
            max_instances: Some(self.max_instances),
            additional_launch: Some(self.additional_launch),
            item_type: Some(self.item_type),
            tags: Some(self.tags),
            longest_wait_ms: Some(self.longest_wait_ms),
            enabled: Some(self.enabled),
            revision,
        }
    }
}

impl ConditionChange {
    pub fn applied_to(self, old: ConditionSettings) -> ConditionSettings {
        let max_instances = self.max_instances.unwrap_or(old.max_instances);
        let implied_step = if max_instances == 1 { 0 } else { old.additional_launch.max(1) };
        ConditionSettings {
            name: self.name.unwrap_or(old.name),
            queue: self.queue.unwrap_or(old.queue),
            robot: self.robot.unwrap_or(old.robot),
            version: self.version.unwrap_or(old.version),
            inputs: self.inputs.unwrap_or(old.inputs),
            log_level: self.log_level.unwrap_or(old.log_level),
            host_group: self.host_group.unwrap_or(old.host_group),
            first_launch: self.first_launch.unwrap_or(old.first_launch),
            max_instances,
            additional_launch: self.additional_launch.unwrap_or(implied_step),
            item_type: self.item_type.unwrap_or(old.item_type),
            tags: self.tags.unwrap_or(old.tags),
            longest_wait_ms: self.longest_wait_ms.unwrap_or(old.longest_wait_ms),
            enabled: self.enabled.unwrap_or(old.enabled),
        }
    }

    /// Enabling and disabling are an operator's job; the rest is a developer's.
    pub fn only_switches(&self) -> bool {
        *self == Self { enabled: self.enabled, revision: self.revision, ..Self::default() }
    }
}
