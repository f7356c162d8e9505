//! Reaching the server, and what the commands that do so share.

use std::time::{Duration, Instant};

use anyhow::Result;
use muster_client::{Client, Request};
use muster_model::{Code, Error, Wait, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::output::{Output, Row};

/// Proxies commonly cut a request that has been silent for 30 or 60 seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
/// A person who has mistyped the address should not wait as long as a robot waits out a restart.
const PERSONS_PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(next_help_heading = "Server (the token is read from MUSTER_TOKEN)")]
pub struct Connection {
    /// The server's address
    #[arg(long, global = true, env = "MUSTER_URL", default_value = "http://127.0.0.1:8080")]
    url: String,
}

impl Connection {
    pub fn client(&self) -> Result<Client> {
        let token = std::env::var("MUSTER_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let detail = "Set MUSTER_TOKEN to a token, from your profile in the console or from \
                      `muster user token NAME`.";
        let token = token.ok_or_else(|| Error::new(Code::Unauthenticated, detail))?;
        Ok(Client::new(&self.url, token.into())?)
    }
}

pub struct Session {
    pub client: Client,
    /// Resends through a restart of the server, for commands that last.
    pub patient: Client,
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Limit {
    /// Show at most this many
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Show every one
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

impl Session {
    pub fn new(connection: Connection, output: Output) -> Result<Self> {
        let patient = connection.client()?;
        let client =
            if is_in_run() { patient.clone() } else { patient.with_patience(PERSONS_PATIENCE) };
        Ok(Self { client, patient, output })
    }

    /// Sends the request and shows the object that it answers.
    pub async fn show(&self, request: Request) -> Result<()> {
        self.output.object(&request.send::<muster_model::Json>().await?)
    }

    /// Sends the request, and prints its answer only for those who asked for it.
    pub async fn change(&self, request: Request, done: &str) -> Result<()> {
        self.output.result(&request.send::<muster_model::Json>().await?, done)
    }

    /// Shows a list that has no `limit` in its query yet.
    pub async fn list<T: Row + Serialize + DeserializeOwned>(
        &self,
        request: Request,
        limit: Option<Limit>,
    ) -> Result<()> {
        let most =
            limit.filter(|limit| !limit.all).map_or(usize::MAX, |limit| limit.limit as usize);
        let size = most.saturating_add(1).min(limits::PAGE_ITEMS);
        let (mut pages, mut rows) = (request.query(&[("limit", size)]).pages::<T>(), Vec::new());
        while rows.len() <= most
            && let Some(page) = pages.next().await?
        {
            rows.extend(page);
        }
        let is_cut = rows.len() > most;
        rows.truncate(most);
        self.output.rows(&rows)?;
        if is_cut {
            eprintln!("There are more than these {most}. Add --all to see them.");
        }
        Ok(())
    }

    /// Repeats a request, given its `timeout_ms`, until an answer `is_final` or the wait is over.
    pub async fn wait<T: DeserializeOwned>(
        &self,
        wait: Wait,
        request: impl Fn(&Client, Option<i64>) -> Request,
        is_final: impl Fn(&muster_model::Result<T>) -> bool,
    ) -> Result<T> {
        let started = Instant::now();
        let left = || match wait {
            Wait::No => Duration::ZERO,
            Wait::For(all) => all.saturating_sub(started.elapsed()),
            Wait::Forever => Duration::MAX,
        };
        let client = if wait == Wait::No { &self.client } else { &self.patient };
        loop {
            let part = left().min(LONGEST_WAIT);
            let timeout_ms = i64::try_from(part.as_micros().div_ceil(1000))?;
            let answer = request(client, Some(timeout_ms)).waiting(part).send().await;
            if is_final(&answer) || left().is_zero() {
                return Ok(answer?);
            }
        }
    }
}

/// Whether an agent or `muster exec` started this command.
pub fn is_in_run() -> bool {
    std::env::var_os("MUSTER_RUN_ID").is_some_and(|id| !id.is_empty())
}
