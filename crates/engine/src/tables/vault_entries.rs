use muster_model::{VaultEntryId, WorkspaceId, vault::VaultKind};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "vault_entries")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: VaultEntryId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub name_key: String,
    pub kind: VaultKind,
    pub sealed_value: String,
    pub revision: i64,
    pub updated_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
