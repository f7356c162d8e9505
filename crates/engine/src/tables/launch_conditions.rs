use muster_model::{
    ConditionId, HostGroupId, QueueId, RobotId, RobotVersionId, UserId, WorkspaceId,
    runs::LogLevel, search::ItemType,
};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "launch_conditions")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: ConditionId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub name_key: String,
    pub queue_id: QueueId,
    pub robot_id: RobotId,
    pub version_id: Option<RobotVersionId>,
    pub inputs: Json,
    pub log_level: LogLevel,
    pub host_group_id: HostGroupId,
    pub first_launch: i32,
    pub max_instances: i32,
    pub additional_launch: i32,
    pub item_type: ItemType,
    pub tags: Vec<String>,
    pub longest_wait_ms: Option<i64>,
    pub enabled: bool,
    pub disabled_with_all: bool,
    pub author: String,
    pub author_id: Option<UserId>,
    pub revision: i64,
    pub updated_at: DateTimeUtc,
    pub failures: i32,
    pub fruitless_runs: i32,
    pub back_off_until: Option<DateTimeUtc>,
    pub suspended: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
