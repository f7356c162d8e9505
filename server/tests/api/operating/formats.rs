//! What a released version stored must open, whole, in every later one.
//!
//! Each folder in `server/tests/formats` has one version's sample data three times: as a dump of
//! its database, as its backup, and as its API showed it. None is ever changed. To add one, run
//! these tests with `MUSTER_RECORD_FORMAT` set to its name, on the oldest Postgres that Muster supports.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use muster_engine::backup;
use muster_model::DateTime;
use muster_model::people::Password;
use muster_testing::{TestDatabase, master_key};
use serde::{Deserialize, Serialize};

use super::*;

/// Columns, constraints, indexes and functions. Postgres 18 lists NOT NULL as a constraint too.
const SCHEMA: &str = "
    SELECT concat_ws(' ', table_name, ordinal_position, column_name, udt_name, is_nullable, column_default, collation_name)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, contype) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace AND contype <> 'n'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname <> 'clock'
    ORDER BY 1";

#[derive(Serialize, Deserialize)]
struct Shown {
    at: DateTime,
    /// The sample admin's. It opens nothing but this sample.
    token: String,
    answers: BTreeMap<String, Value>,
}

fn home() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")
}

fn formats() -> Vec<(PathBuf, Shown)> {
    let read = |folder: PathBuf| {
        let shown = serde_json::from_slice(&fs::read(folder.join("shown.json")).unwrap()).unwrap();
        (folder, shown)
    };
    let formats =
        Vec::from_iter(fs::read_dir(home()).unwrap().map(|entry| read(entry.unwrap().path())));
    assert!(!formats.is_empty());
    formats
}

async fn answer(api: &Api, path: &str) -> Value {
    let reply = api.get(path).await;
    assert_eq!(reply.status, 200, "{path}: {reply:?}");
    serde_json::from_str(&reply.text).unwrap_or(Value::String(reply.text))
}

/// Where `now` lacks something of `then`. It may have more fields.
fn losses(place: &str, then: &Value, now: &Value) -> Vec<String> {
    match (then, now) {
        (Value::Object(then), _) => then
            .iter()
            .flat_map(|(name, it)| losses(&format!("{place}.{name}"), it, &now[name]))
            .collect(),
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).flat_map(|(then, now)| losses(place, then, now)).collect()
        }
        _ => Vec::from_iter((then != now).then(|| format!("{place} was {then}, and is {now}"))),
    }
}

/// Starts a server as if no time had passed, so that nothing has lapsed or expired.
async fn open(database: TestDatabase, shown: &Shown) -> TestServer {
    let passed = (chrono::Utc::now() - shown.at).num_seconds();
    let clock = format!("SELECT clock_timestamp() - interval ''{passed} seconds''");
    database
        .execute(&format!(
            "CREATE OR REPLACE FUNCTION clock() RETURNS timestamptz LANGUAGE sql AS '{clock}'"
        ))
        .await;
    TestServer::on(Arc::new(database), &shown.token, |_| {}).await
}

async fn schema(server: &TestServer) -> Vec<String> {
    sqlx::query_scalar(SCHEMA).fetch_all(&mut server.database.connect().await).await.unwrap()
}

#[tokio::test]
async fn every_versions_database_opens_whole_and_goes_on_working() {
    let fresh = schema(&TestServer::start().await).await;
    for (folder, shown) in formats() {
        let database = TestDatabase::create().await;
        database.execute(&fs::read_to_string(folder.join("database.sql")).unwrap()).await;
        let server = open(database, &shown).await;
        for (path, then) in &shown.answers {
            assert_eq!(losses(path, then, &answer(&server.admin, path).await), [""; 0]);
        }
        let migrated = schema(&server).await;
        let apart = |one: &[String], other: &[String]| {
            Vec::from_iter(one.iter().filter(|it| !other.contains(it)).cloned())
        };
        assert_eq!(
            (apart(&migrated, &fresh), apart(&fresh, &migrated)),
            (vec![], vec![]),
            "a released migration was edited"
        );

        server.engine.sign_in("sample", &Password("a sample password".into())).await.unwrap();
        let run = server.admin.open_run("later").await;
        assert_eq!(
            run.post("/queues/work/claim", json!({ "tags": ["eu"] })).await.ok()["items"][0]["id"],
            7
        );
        run.post("/queues/work/items", json!({ "data": {}, "reference": "001" }))
            .await
            .refused("duplicate_reference");
        run.post("/queues/work/items", json!({ "data": {} })).await.created();
    }
}

