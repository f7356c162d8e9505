use muster_model::{HostGroupId, WorkspaceId};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "host_groups")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: HostGroupId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub name_key: String,
    pub grantees: Vec<i64>,
    pub revision: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
