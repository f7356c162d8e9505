//! Opening the database, migrating it, and what hand-written statements share.

use std::time::Duration;

use muster_model::{DateTime, Error, Result};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, DbErr, QueryResult, Statement,
    TransactionTrait, Value,
};
use sea_orm_migration::{MigrationName, MigrationTrait, MigratorTrait, SchemaManager};
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool};

const PATIENCE: Duration = Duration::from_secs(10);
const OLDEST_POSTGRES: u32 = 15;

/// Plans are made for each statement's own values, because one made for a common tag or an empty
/// table is ruinous for a rare tag or a full one. The timeout frees the locks of a frozen server.
const SESSION_SETTINGS: &str = "
    SET jit = off;
    SET plan_cache_mode = force_custom_plan;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '30s';
    SET client_min_messages = warning;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A turn's statements are planned once, each onto the index that was made for it. `open_turn`
/// sets the same for a turn on another connection.
const TURN_SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_sort = off";

/// Separate, so that one kind of work cannot take every connection from another.
pub(crate) struct Pools {
    pub general: DatabaseConnection,
    /// For the queues' lanes.
    pub turns: PgPool,
    /// For knowing callers and renewing leases: short statements that wait for no queue.
    pub vital: DatabaseConnection,
}

/// Why an engine could not start. Each reads as one sentence.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("The database URL is not valid: write it as postgres://user:password@host:5432/name.")]
    Url,
    #[error("Cannot connect to Postgres at {place}: {cause}.")]
    Unreachable { place: String, cause: String },
    #[error("Muster needs Postgres {OLDEST_POSTGRES} or later, and this is Postgres {0}.")]
    TooOld(u32),
    #[error("Muster needs a database whose encoding is UTF8, and this one's is {0}.")]
    Encoding(String),
    #[error("Cannot bring the database's tables up to date: {0}.")]
    Migration(String),
}

impl From<DbErr> for StartError {
    fn from(error: DbErr) -> Self {
        Self::Migration(error.to_string())
    }
}

pub(crate) async fn open(url: &SecretString) -> Result<Pools, StartError> {
    let url = url.expose_secret();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(StartError::Url);
    }
    let options: PgConnectOptions = url.parse().map_err(|_| StartError::Url)?;
    let options = options.application_name("muster").disable_statement_logging();
    check_server(&options).await?;
    let general = DatabaseConnection::from(pool(&options, 12, &[SESSION_SETTINGS]));
    migrate(&general).await?;
    Ok(Pools {
        general,
        turns: pool(&options, 8, &[SESSION_SETTINGS, TURN_SETTINGS]),
        vital: pool(&options, 4, &[SESSION_SETTINGS]).into(),
    })
}

fn pool(options: &PgConnectOptions, size: u32, settings: &'static [&'static str]) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(PATIENCE)
        // A ping is a whole round trip, so only connections that have lain idle get one.
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > Duration::from_secs(1) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
        .after_connect(move |connection, _| {
            Box::pin(async move {
                sqlx::raw_sql(AssertSqlSafe(settings.join(";"))).execute(connection).await.map(drop)
            })
        })
        .connect_lazy_with(options.clone())
}

/// Connects once without the pool, which would retry in silence and then report only a timeout.
async fn check_server(options: &PgConnectOptions) -> Result<(), StartError> {
    let unreachable = |cause: String| StartError::Unreachable {
        place: match options.get_socket() {
            Some(folder) => folder.display().to_string(),
            None => format!("{}:{}", options.get_host(), options.get_port()),
        },
        cause,
    };
    let describe = async {
        let mut connection = options.connect().await?;
        let facts =
            "SELECT current_setting('server_version_num')::int, current_setting('server_encoding')";
        let facts: (i32, String) = sqlx::query_as(facts).fetch_one(&mut connection).await?;
        connection.close().await.map(|()| facts)
    };
    let (version, encoding) = match tokio::time::timeout(PATIENCE, describe).await {
        Ok(Ok(facts)) => facts,
        Ok(Err(sqlx::Error::Io(cause))) => return Err(unreachable(cause.to_string())),
        Ok(Err(sqlx::Error::Database(cause))) => {
            return Err(unreachable(cause.message().to_owned()));
        }
        Ok(Err(cause)) => return Err(unreachable(cause.to_string())),
        Err(_) => return Err(unreachable(format!("no answer in {} seconds", PATIENCE.as_secs()))),
    };
    match version.unsigned_abs() / 10_000 {
        major if major < OLDEST_POSTGRES => Err(StartError::TooOld(major)),
        _ if encoding != "UTF8" => Err(StartError::Encoding(encoding)),
        _ => Ok(()),
    }
}

async fn migrate(db: &DatabaseConnection) -> Result<(), DbErr> {
    let transaction = db.begin().await?;
    // Servers that start together take turns.
    transaction.execute_raw(Mutex::Migration.lock(0)).await?;
    Migrator::up(&transaction, None).await?;
    transaction.commit().await
}

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        macro_rules! files {
            ($($name:literal,)*) => {
                vec![$(Box::new(SqlFile {
                    name: $name,
                    sql: include_str!(concat!("../../../migrations/", $name, ".sql")),
                })),*]
            };
        }
        files! {
            "01_people",
            "02_robots",
            "03_vault",
            "04_queues",
            "05_runs",
            "06_tokens",
            "07_turns",
            "08_locks",
            "09_bearers",
        }
    }
}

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

/// The database's time, which is the only one that Muster trusts.
pub(crate) async fn now(db: &impl ConnectionTrait) -> Result<DateTime> {
    Ok(one_row(db, sql("SELECT clock()", [])).await?.try_get_by_index(0)?)
}
