//! The commands, and where each leads.

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::remote::Remote;
#[cfg(feature = "server")]
use crate::server;

const AFTER_HELP: &str = "Commands that call a server read MUSTER_URL and MUSTER_TOKEN.

Exit status:
  0 done                   3 nothing to claim, or the lock is held   6 locked, or in conflict
  1 failed                 4 not found                               7 the server is out of reach
  2 wrong usage or input   5 not allowed, or the run has ended";

/// A self-hosted orchestrator for software robots.
#[derive(Parser)]
#[command(name = "muster", version, after_help = AFTER_HELP)]
pub enum Command {
    #[cfg(feature = "server")]
    Serve(server::Serve),
    #[cfg(feature = "server")]
    Demo(server::Demo),
    #[cfg(feature = "server")]
    #[command(hide = true)]
    DemoRobot(server::SampleRobot),
    #[cfg(feature = "server")]
    User(server::User),
    #[cfg(feature = "server")]
    Backup(server::Backup),
    #[cfg(feature = "server")]
    Restore(server::Restore),
    #[command(flatten)]
    Remote(Box<Remote>),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(muster completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Only the commands that run as services tell what they do. It would bury the others' output.
    pub fn usual_log_levels(&self) -> &'static str {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(_) | Self::User(_) => "warn,muster=info",
            Self::Remote(remote) if matches!(**remote, Remote::Agent(_)) => "warn,muster=info",
            _ => "warn",
        }
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(serve) => serve.run().await?,
            #[cfg(feature = "server")]
            Self::Demo(demo) => demo.run().await?,
            #[cfg(feature = "server")]
            Self::DemoRobot(robot) => robot.run().await?,
            #[cfg(feature = "server")]
            Self::User(user) => user.run().await?,
            #[cfg(feature = "server")]
            Self::Backup(backup) => backup.run().await?,
            #[cfg(feature = "server")]
            Self::Restore(restore) => restore.run().await?,
            Self::Remote(remote) => return remote.run().await,
            Self::Completions { shell } => {
                // Given standard output itself, it would panic when the reader has gone.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "muster", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_arguments_clash() {
        Command::command().debug_assert();
    }
}
