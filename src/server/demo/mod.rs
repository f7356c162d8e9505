//! `muster demo`: a server, agents and robots at work on sample data, all in one process tree.

mod arrivals;
mod company;
mod robots;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use muster_client::Client;
use muster_engine::Engine;
use muster_model::access::Role;
use muster_model::people::DEFAULT_WORKSPACE;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use robots::SampleRobot;

use super::serve::AddressOptions;
use super::storage::{StorageOptions, default_data_dir, private_folder};
use crate::signals;

const LOGIN: &str = "demo";
/// Short, so that a demo that was killed soon gets over its lost runs.
const RUN_LEASE: Duration = Duration::from_secs(15);

/// Run a server with sample robots at work on sample data, and print a link that signs you in
#[derive(clap::Args)]
#[command(after_help = "Examples:
  muster demo
  muster demo --listen 127.0.0.1:9000 --data-dir /tmp/muster-demo")]
pub struct Demo {
    #[command(flatten)]
    address: AddressOptions,
    /// The demo's own folder; delete it to start afresh [default: ~/.local/share/muster-demo, or
    /// for root /var/lib/muster-demo]
    #[arg(long, env = "MUSTER_DEMO_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Holds the `postgres` and `initdb` programs [default: the PATH, then the usual places]
    #[arg(long, env = "MUSTER_POSTGRES_BIN", value_name = "DIR")]
    postgres_bin: Option<PathBuf>,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let stop = signals::stop_requested()?;
        let bound = self.address.bind().await?;
        let data_dir = self.data_dir.map_or_else(|| default_data_dir("muster-demo"), Ok)?;
        let data_dir = private_folder(&data_dir)?;
        let _only_demo = claim_folder(&data_dir)?;
        let options = StorageOptions {
            data_dir: Some(data_dir.clone()),
            database_url: None,
            master_key_file: None,
            postgres_bin: self.postgres_bin,
        };
        let storage = options.open(|settings| settings.run_lease = RUN_LEASE).await?;
        let engine = storage.engine.clone();
        let (local_url, public_url) = (bound.local_url.clone(), bound.public_url.clone());
        // The server goes last, since the agents must still report the ends of their runs.
        let agents_gone = CancellationToken::new();
        let working = async {
            let _then_stop_serving = agents_gone.clone().drop_guard();
            let working = work(&engine, &data_dir, &local_url, &public_url, &stop);
            signals::unless_asked_again(&stop, working).await
        };
        let serving = bound.serve(engine.clone(), agents_gone.clone());
        let (worked, served) = storage.during(async { tokio::join!(working, serving) }).await;
        served.and(worked)
    }
}

/// Keeps sample data and its admin out of a real server's folder, and a second demo out of this.
fn claim_folder(data_dir: &Path) -> Result<std::fs::File> {
    let (mark, shown) = (data_dir.join("demo.lock"), data_dir.display());
    ensure!(
        mark.exists() || !data_dir.join("master.key").exists(),
        "{shown} holds a real server's data: give the demo another --data-dir."
    );
    let mark = std::fs::File::create(mark)
        .map_err(|cause| anyhow!("Cannot use {shown} as the data folder: {cause}."))?;
    ensure!(mark.try_lock().is_ok(), "A demo is already running in {shown}: stop that one first.");
    Ok(mark)
}

async fn work(
    engine: &Engine,
    data_dir: &Path,
    local_url: &Url,
    public_url: &Url,
    stop: &CancellationToken,
) -> Result<()> {
    let local = engine.local(DEFAULT_WORKSPACE).await?;
    if !local.has_user(LOGIN).await? {
        local.add_user(LOGIN, Role::Admin, Some("Demo Admin"), None).await?;
    }
    let token = local.token(LOGIN).await?;
    let client = Client::new(local_url.as_str(), token.as_str().into())?;
    let link = public_url.join(&local.sign_in_link(LOGIN).await?)?;
    let mut tasks = JoinSet::new();
    for (agent, settings) in company::found(&client, &data_dir.join("agents")).await? {
        tasks.spawn(muster_agent::serve(agent, settings, stop.clone()));
    }
    let arrivals = stop.clone().run_until_cancelled_owned(arrivals::go_on(client.clone()));
    tasks.spawn(async { arrivals.await.unwrap_or(Ok(())) });
    println!(
        "
Muster is running the back office of a made-up company. All its data is sample data.
Invoices arrive in waves: watch more robots start as the backlog grows. Ctrl-C stops it all.

To use the command line as well:
  export MUSTER_URL={} MUSTER_TOKEN={token}

Open this link to sign in:
  {link}",
        client.url()
    );
    let mut outcome = Ok(());
    while let Some(ended) = tasks.join_next().await {
        stop.cancel();
        outcome = outcome.and(ended?);
    }
    outcome
}
