//! The `muster` command: arguments, settings and wiring. The rules are in the crates that it calls.

mod cli;
mod exit;
#[cfg(feature = "server")]
mod server;
mod signals;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let command = cli::Command::parse();
    let levels = std::env::var("MUSTER_LOG").unwrap_or_else(|_| "warn,muster=info".to_owned());
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(levels))
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    command.run().await.unwrap_or_else(|error| exit::report(&error))
}
