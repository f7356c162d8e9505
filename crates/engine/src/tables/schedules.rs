use muster_model::{
    HostGroupId, QueueId, RobotId, RobotVersionId, ScheduleId, UserId, WorkspaceId,
    runs::LogLevel,
    schedules::{Dialect, LatePolicy},
};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "schedules")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: ScheduleId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub name_key: String,
    pub cron: String,
    pub dialect: Dialect,
    pub time_zone: String,
    pub robot_id: RobotId,
    pub version_id: Option<RobotVersionId>,
    pub inputs: Json,
    pub log_level: LogLevel,
    pub host_group_id: HostGroupId,
    pub queue_id: Option<QueueId>,
    pub on_missed: LatePolicy,
    pub on_overlap: LatePolicy,
    pub enabled: bool,
    pub next_at: Option<DateTimeUtc>,
    pub next_after: DateTimeUtc,
    pub author: String,
    pub author_id: Option<UserId>,
    pub revision: i64,
    pub updated_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
