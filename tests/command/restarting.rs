//! Starting again after Muster or its private Postgres was killed.

use std::fs::File;
use std::process::Stdio;

use muster_local_postgres::LocalPostgres;
use muster_testing::eventually;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use sqlx::{Connection, PgConnection};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::process::{add_admin, finish, kill_postgres, postgres_runs_in, serve, stored_in};

const NEEDS_THE_DATABASE: &[&str] = &["user", "token", "ada"];

#[tokio::test]
async fn nothing_is_lost_whatever_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, mut url) = serve(folder.path()).await;
    let admin = add_admin(folder.path(), &url).await;
    let kills = [("muster", true, false), ("both", true, true), ("postgres", false, true)];
    for (name, of_muster, of_postgres) in kills {
        admin.at(&url).post("/queues", json!({ "name": name })).await.created();
        if of_postgres {
            kill_postgres(folder.path());
        }
        if of_muster {
            server.end(Signal::SIGKILL).await;
            (server, url) = serve(folder.path()).await;
        }
        let (admin, path) = (admin.at(&url), format!("/queues/{name}"));
        eventually(async || admin.get(&path).await, |reply| reply.status == 200).await;
    }
    assert_eq!(server.end(Signal::SIGTERM).await.0, Some(0));
    assert!(!postgres_runs_in(folder.path()));
}

#[tokio::test]
async fn a_killed_postgres_whose_id_and_lock_linger_is_waited_out_and_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (server, url) = serve(folder.path()).await;
    add_admin(folder.path(), &url).await;
    // A stopped parent cannot reap, so the id stays taken.
    server.signal(Signal::SIGSTOP);
    kill_postgres(folder.path());
    // This holds the lock as a process of Postgres does that has yet to notice.
    let straggler = File::open(folder.path().join("postgres")).unwrap();
    eventually(async || straggler.try_lock().is_ok(), |is_locked| *is_locked).await;

    let mut command = stored_in(folder.path(), NEEDS_THE_DATABASE);
    let mut command = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(command.stderr.take().unwrap()).lines();
    let said = log.next_line().await.unwrap().unwrap();
    assert!(said.contains("Waiting for the private Postgres"), "{said}");
    straggler.unlock().unwrap();
    assert!(command.wait().await.unwrap().success());

    server.signal(Signal::SIGCONT);
    assert_eq!(server.end(Signal::SIGTERM).await.0, Some(0));
    assert!(!postgres_runs_in(folder.path()));
}

#[tokio::test]
async fn a_postgres_that_recovers_from_one_killed_process_is_waited_for() {
    let folder = tempfile::tempdir().unwrap();
    let postgres = LocalPostgres::open(folder.path(), None).unwrap();
    add_admin(folder.path(), "").await;
    let session = async || {
        let mut session = PgConnection::connect(&postgres.url()).await.unwrap();
        let id = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut session).await;
        (Pid::from_raw(id.unwrap()), session)
    };
    let ((slow, _kept), (victim, _kept_too)) = (session().await, session().await);
    // Recovery begins once every session has ended. Postgres gives them five seconds.
    kill(slow, Signal::SIGSTOP).unwrap();
    kill(victim, Signal::SIGKILL).unwrap();
    eventually(async || PgConnection::connect(&postgres.url()).await.is_err(), |it| *it).await;

    finish(&mut stored_in(folder.path(), NEEDS_THE_DATABASE), "").await.ok();
}
