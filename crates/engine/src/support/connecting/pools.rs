//! The pools of connections, and the settings that each connection keeps.

use std::time::Duration;

use futures::future::join_all;
use sea_orm::DatabaseConnection;
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, Connection, PgPool};

use super::{PATIENCE, Purpose, StartError, Target};
use crate::Settings;
use crate::availability::{Availability, SILENCE, require_writable};

const USUAL: u32 = 26;
/// PgBouncer's pool has 20 unless it is told otherwise, and a backup or `muster user` needs a few.
const BEHIND_A_POOLER: u32 = 16;
/// One listens for notices, and one asks whether the database answers.
const OUTSIDE_POOLS: u32 = 2;

/// By default plans are made for each statement's own values, because one made for a common tag or an empty
/// table is ruinous for a rare tag or a full one. The timeouts free the locks of a server that is
/// frozen or cut off. The check ends a statement whose connection was given up while it waited for
/// a lock; Postgres refuses that setting on Windows, as do some hosted ones.
const SESSION_SETTINGS: &str = "
    SET jit = off;
    SET extra_float_digits = 2;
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
    /// `connections` is the most that the server may have in all.
    pub fn new(target: &Target, availability: &Availability, connections: Option<u32>) -> Self {
        let usual = if target.is_pooled { BEHIND_A_POOLER } else { USUAL };
        let shared = connections.unwrap_or(usual).max(Settings::FEWEST_CONNECTIONS) - OUTSIDE_POOLS;
        let (turns, vital) = (shared / 3, (shared / 6).max(2));
        Self {
            general: pool(target, availability, shared - turns - vital, "").into(),
            turns: pool(target, availability, turns, TURN_SETTINGS),
            vital: pool(target, availability, vital, VITAL_SETTINGS).into(),
        }
    }
}

pub(crate) fn size_of(pool: &PgPool) -> u32 {
    pool.options().get_max_connections()
}

/// Takes every connection at once. A pooler with too few would otherwise show only under load, as
/// requests that hang.
pub(crate) async fn fill(pools: [&PgPool; 3]) -> Result<(), StartError> {
    let mut asking = Vec::new();
    for pool in pools {
        asking.extend((0..size_of(pool)).map(|_| pool.acquire()));
    }
    let answers = join_all(asking).await;
    let count = |pooled: usize| pooled + OUTSIDE_POOLS as usize;
    match (count(answers.iter().flatten().count()), count(answers.len())) {
        (given, needed) if given < needed => Err(StartError::SmallPool { given, needed }),
        _ => Ok(()),
    }
}

pub(crate) fn pool(
    target: &Target,
    availability: &Availability,
    size: u32,
    settings: &'static str,
) -> PgPool {
    // A connection from before an outage may hang, and an error makes the pool drop it unasked.
    let fitness = |availability: &Availability, age| match availability.has_outlived(age) {
        true => Err(sqlx::Error::Io(std::io::ErrorKind::NotConnected.into())),
        false => Ok(true),
    };
    let (acquiring, releasing) = (availability.clone(), availability.clone());
    // The pool keeps the target, and with it any tunnel.
    let connecting = (availability.clone(), target.clone());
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
            let (availability, purpose) = (connecting.0.clone(), Target::purpose(&connecting.1));
            Box::pin(async move {
                // Just after a failover, the database's name may still lead to the old primary.
                if purpose == Purpose::Writing {
                    require_writable(connection)
                        .await
                        .inspect_err(|_| availability.check_anew())?;
                }
                settings.execute(connection).await.map(drop)
            })
        })
        .connect_lazy_with(target.options.clone())
}
