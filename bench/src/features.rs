//! A figure for each of the other things that people wait for.

use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use muster_client::{Client, path};
use muster_model::search::Claim;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::launching::{publish, start_agents};
use crate::report::{self, Target, figure, median, time};
use crate::stage::{Server, Stage, output_of};
use crate::work::{self, Drain};

const WAITERS: usize = 5_000;
const IMPORTED_ROWS: usize = 500_000;
const ONE_AT_A_TIME: Drain = Drain { workers: 32, batch: 1, separately: false };
const IN_BATCHES: Drain = Drain { workers: 4, batch: 500, separately: false };

pub async fn run(stage: &Stage) -> Result<()> {
    // Each waiter is a socket at both ends. The server inherits the limit.
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;
    let server = stage.server().await?;
    server.report_memory("idle", 100.0)?;
    other_loads(&server).await?;
    named_locks(&server).await?;
    encrypted(&server).await?;
    files(stage, &server).await?;
    logs(stage, &server).await?;
    clients(&server).await?;
    server.report_memory("after those", 300.0)?;
    drop(server);
    waiters(&stage.server().await?).await
}

fn rate(count: usize, start: Instant) -> String {
    report::rate(count as f64 / start.elapsed().as_secs_f64())
}

/// The work beside the peers, with what that leaves out.
async fn other_loads(server: &Server) -> Result<()> {
    const ITEMS: usize = 100_000;
    server.post(path!["queues"], json!({ "name": "varied", "unique_references": true })).await?;
    let added = work::add(server, "varied", ITEMS, (4, 1_000), work::varied(ITEMS)).await?;
    let drained = work::drain(server, "varied", IN_BATCHES).await?;
    figure(
        "Items with unique references, tags and mixed priorities, in batches",
        &format!("adding {}, draining {}", report::rate(added), report::rate(drained)),
        "",
    );

    let queues = Vec::from_iter((0..16).map(|number| format!("part-{number}")));
    for queue in &queues {
        server.post(path!["queues"], json!({ "name": queue })).await?;
        work::fill(server, queue, 2_000).await?;
    }
    let (how, start) = (Drain { workers: 2, ..ONE_AT_A_TIME }, Instant::now());
    try_join_all(queues.iter().map(|queue| work::drain(server, queue, how))).await?;
    figure("32 workers over 16 queues, one item at a time", &rate(16 * 2_000, start), "");

    work::fill(server, "q", ITEMS / 2).await?;
    let (runs, start) = (server.runs(32).await?, Instant::now());
    let drain = async |run: &Client| {
        let mut claim = Claim::default();
        loop {
            let taken: work::Taken =
                run.post(path!["queues", "q", "claim"]).json(&claim).send().await?;
            let [held] = &taken.items[..] else { return anyhow::Ok(()) };
            claim.complete = vec![held.completion()];
        }
    };
    try_join_all(runs.iter().map(drain)).await?;
    figure(
        "32 workers, one item at a time, through Muster's Rust client",
        &rate(ITEMS / 2, start),
        "",
    );
    ensure!(server.count("q", "processed").await? == ITEMS / 2, "not every result was stored");
    Ok(())
}

async fn named_locks(server: &Server) -> Result<()> {
    let cycle = async |run: &Client, name: String, times| {
        for _ in 0..times {
            let grant: Value = run
                .post(path!["locks", "acquire"])
                .json(&json!({ "name": name, "timeout_ms": 60_000 }))
                .send()
                .await?;
            let release = run
                .post(path!["locks", "release"])
                .json(&json!({ "name": name, "fence": grant["fence"] }));
            ensure!(release.send::<Value>().await?["released"] == true, "a lock was not held");
        }
        Ok(())
    };
    let runs = server.runs(32).await?;
    for (work, names, times) in [("a named lock each", 32, 100), ("one named lock in turn", 1, 20)]
    {
        let start = Instant::now();
        try_join_all(
            runs.iter()
                .enumerate()
                .map(|(number, run)| cycle(run, format!("lock-{}", number % names), times)),
        )
        .await?;
        figure(&format!("32 runs taking and releasing {work}"), &rate(32 * times, start), "");
    }
    Ok(())
}

async fn encrypted(server: &Server) -> Result<()> {
    for (kind, count) in [("aes", 50_000), ("rsa", 3_000)] {
        server.post(path!["vault"], json!({ "name": kind, "kind": kind })).await?;
        server.post(path!["queues"], json!({ "name": kind, "encryption_key": kind })).await?;
        let added = report::rate(work::fill(server, kind, count).await?);
        let drained = report::rate(work::drain(server, kind, IN_BATCHES).await?);
        figure(
            &format!("A queue under an {} key, in batches", kind.to_uppercase()),
            &format!("adding {added}, draining {drained}"),
            "",
        );
    }
    Ok(())
}

