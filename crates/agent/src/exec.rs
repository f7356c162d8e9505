//! One command as an external run.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use muster_client::{Client, path};
use muster_model::Code;
use muster_model::robots::{Compat, Inputs, STOP_GRACE_MS};
use muster_model::runs::{Killed, NewExternalRun, Run};
use tokio_util::sync::CancellationToken;

use crate::environment::{RunFacts, Tools};
use crate::lease::Lease;
use crate::tree::{Program, Tree, failure};

/// What shells answer for a command that was killed, and for one that could not start.
const KILLED: i32 = 137;
const NOT_STARTED: i32 = 127;

pub struct Exec {
    pub run: NewExternalRun,
    pub command: Vec<String>,
    pub queue: Option<String>,
    pub inputs: Inputs,
    pub compat: Option<Compat>,
}

/// Runs the command with a robot's environment and this process's streams, and returns its exit
/// status. On `stop` it is asked to exit, and is killed if it does not.
pub async fn exec(client: Client, exec: Exec, stop: CancellationToken) -> Result<i32> {
    ensure!(!exec.command.is_empty(), "Name a command to run.");
    let folder = tempfile::tempdir().context("Cannot create a temporary folder")?;
    let tools = Tools::install(folder.path())?;
    let opening = client.post(path!["runs", "external"]).json(&exec.run).send::<Run>();
    let run = stop.run_until_cancelled(opening).await.context("Interrupted.")??;
    let token = run.token.context("The server gave the run no token.")?;
    let client = client.with_token(token.as_str().into());
    let heartbeat = path!["runs", run.id, "heartbeat"];
    let lease = Lease::keep(&client, heartbeat, run.lease_ms, CancellationToken::new());

    let environment = tools.environment(&RunFacts {
        url: client.url(),
        token: &token,
        run: run.id,
        queue: exec.queue.as_deref(),
        log_level: run.log_level,
        inputs: &exec.inputs,
        compat: exec.compat,
    });
    let out_of_patience = async {
        stop.cancelled().await;
        tokio::time::sleep(Duration::from_millis(STOP_GRACE_MS.unsigned_abs())).await;
        Killed::Stopped
    };
    let end = match Tree::start(Program { command: exec.command, environment, place: None }).await {
        Ok(tree) => lease.supervise(tree, stop.cancelled(), out_of_patience).await,
        Err(cause) => failure(cause),
    };

    match (end.killed, &end.error) {
        (Some(Killed::CutOff), _) => eprintln!("Killed: the run's lease could not be renewed."),
        (Some(_), _) => eprintln!("Killed: the run was stopped."),
        (None, Some(error)) if end.exit_code.is_none() => eprintln!("{error}"),
        _ => {}
    }
    // The server has been away for a whole lease already, and will find the run lost by itself.
    let cut_off = end.killed == Some(Killed::CutOff);
    let client = if cut_off { client.with_patience(Duration::ZERO) } else { client };
    match client.post(path!["runs", run.id, "end"]).json(&end).done().await {
        Err(error) if error.code != Code::RunEnded && !cut_off => {
            eprintln!("The end of run {} was not reported. {error}", run.id);
        }
        _ => {}
    }
    Ok(end.exit_code.unwrap_or(if end.killed.is_some() { KILLED } else { NOT_STARTED }))
}
