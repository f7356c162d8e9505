//! What hand-written statements share.

use muster_model::{DateTime, Error, Result};
use sea_orm::{
    ConnectionTrait, DbBackend, QueryResult, Statement, TryGetable, TryGetableMany, Value,
};

/// The kinds of advisory lock, numbered here so that no two collide. Each lasts for its transaction.
#[derive(Clone, Copy)]
pub(crate) enum Mutex {
    Migration = 1,
    /// `open_turn` and `resume_turn`, in the migrations, name this number too.
    Queue = 2,
    RequestKey = 3,
    NamedLock = 4,
    Launching = 5,
    People = 6,
    /// Held while a name is checked to be free and then taken.
    Names = 7,
    // `new_item_ids`, in the migrations, has 8.
}

impl Mutex {
    /// Ids that share their low 32 bits share a lock, which is slower but never wrong.
    pub fn lock(self, id: i64) -> Statement {
        sql("SELECT pg_advisory_xact_lock($1, $2)", [(self as i32).into(), (id as i32).into()])
    }

    /// The lock for some text. Postgres hashes it, so that servers of any version agree.
    pub fn lock_text(self, text: &str) -> Statement {
        sql("SELECT pg_advisory_xact_lock($1, hashtext($2))", [(self as i32).into(), text.into()])
    }
}

/// Frees the present transaction from the limits on time that its role or database sets for
/// everyday work. It goes by `pg_settings`, because the last is new in Postgres 17.
pub(crate) const NO_TIME_LIMITS: &str = "
    SELECT set_config(name, '0', true) FROM pg_settings
    WHERE name IN ('statement_timeout', 'lock_timeout', 'transaction_timeout')";

pub(crate) fn sql(text: impl Into<String>, values: impl IntoIterator<Item = Value>) -> Statement {
    Statement::from_sql_and_values(DbBackend::Postgres, text, values)
}

/// The values of a statement that is put together from parts.
#[derive(Default)]
pub(crate) struct Bindings(Vec<Value>);

impl Bindings {
    /// Returns the value's placeholder.
    pub fn bind(&mut self, value: impl Into<Value>) -> String {
        self.0.push(value.into());
        format!("${}", self.0.len())
    }

    pub fn statement(self, text: String) -> Statement {
        sql(text, self.0)
    }
}

/// The row of a statement that always returns one.
pub(crate) async fn one_row(
    db: &impl ConnectionTrait,
    statement: Statement,
) -> Result<QueryResult> {
    db.query_one_raw(statement).await?.ok_or_else(|| Error::internal("a statement returned no row"))
}

/// The first column of a statement that always returns one row.
pub(crate) async fn one_value<T: TryGetable>(
    db: &impl ConnectionTrait,
    statement: Statement,
) -> Result<T> {
    Ok(one_row(db, statement).await?.try_get_by_index(0)?)
}

/// Each row as a value, or as a tuple of its columns.
pub(crate) async fn all_rows<T: TryGetableMany>(
    db: &impl ConnectionTrait,
    statement: Statement,
) -> Result<Vec<T>> {
    db.query_all_raw(statement).await?.iter().map(|row| Ok(row.try_get_many_by_index()?)).collect()
}

/// The database's time, which is the only one that Muster trusts.
pub(crate) async fn now(db: &impl ConnectionTrait) -> Result<DateTime> {
    one_value(db, sql("SELECT clock()", [])).await
}
