//! The handle through which every operation is called.

use std::sync::Arc;
use std::time::Duration;

use muster_model::{Code, DateTime, Error, Result};
use sea_orm::DatabaseConnection;
use secrecy::SecretString;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use crate::access::Identities;
use crate::availability::{Availability, IS_READ_ONLY};
use crate::connecting::{self, Pools, Purpose, StartError, Target};
use crate::locks::Waiting;
use crate::notices::{Hub, Matters};
use crate::queues::{Directory, Lanes, TurnCounts};
use crate::vault::Keys;
use crate::{MasterKey, Subscription, database, migrations};

const CLOSING_TIME: Duration = Duration::from_secs(3);
const WAIT_FOR_ROOM: Duration = Duration::from_secs(10);

pub struct Settings {
    pub database_url: SecretString,
    /// The most connections to have open. By default it depends on whether there is a pooler.
    pub connections: Option<u32>,
    pub master_key: MasterKey,
    /// How long an agent's run lives without being renewed.
    pub run_lease: Duration,
    /// How long a run and its log are kept after it ends, and likewise alerts and skipped firings.
    pub keep_runs_for: Duration,
    /// Whether alerts may go to private, loopback and link-local addresses.
    pub allow_private_webhooks: bool,
    /// How often waiters and loops look at everything, in case a notice was lost.
    pub look_again_every: Duration,
    /// Every turn takes its queue's lock and reads what it needs, with no cache and no pipeline.
    pub plain_turns: bool,
}

impl Settings {
    /// With fewer, work that holds one connection and needs another could leave none for that.
    pub const FEWEST_CONNECTIONS: u32 = 12;

    pub fn new(database_url: SecretString, master_key: MasterKey) -> Self {
        Self {
            database_url,
            connections: None,
            master_key,
            run_lease: Duration::from_secs(90),
            keep_runs_for: Duration::from_hours(90 * 24),
            allow_private_webhooks: false,
            look_again_every: Duration::from_secs(5),
            plain_turns: false,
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
    is_pooled: bool,
    pub availability: Availability,
    /// Imports, exports and bulk actions each hold a connection for as long as they take.
    long_work: Semaphore,
    /// The end of a run holds one while it waits for its queues, which such work may have.
    pub endings: Semaphore,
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
        let target = Target::check(&settings.database_url, Purpose::Writing).await?;
        let (availability, is_pooled) = (Availability::default(), target.is_pooled);
        let Pools { general: db, turns, vital } =
            Pools::new(&target, &availability, settings.connections);
        let general = connecting::size_of(db.get_postgres_connection_pool()) as usize;
        migrations::apply(&db, None).await?;
        settings.master_key.bind(&db).await?;
        let closed = CancellationToken::new();
        tokio::spawn(closed.clone().run_until_cancelled_owned(availability.clone().watch(target)));
        let hub = Hub::start(&db, availability.clone(), settings.look_again_every, closed.clone());
        let shared = Shared {
            settings,
            turns,
            vital,
            is_pooled,
            availability,
            long_work: Semaphore::new(general / 4),
            endings: Semaphore::new(general / 3),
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
        engine.finish_restoring().await.map_err(StartError::Restoring)?;
        Ok(engine)
    }

    /// Fails if a pooler will not give it all its connections. It is for a server that has not
    /// begun to serve: a short command needs only a few.
    pub async fn check_connections(&self) -> Result<(), StartError> {
        if self.shared.is_pooled { connecting::fill(self.pools()).await } else { Ok(()) }
    }

    fn pools(&self) -> [&sqlx::PgPool; 3] {
        let [general, vital] =
            [&self.db, &self.shared.vital].map(DatabaseConnection::get_postgres_connection_pool);
        [general, vital, &self.shared.turns]
    }

    /// Notices from this server and all others, from now on.
    pub fn subscribe(&self) -> Subscription {
        self.shared.hub.subscribe()
    }

    /// Only the notices that matter. It is for loops that last as long as the engine.
    pub fn subscribe_to(&self, matters: Matters) -> Subscription {
        self.shared.hub.subscribe_to(matters)
    }

    /// Succeeds if the database answers, and is not read-only.
    pub async fn check_health(&self) -> Result<()> {
        let ask = database::sql(IS_READ_ONLY, []);
        let is_read_only = database::one_row(&self.shared.vital, ask).await?.try_get_by_index(0)?;
        if is_read_only { Err(Error::unavailable()) } else { Ok(()) }
    }

    /// Does `work`, unless the database is away or goes away meanwhile.
    pub async fn while_reachable<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.shared.availability.during(work).await
    }

    /// Like [`Self::while_reachable`], for work that nobody waits for and that may fail.
    pub(crate) fn in_background<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) {
        let availability = self.shared.availability.clone();
        tokio::spawn(async move { availability.during(work).await });
    }

    pub async fn until_reachable(&self) {
        self.shared.availability.back().await;
    }

    pub(crate) async fn room_for_long_work(&self) -> Result<SemaphorePermit<'_>> {
        room_in(&self.shared.long_work, "imports, exports and bulk actions").await
    }

    pub fn turn_counts(&self) -> &TurnCounts {
        &self.shared.lanes.counts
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
        let closing = futures::future::join_all(self.pools().map(sqlx::PgPool::close));
        // A frozen database never confirms that a connection is closed, so this has a time limit.
        let _ = tokio::time::timeout(CLOSING_TIME, closing).await;
    }
}

/// Waits for one of the permits that limit some `work`, but not for long.
pub(crate) async fn room_in<'a>(permits: &'a Semaphore, work: &str) -> Result<SemaphorePermit<'a>> {
    let permit = tokio::time::timeout(WAIT_FOR_ROOM, permits.acquire()).await;
    let busy = || format!("The server is busy with other {work}. Try again shortly.");
    permit.map_err(|_| Error::new(Code::Busy, busy()))?.map_err(Error::internal)
}
