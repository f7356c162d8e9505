//! Tells this server at once, and the others shortly after, that something changed.
//!
//! `NOTIFY` inside a writing transaction would serialise all such commits, so notices are relayed
//! afterwards, merged. One can therefore be lost, and every subscriber is told now and then to
//! look at everything regardless.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use muster_model::notices::{Notice, Topic};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::sync::{broadcast, mpsc};
use tokio_util::sync::CancellationToken;

use crate::availability::Availability;

const CHANNEL: &str = "muster";
/// A lone notice goes at once. Under load this rest keeps the relay's cost small.
const RELAY_REST: Duration = Duration::from_millis(10);
/// Keeps a payload under the 8,000 bytes that Postgres allows.
const NOTICES_A_PAYLOAD: usize = 80;

/// What changed since a subscriber last asked.
#[derive(Debug, Default)]
pub struct Changes {
    pub notices: HashSet<Notice>,
    /// Notices may have been missed: anything may have changed.
    pub anything: bool,
}

impl Changes {
    pub fn touch(&self, matters: impl Fn(&Notice) -> bool) -> bool {
        self.anything || self.notices.iter().any(matters)
    }
}

#[derive(Clone, Copy)]
enum Signal {
    Notice(Notice),
    LookAgain,
}

pub struct Subscription(broadcast::Receiver<Signal>);

impl Subscription {
    /// Waits for a change, and returns it merged with all others so far. Safe to cancel.
    pub async fn next(&mut self) -> Changes {
        let mut changes = Changes::default();
        let mut signal = match self.0.recv().await {
            Err(broadcast::error::RecvError::Closed) => std::future::pending().await,
            received => received.unwrap_or(Signal::LookAgain),
        };
        loop {
            match signal {
                Signal::Notice(notice) => drop(changes.notices.insert(notice)),
                Signal::LookAgain => changes.anything = true,
            }
            signal = match self.0.try_recv() {
                Ok(signal) => signal,
                Err(broadcast::error::TryRecvError::Lagged(_)) => Signal::LookAgain,
                Err(_) => return changes,
            };
        }
    }
}

pub type Matters = fn(&Notice) -> bool;
type Choosy = (Matters, broadcast::Sender<Signal>);

#[derive(Clone)]
struct Subscribers {
    signals: broadcast::Sender<Signal>,
    /// The same signals, less those that the queues' lanes caused themselves.
    for_lanes: broadcast::Sender<Signal>,
    /// Those that are woken only by what matters to them. A busy queue would wake all the others
    /// at every turn.
    choosy: Arc<RwLock<Vec<Choosy>>>,
    generation: Arc<AtomicU64>,
}

impl Subscribers {
    fn tell(&self, signal: Signal) {
        self.tell_as(signal, true);
    }

    fn tell_as(&self, signal: Signal, wake_lanes: bool) {
        if let Signal::Notice(Notice { topic: Topic::Access | Topic::Run(_), .. }) = signal {
            self.generation.fetch_add(1, Ordering::SeqCst);
        }
        // It fails only when nobody listens.
        let _ = self.signals.send(signal);
        for (matters, choosy) in self.choosy.read().unwrap_or_else(PoisonError::into_inner).iter() {
            if !matches!(&signal, Signal::Notice(notice) if !matters(notice)) {
                let _ = choosy.send(signal);
            }
        }
        if wake_lanes {
            let _ = self.for_lanes.send(signal);
        }
    }
}

pub(crate) struct Hub {
    subscribers: Subscribers,
    outbox: mpsc::UnboundedSender<Notice>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    from: u64,
    notices: Vec<Notice>,
}

