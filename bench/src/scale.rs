//! The same requests on a small database and on a large one.

use anyhow::{Context, Result, ensure};
use muster_client::{Client, path};
use muster_model::items::NewItem;
use muster_model::search::{Claim, ItemQuery, Sort};
use muster_model::{DateTime, Json, Page, Paging};
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::json;
use strum::VariantArray;

use crate::report::{self, Target, time};
use crate::stage::{PASSWORD, Server, Stage, execute};
use crate::work::{self, RARE, Taken, varied};

const TIMES: usize = 21;

async fn populate(server: &Server, waiting: usize, finished: usize) -> Result<()> {
    let (run, bulk) = (server.run().await?, (2, 5_000));
    for _ in 0..5 {
        work::add(server, "q", finished / 5, bulk, |number| NewItem {
            reference: None,
            ..varied(finished)(number)
        })
        .await?;
        while server.count("q", "ready").await? > 0 {
            run.post(path!["queues", "q", "collect"])
                .json(&json!({ "status": "new", "count": 10_000, "finish": true }))
                .done()
                .await?;
        }
    }
    work::add(server, "q", waiting, bulk, varied(waiting)).await?;
    server.post(path!["queues"], json!({ "name": "postponed" })).await?;
    let later: DateTime = "2999-01-01T00:00:00Z".parse()?;
    work::add(server, "postponed", waiting, bulk, |_| NewItem {
        not_before: Some(later),
        ..work::item()
    })
    .await?;
    work::fill(server, "postponed", RARE).await?;
    execute(&server.database, "VACUUM ANALYZE").await
}

async fn time_claim(run: &Client, queue: &str, claim: Claim) -> Result<f64> {
    let claim = async || {
        let taken: Taken = run.post(path!["queues", queue, "claim"]).json(&claim).send().await?;
        ensure!(taken.items.len() == 1, "a claim found nothing");
        Ok(())
    };
    time(TIMES, claim).await
}

async fn time_api(server: &Server, waiting: usize) -> Result<Vec<(String, f64)>> {
    let (run, mut times) = (server.run().await?, Vec::new());
    let prefix = Claim {
        reference: Some("RARE".into()),
        reference_match: "prefix".parse()?,
        ..Claim::default()
    };
    for (name, queue, claim) in [
        ("A claim", "q", Claim::default()),
        ("A claim by a rare tag", "q", Claim { tags: vec!["rare".into()], ..Claim::default() }),
        ("A claim by a reference's prefix", "q", prefix),
        ("A claim behind as many postponed items", "postponed", Claim::default()),
    ] {
        times.push((name.to_owned(), time_claim(&run, queue, claim).await?));
    }
    for sort in Sort::VARIANTS {
        let collect = run
            .post(path!["queues", "q", "collect"])
            .json(&json!({ "status": "new", "count": 10, "sort": sort }));
        times.push((
            format!("Collecting 10, `{sort}`"),
            time(TIMES, async || Ok(collect.clone().done().await?)).await?,
        ));
    }
    let list = server.admin.get(path!["queues", "q", "items"]);
    let mut deep = Paging::most();
    for _ in 0..waiting / 2_000 {
        deep.cursor = list.clone().query(&deep).send::<Page<Json>>().await?.next;
    }
    for (name, request) in [
        ("A queue's counts", server.admin.get(path!["queues", "q"])),
        ("The first page of a list", list.clone()),
        ("A deep page of a list", list.clone().query(&Paging { limit: None, ..deep })),
        (
            "A page of processed items, last changed first",
            list.clone().query(&json!({ "status": "processed", "sort": "updated_desc" })),
        ),
        (
            "A search inside data that finds nothing",
            list.query(&ItemQuery { search: Some("needle".into()), ..ItemQuery::default() }),
        ),
    ] {
        times.push((
            name.to_owned(),
            time(TIMES, async || Ok(request.clone().send::<Json>().await.map(drop)?)).await?,
        ));
    }
    Ok(times)
}

async fn time_console(server: &Server) -> Result<Vec<(String, f64)>> {
    let (url, http) = (
        server.admin.url(),
        reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()?,
    );
    let form = format!("login=bench&password={}", PASSWORD.replace(' ', "+"));
    let signed_in = http
        .post(format!("{url}/login"))
        .header("origin", url)
        .header("content-type", "application/x-www-form-urlencoded");
    let signed_in = signed_in.body(form).send().await?;
    let cookie = signed_in
        .headers()
        .get(SET_COOKIE)
        .context("cannot sign in")?
        .to_str()?
        .split(';')
        .next()
        .unwrap_or_default();
    let mut times = Vec::new();
    for page in ["", "/launch-conditions", "/queues", "/queues/q", "/items/1", "/locks", "/runs"] {
        let load = async || {
            let response =
                http.get(format!("{url}/w/default{page}")).header(COOKIE, cookie).send().await?;
            ensure!(response.status() == 200, "the page {page} answered {}", response.status());
            Ok(response.bytes().await.map(drop)?)
        };
        times.push((
            format!("The console's page `{}`", if page.is_empty() { "/" } else { page }),
            time(TIMES, load).await?,
        ));
    }
    Ok(times)
}

pub async fn run(stage: &Stage) -> Result<()> {
    let mut times = Vec::new();
    for (waiting, finished) in [(10_000, 10_000), (1_000_000, 5_000_000)] {
        let server = stage.server().await?;
        populate(&server, waiting, finished).await?;
        times.push([time_api(&server, waiting).await?, time_console(&server).await?].concat());
        server.report_memory(&format!("with {waiting} items waiting"), 300.0)?;
    }
    for ((name, small), (_, large)) in times[0].iter().zip(&times[1]) {
        report::compare(
            &format!("{name}, with 1M waiting and 5M finished"),
            report::ms,
            *large,
            ("with 10,000 of each", *small),
            Target::AtMost(2.0),
        );
    }
    Ok(())
}
