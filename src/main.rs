//! The `muster` command: arguments, settings and wiring. The rules are in the crates that it calls.

mod cli;
mod exit;
mod prompt;
mod remote;
#[cfg(feature = "server")]
mod server;
mod signals;
mod values;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[cfg(feature = "server")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    muster_agent::guard_if_asked();
    run(cli::Command::parse())
}

#[tokio::main]
async fn run(command: cli::Command) -> ExitCode {
    // That library logs, at every resend, what the error says once.
    let usual = format!("{},rustls_platform_verifier=off", command.usual_log_levels());
    let levels = std::env::var("MUSTER_LOG").unwrap_or(usual);
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(levels))
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    command.run().await.unwrap_or_else(|error| exit::report(&error))
}
