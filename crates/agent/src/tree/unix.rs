//! The agent's end of a guard.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use muster_model::runs::RunEnd;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use super::{Program, failure, guard};

/// Dropping it kills the tree.
pub(crate) struct Tree {
    guard: Child,
    socket: UnixStream,
    report: Vec<u8>,
    has_own_group: bool,
}

impl Tree {
    pub async fn start(program: Program) -> Result<Self, String> {
        Self::spawn(program).await.map_err(|cause| format!("Cannot start its guard: {cause}."))
    }

    async fn spawn(Program { command, environment, place }: Program) -> io::Result<Self> {
        // Not in the agent's own folder, because a socket's path has room for only 100 bytes.
        let meeting_place = tempfile::tempdir()?;
        let address = meeting_place.path().join("guard");
        let listener = UnixListener::bind(&address)?;
        let mut guard = Command::new(this_program()?);
        guard.arg0("robot-guard").arg(guard::FLAG).arg(address).env_clear().envs(environment);
        guard.arg(place.as_ref().map(|place| place.in_use.clone()).unwrap_or_default());
        if let Some(place) = &place {
            guard.current_dir(&place.folder).process_group(0);
            guard.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        let mut guard = guard.args(command).spawn()?;
        let (socket, _) = tokio::select! {
            biased;
            accepted = listener.accept() => accepted?,
            _ = guard.wait() => {
                // A robot can be over so soon that its guard's connection is still waiting.
                let waiting = tokio::time::timeout(Duration::from_secs(1), listener.accept());
                waiting.await.map_err(|_| io::Error::other("it exited at once"))??
            }
        };
        Ok(Self { guard, socket, report: Vec::new(), has_own_group: place.is_some() })
    }

    pub fn output(&mut self) -> Option<(ChildStdout, ChildStderr)> {
        self.guard.stdout.take().zip(self.guard.stderr.take())
    }

    /// Has the guard kill the tree after this long, even if this process is frozen by then.
    pub async fn limit(&mut self, left: Duration) {
        self.tell(&left.as_millis().to_string()).await;
    }

    /// Asks the robot's first process to exit.
    pub async fn terminate(&mut self) {
        self.tell(guard::TERMINATE).await;
    }

    pub async fn kill(&mut self) {
        self.tell(guard::KILL).await;
    }

    /// Resolves once every process is gone. Safe to cancel.
    pub async fn gone(&mut self) -> RunEnd {
        // An order that the guard left unread makes the end of its report an error.
        while self.socket.read_buf(&mut self.report).await.is_ok_and(|bytes| bytes > 0) {}
        // The guard sends a line with the robot's id, if it started, and at last how it ended.
        let report = String::from_utf8_lossy(&self.report);
        let (robot, end) = report.split_once('\n').unwrap_or(("", &report));
        let end = serde_json::from_str(end).unwrap_or_else(|_| {
            if let Some(group) = robot.parse().ok().filter(|_| self.has_own_group) {
                let _ = killpg(Pid::from_raw(group), Signal::SIGKILL);
            }
            failure("The process that guarded it was killed.")
        });
        let _ = self.guard.wait().await;
        end
    }

    async fn tell(&mut self, order: &str) {
        // It fails only when the guard has gone, which `gone` then reports.
        let _ = self.socket.write_all(format!("{order}\n").as_bytes()).await;
    }
}

fn this_program() -> io::Result<PathBuf> {
    // This name still works after an upgrade has replaced the file.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
