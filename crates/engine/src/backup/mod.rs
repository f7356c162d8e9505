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

use crate::StartError;
use crate::connecting::{self, VERSION};
use crate::database::sql;
use crate::reach::Reach;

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
async fn connect(url: &SecretString) -> Result<DatabaseConnection, Error> {
    let options = connecting::checked_options(url).await?;
    // Its own limit on a statement's time would end a long copy.
    Ok(connecting::pool(&options, &Reach::default(), 1, "SET statement_timeout = 0").into())
}

/// Their names, quoted where need be. In a new database each follows those that it refers to.
async fn tables(db: &impl ConnectionTrait) -> Result<Vec<String>, DbErr> {
    let select = "
        SELECT quote_ident(relname) FROM pg_class
        WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r'
          AND relname <> 'seaql_migrations'
        ORDER BY oid";
    db.query_all_raw(sql(select, [])).await?.iter().map(|row| row.try_get_by_index(0)).collect()
}

fn entry_of(table: &str) -> String {
    format!("tables/{table}")
}
