//! The handle through which every operation is called.

use std::sync::Arc;
use std::time::Duration;

use muster_model::{DateTime, Result};
use sea_orm::DatabaseConnection;
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::access::Identities;
use crate::database::{self, Pools, StartError};
use crate::locks::Waiting;
use crate::notices::Hub;
use crate::queues::{Directory, Lanes};
use crate::vault::Keys;
use crate::{MasterKey, Subscription};

pub struct Settings {
    pub database_url: SecretString,
    pub master_key: MasterKey,
    /// How long an agent's run lives without being renewed.
    pub run_lease: Duration,
    /// Whether alerts may go to private, loopback and link-local addresses.
    pub allow_private_webhooks: bool,
    /// How often waiters and loops look at everything, in case a notice was lost.
    pub look_again_every: Duration,
}

impl Settings {
    pub fn new(database_url: SecretString, master_key: MasterKey) -> Self {
        Self {
            database_url,
            master_key,
            run_lease: Duration::from_secs(90),
            allow_private_webhooks: false,
            look_again_every: Duration::from_secs(5),
        }
    }
}

/// Cheap to clone. Any number of engines, in any number of processes, may share one database.
#[derive(Clone)]
pub struct Engine {
    pub(crate) db: DatabaseConnection,
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub settings: Settings,
    pub turns: sqlx::PgPool,
    pub vital: DatabaseConnection,
    pub hub: Hub,
    pub identities: Identities,
    pub directory: Directory,
    pub lanes: Lanes,
    pub waiting: Waiting,
    pub keys: Keys,
    pub stopping: CancellationToken,
    closed: CancellationToken,
}

impl Engine {
    /// Connects, migrates, and starts to exchange notices with other servers.
    pub async fn start(settings: Settings) -> Result<Self, StartError> {
        let Pools { general: db, turns, vital } = database::open(&settings.database_url).await?;
        let closed = CancellationToken::new();
        let hub = Hub::start(&db, settings.look_again_every, closed.clone());
        let shared = Shared {
            settings,
            turns,
            vital,
            hub,
            identities: Identities::default(),
            directory: Directory::default(),
            lanes: Lanes::default(),
            waiting: Waiting::default(),
            keys: Keys::default(),
            stopping: CancellationToken::new(),
            closed,
        };
        let engine = Self { db, shared: Arc::new(shared) };
        let waking = Lanes::wake_waiters(engine.clone(), engine.shared.hub.subscribe_lanes());
        tokio::spawn(engine.shared.closed.clone().run_until_cancelled_owned(waking));
        Ok(engine)
    }

    /// Notices from this server and all others, from now on.
    pub fn subscribe(&self) -> Subscription {
        self.shared.hub.subscribe()
    }

    /// Succeeds if the database answers.
    pub async fn check_health(&self) -> Result<()> {
        database::now(&self.db).await.map(drop)
    }

    pub async fn now(&self) -> Result<DateTime> {
        database::now(&self.db).await
    }

    /// Ends every wait, present and future, so that the requests in flight can finish.
    pub fn stop_waiting(&self) {
        self.shared.stopping.cancel();
    }

    /// Resolves once [`Self::stop_waiting`] is called. Every loop and long wait ends on it.
    pub async fn stopping(&self) {
        self.shared.stopping.cancelled().await;
    }

    pub async fn close(&self) {
        self.stop_waiting();
        self.shared.closed.cancel();
        let [general, vital] =
            [&self.db, &self.shared.vital].map(DatabaseConnection::get_postgres_connection_pool);
        tokio::join!(general.close(), vital.close(), self.shared.turns.close());
    }
}
