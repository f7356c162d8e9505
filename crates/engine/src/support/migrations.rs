//! Bringing the database's tables to this version. A released migration is never edited.

use sea_orm::{ConnectionTrait, DatabaseConnection, DbErr, TransactionTrait};
use sea_orm_migration::{MigrationName, MigrationTrait, MigratorTrait, SchemaManager};

use crate::StartError;
use crate::database::{Mutex, NO_TIME_LIMITS, sql};

/// Applies what is missing, all or nothing. With `first`, it stops after that many in all.
pub(crate) async fn apply(db: &DatabaseConnection, first: Option<usize>) -> Result<(), StartError> {
    let transaction = db.begin().await?;
    transaction.execute_unprepared(NO_TIME_LIMITS).await?;
    // Servers that start together take turns.
    transaction.execute_raw(Mutex::Migration.lock(0)).await?;
    Migrator::install(&transaction).await?;
    let applied = applied(&transaction).await?;
    if !are_known(&applied) {
        return Err(StartError::NewerSchema);
    }
    let missing = first.map(|first| first.saturating_sub(applied.len()) as u32);
    Migrator::up(&transaction, missing).await?;
    Ok(transaction.commit().await?)
}

pub(crate) async fn applied(db: &impl ConnectionTrait) -> Result<Vec<String>, DbErr> {
    let rows = db.query_all_raw(sql("SELECT version FROM seaql_migrations ORDER BY 1", [])).await?;
    rows.iter().map(|row| row.try_get_by_index(0)).collect()
}

pub(crate) fn are_known(names: &[String]) -> bool {
    names.iter().all(|name| FILES.iter().any(|file| file.name == name))
}

/// Whether the table or sequence of this name is Muster's. The schema may hold others too.
pub(crate) fn makes(name: &str) -> bool {
    FILES.iter().any(|file| {
        let words = file.sql.split(|it: char| !it.is_alphanumeric() && it != '_');
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        words
            .windows(3)
            .any(|it| matches!(it, ["CREATE", "TABLE" | "SEQUENCE", made] if *made == name))
    })
}

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(SqlFile {
            name: $name,
            sql: include_str!(concat!("../../../../migrations/", $name, ".sql")),
        }),*]
    };
}

const FILES: &[SqlFile] = files! {
    "01_people",
    "02_robots",
    "03_vault",
    "04_queues",
    "05_runs",
    "06_tokens",
    "07_turns",
    "08_locks",
    "09_bearers",
    "10_items",
    "11_queues",
    "12_launching",
    "13_runs",
    "14_people",
    "15_replication",
    "16_imports",
    "17_turns",
};

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        FILES.iter().map(|file| Box::new(*file) as _).collect()
    }
}

#[derive(Clone, Copy)]
struct SqlFile {
    name: &'static str,
    sql: &'static str,
}

impl MigrationName for SqlFile {
    fn name(&self) -> &str {
        self.name
    }
}

#[async_trait::async_trait]
impl MigrationTrait for SqlFile {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.get_connection().execute_unprepared(self.sql).await.map(drop)
    }
}
