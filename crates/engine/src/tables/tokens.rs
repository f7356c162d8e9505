use muster_model::{HostGroupId, RunId, TokenId, UserId, WorkspaceId};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "tokens")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: TokenId,
    pub workspace_id: WorkspaceId,
    pub hash: Vec<u8>,
    pub name: String,
    pub user_id: Option<UserId>,
    pub run_id: Option<RunId>,
    pub host_group_id: Option<HostGroupId>,
    pub created_at: DateTimeUtc,
    pub expires_at: Option<DateTimeUtc>,
    pub revoked_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