#[tokio::test]
async fn an_upgrade_leaves_an_item_that_two_runs_held_to_the_one_with_the_write_lock() {
    let (folder, shown) = formats().into_iter().find(|(it, _)| it.ends_with("0.1.0")).unwrap();
    let database = TestDatabase::create().await;
    database.execute(&fs::read_to_string(folder.join("database.sql")).unwrap()).await;
    let held_by = |run: i64| {
        let owner = json!({ "kind": "run", "id": run, "name": "collector" });
        json!({ "holds": true, "owner": owner, "since": shown.at, "until": null })
    };
    // Item 5 is due and item 6 is not. Run 2 has both locks of item 7.
    for (item, shelf, reader) in [(5, 1, 3), (6, 2, 3), (7, 1, 2)] {
        let locks = json!({ "read": held_by(reader), "write": held_by(2) });
        let update = format!(
            "UPDATE items SET locks = '{locks}', shelf = {shelf}, plain = false, since = created_at WHERE id = {item}"
        );
        database.execute(&update).await;
    }
    let server = open(database, &shown).await;
    let holders = "SELECT (locks #> '{read,holds}')::bool, (locks #> '{write,holds}')::bool
                   FROM items WHERE id IN (5, 6, 7) ORDER BY id";
    let holders: Vec<(bool, bool)> =
        sqlx::query_as(holders).fetch_all(&mut server.database.connect().await).await.unwrap();
    assert_eq!(holders, [(false, true), (false, true), (true, true)]);
    assert_eq!(answer(&server.admin, "/items/5").await["read_lock"]["owner"]["id"], 3);
}

#[tokio::test]
async fn every_versions_backup_restores() {
    for (folder, shown) in formats() {
        let (database, file) =
            (TestDatabase::create().await, File::open(folder.join("backup.zip")).unwrap());
        backup::load(&database.url().into(), &master_key(), file).await.unwrap();
        let server = open(database, &shown).await;
        // A restore pauses, disables and ends these, and item 4 was in progress.
        let changed = [
            "/queues",
            "/runs",
            "/schedules",
            "/launch-conditions",
            "/audit-log",
            "/locks/items",
            "/items/4/",
        ];
        for (path, then) in
            shown.answers.iter().filter(|(path, _)| !changed.iter().any(|it| path.starts_with(it)))
        {
            assert_eq!(losses(path, then, &answer(&server.admin, path).await), [""; 0]);
        }
        assert_eq!(server.admin.get("/schedules/1").await.ok()["enabled"], false);
        let queue = server.admin.get("/queues/work").await.ok();
        assert_eq!((&queue["paused"], &queue["counts"]["abandoned"]), (&json!(true), &json!(2)));
    }
}

#[tokio::test]
async fn the_sample_fills_every_table_that_holds_what_users_store() {
    let server = TestServer::start().await;
    let mut answers = BTreeMap::new();
    for path in sample::furnish_with_everything(&server).await {
        answers.insert(path.clone(), answer(&server.admin, &path).await);
    }
    let empty = "
        SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'
        AND query_to_xml(format('SELECT FROM %I LIMIT 1', tablename), false, true, '')::text = '' ORDER BY 1";
    let mut empty: Vec<String> =
        sqlx::query_scalar(empty).fetch_all(&mut server.database.connect().await).await.unwrap();
    // These hold only what is passing, or a record of alerts and firings.
    let passing = "deliveries firings item_alert_marks lock_waiters request_keys secrets_read sessions sign_in_links sign_in_tries";
    empty.retain(|table| !passing.split(' ').any(|it| it == table));
    assert_eq!(empty, [""; 0]);
    if let Ok(name) = std::env::var("MUSTER_RECORD_FORMAT") {
        let shown = Shown {
            at: server.engine.now().await.unwrap(),
            token: server.admin.token().to_owned(),
            answers,
        };
        record(&home().join(name), &server.database, &shown).await;
    }
}

async fn record(folder: &Path, database: &TestDatabase, shown: &Shown) {
    fs::create_dir(folder).unwrap();
    fs::write(folder.join("shown.json"), serde_json::to_string_pretty(shown).unwrap()).unwrap();
    backup::take(&database.url().into(), File::create(folder.join("backup.zip")).unwrap())
        .await
        .unwrap();
    let mut dump = tokio::process::Command::new("pg_dump");
    let dump = dump.args(["--no-owner", "--inserts", database.url()]).output().await.unwrap();
    assert!(dump.status.success());
    // Those lines are for psql.
    let dump = String::from_utf8(dump.stdout).unwrap();
    let statements = dump
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict"));
    fs::write(folder.join("database.sql"), String::from_iter(statements)).unwrap();
}
