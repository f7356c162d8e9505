use muster_model::{RobotId, RobotVersionId};
use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "robot_versions")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: RobotVersionId,
    pub robot_id: RobotId,
    pub version: String,
    pub manifest: Json,
    pub digest: String,
    pub bytes: i64,
    pub published_by: String,
    pub published_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
