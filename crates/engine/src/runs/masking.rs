//! The mask of a run that is not itself the caller, such as one whose agent reports for it.

use muster_model::Result;
use sea_orm::ConnectionTrait;

use crate::tables::runs;
pub(crate) use crate::vault::Mask;
use crate::{Engine, vault};

impl Mask {
    pub async fn of(db: &impl ConnectionTrait, engine: &Engine, run: &runs::Model) -> Result<Self> {
        vault::mask_of(db, engine, run.id).await
    }
}
