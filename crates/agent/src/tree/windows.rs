//! On Windows a tree is a job object, which the system ends when this process does.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use muster_model::runs::{Killed, RunEnd};
use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdout, Command};

use super::{Program, cannot_start, failure};

/// Dropping it kills the tree.
pub(crate) struct Tree {
    job: Box<dyn ChildWrapper>,
    killed: bool,
}

impl Tree {
    pub async fn start(Program { command, environment, place }: Program) -> Result<Self, String> {
        let (program, arguments) = command.split_first().ok_or("There is no command.")?;
        // Windows would look for a relative path from this process's folder.
        let packaged = place.as_ref().map(|place| place.folder.join(program));
        let path = packaged.filter(|path| path.is_file()).unwrap_or_else(|| PathBuf::from(program));
        let mut robot = Command::new(path);
        robot.args(arguments).env_clear().envs(environment);
        if let Some(place) = &place {
            robot.current_dir(&place.folder);
            robot.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        let job = CommandWrap::from(robot).wrap(KillOnDrop).wrap(JobObject).spawn();
        Ok(Self { job: job.map_err(|cause| cannot_start(program, &cause))?, killed: false })
    }

    pub fn output(&mut self) -> Option<(ChildStdout, ChildStderr)> {
        self.job.stdout().take().zip(self.job.stderr().take())
    }

    /// There is no guard here, so this process alone keeps the lease's time.
    pub async fn limit(&mut self, _: Duration) {}

    /// The console has already sent the robot its Ctrl-C, and Windows has nothing gentler.
    pub async fn terminate(&mut self) {}

    pub async fn kill(&mut self) {
        self.killed = true;
        let _ = self.job.start_kill();
    }

    /// Resolves once every process is gone. Safe to cancel.
    pub async fn gone(&mut self) -> RunEnd {
        let first = self.job.inner_mut().wait().await;
        let _ = self.job.start_kill();
        let _ = self.job.wait().await;
        match first {
            _ if self.killed => RunEnd { killed: Some(Killed::Stopped), ..RunEnd::default() },
            Ok(status) => RunEnd { exit_code: status.code(), ..RunEnd::default() },
            Err(cause) => failure(format!("Cannot learn how it ended: {cause}.")),
        }
    }
}
