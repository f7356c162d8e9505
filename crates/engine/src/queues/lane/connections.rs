//! The connections that a lane has in hand.
//!
//! Giving one back to the pool costs round trips. So a busy lane keeps its own, and when the pool
//! has run out it passes them straight to the lanes that wait.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use muster_model::Result;
use tokio::sync::oneshot;

use crate::Engine;
use crate::transaction::{Connection, failed};

/// The lanes that wait for a connection, in order.
#[derive(Default)]
pub(super) struct Waitlist(Mutex<VecDeque<oneshot::Sender<Connection>>>);

impl Waitlist {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<oneshot::Sender<Connection>>> {
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while waiting.pop_front_if(|lane| lane.is_closed()).is_some() {}
        waiting
    }
}

/// They are used in turn, so that none lies idle for long enough to die unnoticed.
pub(super) struct Connections {
    engine: Engine,
    idle: VecDeque<Connection>,
}

impl Connections {
    pub fn new(engine: &Engine) -> Self {
        Self { engine: engine.clone(), idle: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.idle.is_empty()
    }

    /// Waits for one, unless it has one.
    pub async fn fill(&mut self) -> Result<()> {
        if self.is_empty() {
            let (place, passed) = oneshot::channel();
            self.engine.shared.lanes.waitlist.waiting().push_back(place);
            self.idle.push_back(tokio::select! {
                biased;
                Ok(passed) = passed => passed,
                acquired = self.engine.shared.turns.acquire() => acquired.map_err(failed)?,
            });
        }
        Ok(())
    }

    pub async fn take(&mut self) -> Result<Option<Connection>> {
        self.fill().await.map(|()| self.idle.pop_front())
    }

    /// For one whose turn has committed.
    pub fn keep(&mut self, connection: Option<Connection>) {
        self.idle.extend(connection);
        let pool = &self.engine.shared.turns;
        if pool.num_idle() == 0 && pool.size() >= pool.options().get_max_connections() {
            let mut waiting = self.engine.shared.lanes.waitlist.waiting();
            for connection in self.idle.drain(..) {
                // If no lane takes it, it goes to the pool, for the next that needs one.
                drop(waiting.pop_front().map(|lane| lane.send(connection)));
            }
        }
    }

    pub fn give_back(&mut self) {
        self.idle.clear();
    }

    pub fn give_back_all_but_one(&mut self) {
        self.idle.truncate(1);
    }
}
