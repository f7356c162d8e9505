//! Reaching the database, and the pools of connections to it.

use std::time::Duration;

use sea_orm::{DatabaseConnection, DbErr};
use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool};

use crate::reach::{Reach, SILENCE};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_secs(10);
const OLDEST_POSTGRES: u32 = 15;

/// By default plans are made for each statement's own values, because one made for a common tag or an empty
/// table is ruinous for a rare tag or a full one. The timeouts free the locks of a server that is
/// frozen or cut off. The check ends a statement whose connection was given up while it waited for
/// a lock; Postgres refuses that setting on Windows, as do some hosted ones.
const SESSION_SETTINGS: &str = "
    SET jit = off;
    SET plan_cache_mode = force_custom_plan;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '30s';
    SET tcp_user_timeout = '30s';
    SET tcp_keepalives_idle = '30s';
    SET client_min_messages = warning;
    DO $$ BEGIN SET client_connection_check_interval = '1s'; EXCEPTION WHEN OTHERS THEN END $$;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A turn's statements are planned once, each onto the index that was made for it. `open_turn`
/// sets the same for a turn on another connection.
const TURN_SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_sort = off";

/// The row of a run stays locked while its end waits for a queue.
const VITAL_SETTINGS: &str = "SET lock_timeout = '500ms'";

/// Separate, so that one kind of work cannot take every connection from another.
pub(crate) struct Pools {
    pub general: DatabaseConnection,
    /// For the queues' lanes.
    pub turns: PgPool,
    /// For knowing callers and renewing leases: short statements that wait for no queue.
    pub vital: DatabaseConnection,
}

impl Pools {
    pub fn new(options: &PgConnectOptions, reach: &Reach) -> Self {
        Self {
            general: pool(options, reach, 12, "").into(),
            turns: pool(options, reach, 8, TURN_SETTINGS),
            vital: pool(options, reach, 4, VITAL_SETTINGS).into(),
        }
    }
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
    #[error(
        "This database was made by a newer Muster than this one, {VERSION}: upgrade Muster, or \
         restore a backup from before the upgrade."
    )]
    NewerSchema,
    #[error("The master key is not the one that this database was made with.")]
    WrongKey,
    #[error("Cannot finish restoring the database: {0}")]
    Restoring(muster_model::Error),
    #[error("Cannot bring the database's tables up to date: {0}.")]
    Migration(String),
}

impl From<DbErr> for StartError {
    fn from(error: DbErr) -> Self {
        Self::Migration(error.to_string())
    }
}

/// Reads the URL, and checks that Muster can use the database that it names.
pub(crate) async fn checked_options(url: &SecretString) -> Result<PgConnectOptions, StartError> {
    let url = url.expose_secret();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(StartError::Url);
    }
    let options: PgConnectOptions = url.parse().map_err(|_| StartError::Url)?;
    let options = options.application_name("muster").disable_statement_logging();
    check_server(&options).await?;
    Ok(options)
}

pub(crate) fn pool(
    options: &PgConnectOptions,
    reach: &Reach,
    size: u32,
    settings: &'static str,
) -> PgPool {
    // A connection from before an outage may hang, and an error makes the pool drop it unasked.
    let fitness = |reach: &Reach, age| match reach.has_outlived(age) {
        true => Err(sqlx::Error::Io(std::io::ErrorKind::NotConnected.into())),
        false => Ok(true),
    };
    let (acquiring, releasing) = (reach.clone(), reach.clone());
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(PATIENCE)
        // A ping is a whole round trip, so only connections that have lain idle get one.
        .test_before_acquire(false)
        .before_acquire(move |connection, state| {
            let fitness = fitness(&acquiring, state.age);
            Box::pin(async move {
                if fitness.is_ok() && state.idle_for > Duration::from_secs(1) {
                    connection.ping().await?;
                }
                fitness
            })
        })
        // The pool's own ping, which follows, has no limit, so on a dead link it would keep its place.
        .after_release(move |connection, state| {
            let fitness = fitness(&releasing, state.age);
            Box::pin(async move {
                fitness?;
                let ping = tokio::time::timeout(SILENCE, connection.ping()).await;
                ping.map_err(std::io::Error::from)?.map(|()| true)
            })
        })
        .after_connect(move |connection, _| {
            let settings = sqlx::raw_sql(AssertSqlSafe(format!("{SESSION_SETTINGS};{settings}")));
            Box::pin(async move { settings.execute(connection).await.map(drop) })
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