async fn files(stage: &Stage, server: &Server) -> Result<()> {
    let path = stage.folder.path().join("rows.csv");
    let mut file = BufWriter::new(std::fs::File::create(&path)?);
    writeln!(file, "Reference;Priority;Deadline;Customer;Total")?;
    for row in 0..IMPORTED_ROWS {
        writeln!(
            file,
            "INV-{row:07};normal;31.12.2099 17:00;Sample customer {};{},50",
            row % 977,
            row % 9_973
        )?;
    }
    file.flush()?;
    server.post(path!["queues"], json!({ "name": "files", "unique_references": true })).await?;
    let start = Instant::now();
    output_of(server.command(&["item", "import", "files"]).arg(&path))?;
    figure(
        "`muster item import`, 500,000 CSV rows with unique references",
        &rate(IMPORTED_ROWS, start),
        "",
    );
    let start = Instant::now();
    let lines = output_of(&mut server.command(&["item", "export", "files"]))?.lines().count();
    ensure!(lines == IMPORTED_ROWS + 1, "the export has {lines} lines");
    figure("`muster item export`, the same rows", &rate(IMPORTED_ROWS, start), "");
    let (path, start) = (stage.folder.path().join("rows.xlsx"), Instant::now());
    output_of(server.command(&["item", "export", "files", "--output"]).arg(&path))?;
    figure("`muster item export`, the same rows as xlsx", &rate(IMPORTED_ROWS, start), "");
    server.post(path!["queues"], json!({ "name": "workbook", "unique_references": true })).await?;
    let start = Instant::now();
    let added =
        output_of(server.command(&["item", "import", "--field", "added", "workbook"]).arg(&path))?;
    ensure!(added.trim() == IMPORTED_ROWS.to_string(), "the import added {added}");
    figure("`muster item import`, that workbook", &rate(IMPORTED_ROWS, start), "");
    Ok(())
}

async fn logs(stage: &Stage, server: &Server) -> Result<()> {
    const LINES: usize = 50_000;
    publish(stage, server, "talker", &format!("seq -f 'line %g of a sample log' {LINES}\n"))?;
    let _agent = start_agents(stage, server, 1).await?;
    let start = Instant::now();
    let run =
        server.post(path!["runs"], json!({ "robot": "talker", "host_group": "hosts" })).await?;
    let log = output_of(&mut server.command(&["run", "log", &run["id"].to_string(), "--follow"]))?;
    ensure!(log.matches("of a sample log").count() == LINES, "lines were lost");
    figure(
        "A robot's log lines, through its agent to `muster run log --follow`",
        &rate(LINES, start),
        "",
    );
    Ok(())
}

async fn clients(server: &Server) -> Result<()> {
    const ITEMS: usize = 3_000;
    let add =
        time(21, async || output_of(&mut server.command(&["item", "add", "q", "{}"])).map(drop))
            .await?;
    figure("`muster item add`, the whole command", &report::ms(add), "");
    work::fill(server, "q", ITEMS).await?;
    let (ready, before) =
        (server.count("q", "ready").await?, server.count("q", "processed").await?);
    let start = Instant::now();
    let robot = "import muster\nfor item in muster.queue():\n    with item:\n        pass";
    output_of(&mut server.command(&["exec", "--queue", "q", "--", "python3", "-c", robot]))?;
    ensure!(server.count("q", "processed").await? == before + ready, "the Python robot left items");
    figure("One Python robot's loop", &rate(ready, start), "");
    Ok(())
}

async fn waiters(server: &Server) -> Result<()> {
    let drain = async || {
        let mut rates = Vec::new();
        for _ in 0..3 {
            work::fill(server, "q", 20_000).await?;
            rates.push(work::drain(server, "q", ONE_AT_A_TIME).await?);
        }
        anyhow::Ok(median(&rates))
    };
    let alone = drain().await?;
    server.post(path!["queues"], json!({ "name": "idle" })).await?;
    let mut waiting = tokio::task::JoinSet::new();
    for _ in 0..WAITERS {
        let claim = server
            .run()
            .await?
            .post(path!["queues", "idle", "claim"])
            .json(&json!({ "timeout_ms": 600_000 }));
        waiting.spawn(claim.waiting(Duration::from_secs(600)).send::<work::Taken>());
    }
    let beside = drain().await?;
    report::compare(
        "32 workers beside 5,000 idle waiters",
        report::rate,
        beside,
        ("alone", alone),
        Target::AtLeast(0.9),
    );
    let count = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'muster'";
    let connections: i64 = sqlx::query_scalar(count)
        .fetch_one(&mut PgConnection::connect(&server.database).await?)
        .await?;
    figure("The server's database connections, with those waiters", &connections.to_string(), "");
    server
        .post(
            path!["queues", "idle", "items", "bulk"],
            json!({ "items": vec![work::item(); WAITERS] }),
        )
        .await?;
    ensure!(
        waiting
            .join_all()
            .await
            .into_iter()
            .all(|taken| taken.is_ok_and(|taken| taken.items.len() == 1)),
        "a waiter got nothing"
    );
    server.report_memory("with those waiters", 300.0)
}
