//! The processes under test, and what is done to them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use muster_client::{Client, path};
use muster_local_postgres::LocalPostgres;
use muster_testing::{Cut, Relay, Way, eventually};
use nix::sys::signal::Signal;
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::sleep;

use crate::process::{Running, finish, kill_postgres, muster, stored_in};

pub const MOST_ROBOTS: usize = 2;

/// Notes each item that it is given, as a robot would act on it.
const ROBOT: &str = "
import os, time, muster
for item in muster.queue():
    with item:
        with open(os.environ['DEEDS'], 'a') as deeds:
            deeds.write(f'{item.id}\\n')
        time.sleep(0.1)
";

#[derive(Clone, Copy, Debug, strum::VariantArray)]
pub enum Fault {
    KillServer,
    StopServer,
    PauseServer,
    KillAgent,
    PauseAgent,
    CrashPostgres,
    SilencePostgres,
    CutBeforeCommit,
    CutAfterCommit,
    CutRequests,
    CutAnswers,
}

pub struct Cluster {
    /// It resends for ever, each time to either server.
    pub admin: Client,
    pub cuts: usize,
    servers: Vec<(Running, String)>,
    agents: Vec<Running>,
    agent_key: String,
    front: Relay,
    /// One for each server, to Postgres.
    links: [Relay; 2],
    postgres: Arc<LocalPostgres>,
    folder: TempDir,
}

