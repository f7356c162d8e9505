//! `muster backup` and `muster restore`.

use std::path::Path;

use muster_testing::{Api, TestDatabase};
use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::{Value, json};

use crate::process::{Ended, Running, add_admin, finish, serve, stored_in};

async fn with_file(data_dir: &Path, arguments: &[&str], file: &Path) -> Ended {
    finish(stored_in(data_dir, arguments).arg(file), "").await
}

async fn fence(api: &Api, name: &str) -> i64 {
    api.post("/locks/acquire", json!({ "name": name })).await.ok()["fence"].as_i64().unwrap()
}

async fn add(api: &Api, data: &str) -> Value {
    api.post("/queues/pay/items", json!({ "data": data })).await.created()["id"].clone()
}

#[tokio::test]
async fn a_restore_has_all_that_was_stored_and_lets_nothing_go_on_by_itself() {
    let (old, new) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (server, url) = serve(old.path()).await;
    let admin = add_admin(old.path(), &url).await;
    admin.post("/vault", json!({ "name": "key", "kind": "rsa" })).await.created();
    admin.post("/queues", json!({ "name": "pay", "encryption_key": "key" })).await.created();
    let (held, waiting) = (add(&admin, "a secret").await, add(&admin, "tab\t, \\N and é").await);
    let file_path = format!("/items/{waiting}/files/scan");
    admin.send_bytes(Method::PUT, &file_path, "\0 and\nmore").await.ok();
    let run = admin.open_run("payer").await;
    run.post("/queues/pay/claim", json!({})).await.ok();
    fence(&run, "portal").await;

    let file = old.path().join("backup.zip");
    with_file(old.path(), &["backup"], &file).await.ok();
    with_file(old.path(), &["backup"], &file).await.fails_in_one_sentence("exists already");
    let (later_fence, later_item) = (fence(&admin, "later").await, add(&admin, "later").await);
    with_file(old.path(), &["restore"], &file).await.fails_in_one_sentence("is in use");
    server.end(Signal::SIGTERM).await;

    // Into another Postgres, as in a move.
    let database = TestDatabase::create().await;
    let restore = ["restore", "--database-url", database.url()];
    let key = new.path().join("master.key");
    with_file(new.path(), &restore, &file).await.fails_in_one_sentence("master key is not in");
    std::fs::write(&key, "A".repeat(43) + "=").unwrap();
    with_file(new.path(), &restore, &file)
        .await
        .fails_in_one_sentence("is not the one that the backup");
    std::fs::copy(old.path().join("master.key"), &key).unwrap();
    let (mut bytes, damaged) = (std::fs::read(&file).unwrap(), new.path().join("damaged.zip"));
    let bodies = bytes.windows(18).position(|name| name == b"tables/item_bodies").unwrap();
    bytes[bodies + 200] ^= 1;
    for content in [&bytes[..], &bytes[..bytes.len() / 2]] {
        std::fs::write(&damaged, content).unwrap();
        with_file(new.path(), &restore, &damaged).await.fails_in_one_sentence("not a whole backup");
    }
    with_file(new.path(), &restore, &file).await.ok();

    let mut server =
        Running::start(&mut stored_in(new.path(), &["serve", "--database-url", database.url()]));
    let url = server.prints("http://").await;
    let (admin, run) = (admin.at(&url), run.at(&url));
    let items = admin.get("/queues/pay/items").await.ok();
    let told = |item: &Value| [&item["id"], &item["data"], &item["status"]].map(Value::clone);
    assert_eq!(
        Vec::from_iter(items["items"].as_array().unwrap().iter().map(told)),
        [
            [held, json!("a secret"), json!("abandoned")],
            [waiting, json!("tab\t, \\N and é"), json!("new")]
        ]
    );
    assert_eq!(admin.get(&file_path).await.text, "\0 and\nmore");
    assert_eq!(admin.get("/queues/pay").await.ok()["paused"], true);
    assert_eq!(admin.get(&format!("/runs/{}", run.run_id)).await.ok()["state"], "lost");
    run.post("/queues/pay/claim", json!({})).await.refused("run_ended");
    assert!(fence(&admin, "portal").await > later_fence);
    assert!(add(&admin, "new").await.as_i64() > later_item.as_i64());
    assert!(admin.get("/audit-log").await.text.contains(r#""paused_queues":["pay"]"#));
    server.end(Signal::SIGTERM).await;
}

#[tokio::test]
async fn a_backup_of_nothing_is_refused_and_creates_nothing() {
    let (folder, database) = (tempfile::tempdir().unwrap(), TestDatabase::create().await);
    let file = folder.path().join("backup.zip");
    let mistyped = folder.path().join("mistyped");
    with_file(&mistyped, &["backup"], &file).await.fails_in_one_sentence("There is no database in");
    let of_empty = with_file(&mistyped, &["backup", "--database-url", database.url()], &file).await;
    of_empty.fails_in_one_sentence("holds nothing of Muster's");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
