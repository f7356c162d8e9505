//! A transaction that may put off its beginning until something needs it.
//!
//! SeaORM's own cannot, nor does it lend its connection to a statement that binds whole rows.

use std::sync::Arc;

use sea_orm::sea_query::Values;
use sea_orm::{ConnectionTrait, DbBackend, DbErr, ExecResult, QueryResult, RuntimeErr, Statement};
use sea_query_sqlx::SqlxValues;
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, PgConnection, PgPool, Postgres, Row};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

pub(crate) type Connection = PoolConnection<Postgres>;

/// Dropping it changes nothing.
pub(crate) struct Transaction {
    state: Arc<Mutex<State>>,
    /// Whether a statement begins it, if it has not begun.
    begins: bool,
}

enum State {
    Deferred { pool: PgPool, idle: Option<Connection>, guard: Option<Statement> },
    Begun(sqlx::Transaction<'static, Postgres>),
}

impl Transaction {
    pub async fn begin(pool: &PgPool) -> Result<Self, DbErr> {
        Ok(Self::new(State::Begun(pool.begin().await.map_err(failed)?)))
    }

    /// `idle` is a connection that its caller has in hand.
    pub fn deferred(pool: &PgPool, idle: Option<Connection>) -> Self {
        Self::new(State::Deferred { pool: pool.clone(), idle, guard: None })
    }

    fn new(state: State) -> Self {
        Self { state: Arc::new(Mutex::new(state)), begins: true }
    }

    /// Makes `statement` its first, should it begin. If that yields null, it fails as busy.
    pub async fn guard_with(&self, statement: Statement) {
        if let State::Deferred { guard, .. } = &mut *self.state.lock().await {
            *guard = Some(statement);
        }
    }

    /// For statements that need no transaction. They join this one only if it has begun.
    pub fn aside(&self) -> Self {
        Self { state: self.state.clone(), begins: false }
    }

    pub async fn has_begun(&self) -> bool {
        matches!(*self.state.lock().await, State::Begun(_))
    }

    pub async fn connection(&self) -> Result<MappedMutexGuard<'_, PgConnection>, DbErr> {
        let mut state = self.state.lock().await;
        match &mut *state {
            State::Deferred { pool, idle, guard } if self.begins => {
                let begun = match idle.take() {
                    Some(idle) => sqlx::Transaction::begin(idle, None).await,
                    None => pool.begin().await,
                };
                let mut begun = begun.map_err(failed)?;
                if let Some(guard) = guard.clone() {
                    let row = query(guard).fetch_one(&mut *begun).await.map_err(failed)?;
                    if sqlx::ValueRef::is_null(&row.try_get_raw(0).map_err(failed)?) {
                        return Err(DbErr::RecordNotUpdated);
                    }
                }
                *state = State::Begun(begun);
            }
            State::Deferred { pool, idle: idle @ None, .. } => {
                *idle = Some(pool.acquire().await.map_err(failed)?);
            }
            _ => {}
        }
        Ok(MutexGuard::map(state, |state| match state {
            State::Begun(begun) => &mut **begun,
            State::Deferred { idle, .. } => idle.as_deref_mut().expect("it was just acquired"),
        }))
    }

    /// The connection of one that never began.
    pub async fn take_idle(&self) -> Option<Connection> {
        match &mut *self.state.lock().await {
            State::Deferred { idle, .. } => idle.take(),
            State::Begun(_) => None,
        }
    }

    pub async fn commit(self) -> Result<(), DbErr> {
        match Arc::into_inner(self.state).expect("nothing is left aside").into_inner() {
            State::Begun(begun) => begun.commit().await.map_err(failed),
            State::Deferred { .. } => Ok(()),
        }
    }
}

pub(crate) fn failed(cause: sqlx::Error) -> DbErr {
    DbErr::Query(RuntimeErr::SqlxError(Arc::new(cause)))
}

fn query(statement: Statement) -> Query<'static, Postgres, SqlxValues> {
    let values = statement.values.unwrap_or(Values(Vec::new()));
    sqlx::query_with(AssertSqlSafe(statement.sql), SqlxValues(values))
}

#[async_trait::async_trait]
impl ConnectionTrait for Transaction {
    fn get_database_backend(&self) -> DbBackend {
        DbBackend::Postgres
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        let done = query(statement).execute(&mut *self.connection().await?).await;
        done.map(Into::into).map_err(failed)
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        sql.execute(&mut *self.connection().await?).await.map(Into::into).map_err(failed)
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        let row = query(statement).fetch_optional(&mut *self.connection().await?).await;
        Ok(row.map_err(failed)?.map(Into::into))
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        let rows = query(statement).fetch_all(&mut *self.connection().await?).await;
        Ok(rows.map_err(failed)?.into_iter().map(Into::into).collect())
    }
}
