//! The same work on Muster and on each peer, in turns, each time on an empty database.

use std::process::Command;

use anyhow::Result;

use crate::report::{self, Target, median, percentile};
use crate::stage::{Stage, execute, output_of};
use crate::work::{self, Drain};

const PEERS: [&str; 2] = ["Graphile Worker", "pg-boss"];
const LATENCY_SAMPLES: usize = 1_000;

#[derive(Clone, Copy)]
enum Load {
    Drain(Drain),
    Add { producers: usize, batch: usize },
}

/// Runs `bench/peers/main.ts`, which prints its figures as JSON.
async fn peer(
    stage: &Stage,
    name: &str,
    load: &str,
    [count, clients, batch]: [usize; 3],
) -> Result<Vec<f64>> {
    let mut node = Command::new("node");
    node.args(["bench/peers/main.ts", name, load, &stage.database().await?])
        .args([count, clients, batch].map(|n| n.to_string()));
    Ok(serde_json::from_str(&output_of(&mut node)?)?)
}

async fn muster(stage: &Stage, load: Load, count: usize) -> Result<f64> {
    let server = stage.server().await?;
    match load {
        Load::Add { producers, batch } => {
            work::add(&server, "q", count, (producers, batch), |_| work::item()).await
        }
        Load::Drain(how) => {
            work::fill(&server, "q", count).await?;
            execute(&server.database, "VACUUM ANALYZE").await?;
            work::drain(&server, "q", how).await
        }
    }
}

pub async fn run(stage: &Stage, rounds: usize, only: &str) -> Result<()> {
    let one_at_a_time = |separately| Load::Drain(Drain { workers: 32, batch: 1, separately });
    let loads = [
        ("32 workers, one item at a time, claim then complete", one_at_a_time(true), 60_000, 2.0),
        (
            "32 workers, one item at a time, `complete` in the claim",
            one_at_a_time(false),
            60_000,
            3.0,
        ),
        (
            "Draining, 500 a call",
            Load::Drain(Drain { workers: 4, batch: 500, separately: false }),
            200_000,
            2.0,
        ),
        ("32 producers, one item a call", Load::Add { producers: 32, batch: 1 }, 30_000, 5.0),
        ("Adding, 1,000 a call", Load::Add { producers: 4, batch: 1_000 }, 200_000, 2.0),
    ];
    for (name, load, count, target) in loads.into_iter().filter(|(name, ..)| name.contains(only)) {
        let (mut ours, mut theirs) = (Vec::new(), PEERS.map(|_| Vec::new()));
        for _ in 0..rounds {
            ours.push(muster(stage, load, count).await?);
            for (name, rates) in PEERS.iter().zip(&mut theirs) {
                rates.extend(match load {
                    Load::Drain(how) => {
                        peer(stage, name, "drain", [count, how.workers, how.batch as usize]).await?
                    }
                    Load::Add { producers, batch } => {
                        peer(stage, name, "add", [count, producers, batch]).await?
                    }
                });
            }
        }
        let rates = PEERS.into_iter().zip(theirs.map(|rates| median(&rates)));
        let best = rates.max_by(|one, other| one.1.total_cmp(&other.1)).expect("there are peers");
        report::compare(name, report::rate, median(&ours), best, Target::AtLeast(target));
    }
    let name = "From add until a waiting worker holds it";
    if name.contains(only) {
        // pg-boss polls, so Graphile Worker is the one to beat.
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            ours.push(work::latencies(&stage.server().await?, LATENCY_SAMPLES).await?);
            theirs.push(peer(stage, PEERS[0], "latency", [LATENCY_SAMPLES, 1, 1]).await?);
        }
        for (label, share) in [("median", 0.5), ("p99", 0.99)] {
            let of = |rounds: &[Vec<f64>]| {
                median(&Vec::from_iter(rounds.iter().map(|samples| percentile(samples, share))))
            };
            report::compare(
                &format!("{name}, {label}"),
                report::ms,
                of(&ours),
                (PEERS[0], of(&theirs)),
                Target::AtMost(0.5),
            );
        }
    }
    Ok(())
}
