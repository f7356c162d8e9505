//! The writes of an optimistic turn. They take effect only if the check of its assumptions passes.

use muster_model::Result;
use sea_orm::DbErr;
use sqlx::{Connection, PgConnection, Row as _};

use super::cache::Clock;
use crate::queues::store::compound::Compound;
use crate::transaction::{Transaction, failed, wait_for};

/// Another server's turn may be writing the same rows. This one then gives way, and sooner than
/// Postgres would look for a deadlock and perhaps end the other.
const BEGIN_EARLY: &str = "BEGIN; SET LOCAL lock_timeout = '250ms'";

pub struct OptimisticSave {
    /// The bulk of a large turn: rows that can be written while the turn before still writes its own.
    pub(super) early: Option<Compound>,
    /// Takes the lock, checks, and writes the rest.
    pub(super) checked: Compound,
    /// The name of its part that checks.
    pub(super) check: String,
}

impl OptimisticSave {
    pub fn is_large(&self) -> bool {
        self.early.is_some()
    }

    /// Commits, or fails as busy if the check does. `tx` must not have begun.
    pub async fn submit(self, tx: &Transaction) -> Result<Clock> {
        let (Self { early, checked, check }, db) = (self, tx.aside());
        let Some(early) = early else {
            return run_checked(checked, &check, &mut *db.connection().await?).await;
        };
        let before = db.take_before().await;
        let mut connection = db.connection().await?;
        let mut begun = connection.begin_with(BEGIN_EARLY).await.map_err(failed)?;
        early.run(&mut begun, "NULL").await?;
        wait_for(before).await?;
        let clock = run_checked(checked, &check, &mut begun).await?;
        begun.commit().await.map_err(failed)?;
        Ok(clock)
    }
}

async fn run_checked(checked: Compound, check: &str, db: &mut PgConnection) -> Result<Clock> {
    let rows = checked.run(db, &format!("(TABLE {check})")).await?;
    let now: Option<_> = rows[0].try_get(0).map_err(failed)?;
    Ok(Clock::reading(now.ok_or(DbErr::RecordNotUpdated)?))
}
