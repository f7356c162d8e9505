//! Running the binary.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use muster_testing::Api;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

pub fn muster(arguments: &[&str]) -> Command {
    let binary = std::env::var("MUSTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_muster").to_owned());
    let mut command = Command::new(binary);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("MUSTER_")) {
        command.env_remove(name);
    }
    command.args(arguments).env("RUST_BACKTRACE", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub async fn finish(command: &mut Command, input: &str) -> Ended {
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    Ended { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ended {
    /// Asserts the status, and returns the standard output.
    #[track_caller]
    pub fn exits(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails_in_one_sentence(self, saying: &str) {
        let is_one = self.stderr.lines().count() == 1 && !self.stderr.contains(". ");
        assert!(is_one && self.stderr.contains(saying), "{self:#?}");
        assert_eq!(self.exits(1), "");
    }
}

/// A process that goes on until it is stopped, which dropping it does too.
pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Reads on to a line with `mark`, and returns it from there.
    pub async fn prints(&mut self, mark: &str) -> String {
        loop {
            let line = self.lines.next_line().await.unwrap();
            let line = line.unwrap_or_else(|| panic!("it ended without printing {mark}"));
            if let Some(start) = line.find(mark) {
                return line[start..].to_owned();
            }
        }
    }

    /// Returns its exit code, and the lines that were not read before.
    pub async fn end(mut self, signal: Signal) -> (Option<i32>, Vec<String>) {
        self.signal(signal);
        let (code, mut rest) = (self.child.wait().await.unwrap().code(), Vec::new());
        while let Some(line) = self.lines.next_line().await.unwrap() {
            rest.push(line);
        }
        (code, rest)
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(id) = self.child.id() {
            kill(Pid::from_raw(id.try_into().unwrap()), signal).unwrap();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal(Signal::SIGTERM);
        self.signal(Signal::SIGCONT);
    }
}

/// Every process of a private Postgres holds the lock on its folder.
pub fn postgres_runs_in(data_dir: &Path) -> bool {
    File::open(data_dir.join("postgres")).unwrap().try_lock().is_err()
}

pub fn stored_in(data_dir: &Path, arguments: &[&str]) -> Command {
    let mut command = muster(arguments);
    command.env("MUSTER_DATA_DIR", data_dir).env("MUSTER_LISTEN", "127.0.0.1:0");
    command
}

pub async fn serve(data_dir: &Path) -> (Running, String) {
    let mut server = Running::start(&mut stored_in(data_dir, &["serve"]));
    let url = server.prints("http://").await;
    (server, url)
}

pub async fn add_admin(data_dir: &Path, url: &str) -> Api {
    finish(&mut stored_in(data_dir, &["user", "add", "ada", "--role", "admin"]), "").await.ok();
    Api::new(url, &finish(&mut stored_in(data_dir, &["user", "token", "ada"]), "").await.ok())
}

pub fn kill_postgres(data_dir: &Path) {
    let facts = std::fs::read_to_string(data_dir.join("postgres/postmaster.pid")).unwrap();
    let postmaster = Pid::from_raw(facts.lines().next().unwrap().parse().unwrap());
    kill(postmaster, Signal::SIGKILL).unwrap();
}
