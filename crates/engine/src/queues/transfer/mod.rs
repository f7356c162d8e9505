//! Files in and out. `import` and `export` share what a `cell` is, the `spool` that keeps rows on
//! disk between steps, and the `layout` by which an exported sheet comes back unchanged.

mod cell;
mod export;
mod import;
mod layout;
mod spool;

use muster_model::{Error, Result};
use sea_orm::EntityTrait;

use crate::tables::workspaces;
use crate::zones::Zone;
use crate::{Caller, Engine};

impl Engine {
    /// A sheet's times have no zone, so they are in that of the caller's workspace.
    async fn zone_of(&self, caller: &Caller) -> Result<Zone> {
        let workspace = workspaces::Entity::find_by_id(caller.workspace()).one(&self.db).await?;
        Zone::named(&workspace.ok_or_else(|| Error::not_found("such workspace"))?.time_zone)
    }
}
