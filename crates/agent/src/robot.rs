//! One run, from its assignment to the report of its end.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use muster_client::{Client, path};
use muster_model::agent::Assignment;
use muster_model::runs::{Killed, RunEnd};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::environment::{RunFacts, Tools};
use crate::home::{self, Home};
use crate::lease::{self, Lease};
use crate::output::{self, Line};
use crate::package;
use crate::tree::{Program, Tree, failure};

/// For how long an agent that is shutting down still tries to report a run's end.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// What all of an agent's runs share.
pub(crate) struct Host {
    /// It never gives up on a request.
    pub client: Client,
    pub home: Home,
    pub tools: Tools,
    pub stop: CancellationToken,
}

/// Returns whether the server knows that the run is over.
pub(crate) async fn run(host: Arc<Host>, job: Assignment, kill: CancellationToken) -> bool {
    let (client, id) = (&host.client, job.run);
    let lease = Lease::keep(client, path!["agent", "runs", id, "heartbeat"], job.lease_ms, kill);
    let (lines, unsent) = mpsc::unbounded_channel();
    let sending = output::send(client.clone(), path!["agent", "runs", id, "log"], unsent);
    let sending = AbortOnDropHandle::new(tokio::spawn(sending));

    tracing::info!(run = %id, "Starting a robot");
    let end = tokio::select! {
        biased;
        why = lease.over() => Some(RunEnd { killed: Some(why), ..RunEnd::default() }),
        laid_out = lay_out(&host, &job) => {
            laid_out.err().map(|cause| failure(format!("Cannot unpack the robot: {cause:#}")))
        }
    };
    let end = match end {
        Some(end) => end,
        None => execute(&host, job, &lease, lines.clone()).await,
    };
    drop(lines);
    tracing::info!(run = %id, exit_code = end.exit_code, error = end.error, "A robot has ended");

    let report = async {
        // The log goes first, so that whoever sees the end can read all that led to it.
        let _ = sending.await;
        while let Err(error) =
            client.post(path!["agent", "runs", id, "end"]).json(&end).done().await
        {
            tracing::warn!(run = %id, %error, "The server refused the report of a run's end");
            if lease::is_final(error.code) {
                return false;
            }
            sleep(Duration::from_secs(5)).await;
        }
        true
    };
    let report = async {
        tokio::select! {
            reported = report => reported,
            () = async { host.stop.cancelled().await; sleep(LAST_WORDS).await } => false,
        }
    };
    let folder = host.home.place(id).folder;
    tokio::join!(report, spawn_blocking(move || home::remove(&folder))).0
}

async fn lay_out(host: &Arc<Host>, job: &Assignment) -> Result<()> {
    let (cache, digest) = (host.clone(), job.digest.clone());
    let cached = spawn_blocking(move || cache.home.package(&digest)).await?;
    let is_new = cached.is_none();
    let zip = match cached {
        Some(zip) => zip.into(),
        None => host.client.get(path!["agent", "runs", job.run, "package"]).download().await?,
    };
    let (host, run, digest) = (host.clone(), job.run, job.digest.clone());
    let unpack = move || {
        if is_new {
            ensure!(home::digest(&zip) == digest, "its package was damaged on the way.");
            if let Err(cause) = host.home.keep_package(&zip) {
                tracing::warn!(%cause, "Cannot cache a package");
            }
        }
        package::unpack(&zip, &host.home.place(run).folder)
    };
    spawn_blocking(unpack).await?
}

async fn execute(
    host: &Host,
    job: Assignment,
    lease: &Lease,
    lines: UnboundedSender<Line>,
) -> RunEnd {
    let environment = host.tools.environment(&RunFacts {
        url: host.client.url(),
        token: &job.token,
        run: job.run,
        queue: job.queue.as_deref(),
        log_level: job.log_level,
        inputs: &job.inputs,
        compat: job.compat,
    });
    let place = Some(host.home.place(job.run));
    let mut tree = match Tree::start(Program { command: job.command, environment, place }).await {
        Ok(tree) => tree,
        Err(cause) => return failure(cause),
    };
    let read = |streams| tokio::spawn(output::read(streams, job.log_level, lines));
    let reading = tree.output().map(read).map(AbortOnDropHandle::new);
    let timed_out = async {
        match job.timeout_ms {
            Some(ms) => sleep(Duration::from_millis(ms.unsigned_abs())).await,
            None => pending().await,
        }
        Killed::TimedOut
    };
    let end = lease.supervise(tree, pending(), timed_out).await;
    if let Some(reading) = reading {
        // The pipes close with the tree, unless the robot passed one to a process outside it.
        let _ = timeout(Duration::from_secs(5), reading).await;
    }
    end
}
