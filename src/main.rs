//! The `muster` command: arguments, settings and wiring. The rules are in the crates that it calls.

mod cli;
mod exit;
mod logging;
mod prompt;
mod remote;
#[cfg(feature = "server")]
mod server;
mod signals;
mod values;

use std::process::ExitCode;

use clap::Parser;

#[cfg(feature = "server")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    muster_agent::guard_if_asked();
    run(cli::Command::parse())
}

#[tokio::main]
async fn run(command: cli::Command) -> ExitCode {
    let outcome = match logging::start(command.usual_log_levels()) {
        Ok(()) => command.run().await,
        Err(error) => Err(error),
    };
    outcome.unwrap_or_else(|error| exit::report(&error))
}
