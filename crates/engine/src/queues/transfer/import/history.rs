//! What a queue remembers of its imports: which files it took, and how the console last mapped the columns.

use muster_model::transfer::{EarlierImport, Mapping};
use muster_model::{Effect, Error, QueueId, Result};
use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect,
};

use crate::Caller;
use crate::tables::{import_mappings, imports};
use crate::zones::Zone;

/// For each queue.
const IMPORTS_KEPT: u64 = 1_000;

pub async fn latest(
    db: &impl ConnectionTrait,
    queue: QueueId,
    digest: &[u8],
) -> Result<Option<EarlierImport>> {
    let found = of(queue).filter(imports::Column::Digest.eq(digest)).one(db).await?;
    Ok(found.map(|row| EarlierImport {
        at: row.imported_at,
        by: row.imported_by,
        added: row.added.unsigned_abs(),
    }))
}

/// What a person must confirm before the same rows go in again.
pub fn repeating(earlier: &EarlierImport, zone: &Zone) -> Effect {
    let EarlierImport { at, by, added } = earlier;
    let items = if *added == 1 { "item" } else { "items" };
    let text = format!(
        "{by} imported this file on {}, which added {added} {items}. Robots may do its rows a second time.",
        zone.written(*at)
    );
    Effect::new(format!("import of {at}"), text)
}

pub async fn record(
    db: &impl ConnectionTrait,
    caller: &Caller,
    queue: QueueId,
    digest: &[u8],
    added: u64,
) -> Result<()> {
    let import = imports::ActiveModel {
        queue_id: Set(queue),
        digest: Set(digest.to_vec()),
        imported_by: Set(caller.actor().to_string()),
        added: Set(added as i64),
        ..Default::default()
    };
    imports::Entity::insert(import).exec_without_returning(db).await?;
    if let Some(oldest) = of(queue).offset(IMPORTS_KEPT).one(db).await? {
        let old = imports::Entity::delete_many().filter(imports::Column::QueueId.eq(queue));
        old.filter(imports::Column::Id.lte(oldest.id)).exec(db).await?;
    }
    Ok(())
}

/// The newest first.
fn of(queue: QueueId) -> sea_orm::Select<imports::Entity> {
    imports::Entity::find()
        .filter(imports::Column::QueueId.eq(queue))
        .order_by_desc(imports::Column::Id)
}

pub async fn mapping(db: &impl ConnectionTrait, queue: QueueId) -> Result<Mapping> {
    let Some(row) = import_mappings::Entity::find_by_id(queue).one(db).await? else {
        return Ok(Mapping::new());
    };
    serde_json::from_value(row.mapping).map_err(Error::internal)
}

pub async fn remember(db: &impl ConnectionTrait, queue: QueueId, mapping: &Mapping) -> Result<()> {
    use import_mappings::{ActiveModel, Column, Entity};
    let row = ActiveModel { queue_id: Set(queue), mapping: Set(serde_json::json!(mapping)) };
    let replace = OnConflict::column(Column::QueueId).update_column(Column::Mapping).to_owned();
    Ok(Entity::insert(row).on_conflict(replace).exec_without_returning(db).await.map(drop)?)
}
