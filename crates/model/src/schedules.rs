//! Schedules, which start a robot by the clock.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::robots::Inputs;
use crate::runs::{LogLevel, RunState};
use crate::{
    DateTime, Error, HostGroupId, QueueId, Result, RunId, ScheduleId, check, limits, present,
};

words! {
    /// What becomes of a firing that cannot start on time.
    pub enum LatePolicy {
        /// It runs as soon as it can. Several such firings are one run.
        RunOnce,
        Skip,
    }
}

words! {
    /// How a cron expression is read.
    pub enum Dialect {
        /// Sunday is 0 or 7.
        Unix,
        /// Sunday is 1. UiPath writes these.
        Quartz,
    }
}

impl Dialect {
    /// That of a new expression. One with a `?` or a year is Quartz's.
    pub fn of(cron: &str) -> Self {
        let has_year = cron.split_whitespace().count() == 7;
        if has_year || cron.contains('?') { Self::Quartz } else { Self::Unix }
    }
}

/// What an expression means.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CronMeaning {
    /// Such as "At 09:00, on Monday to Friday".
    pub description: String,
    pub dialect: Dialect,
    /// What Quartz makes of it, if that differs. Only an expression that Muster 0.1.0 saved has this.
    pub quartz_description: Option<String>,
    /// The next five firings; none while a schedule is disabled.
    pub next_times: Vec<DateTime>,
    /// The same in the expression's time zone, such as "Mon 4 Jan 2027, 09:00 CET".
    pub next_local_times: Vec<String>,
}

/// All that a person sets on a schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScheduleSettings {
    pub name: String,
    /// Minute, hour, day of the month, month and day of the week. Seconds may come first.
    /// With a `?` or a year it is read as Quartz reads it.
    pub cron: String,
    /// Such as `Europe/Berlin`. Empty takes the workspace's.
    pub time_zone: String,
    pub robot: String,
    /// Null is the latest.
    pub version: Option<String>,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub inputs: Inputs,
    pub log_level: LogLevel,
    pub host_group: String,
    /// Given to the robot as `MUSTER_QUEUE`.
    pub queue: Option<String>,
    /// For a firing that fell due while no server ran.
    pub on_missed: LatePolicy,
    /// For a firing that falls due while the run before is still active.
    pub on_overlap: LatePolicy,
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub id: ScheduleId,
    #[serde(flatten)]
    pub settings: ScheduleSettings,
    /// Unlike the names, these two stay the same after a rename.
    pub queue_id: Option<QueueId>,
    pub host_group_id: HostGroupId,
    /// The version that would start now.
    pub current_version: String,
    pub gui: bool,
    /// The full name of whoever created it or last edited it.
    pub author: String,
    #[serde(flatten)]
    pub meaning: CronMeaning,
    pub last_firing: Option<Firing>,
    pub revision: i64,
    pub updated_at: DateTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Firing {
    pub due_at: DateTime,
    /// The same in the schedule's time zone.
    pub due_local_time: String,
    pub run: Option<RunId>,
    pub run_state: Option<RunState>,
    /// Why it started no run.
    pub skipped: Option<String>,
}

/// Creates or changes a schedule. An absent field keeps its value, or at creation takes its
/// default. Name, cron, robot and host group have no default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScheduleChange {
    pub name: Option<String>,
    pub cron: Option<String>,
    pub time_zone: Option<String>,
    pub robot: Option<String>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub version: Option<Option<String>>,
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub inputs: Option<Inputs>,
    pub log_level: Option<LogLevel>,
    pub host_group: Option<String>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub queue: Option<Option<String>>,
    pub on_missed: Option<LatePolicy>,
    pub on_overlap: Option<LatePolicy>,
    pub enabled: Option<bool>,
    /// The revision that was edited.
    pub revision: Option<i64>,
}

/// Asks when an expression would fire.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CronQuery {
    pub cron: String,
    /// The workspace's by default.
    #[serde(default)]
    pub time_zone: String,
    /// The schedule that is being edited, whose present expression keeps its dialect.
    pub schedule: Option<ScheduleId>,
}

impl Default for ScheduleSettings {
    fn default() -> Self {
        Self {
            name: String::new(),
            cron: String::new(),
            time_zone: String::new(),
            robot: String::new(),
            version: None,
            inputs: Inputs::new(),
            log_level: LogLevel::default(),
            host_group: String::new(),
            queue: None,
            on_missed: LatePolicy::RunOnce,
            on_overlap: LatePolicy::Skip,
            enabled: true,
        }
    }
}

impl ScheduleSettings {
    /// All that is wrong, short of the expression's syntax and the zone, which the server reads.
    pub fn problems(&self) -> Vec<Error> {
        let filled = |field, value: &str| check::filled(field, value.trim(), limits::KEY_CHARS);
        [
            check::name("name", &self.name, limits::NAME_CHARS).err(),
            filled("cron", &self.cron).err(),
            filled("robot", &self.robot).err(),
            filled("host_group", &self.host_group).err(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub fn checked(self) -> Result<Self> {
        if let Some(problem) = self.problems().into_iter().next() {
            return Err(problem);
        }
        Ok(Self { name: self.name.trim().to_owned(), cron: self.cron.trim().to_owned(), ..self })
    }

    /// The change that saves these settings, as edited from `revision`.
    pub fn into_change(self, revision: Option<i64>) -> ScheduleChange {
        ScheduleChange {
            name: Some(self.name),
            cron: Some(self.cron),
            time_zone: Some(self.time_zone),
            robot: Some(self.robot),
            version: Some(self.version),
            inputs: Some(self.inputs),
            log_level: Some(self.log_level),
            host_group: Some(self.host_group),
            queue: Some(self.queue),
            on_missed: Some(self.on_missed),
            on_overlap: Some(self.on_overlap),
            enabled: Some(self.enabled),
            revision,
        }
    }
}

impl ScheduleChange {
    pub fn applied_to(self, old: ScheduleSettings) -> ScheduleSettings {
        ScheduleSettings {
            name: self.name.unwrap_or(old.name),
            cron: self.cron.unwrap_or(old.cron),
            time_zone: self.time_zone.unwrap_or(old.time_zone),
            robot: self.robot.unwrap_or(old.robot),
            version: self.version.unwrap_or(old.version),
            inputs: self.inputs.unwrap_or(old.inputs),
            log_level: self.log_level.unwrap_or(old.log_level),
            host_group: self.host_group.unwrap_or(old.host_group),
            queue: self.queue.unwrap_or(old.queue),
            on_missed: self.on_missed.unwrap_or(old.on_missed),
            on_overlap: self.on_overlap.unwrap_or(old.on_overlap),
            enabled: self.enabled.unwrap_or(old.enabled),
        }
    }

    /// Enabling and disabling are an operator's job; the rest is a developer's.
    pub fn only_switches(&self) -> bool {
        *self == Self { enabled: self.enabled, revision: self.revision, ..Self::default() }
    }
}
