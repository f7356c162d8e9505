//! Keeping a run's lease, and killing its processes before the lease can lapse.

use std::time::Duration;

use muster_client::{Client, Path};
use muster_model::Code;
use muster_model::runs::{Killed, Run, RunEnd};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::tree::Tree;

/// Renewed until it is dropped.
pub(crate) struct Lease {
    /// When the processes must be killed.
    deadline: watch::Receiver<Instant>,
    /// Cancelled when the server wants the run killed.
    kill: CancellationToken,
    _renewing: AbortOnDropHandle<()>,
}

impl Lease {
    pub fn keep(client: &Client, heartbeat: Path, lease_ms: i64, kill: CancellationToken) -> Self {
        let length = Duration::from_millis(lease_ms.unsigned_abs());
        // The margin is the time that killing may take.
        let safe_for = length - (length / 5).min(Duration::from_secs(3));
        // Often, so that nearly all of the lease is left whenever an outage begins.
        let every = (length / 10).min(Duration::from_secs(2));
        let request = client.with_patience(Duration::ZERO).post(heartbeat);
        let request = request.timeout((length / 2).min(Duration::from_secs(10)));
        let (extend, deadline) = watch::channel(Instant::now() + safe_for);
        let wanted_dead = kill.clone();
        let renewing = tokio::spawn(async move {
            // A lease that has run out stays so: the server then knows why the run was lost.
            while *extend.borrow() > Instant::now() {
                // The server's lease starts later than this, never earlier.
                let asked_at = Instant::now();
                match request.clone().send::<Run>().await {
                    Ok(run) if run.killing => wanted_dead.cancel(),
                    Ok(_) => drop(extend.send_replace(asked_at + safe_for)),
                    Err(error) if is_final(error.code) => drop(extend.send_replace(asked_at)),
                    Err(error) => tracing::debug!(%error, "Cannot renew a lease"),
                }
                sleep(every).await;
            }
        });
        Self { deadline, kill, _renewing: AbortOnDropHandle::new(renewing) }
    }

    /// Resolves, with the reason, once the run may have no processes any more.
    pub async fn over(&self) -> Killed {
        loop {
            let deadline = *self.deadline.borrow();
            if deadline <= Instant::now() {
                return Killed::CutOff;
            }
            let mut renewal = self.deadline.clone();
            tokio::select! {
                () = self.kill.cancelled() => return Killed::Stopped,
                () = sleep_until(deadline) => {}
                Ok(_) = renewal.wait_for(|renewed| *renewed != deadline) => {}
            }
        }
    }

    /// Lets the tree live until it ends by itself, the lease is over, or `cut_short` resolves.
    /// `terminate` asks it to exit.
    pub async fn supervise(
        &self,
        mut tree: Tree,
        terminate: impl Future<Output = ()>,
        cut_short: impl Future<Output = Killed>,
    ) -> RunEnd {
        let (mut deadline, mut asked) = (self.deadline.clone(), false);
        deadline.mark_changed();
        tokio::pin!(terminate, cut_short);
        let why = loop {
            tokio::select! {
                end = tree.gone() => return end,
                why = self.over() => break why,
                why = &mut cut_short => break why,
                () = &mut terminate, if !asked => {
                    asked = true;
                    tree.terminate().await;
                }
                Ok(()) = deadline.changed() => {
                    let left = deadline.borrow().saturating_duration_since(Instant::now());
                    tree.limit(left).await;
                }
            }
        };
        tree.kill().await;
        let end = tree.gone().await;
        // It may have ended by itself at that very moment, and then its own result stands.
        RunEnd { killed: end.killed.map(|_| why), ..end }
    }
}

/// Whether the server has said that this caller has no more business with the run.
pub(crate) fn is_final(code: Code) -> bool {
    matches!(code, Code::RunEnded | Code::Unauthenticated | Code::Forbidden | Code::NotFound)
}
