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
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, oneshot};

pub(crate) type Connection = PoolConnection<Postgres>;

/// Hears that the transaction before has committed. If that fails, its sender is dropped.
pub(crate) type Before = oneshot::Receiver<()>;

/// Dropping it changes nothing.
pub(crate) struct Transaction {
    state: Arc<Mutex<State>>,
    manner: Manner,
}

/// When Postgres plans its statements.
#[derive(Clone, Copy)]
pub(crate) enum Plans {
    ForEachCall,
    /// For frequent statements that each have just one index to choose.
    Once,
}

/// How a statement is sent, if the transaction has not begun.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Beginning,
    Aside,
    AtOnce,
}

enum State {
    Deferred(Deferred),
    Begun(sqlx::Transaction<'static, Postgres>),
}

struct Deferred {
    pool: PgPool,
    idle: Option<Connection>,
    guard: Option<Statement>,
    before: Option<Before>,
}

impl Deferred {
    async fn take_connection(&mut self) -> Result<Connection, DbErr> {
        match self.idle.take() {
            Some(idle) => Ok(idle),
            None => self.pool.acquire().await.map_err(failed),
        }
    }
}

/// Fails as busy if the one before did not commit.
pub(crate) async fn wait_for(before: Option<Before>) -> Result<(), DbErr> {
    let Some(before) = before else { return Ok(()) };
    before.await.map_err(|_| DbErr::RecordNotUpdated)
}

impl Transaction {
    pub async fn begin(pool: &PgPool, plans: Plans) -> Result<Self, DbErr> {
        let begin = match plans {
            Plans::ForEachCall => "BEGIN",
            Plans::Once => {
                "BEGIN; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off"
            }
        };
        Ok(Self::new(State::Begun(pool.begin_with(begin).await.map_err(failed)?)))
    }

    /// `idle` is a connection that its caller has in hand. Its statements wait for `before`.
    pub fn deferred(pool: &PgPool, idle: Option<Connection>, before: Option<Before>) -> Self {
        Self::new(State::Deferred(Deferred { pool: pool.clone(), idle, guard: None, before }))
    }

    fn new(state: State) -> Self {
        Self { state: Arc::new(Mutex::new(state)), manner: Manner::Beginning }
    }

    /// Makes `statement` its first, should it begin. If that yields null, it fails as busy.
    pub async fn guard_with(&self, statement: Statement) {
        if let State::Deferred(deferred) = &mut *self.state.lock().await {
            deferred.guard = Some(statement);
        }
    }

    /// For statements that need no transaction. They join this one only if it has begun.
    pub fn aside(&self) -> Self {
        Self { state: self.state.clone(), manner: Manner::Aside }
    }

    /// Like [`Self::aside`], for statements that need not see what the one before writes.
    pub fn at_once(&self) -> Self {
        Self { state: self.state.clone(), manner: Manner::AtOnce }
    }

    /// Leaves it to its caller to wait for the one before.
    pub async fn take_before(&self) -> Option<Before> {
        match &mut *self.state.lock().await {
            State::Deferred(deferred) => deferred.before.take(),
            State::Begun(_) => None,
        }
    }

    pub async fn has_begun(&self) -> bool {
        matches!(*self.state.lock().await, State::Begun(_))
    }

    pub async fn connection(&self) -> Result<MappedMutexGuard<'_, PgConnection>, DbErr> {
        let mut state = self.state.lock().await;
        if let State::Deferred(deferred) = &mut *state {
            wait_for(deferred.before.take_if(|_| self.manner != Manner::AtOnce)).await?;
            if self.manner == Manner::Beginning {
                let begun = sqlx::Transaction::begin(deferred.take_connection().await?, None);
                let mut begun = begun.await.map_err(failed)?;
                if let Some(guard) = deferred.guard.clone() {
                    let row = query(guard).fetch_one(&mut *begun).await.map_err(failed)?;
                    if sqlx::ValueRef::is_null(&row.try_get_raw(0).map_err(failed)?) {
                        return Err(DbErr::RecordNotUpdated);
                    }
                }
                *state = State::Begun(begun);
            } else {
                deferred.idle = Some(deferred.take_connection().await?);
            }
        }
        Ok(MutexGuard::map(state, |state| match state {
            State::Begun(begun) => &mut **begun,
            State::Deferred(deferred) => deferred.idle.as_deref_mut().expect("it was just taken"),
        }))
    }

    /// The connection of one that never began.
    pub async fn take_idle(&self) -> Option<Connection> {
        match &mut *self.state.lock().await {
            State::Deferred(deferred) => deferred.idle.take(),
            State::Begun(_) => None,
        }
    }

    pub async fn commit(self) -> Result<(), DbErr> {
        match Arc::into_inner(self.state).expect("nothing is left aside").into_inner() {
            State::Begun(begun) => begun.commit().await.map_err(failed),
            State::Deferred(_) => Ok(()),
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
