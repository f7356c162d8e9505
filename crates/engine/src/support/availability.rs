//! Whether the database answers, and takes writes.
//!
//! One that is frozen, or behind a dead link, sends no error, so whatever waits for it would wait
//! for ever. A watcher asks it twice a second, and when it is away every such wait is given up.
//! One that a failover has left read-only counts as away too.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use muster_model::{Error, Result};
use sqlx::{ConnectOptions, Executor, PgConnection, Row};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::connecting::Target;

const ASK_EVERY: Duration = Duration::from_millis(500);
pub(crate) const SILENCE: Duration = Duration::from_secs(5);
/// For a while after a failover, the database's name may lead to either server.
const TRIES: u32 = 8;
/// The setting is also on in a standby.
pub(crate) const IS_READ_ONLY: &str = "SELECT current_setting('transaction_read_only')::boolean";

#[derive(Clone, Default)]
pub(crate) struct Availability {
    status: watch::Sender<Status>,
    needs_new_connection: Arc<AtomicBool>,
}

#[derive(Default)]
struct Status {
    away: bool,
    lost_at: Option<Instant>,
}

impl Availability {
    pub async fn watch(self, target: Target) {
        let mut connection = None;
        loop {
            let answer = match timeout(SILENCE, self.ask(&mut connection, &target)).await {
                Ok(Err(sqlx::Error::Io(cause))) => Err(cause.to_string()),
                Ok(answer) => answer.map_err(|cause| cause.to_string()),
                Err(_) => Err(format!("no answer in {} seconds", SILENCE.as_secs())),
            };
            match (answer, self.is_away()) {
                (Err(cause), false) => {
                    tracing::error!(cause, "The database is away. Requests are refused meanwhile");
                    self.status.send_replace(Status { away: true, lost_at: Some(Instant::now()) });
                }
                (Ok(()), true) => {
                    tracing::info!("The database is back");
                    self.status.send_modify(|status| status.away = false);
                }
                _ => {}
            }
            sleep(ASK_EVERY).await;
        }
    }

    /// A connection that is broken, or has become read-only, is no outage so long as another can
    /// be made. But the others are likely to have gone the same way.
    async fn ask(&self, kept: &mut Option<PgConnection>, target: &Target) -> sqlx::Result<()> {
        let needs_new_connection = self.needs_new_connection.swap(false, Ordering::Relaxed);
        if let Some(mut connection) = kept.take() {
            if require_writable(&mut connection).await.is_err() {
                self.status.send_modify(|status| status.lost_at = Some(Instant::now()));
            } else if !needs_new_connection {
                *kept = Some(connection);
                return Ok(());
            }
        }
        let mut tries = if self.is_away() { 1 } else { TRIES };
        loop {
            let mut connection = target.options.connect().await?;
            tries -= 1;
            match require_writable(&mut connection).await {
                Err(_) if tries > 0 => {}
                answer => return answer.map(|()| *kept = Some(connection)),
            }
        }
    }

    /// Has the watcher try a new connection, since its own may be better than what others get.
    pub fn check_anew(&self) {
        self.needs_new_connection.store(true, Ordering::Relaxed);
    }

    fn is_away(&self) -> bool {
        self.status.borrow().away
    }

    /// Whether a connection of this age was made before the database was last lost.
    pub fn has_outlived(&self, age: Duration) -> bool {
        self.status.borrow().lost_at.is_some_and(|at| at.elapsed() < age)
    }

    pub async fn back(&self) {
        // It fails only without a sender, and this is one.
        let _ = self.status.subscribe().wait_for(|status| !status.away).await;
    }

    /// Resolves when the connections of this moment are no longer to be trusted.
    pub async fn lost(&self) {
        let mut status = self.status.subscribe();
        let last = status.borrow().lost_at;
        let _ = status.wait_for(|status| status.lost_at != last).await;
    }

    /// Drops `work` if the database is away, or goes away meanwhile.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut status = self.status.subscribe();
        tokio::select! {
            biased;
            _ = status.wait_for(|status| status.away) => Err(Error::unavailable()),
            done = work => Ok(done),
        }
    }
}

pub(crate) async fn require_writable(connection: &mut PgConnection) -> sqlx::Result<()> {
    match connection.fetch_one(IS_READ_ONLY).await?.try_get(0)? {
        true => Err(std::io::Error::other("it is read-only").into()),
        false => Ok(()),
    }
}
