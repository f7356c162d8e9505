//! Whether a long drain keeps its pace while dead rows pile up.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use muster_client::path;
use muster_model::items::BulkAdd;
use sqlx::{Connection, PgConnection};

use crate::report::{self, Target};
use crate::stage::Stage;
use crate::work::{self, Drain, Held};

const BACKLOG: usize = 100_000;
const TENTHS: usize = 10;

pub async fn run(stage: &Stage, seconds: u64) -> Result<()> {
    for (name, old_snapshot, target) in [("", false, 0.8), (", under an old snapshot", true, 0.5)] {
        let server = stage.server().await?;
        work::fill(&server, "q", BACKLOG).await?;
        let mut reader = PgConnection::connect(&server.database).await?;
        if old_snapshot {
            sqlx::raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM queues")
                .execute(&mut reader)
                .await?;
        }
        let how = Drain { workers: 32, batch: 1, separately: false };
        let (runs, taken, start) =
            (server.workers(how.workers).await?, RefCell::new([0; TENTHS]), Instant::now());
        let tenth = || (start.elapsed().as_secs_f64() / seconds as f64 * TENTHS as f64) as usize;
        let note = |items: &[Held]| {
            taken.borrow_mut().get_mut(tenth()).map(|count| *count += items.len()).is_some()
        };
        // Replaces what is taken, so that the queue neither empties nor grows.
        let top_up = async {
            let (bulk, mut added) =
                (BulkAdd { items: vec![work::item(); 1_000], ..BulkAdd::default() }, 0);
            while tenth() < TENTHS {
                if added < taken.borrow().iter().sum() {
                    server
                        .admin
                        .post(path!["queues", "q", "items", "bulk"])
                        .json(&bulk)
                        .done()
                        .await?;
                    added += bulk.items.len();
                } else {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            }
            Ok(())
        };
        tokio::try_join!(
            top_up,
            try_join_all(runs.into_iter().map(|run| work::work(run, "q", how, note)))
        )?;
        let taken = taken.into_inner();
        ensure!(
            server.count("q", "processed").await? == taken.iter().sum::<usize>(),
            "not every result was stored"
        );
        let rate = |count: usize| count as f64 * TENTHS as f64 / seconds as f64;
        let slowest = taken[1..].iter().copied().min().unwrap_or_default();
        let work = format!("The slowest tenth of a drain of {seconds} s by 32 workers{name}");
        report::compare(
            &work,
            report::rate,
            rate(slowest),
            ("its first tenth", rate(taken[0])),
            Target::AtLeast(target),
        );
        server.report_memory("after that drain", 300.0)?;
    }
    Ok(())
}
