//! `muster demo`.

use std::path::Path;

use muster_testing::{Api, eventually};
use nix::sys::signal::Signal;
use serde_json::Value;
use tokio::process::Command;

use crate::process::{Running, finish, muster, postgres_runs_in};

fn demo_in(folder: &Path) -> Command {
    let mut demo = muster(&["demo", "--listen", "127.0.0.1:0"]);
    demo.env("MUSTER_DEMO_DATA_DIR", folder);
    demo
}

async fn start(folder: &Path) -> (Running, Api) {
    let mut demo = Running::start(&mut demo_in(folder));
    let settings = demo.prints("http://").await;
    let (url, token) = settings.split_once(" MUSTER_TOKEN=").unwrap();
    let link = demo.prints(url).await;
    let browser = reqwest::Client::builder().no_proxy().build().unwrap();
    assert!(browser.get(link).send().await.unwrap().status().is_success());
    (demo, Api::new(url, token))
}

async fn invoices(api: &Api) -> Value {
    api.get("/queues/Supplier invoices").await.ok()["counts"].clone()
}

/// The processes that were started in the folder, as every robot and its guard are.
fn processes_in(folder: &Path) -> Vec<std::path::PathBuf> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let places = processes.filter_map(|process| process.path().join("cwd").read_link().ok());
    places.filter(|place| place.starts_with(folder)).collect()
}

#[tokio::test]
async fn the_demo_scales_fails_a_few_items_and_can_be_started_again() {
    let folder = tempfile::tempdir().unwrap();
    let (demo, api) = start(folder.path()).await;
    let running = async || api.get("/runs?state=running&robot=Post invoices").await.ok();
    eventually(running, |runs| runs["items"].as_array().unwrap().len() >= 2).await;
    assert!(!processes_in(folder.path()).is_empty() || !cfg!(target_os = "linux"));
    for status in ["processed", "failed", "abandoned"] {
        eventually(async || invoices(&api).await, |counts| counts[status] != 0).await;
    }
    finish(&mut demo_in(folder.path()), "").await.fails_in_one_sentence("already running");
    assert_eq!(demo.end(Signal::SIGINT).await, (Some(0), vec![]), "the link comes last");
    assert!(!postgres_runs_in(folder.path()));
    assert_eq!(processes_in(folder.path()), [] as [&Path; 0]);

    let (demo, api) = start(folder.path()).await;
    let before = invoices(&api).await["processed"].as_i64();
    eventually(async || invoices(&api).await, |counts| counts["processed"].as_i64() > before).await;
    assert_eq!(demo.end(Signal::SIGTERM).await.0, Some(0));
}

#[tokio::test]
async fn the_demo_keeps_out_of_a_real_servers_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("master.key"), "").unwrap();
    finish(&mut demo_in(folder.path()), "").await.fails_in_one_sentence("a real server's data");
}
