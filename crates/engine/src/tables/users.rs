use muster_model::{UserId, WorkspaceId};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "users")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: UserId,
    pub service_of: Option<WorkspaceId>,
    pub login: String,
    pub login_key: String,
    pub full_name: String,
    pub password_hash: Option<String>,
    pub session_epoch: i64,
    pub server_admin: bool,
    pub disabled: bool,
    pub revision: i64,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
