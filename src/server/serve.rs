//! `muster serve`.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::builder::BoolishValueParser;
use muster_engine::{Engine, Settings};
use muster_server::{Limits, Options};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::storage::StorageOptions;
use crate::remote::line;
use crate::signals;

/// How long requests in flight get to finish, so that a stalled upload cannot hold up a stop.
const FINISHING: Duration = Duration::from_secs(10);
/// Connections not yet accepted. After a restart, every agent and robot returns at once.
const BACKLOG: u32 = 4096;
const MOST_FILES: u64 = 1 << 20;

/// Run the server: the console, the API and the worker
#[derive(clap::Args)]
#[command(after_help = "Examples:
  muster serve
  muster serve --listen 0.0.0.0:8080 --public-url https://muster.example.com
  MUSTER_DATABASE_URL=postgres://muster@db/muster muster serve")]
pub struct Serve {
    #[command(flatten)]
    address: AddressOptions,
    /// How long a run outlives its agent's last sign of life, from 1,000
    #[arg(long, env = "MUSTER_RUN_LEASE_MS", value_name = "MS", default_value_t = 90_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1_000..=86_400_000))]
    run_lease_ms: u64,
    /// How long a run and its log are kept after it ends
    #[arg(long, env = "MUSTER_KEEP_RUNS_DAYS", value_name = "DAYS", default_value_t = 90)]
    #[arg(value_parser = clap::value_parser!(u64).range(2..=36_500))]
    keep_runs_days: u64,
    /// Requests in flight, waiting ones too, past which more are refused
    #[arg(long, env = "MUSTER_MAX_REQUESTS", value_name = "N")]
    #[arg(default_value_t = Limits::default().requests as u64)]
    #[arg(value_parser = clap::value_parser!(u64).range(10..=1_000_000))]
    max_requests: u64,
    /// The most connections to Postgres, from 12 [default: 26, or 16 behind a pooler]
    #[arg(long, env = "MUSTER_DATABASE_CONNECTIONS", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(i64::from(Settings::FEWEST_CONNECTIONS)..=1_000))]
    database_connections: Option<u32>,
    /// Serve /metrics for Prometheus on this address and port, to anyone who can reach it
    #[arg(long, env = "MUSTER_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Let alerts go to private, loopback and link-local addresses
    #[arg(long, env = "MUSTER_ALLOW_PRIVATE_WEBHOOKS", value_parser = BoolishValueParser::new())]
    allow_private_webhooks: bool,
    /// Serve queues with no cache and no pipeline, which is slower
    #[arg(long, env = "MUSTER_PLAIN_TURNS", value_parser = BoolishValueParser::new())]
    plain_turns: bool,
    #[command(flatten)]
    storage: StorageOptions,
}

#[derive(clap::Args)]
pub struct AddressOptions {
    /// The address and port to listen on; port 0 takes any that is free
    #[arg(long, env = "MUSTER_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// What people type to reach the server, for the links that it prints and sends [default: the
    /// address that it listens on]
    #[arg(long, env = "MUSTER_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    public_url: Option<Url>,
}

/// A port that is Muster's, on which nothing is served yet.
pub struct Bound {
    listener: TcpListener,
    options: Options,
    /// How programs on this machine reach it.
    pub local_url: Url,
    pub public_url: Url,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let stop = signals::stop_requested()?;
        let mut bound = self.address.bind().await?;
        bound.options.limits.requests = self.max_requests as usize;
        if let Some(address) = &self.metrics_listen {
            let listener = listen_on(address, "--metrics-listen").await?;
            tracing::info!("Metrics are at http://{}/metrics", listener.local_addr()?);
            bound.options.metrics = Some(listener);
        }
        let storage = self.storage.open(|settings| {
            settings.connections = self.database_connections;
            settings.run_lease = Duration::from_millis(self.run_lease_ms);
            settings.keep_runs_for = Duration::from_hours(24 * self.keep_runs_days);
            settings.allow_private_webhooks = self.allow_private_webhooks;
            settings.plain_turns = self.plain_turns;
        });
        let storage = storage.await?;
        let engine = storage.engine.clone();
        let serving = async {
            engine.check_connections().await?;
            let welcome = engine.first_admin_link().await?;
            println!("Muster is listening on {}", bound.local_url.origin().ascii_serialization());
            if let Some(path) = welcome {
                let link = bound.public_url.join(&path)?;
                // Whoever started the server may have read the first line and left.
                line(format_args!("To create the first admin, open this link once:\n  {link}"))
                    .ok();
            }
            bound.serve(engine, stop).await
        };
        storage.during(serving).await
    }
}

impl AddressOptions {
    pub async fn bind(self) -> Result<Bound> {
        let listener = listen_on(&self.listen, "--listen").await?;
        let local_url = match listener.local_addr()? {
            any if any.ip().is_unspecified() => format!("http://localhost:{}", any.port()),
            one => format!("http://{one}"),
        };
        let local_url = Url::parse(&local_url)?;
        let public_url = self.public_url.unwrap_or_else(|| local_url.clone());
        Ok(Bound { listener, options: Options::default(), local_url, public_url })
    }
}

impl Bound {
    pub async fn serve(self, engine: Engine, stop: CancellationToken) -> Result<()> {
        let assets = include!(concat!(env!("OUT_DIR"), "/assets.rs"));
        let console = muster_server::console::router(&engine, assets, &self.public_url);
        let router = muster_server::api_router(&engine).merge(console);
        // Each waiting robot is an open file, and the usual limit is 1,024 until a program asks.
        let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
        if let Err(cause) = setrlimit(Resource::RLIMIT_NOFILE, most.min(MOST_FILES), most) {
            tracing::warn!(%cause, "Cannot raise the limit on open files");
        }
        let serving = muster_server::serve(engine.clone(), self.listener, router, self.options);
        let mut serving = tokio::spawn(serving);
        if let Some(served) = stop.run_until_cancelled(&mut serving).await {
            return Ok(served?);
        }
        tracing::info!("Stopping, once the requests in flight are answered");
        engine.stop_waiting();
        match tokio::time::timeout(FINISHING, serving).await {
            Ok(served) => served?,
            Err(_) => tracing::warn!("Stopping although some requests have not finished"),
        }
        Ok(())
    }
}

/// `option` is the one that gave the address.
async fn listen_on(listen: &str, option: &str) -> Result<TcpListener> {
    let address = tokio::net::lookup_host(listen).await.ok().and_then(|mut all| all.next());
    let Some(address) = address else {
        bail!("Cannot listen on “{listen}”: give an address and a port, like 127.0.0.1:8080.");
    };
    bind(address).map_err(|cause| match cause.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "Another program is already listening on {listen}: stop it, or choose another port \
             with {option}."
        ),
        _ => anyhow!("Cannot listen on {listen}: {cause}."),
    })
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn origin(text: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == format!("{}/", url.origin().ascii_serialization())
    };
    let url = Url::parse(text).ok().filter(is_origin);
    url.ok_or("give a scheme and a host but no path, like https://muster.example.com")
}
