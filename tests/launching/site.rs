//! A server with the queue `work` and the host group `hosts`, and agents to serve it.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use muster_engine::Settings;
use muster_testing::{Api, Relay, TestServer, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

/// Takes items one by one, and finishes none before the file `go` exists.
pub const WORKER: &str = "
for item in muster.queue():
    with item:
        note(os.getpid())
        wait_for('go')";

/// Leaves a grandchild in a session of its own, as a browser's driver does, and hangs.
pub const HANGER: &str = "
subprocess.run(['sh', '-c', f'setsid sleep 600 & echo $! > {SHARED}/grandchild'])
note(int(open(f'{SHARED}/grandchild').read()))
note(os.getpid())
wait_for('never')";

const PRELUDE: &str = "
import os, subprocess, sys, time, muster
SHARED = os.environ['SHARED']
def note(pid): open(f'{SHARED}/pid-{os.environ[\"MUSTER_RUN_ID\"]}-{pid}', 'w').close()
def wait_for(name):
    while not os.path.exists(f'{SHARED}/{name}'): time.sleep(0.02)
";

pub struct Site {
    pub server: TestServer,
    pub api: Api,
    /// Agents reach the server through it, so that a test can cut them off.
    pub relay: Relay,
    pub key: String,
    folder: TempDir,
}

pub struct Agent(pub Child);

impl Site {
    pub async fn start() -> Self {
        Self::start_with(|_| {}).await
    }

    pub async fn start_with(adjust: fn(&mut Settings)) -> Self {
        let server = TestServer::start_with(adjust).await;
        let api = server.admin.clone();
        api.post("/queues", json!({ "name": "work" })).await.created();
        api.post("/host-groups", json!({ "name": "hosts" })).await.created();
        let key = api.post("/host-groups/hosts/agent-keys", json!({})).await.created();
        let key = key["token"].as_str().unwrap().to_owned();
        let relay = Relay::to(&server.url).await;
        Self { server, api, relay, key, folder: tempfile::tempdir().unwrap() }
    }

    pub async fn restart(self) -> Self {
        let server = self.server.restart().await;
        self.relay.lead_to(Some(&server.url));
        Self { api: server.admin.clone(), server, ..self }
    }

    pub fn shared(&self) -> &Path {
        self.folder.path()
    }

    pub fn signal(&self, name: &str) {
        std::fs::write(self.shared().join(name), "").unwrap();
    }

    /// Publishes a Python robot named `bot`. `settings` are further lines of its robot.toml.
    pub async fn publish(&self, code: &str, settings: &str) {
        let settings = format!("command = ['python3', 'main.py']\n{settings}");
        self.publish_file("main.py", &format!("{PRELUDE}{code}\n"), &settings).await;
    }

    pub async fn publish_file(&self, name: &str, content: &str, settings: &str) {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let manifest = format!("name = 'bot'\nversion = '1'\n{settings}");
        std::fs::write(folder.path().join("robot.toml"), manifest).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
        std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
        let zip = muster_agent::pack(folder.path()).unwrap();
        self.api.send_bytes(Method::POST, "/robots", zip).await.created();
    }

    pub fn muster(&self, token: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_muster"));
        command.env("MUSTER_URL", &self.relay.url).env("MUSTER_TOKEN", token);
        command.env("SHARED", self.shared()).env("MUSTER_LOG", "error");
        command.env("MUSTER_WORK_DIR", self.work_dir()).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub fn work_dir(&self) -> PathBuf {
        self.shared().join("agents")
    }

    /// Starts an agent, and waits until its account is online.
    pub async fn agent(&self, account: &str, slots: u32) -> Agent {
        let arguments = ["agent", "--account", account, "--slots", &slots.to_string()];
        let agent = Agent(self.muster(&self.key).args(arguments).spawn().unwrap());
        self.until_online(account, true).await;
        agent
    }

    pub async fn agents(&self, count: usize, slots: u32) -> Vec<Agent> {
        let mut agents = Vec::new();
        for number in 1..=count {
            agents.push(self.agent(&format!("a{number}"), slots).await);
        }
        agents
    }

    pub async fn until_online(&self, account: &str, online: bool) {
        let is_so = |it: &Value| it["name"] == account && it["online"] == online;
        eventually(async || self.list("/accounts").await, |all| all.iter().any(is_so)).await;
    }

    /// Returns the condition's path.
    pub async fn condition(&self, first: i32, step: i32, max: i32) -> String {
        let body = json!({
            "name": "rule", "queue": "work", "robot": "bot", "host_group": "hosts",
            "first_launch": first, "additional_launch": step, "max_instances": max,
        });
        let created = self.api.post("/launch-conditions", body).await.created();
        format!("/launch-conditions/{}", created["id"])
    }

    pub async fn add(&self, count: usize) {
        let items = vec![json!({ "data": {} }); count];
        self.api.post("/queues/work/items/bulk", json!({ "items": items })).await.ok();
    }

    /// Returns the run's path.
    pub async fn start_run(&self, mut body: Value) -> String {
        (body["robot"], body["host_group"], body["queue"]) =
            (json!("bot"), json!("hosts"), json!("work"));
        format!("/runs/{}", self.api.post("/runs", body).await.created()["id"])
    }

    pub async fn list(&self, path: &str) -> Vec<Value> {
        self.api.get(path).await.ok()["items"].as_array().unwrap().clone()
    }

    /// Waits until the object at `path` has this value at the JSON pointer, and returns it all.
    pub async fn until(&self, path: &str, pointer: &str, wanted: impl Into<Value>) -> Value {
        let wanted = wanted.into();
        let look = async || self.api.get(path).await.ok();
        eventually(look, |seen| seen.pointer(pointer) == Some(&wanted)).await
    }

    pub async fn log(&self, run: &str) -> Vec<String> {
        let lines = self.list(&format!("{run}/log?tail=true")).await;
        lines.iter().map(|line| line["text"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits until robots have noted this many processes, and returns each with its run's id.
    pub async fn noted(&self, count: usize) -> Vec<(i64, Pid)> {
        let parse = |name: String| {
            let (run, pid) = name.strip_prefix("pid-")?.split_once('-')?;
            Some((run.parse().ok()?, Pid::from_raw(pid.parse().ok()?)))
        };
        let look = async || {
            let names = std::fs::read_dir(self.shared()).unwrap();
            names.filter_map(|it| parse(it.unwrap().file_name().into_string().unwrap())).collect()
        };
        eventually(look, |noted: &Vec<_>| noted.len() == count).await
    }
}

impl Agent {
    pub fn send(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id().unwrap().cast_signed()), signal).unwrap();
    }
}

pub fn alive(processes: &[(i64, Pid)]) -> usize {
    processes.iter().filter(|(_, pid)| kill(*pid, None).is_ok()).count()
}
