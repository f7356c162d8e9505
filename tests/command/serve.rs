//! `muster serve`, its private Postgres, and `muster user`.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use muster_testing::TestDatabase;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::process::{Running, add_admin, finish, postgres_runs_in, serve, stored_in};

#[tokio::test]
async fn a_taken_port_gives_one_sentence() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let ended = finish(&mut stored_in(folder.path(), &["serve", "--listen", &address]), "").await;
    ended.fails_in_one_sentence(&format!("already listening on {address}"));
}

#[tokio::test]
async fn an_unreachable_database_gives_one_sentence_without_its_password() {
    let (folder, silent) = (tempfile::tempdir().unwrap(), tokio::net::TcpSocket::new_v4().unwrap());
    silent.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = silent.local_addr().unwrap();
    let url = format!("postgres://muster:hunter2@{address}/muster");
    let ended = finish(&mut stored_in(folder.path(), &["serve", "--database-url", &url]), "").await;
    assert!(!ended.stderr.contains("hunter2"));
    ended.fails_in_one_sentence(&format!("Cannot connect to Postgres at {address}"));
}

#[tokio::test]
async fn missing_programs_give_one_sentence() {
    let folder = tempfile::tempdir().unwrap();
    let mut serve = stored_in(folder.path(), &["serve"]);
    let ended = finish(serve.env("MUSTER_POSTGRES_BIN", folder.path()), "").await;
    ended.fails_in_one_sentence("Found no Postgres 15 or later");

    fs::create_dir(folder.path().join("postgres")).unwrap();
    fs::write(folder.path().join("postgres/PG_VERSION"), "99\n").unwrap();
    let ended = finish(&mut stored_in(folder.path(), &["serve"]), "").await;
    ended.fails_in_one_sentence("was made by Postgres 99");
}

#[tokio::test]
async fn a_given_database_needs_no_private_one_and_prints_the_first_admins_link() {
    let (folder, database) = (tempfile::tempdir().unwrap(), TestDatabase::create().await);
    let mut serve = stored_in(folder.path(), &["serve", "--database-url", database.url()]);
    let mut server = Running::start(serve.env("MUSTER_PUBLIC_URL", "https://muster.example"));
    assert!(server.prints("https://").await.starts_with("https://muster.example/welcome?code="));
    assert_eq!(server.end(Signal::SIGINT).await, (Some(0), vec![]));
    assert!(!folder.path().join("postgres").exists());
}

#[tokio::test]
async fn the_data_folder_may_be_relative_long_and_closed_to_others() {
    let closed = tempfile::tempdir().unwrap();
    fs::set_permissions(closed.path(), Permissions::from_mode(0o700)).unwrap();
    let relative = "lång, with 'quotes' & spaces/".repeat(6);
    let data_dir = closed.path().join(&relative);
    let mut server =
        Running::start(stored_in(relative.as_ref(), &["serve"]).current_dir(closed.path()));
    let admin = add_admin(&data_dir, &server.prints("http://").await).await;
    admin.post("/queues", json!({ "name": "kept" })).await.created();

    let facts = fs::read_to_string(data_dir.join("postgres/postmaster.pid")).unwrap();
    assert_eq!(facts.lines().nth(5), Some(""), "it listens on no TCP address");
    assert_eq!(server.end(Signal::SIGTERM).await.0, Some(0));
    assert!(!postgres_runs_in(&data_dir));
    assert_eq!(closed.path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn users_are_managed_while_no_server_runs() {
    let folder = tempfile::tempdir().unwrap();
    let admin = add_admin(folder.path(), "").await;
    let password = &["user", "password", "ada"];
    finish(&mut stored_in(folder.path(), password), "short\n").await.exits(2);
    finish(&mut stored_in(folder.path(), password), "long enough\r\n").await.ok();
    finish(&mut stored_in(folder.path(), &["user", "token", "nobody"]), "").await.exits(4);
    assert!(!postgres_runs_in(folder.path()));

    let (server, url) = serve(folder.path()).await;
    admin.at(&url).get("/queues").await.ok();
    assert_eq!(server.end(Signal::SIGTERM).await, (Some(0), vec![]), "no link, given an admin");
}
