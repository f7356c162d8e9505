//! Whether the database answers.
//!
//! One that is frozen, or behind a dead link, sends no error, so whatever waits for it would wait
//! for ever. A watcher asks it twice a second, and when it is away every such wait is given up.

use std::time::Duration;

use muster_model::{Error, Result};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

const ASK_EVERY: Duration = Duration::from_millis(500);
pub(crate) const SILENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(crate) struct Reach(watch::Sender<Sight>);

#[derive(Default)]
struct Sight {
    away: bool,
    lost_at: Option<Instant>,
}

impl Reach {
    pub async fn watch(self, options: PgConnectOptions) {
        let mut connection = None;
        loop {
            let answer = match timeout(SILENCE, self.ask(&mut connection, &options)).await {
                Ok(answer) => answer.map_err(|cause| cause.to_string()),
                Err(_) => Err(format!("no answer in {} seconds", SILENCE.as_secs())),
            };
            match (answer, self.is_away()) {
                (Err(cause), false) => {
                    tracing::error!(cause, "The database is away. Requests are refused meanwhile");
                    self.0.send_replace(Sight { away: true, lost_at: Some(Instant::now()) });
                }
                (Ok(()), true) => {
                    tracing::info!("The database is back");
                    self.0.send_modify(|sight| sight.away = false);
                }
                _ => {}
            }
            sleep(ASK_EVERY).await;
        }
    }

    /// A broken connection is no outage, so long as another can be made. But the others are
    /// likely to be broken too.
    async fn ask(
        &self,
        kept: &mut Option<PgConnection>,
        options: &PgConnectOptions,
    ) -> sqlx::Result<()> {
        if let Some(mut connection) = kept.take() {
            if connection.ping().await.is_ok() {
                *kept = Some(connection);
                return Ok(());
            }
            self.0.send_modify(|sight| sight.lost_at = Some(Instant::now()));
        }
        *kept = Some(options.connect().await?);
        Ok(())
    }

    fn is_away(&self) -> bool {
        self.0.borrow().away
    }

    /// Whether a connection of this age was made before the database was last lost.
    pub fn has_outlived(&self, age: Duration) -> bool {
        self.0.borrow().lost_at.is_some_and(|at| at.elapsed() < age)
    }

    pub async fn back(&self) {
        // It fails only without a sender, and this is one.
        let _ = self.0.subscribe().wait_for(|sight| !sight.away).await;
    }

    /// Drops `work` if the database is away, or goes away meanwhile.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut sight = self.0.subscribe();
        tokio::select! {
            biased;
            _ = sight.wait_for(|sight| sight.away) => Err(Error::unavailable()),
            done = work => Ok(done),
        }
    }
}
