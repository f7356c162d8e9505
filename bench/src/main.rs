//! Times Muster through its public interfaces, beside other Postgres queues, on one private
//! Postgres with durable commits. All traffic stays on this machine, and every loop is bounded.

mod features;
mod launching;
mod peers;
mod report;
mod scale;
mod soak;
mod stage;
mod wire;
mod work;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use stage::Stage;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Throughput and latency beside Graphile Worker and pg-boss
    Peers,
    /// From the add that meets a condition until the robot runs
    Launching,
    /// Waiters, locks, encryption, files, logs, the command line and Python
    Features,
    /// The same requests with ten thousand items and with six million
    Scale,
    /// Ten-minute drains, with and without an old snapshot
    Soak,
}

#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["peers", "launching", "features", "scale"])]
    parts: Vec<Part>,
    /// The release build to time
    #[arg(long, default_value = "target/release/muster")]
    muster: PathBuf,
    /// Each figure beside the peers is the median of this many rounds
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Beside the peers, only the work whose name has this in it
    #[arg(long, default_value = "")]
    only: String,
    /// How long each soak lasts
    #[arg(long, default_value_t = 600)]
    soak_seconds: u64,
}

/// One thread, as each peer has.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let stage = Stage::new(&arguments.muster)?;
    println!("{}\n", stage.describe().await?);
    report::header();
    for part in arguments.parts {
        match part {
            Part::Peers => peers::run(&stage, arguments.rounds, &arguments.only).await?,
            Part::Launching => launching::run(&stage).await?,
            Part::Features => features::run(&stage).await?,
            Part::Scale => scale::run(&stage).await?,
            Part::Soak => soak::run(&stage, arguments.soak_seconds).await?,
        }
    }
    Ok(())
}
