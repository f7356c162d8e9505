use muster_model::{AccountId, HostGroupId, WorkspaceId};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "accounts")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: AccountId,
    pub workspace_id: WorkspaceId,
    pub host_group_id: HostGroupId,
    pub name: String,
    pub name_key: String,
    pub host: String,
    pub slots: i32,
    pub gui: bool,
    pub agent_version: String,
    pub session: String,
    pub online: bool,
    pub draining: bool,
    pub departed: bool,
    pub seen_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
