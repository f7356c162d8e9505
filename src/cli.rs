//! The commands, and where each leads.

use std::process::ExitCode;

use clap::Parser;

#[cfg(feature = "server")]
use crate::server;

/// A self-hosted orchestrator for software robots.
#[derive(Parser)]
#[command(name = "muster", version)]
pub enum Command {
    #[cfg(feature = "server")]
    Serve(server::Serve),
    #[cfg(feature = "server")]
    User(server::User),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            #[cfg(feature = "server")]
            Self::Serve(serve) => serve.run().await?,
            #[cfg(feature = "server")]
            Self::User(user) => user.run().await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