impl Cluster {
    pub async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let postgres = Arc::new(LocalPostgres::open(folder.path(), None).unwrap());
        finish(&mut stored_in(folder.path(), &["user", "add", "ada", "--role", "admin"]), "")
            .await
            .ok();
        let token = finish(&mut stored_in(folder.path(), &["user", "token", "ada"]), "").await.ok();
        let socket = folder.path().join("postgres/.s.PGSQL.5432").display().to_string();
        let (front, links) =
            (Relay::to("").await, [Relay::to(&socket).await, Relay::to(&socket).await]);
        let admin =
            Client::new(&front.url, token.clone().into()).unwrap().with_patience(Duration::MAX);
        let (servers, agents, agent_key) = Default::default();
        let mut cluster =
            Self { admin, cuts: 0, servers, agents, agent_key, front, links, postgres, folder };
        for number in 0..2 {
            cluster.start_server(number).await;
        }
        cluster.furnish(&token).await;
        (0..=MOST_ROBOTS).for_each(|number| cluster.start_agent(number));
        cluster
    }

    async fn furnish(&mut self, token: &str) {
        let post =
            async |path, body| self.admin.post(path).json(&body).send::<Value>().await.unwrap();
        post(
            path!["queues"],
            json!({ "name": "work", "max_attempts": 10_000, "on_lost_run": "retry" }),
        )
        .await;
        post(path!["queues"], json!({ "name": "robots", "max_attempts": 5 })).await;
        post(path!["queues"], json!({ "name": "wake" })).await;
        post(path!["host-groups"], json!({ "name": "hosts" })).await;
        let key = post(path!["host-groups", "hosts", "agent-keys"], json!({})).await;
        let robot = self.folder.path().join("robot");
        std::fs::create_dir(&robot).unwrap();
        std::fs::write(robot.join("main.py"), ROBOT).unwrap();
        let manifest = "name = 'bot'\nversion = '1'\ncommand = ['python3', 'main.py']";
        std::fs::write(robot.join("robot.toml"), manifest).unwrap();
        finish(self.client(&["robot", "publish"], token).arg(&robot), "").await.ok();
        let condition = json!({
            "name": "rule", "queue": "robots", "robot": "bot", "host_group": "hosts",
            "first_launch": 1, "additional_launch": 1, "max_instances": MOST_ROBOTS,
        });
        post(path!["launch-conditions"], condition).await;
        self.agent_key = key["token"].as_str().unwrap().to_owned();
    }

    fn client(&self, arguments: &[&str], token: &str) -> Command {
        let mut command = muster(arguments);
        command.env("MUSTER_URL", &self.front.url).env("MUSTER_TOKEN", token);
        command
    }

    async fn start_server(&mut self, number: usize) {
        let url =
            format!("postgres://muster@{}/postgres?sslmode=disable", self.links[number].address);
        let mut serve = stored_in(self.folder.path(), &["serve", "--run-lease-ms", "4000"]);
        let mut server =
            Running::start(serve.env("MUSTER_DATABASE_URL", url).env("MUSTER_LOG", "warn"));
        let url = server.prints("http://").await;
        self.servers.insert(number, (server, url));
        self.front.spread_over(self.servers.iter().map(|(_, url)| url.clone()).collect());
    }

    fn start_agent(&mut self, number: usize) {
        let mut agent =
            self.client(&["agent", "--account", &format!("a{number}")], &self.agent_key);
        agent.env("MUSTER_WORK_DIR", self.folder.path().join("agents"));
        agent.env("DEEDS", self.deeds()).env("MUSTER_LOG", "error");
        self.agents.insert(number, Running::start(&mut agent));
    }

    pub fn deeds(&self) -> PathBuf {
        self.folder.path().join("deeds")
    }

    pub async fn connect(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect(&self.postgres.url()).await
    }

    /// Returns once the fault is mended, though what it broke may take longer.
    pub async fn suffer(&mut self, fault: Fault, dice: &mut StdRng) {
        let (server, agent) = (dice.random_range(0..2), dice.random_range(0..=MOST_ROBOTS));
        // Shorter and longer than the leases.
        let pause = Duration::from_millis(dice.random_range(100..5_500));
        match fault {
            Fault::KillServer | Fault::StopServer => {
                let is_kill = matches!(fault, Fault::KillServer);
                let signal = if is_kill { Signal::SIGKILL } else { Signal::SIGTERM };
                let (code, _) = self.servers.remove(server).0.end(signal).await;
                assert_eq!(code, (!is_kill).then_some(0));
                self.start_server(server).await;
            }
            Fault::PauseServer => suspend(&self.servers[server].0, pause).await,
            Fault::KillAgent => {
                self.agents.remove(agent).end(Signal::SIGKILL).await;
                self.start_agent(agent);
            }
            Fault::PauseAgent => suspend(&self.agents[agent], pause).await,
            Fault::CrashPostgres => {
                kill_postgres(self.folder.path());
                sleep(pause / 5).await;
                while self.connect().await.is_err() {
                    sleep(Duration::from_millis(50)).await;
                    let postgres = self.postgres.clone();
                    tokio::task::spawn_blocking(move || postgres.revive()).await.unwrap().unwrap();
                }
            }
            Fault::SilencePostgres => {
                self.links[server].set_silent(true);
                sleep(pause).await;
                self.links[server].set_silent(false);
            }
            // A turn is either a transaction or one statement, whose answer ends in Postgres's
            // messages for "one row", "portal closed" and "ready, in no transaction".
            Fault::CutBeforeCommit => {
                self.cut(false, [Cut(Way::Request, b"COMMIT"), Cut(Way::Request, b"sqlx_s_")])
                    .await;
            }
            Fault::CutAfterCommit => {
                let statement = Cut(Way::Answer, b"SELECT 1\x003\0\0\0\x04Z\0\0\0\x05I");
                self.cut(false, [Cut(Way::Answer, b"COMMIT\0"), statement]).await;
            }
            Fault::CutRequests => {
                self.cut(true, [Cut(Way::Request, b"/claim"), Cut(Way::Request, b"POST")]).await;
            }
            Fault::CutAnswers => {
                self.cut(true, [Cut(Way::Answer, b"\"items\""), Cut(Way::Answer, b"HTTP/1.1 20")])
                    .await;
            }
        }
    }

    async fn cut(&mut self, in_front: bool, kinds: [Cut; 2]) {
        let relays = if in_front { std::slice::from_ref(&self.front) } else { &self.links };
        for kind in kinds {
            let cut = async || {
                relays.iter().for_each(|relay| assert_eq!(relay.plan(vec![kind; 8]), 0));
                sleep(Duration::from_millis(500)).await;
                relays.iter().map(|relay| 8 - relay.plan(Vec::new())).sum::<usize>()
            };
            self.cuts += eventually(cut, |made| *made > 0).await;
        }
    }

    pub async fn until_robots_are_done(&self) {
        loop {
            let queue: Value = self.admin.get(path!["queues", "robots"]).send().await.unwrap();
            if queue["counts"]["new"] == 0 && queue["counts"]["in_progress"] == 0 {
                return;
            }
            sleep(Duration::from_millis(200)).await;
            self.admin.post(path!["launch-conditions", 1, "resume"]).done().await.unwrap();
        }
    }

    pub async fn stop(self) {
        for process in self.agents.into_iter().chain(self.servers.into_iter().map(|(it, _)| it)) {
            assert_eq!(process.end(Signal::SIGTERM).await.0, Some(0));
        }
    }
}

async fn suspend(process: &Running, pause: Duration) {
    process.signal(Signal::SIGSTOP);
    sleep(pause).await;
    process.signal(Signal::SIGCONT);
}
