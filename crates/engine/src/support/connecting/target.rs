//! The database that a URL names, once it is known that Muster can use it.

use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, Row};

use super::tunnel::{self, Tunnel};
use super::{OLDEST_POSTGRES, PATIENCE, StartError};

/// A pooler passes on the application's name with `SET`, since it has logged in already.
const FACTS: &str = "
    SELECT current_setting('server_version_num')::int, current_setting('server_encoding'),
           current_setting('transaction_read_only')::boolean,
           (SELECT source <> 'client' FROM pg_settings WHERE name = 'application_name')";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// A standby will do.
    Reading,
    Writing,
}

#[derive(Clone)]
pub(crate) struct Target {
    pub options: PgConnectOptions,
    /// Whether a pooler, such as PgBouncer, stands in front of Postgres.
    pub is_pooled: bool,
    purpose: Purpose,
    /// It stays open for as long as any clone lives.
    tunnel: Option<Arc<Tunnel>>,
}

impl Target {
    /// Connects without a pool, which would retry in silence and then report only a timeout.
    pub async fn check(url: &SecretString, purpose: Purpose) -> Result<Self, StartError> {
        let url = url.expose_secret();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StartError::Url);
        }
        let options: PgConnectOptions = url.parse().map_err(|_| StartError::Url)?;
        // PgBouncer refuses a client that names `extra_float_digits` as it logs in.
        let options =
            options.application_name("muster").extra_float_digits(None).disable_statement_logging();
        let place = match options.get_socket() {
            Some(folder) => folder.display().to_string(),
            None => format!("{}:{}", options.get_host(), options.get_port()),
        };
        let mut target = Self { options, is_pooled: false, purpose, tunnel: None };
        let cause = match tokio::time::timeout(PATIENCE, target.examine()).await {
            Ok(Ok(None)) => return Ok(target),
            Ok(Ok(Some(flaw))) => return Err(flaw),
            Ok(Err(sqlx::Error::Io(cause))) => cause.to_string(),
            Ok(Err(sqlx::Error::Database(cause))) => cause.message().to_owned(),
            Ok(Err(cause)) => cause.to_string(),
            Err(_) if target.is_pooled => "its pooler has no connection to spare".to_owned(),
            Err(_) => format!("no answer in {} seconds", PATIENCE.as_secs()),
        };
        Err(StartError::Unreachable { place, cause })
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Returns what is wrong with it. Its statements are not prepared, and change no setting, so
    /// they leave nothing behind in a session that turns out to be shared.
    async fn examine(&mut self) -> sqlx::Result<Option<StartError>> {
        let mut connection = self.connect_first().await?;
        let facts = connection.fetch_one(FACTS).await?;
        let major = facts.try_get::<i32, _>(0)?.unsigned_abs() / 10_000;
        let (encoding, is_read_only): (String, bool) = (facts.try_get(1)?, facts.try_get(2)?);
        self.is_pooled = facts.try_get(3)?;
        let mut other = self.options.connect().await?;
        let flaw = if major < OLDEST_POSTGRES {
            Some(StartError::TooOld(major))
        } else if encoding != "UTF8" {
            Some(StartError::Encoding(encoding))
        } else if is_read_only && self.purpose == Purpose::Writing {
            Some(StartError::ReadOnly)
        } else {
            share_sessions(&mut connection, &mut other).await?.then_some(StartError::SharedSessions)
        };
        connection.close().await?;
        other.close().await.map(|()| flaw)
    }

    /// Settles whether connections need the tunnel.
    async fn connect_first(&mut self) -> sqlx::Result<PgConnection> {
        if !tunnel::is_required(&self.options) {
            match self.options.connect().await {
                Err(cause) if tunnel::may_help(&self.options, &cause) => {}
                connected => return connected,
            }
        }
        let tunnel = Tunnel::open(&self.options)?;
        self.options = tunnel.entrance(self.options.clone());
        self.tunnel = Some(Arc::new(tunnel));
        self.options.connect().await
    }
}

/// A pooler in transaction mode gives out either the session that was used last, which both then
/// see, or each in turn, so that one of them sees two.
async fn share_sessions(one: &mut PgConnection, other: &mut PgConnection) -> sqlx::Result<bool> {
    let first = session_of(one).await?;
    for _ in 0..4 {
        if session_of(one).await? != first || session_of(other).await? == first {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn session_of(connection: &mut PgConnection) -> sqlx::Result<i32> {
    connection.fetch_one("SELECT pg_backend_pid()").await?.try_get(0)
}
