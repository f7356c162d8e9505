//! Serving an account: waiting for orders, and starting and killing runs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use muster_client::{Client, path};
use muster_model::agent::{Goodbye, Hello, Orders, Poll, Welcome};
use muster_model::{AccountId, Code, Error, RunId};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::environment::Tools;
use crate::home::Home;
use crate::robot::{self, Host};

/// Twice the time for which the server holds a poll.
const POLL_TIMEOUT: Duration = Duration::from_secs(30);
const TRY_AGAIN: Duration = Duration::from_millis(500);
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Settings {
    pub account: String,
    pub slots: i32,
    pub gui: bool,
    /// The agent keeps all its files in a folder of its own in here.
    pub work_dir: PathBuf,
}

struct Agent {
    host: Arc<Host>,
    hello: Hello,
    account: Mutex<Option<AccountId>>,
    /// The runs whose ends the server has not acknowledged, each with the means to kill it.
    runs: Arc<Mutex<HashMap<RunId, CancellationToken>>>,
    tasks: TaskTracker,
}

/// Serves the account, through any outage, until its key is refused or `stop` is cancelled.
/// On `stop` its runs are asked to stop, and it returns once they have.
pub async fn serve(client: Client, settings: Settings, stop: CancellationToken) -> Result<()> {
    let Settings { account, slots, gui, work_dir } = settings;
    hide_key_from_robots()?;
    let name = account.clone();
    let home = spawn_blocking(move || Home::open(&work_dir, &name)).await??;
    let hello = Hello {
        account,
        host: host_name(),
        slots,
        gui,
        agent_version: env!("CARGO_PKG_VERSION").to_owned(),
        session: home.session.clone(),
        ended_session: home.ended_session.clone(),
    };
    let tools = Tools::install(&home.tools())?;
    let host = Arc::new(Host { client: client.with_patience(Duration::MAX), home, tools, stop });
    let (account, runs, tasks) = (Mutex::default(), Arc::default(), TaskTracker::new());
    let agent = Agent { host, hello, account, runs, tasks };
    let refusal = tokio::select! {
        refusal = agent.obey() => refusal,
        () = agent.leave_when_asked() => return Ok(()),
    };
    // Their leases cannot be renewed either, so they are killed.
    agent.tasks.close();
    agent.tasks.wait().await;
    Err(refusal.into())
}

impl Agent {
    /// Returns only with a refusal that trying again would not change.
    async fn obey(&self) -> Error {
        let mut trouble = None;
        loop {
            let Err(error) = self.poll(&mut trouble).await else { continue };
            match error.code {
                Code::Unauthenticated | Code::Forbidden | Code::Invalid => return error,
                Code::Conflict => *lock(&self.account) = None,
                _ => {}
            }
            if trouble.replace(error.code) != Some(error.code) {
                tracing::warn!(account = self.hello.account, "{error} The agent keeps trying.");
            }
            sleep(TRY_AGAIN).await;
        }
    }

    async fn poll(&self, trouble: &mut Option<Code>) -> Result<(), Error> {
        let client = self.host.client.with_patience(Duration::ZERO);
        let known = *lock(&self.account);
        let Some(account) = known else { return self.say_hello(&client).await };
        let poll = {
            let runs = lock(&self.runs);
            let killing = runs.iter().filter(|(_, kill)| kill.is_cancelled()).map(|(id, _)| *id);
            let (running, killing) = (runs.keys().copied().collect(), killing.collect());
            Poll { session: self.hello.session.clone(), running, killing }
        };
        let request = client.post(path!["agent", "accounts", account, "poll"]);
        let orders: Orders = request.json(&poll).timeout(POLL_TIMEOUT).send().await?;
        if trouble.take().is_some() {
            tracing::info!(account = self.hello.account, "In touch with the server again");
        }
        let mut runs = lock(&self.runs);
        // Listed first, so that a run which comes with the order to kill it never begins.
        runs.extend(orders.start.iter().map(|job| (job.run, CancellationToken::new())));
        orders.kill.iter().filter_map(|id| runs.get(id)).for_each(CancellationToken::cancel);
        for job in orders.start {
            let (id, kill) = (job.run, runs[&job.run].clone());
            let (host, runs) = (self.host.clone(), self.runs.clone());
            self.tasks.spawn(async move {
                // While the server thinks it runs, it stays listed, or it would be given again.
                if robot::run(host, job, kill).await {
                    lock(&runs).remove(&id);
                }
            });
        }
        Ok(())
    }

    async fn say_hello(&self, client: &Client) -> Result<(), Error> {
        let welcome: Welcome =
            client.post(path!["agent", "hello"]).json(&self.hello).send().await?;
        *lock(&self.account) = Some(welcome.account_id);
        if let Err(cause) = self.host.home.remember_session() {
            tracing::warn!(%cause, "Cannot note this session in the work folder");
        }
        let (account, group) = (&self.hello.account, welcome.host_group);
        tracing::info!("Serving the account “{account}” in the host group “{group}”");
        Ok(())
    }

    async fn leave_when_asked(&self) {
        self.host.stop.cancelled().await;
        let Some(account) = *lock(&self.account) else { return };
        let goodbye = Goodbye { session: self.hello.session.clone() };
        let request = self.host.client.post(path!["agent", "accounts", account, "goodbye"]);
        if !matches!(timeout(GOODBYE_TIMEOUT, request.json(&goodbye).done()).await, Ok(Ok(()))) {
            // Only the server can ask a robot to stop gently.
            lock(&self.runs).values().for_each(CancellationToken::cancel);
        }
        self.tasks.close();
        self.tasks.wait().await;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Robots run as the agent's user, who could otherwise read its environment and memory in `/proc`.
fn hide_key_from_robots() -> Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;
    Ok(())
}

fn host_name() -> String {
    #[cfg(unix)]
    let name = nix::unistd::gethostname().ok();
    #[cfg(windows)]
    let name = std::env::var_os("COMPUTERNAME");
    name.unwrap_or_default().to_string_lossy().into_owned()
}
