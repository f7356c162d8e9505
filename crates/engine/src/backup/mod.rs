//! Backups. One is a zip file with a manifest, and each table as Postgres's `COPY` writes it.
//!
//! Unlike a `pg_dump`, it needs no program of the right version, and loads into any Postgres that
//! Muster supports, older ones too. The master key is never in it.

mod finishing;
mod loading;
mod taking;

use std::collections::BTreeMap;

use muster_model::DateTime;
use sea_orm::{ConnectionTrait, DatabaseConnection, DbErr};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

pub use loading::load;
pub use taking::take;

use crate::availability::Availability;
use crate::connecting::{self, Purpose, Target, VERSION};
use crate::database::{NO_TIME_LIMITS, sql};
use crate::transaction::{Plans, Transaction};
use crate::{StartError, migrations};

const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Of the Muster that took it.
    pub version: String,
    pub taken_at: DateTime,
    migrations: Vec<String>,
    /// In hexadecimal.
    key_check: String,
    /// The last value of each that was used.
    sequences: BTreeMap<String, i64>,
}

/// Each reads as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("This database holds nothing of Muster's to back up.")]
    Empty,
    #[error(
        "This database is in use, and a restore needs a new one: name an empty database, or another data folder."
    )]
    NotEmpty,
    #[error("A server is running on this database: stop it first.")]
    Served,
    #[error(
        "The backup is from Muster {0}, which is newer than this one, {VERSION}: upgrade Muster."
    )]
    Newer(String),
    #[error("The master key is not the one that the backup was made with.")]
    WrongKey,
    #[error("The file is not a whole backup of Muster ({0}).")]
    Damaged(String),
    #[error("Cannot write the backup: {0}.")]
    Writing(String),
    #[error("The database failed: {0}.")]
    Database(String),
}

impl From<DbErr> for Error {
    fn from(cause: DbErr) -> Self {
        Self::Database(cause.to_string())
    }
}

impl From<sqlx::Error> for Error {
    fn from(cause: sqlx::Error) -> Self {
        Self::Database(cause.to_string())
    }
}

/// One connection, and no migration: a backup is often the step before an upgrade.
async fn connect(url: &SecretString, purpose: Purpose) -> Result<DatabaseConnection, Error> {
    let target = Target::check(url, purpose).await?;
    // With this, a policy that would hide rows is an error, and never a backup that lacks them.
    Ok(connecting::pool(&target, &Availability::default(), 1, "SET row_security = off").into())
}

/// A transaction that may take any time, and may pause for as long as a slow disk needs.
async fn begin_long(db: &DatabaseConnection, first: &str) -> Result<Transaction, DbErr> {
    let long = Transaction::begin(db.get_postgres_connection_pool(), Plans::ForEachCall).await?;
    let pauses =
        "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_user_timeout = 0";
    long.execute_unprepared(&format!("{first}; {NO_TIME_LIMITS}; {pauses}")).await?;
    Ok(long)
}

/// The names of Muster's own. In a new database each follows those that it refers to.
async fn tables(db: &impl ConnectionTrait) -> Result<Vec<String>, DbErr> {
    let select = "
        SELECT relname::text FROM pg_class
        WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r'
        ORDER BY oid";
    let rows = db.query_all_raw(sql(select, [])).await?;
    let all: Vec<String> =
        rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<_, _>>()?;
    Ok(all.into_iter().filter(|table| migrations::makes(table)).collect())
}

/// Muster's own, each with its last value if it was used.
async fn sequences(db: &impl ConnectionTrait) -> Result<BTreeMap<String, Option<i64>>, DbErr> {
    let select = "
        SELECT sequencename::text, last_value, coalesce(served.relname, sequencename)::text
        FROM pg_sequences
        LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
             AND objid = to_regclass(quote_ident(sequencename))
        LEFT JOIN pg_class served ON served.oid = refobjid
        WHERE schemaname = current_schema()";
    let mut own = BTreeMap::new();
    for row in db.query_all_raw(sql(select, [])).await? {
        let (name, last, made_as): (_, _, String) = row.try_get_many_by_index()?;
        own.extend(migrations::makes(&made_as).then_some((name, last)));
    }
    Ok(own)
}

fn entry_of(table: &str) -> String {
    format!("tables/{table}")
}
