use muster_model::{
    AccountId, ConditionId, HostGroupId, RobotId, RobotVersionId, RunId, ScheduleId, UserId,
    WorkspaceId,
    runs::{LogLevel, RunState},
};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "runs")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub state: RunState,
    pub cause: Json,
    pub condition_id: Option<ConditionId>,
    pub schedule_id: Option<ScheduleId>,
    pub opened_by: Option<UserId>,
    pub opened_with: Option<Vec<u8>>,
    pub robot_id: Option<RobotId>,
    pub version_id: Option<RobotVersionId>,
    pub version: Option<String>,
    pub needs_gui: bool,
    pub host_group_id: Option<HostGroupId>,
    pub host_group: Option<String>,
    pub account_id: Option<AccountId>,
    pub account: Option<String>,
    pub session: Option<String>,
    pub queue: Option<String>,
    pub inputs: Json,
    pub log_level: LogLevel,
    pub printed_lines: i64,
    pub printed_bytes: i64,
    pub lease_ms: i64,
    pub lease_until: Option<DateTimeUtc>,
    pub in_outage: bool,
    pub stop_grace_ms: i64,
    pub stop_requested_at: Option<DateTimeUtc>,
    pub stop_reason: Option<String>,
    pub kill_at: Option<DateTimeUtc>,
    pub exit_code: Option<i32>,
    pub reason: Option<String>,
    pub created_at: DateTimeUtc,
    pub started_at: Option<DateTimeUtc>,
    pub ended_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
