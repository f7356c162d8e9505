//! One private Postgres, tuned as `muster serve` tunes its own, and servers on empty databases in it.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use muster_client::{Client, path};
use muster_local_postgres::LocalPostgres;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use crate::wire::Wire;

pub const PASSWORD: &str = "only for the benchmark";

pub struct Stage {
    pub muster: PathBuf,
    postgres: LocalPostgres,
    pub folder: TempDir,
    databases: Cell<u32>,
}

/// Runs a command to its end, and returns what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Stage {
    pub fn new(muster: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o711))
            .tempdir_in("/var/tmp")?;
        let muster =
            muster.canonicalize().context("build the release first, with scripts/build")?;
        Ok(Self {
            muster,
            postgres: LocalPostgres::open(folder.path(), None)?,
            folder,
            databases: Cell::new(0),
        })
    }

    pub async fn describe(&self) -> Result<String> {
        let facts = "SELECT current_setting('server_version'), current_setting('fsync'), current_setting('synchronous_commit')";
        let (version, fsync, commit): (String, String, String) = sqlx::query_as(facts)
            .fetch_one(&mut PgConnection::connect(&self.postgres.url()).await?)
            .await?;
        let cores = std::thread::available_parallelism()?;
        Ok(format!(
            "{cores} cores, Postgres {version}, fsync {fsync}, synchronous_commit {commit}."
        ))
    }

    /// The URL of an empty database. The one before the last is dropped, so two can be compared.
    pub async fn database(&self) -> Result<String> {
        let (url, number) = (self.postgres.url(), self.databases.replace(self.databases.get() + 1));
        let name = format!("bench_{}", number % 2);
        execute(&url, &format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)")).await?;
        execute(&url, &format!("CREATE DATABASE {name}")).await?;
        Ok(url.replace("/postgres?", &format!("/{name}?")))
    }

    /// A server on an empty database, with the queue `q`.
    pub async fn server(&self) -> Result<Server> {
        let database = self.database().await?;
        let muster = |arguments: &[&str]| {
            let mut command = Command::new(&self.muster);
            command.args(arguments).env("MUSTER_DATABASE_URL", &database).env("MUSTER_LOG", "warn");
            command.env("MUSTER_DATA_DIR", self.folder.path().join("server"));
            command
        };
        let mut adding = muster(&["user", "add", "bench", "--role", "admin", "--password-stdin"]);
        let mut adding =
            adding.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        adding.stdin.take().context("no input")?.write_all(PASSWORD.as_bytes())?;
        ensure!(adding.wait()?.success(), "cannot add a user");
        let token = output_of(&mut muster(&["user", "token", "bench"]))?.trim().to_owned();
        let mut process =
            Process(muster(&["serve", "--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn()?);
        let mut announced = String::new();
        BufReader::new(process.0.stdout.as_mut().context("no output")?)
            .read_line(&mut announced)?;
        let url = announced.split_whitespace().last().context("the server did not start")?;
        let server = Server {
            admin: Client::new(url, token.clone().into())?,
            muster: self.muster.clone(),
            token,
            database,
            process,
        };
        server.post(path!["queues"], json!({ "name": "q" })).await?;
        Ok(server)
    }
}

pub async fn execute(database: &str, sql: &str) -> Result<()> {
    sqlx::raw_sql(AssertSqlSafe(sql.to_owned()))
        .execute(&mut PgConnection::connect(database).await?)
        .await?;
    Ok(())
}

pub struct Server {
    pub admin: Client,
    pub database: String,
    muster: PathBuf,
    token: String,
    process: Process,
}

impl Server {
    pub async fn post(&self, path: muster_client::Path, body: Value) -> Result<Value> {
        Ok(self.admin.post(path).json(&body).send().await?)
    }

    /// Opens an external run, and calls as it.
    pub async fn run(&self) -> Result<Client> {
        Ok(self.admin.with_token(self.run_token().await?.into()))
    }

    /// Connections for a load, each as the admin.
    pub async fn producers(&self, count: usize) -> Result<Vec<Wire>> {
        try_join_all((0..count).map(|_| Wire::connect(self.admin.url(), &self.token))).await
    }

    /// Connections for a load, each as a run of its own.
    pub async fn workers(&self, count: usize) -> Result<Vec<Wire>> {
        let worker = async || Wire::connect(self.admin.url(), &self.run_token().await?).await;
        try_join_all((0..count).map(|_| worker())).await
    }

    async fn run_token(&self) -> Result<String> {
        let run = self
            .post(path!["runs", "external"], json!({ "name": "worker", "lease_ms": 3_600_000 }))
            .await?;
        Ok(run["token"].as_str().context("no token")?.to_owned())
    }

    pub async fn runs(&self, count: usize) -> Result<Vec<Client>> {
        try_join_all((0..count).map(|_| self.run())).await
    }

    pub async fn count(&self, queue: &str, status: &str) -> Result<usize> {
        let queue: Value = self.admin.get(path!["queues", queue]).send().await?;
        Ok(queue["counts"][status].as_u64().context("no such count")? as usize)
    }

    /// The `muster` command, as a client of this server.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.muster);
        command
            .args(arguments)
            .env("MUSTER_URL", self.admin.url())
            .env("MUSTER_TOKEN", &self.token)
            .env("MUSTER_LOG", "warn");
        command
    }

    /// The most memory that the server has had resident, in MB, as Linux tells it.
    pub fn peak_memory(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let kib =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        Ok(kib.context("no peak in the process's status")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    pub fn report_memory(&self, when: &str, most: f64) -> Result<()> {
        let peak = self.peak_memory()?;
        let target = crate::report::verdict(&format!("under {most} MB"), peak < most);
        crate::report::figure(
            &format!("The server's peak memory, {when}"),
            &format!("{peak:.0} MB"),
            &target,
        );
        Ok(())
    }
}