impl Hub {
    pub fn start(
        db: &sea_orm::DatabaseConnection,
        availability: Availability,
        look_again_every: Duration,
        closed: CancellationToken,
    ) -> Self {
        let pool = db.get_postgres_connection_pool();
        let subscribers = Subscribers {
            signals: broadcast::channel(4096).0,
            for_lanes: broadcast::channel(4096).0,
            choosy: Arc::default(),
            generation: Arc::default(),
        };
        let (outbox, unsent) = mpsc::unbounded_channel();
        let server = rand::random();
        let (pool, heard) = (pool.clone(), subscribers.clone());
        tokio::spawn(closed.run_until_cancelled_owned(async move {
            tokio::join!(
                relay(&pool, &availability, server, unsent),
                listen(&pool, &availability, server, &heard),
                remind(&heard, look_again_every)
            )
        }));
        Self { subscribers, outbox }
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription(self.subscribers.signals.subscribe())
    }

    pub fn subscribe_to(&self, matters: Matters) -> Subscription {
        let (sender, receiver) = broadcast::channel(1024);
        self.subscribers
            .choosy
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .push((matters, sender));
        Subscription(receiver)
    }

    pub fn subscribe_lanes(&self) -> Subscription {
        Subscription(self.subscribers.for_lanes.subscribe())
    }

    /// Call it only after the change has committed.
    pub fn publish(&self, notice: Notice) {
        self.publish_as(notice, true);
    }

    pub fn publish_as(&self, notice: Notice, wake_lanes: bool) {
        self.subscribers.tell_as(Signal::Notice(notice), wake_lanes);
        // It fails only once the engine is closed.
        let _ = self.outbox.send(notice);
    }

    /// Rises whenever this server learns that a caller's standing may have changed.
    pub fn access_generation(&self) -> u64 {
        self.subscribers.generation.load(Ordering::SeqCst)
    }
}

async fn relay(
    pool: &PgPool,
    availability: &Availability,
    from: u64,
    mut unsent: mpsc::UnboundedReceiver<Notice>,
) {
    let mut received = Vec::new();
    while unsent.recv_many(&mut received, usize::MAX).await > 0 {
        let distinct = Vec::from_iter(received.drain(..).collect::<HashSet<_>>());
        for notices in distinct.chunks(NOTICES_A_PAYLOAD) {
            let payload =
                serde_json::json!(Payload { from, notices: notices.to_vec() }).to_string();
            let notify = sqlx::query("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(payload);
            if let Ok(Err(cause)) = availability.during(notify.execute(pool)).await {
                tracing::debug!(%cause, "Other servers were not told of a change");
            }
        }
        tokio::time::sleep(RELAY_REST).await;
    }
}

async fn listen(
    pool: &PgPool,
    availability: &Availability,
    server: u64,
    subscribers: &Subscribers,
) {
    loop {
        availability.back().await;
        // After a failover the old primary may keep the connection open, and tell it nothing.
        let listening = async {
            tokio::select! {
                ended = listen_while_connected(pool, server, subscribers) => ended,
                () = availability.lost() => Ok(()),
            }
        };
        if let Ok(Err(cause)) = availability.during(listening).await {
            tracing::debug!(%cause, "Cannot listen to other servers");
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

async fn listen_while_connected(
    pool: &PgPool,
    server: u64,
    subscribers: &Subscribers,
) -> sqlx::Result<()> {
    // A pool of its own, since on a dead link a listener never gives its connection back.
    let own = PgPoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
    let own = own.connect_lazy_with((*pool.connect_options()).clone());
    let mut listener = PgListener::connect_with(&own).await?;
    listener.eager_reconnect(false);
    listener.listen(CHANNEL).await?;
    subscribers.tell(Signal::LookAgain);
    // `recv` would reconnect in silence, and hide that notices were missed.
    while let Some(message) = listener.try_recv().await? {
        match serde_json::from_str::<Payload>(message.payload()) {
            Ok(payload) if payload.from == server => {}
            Ok(payload) => payload
                .notices
                .into_iter()
                .for_each(|notice| subscribers.tell(Signal::Notice(notice))),
            Err(_) => subscribers.tell(Signal::LookAgain),
        }
    }
    Ok(())
}

async fn remind(subscribers: &Subscribers, every: Duration) {
    loop {
        tokio::time::sleep(every).await;
        subscribers.tell(Signal::LookAgain);
    }
}
