//! Large turns, of which the next is written while the one before has not yet committed.

use std::time::Duration;

use sqlx::Connection;

use super::*;

const LARGE: usize = 250;

/// Writing the data `"held"` waits for an advisory lock, and writing `"bad"` fails.
const TRAP: &str = r#"
    CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$
    BEGIN
        IF NEW.data = '"held"' THEN PERFORM pg_advisory_xact_lock_shared(99); END IF;
        IF NEW.data = '"bad"' THEN RAISE 'refused by the test'; END IF;
        RETURN NEW;
    END $$;
    CREATE TRIGGER trap BEFORE INSERT ON item_bodies FOR EACH ROW EXECUTE FUNCTION trap()"#;

fn large(first: &[Value]) -> Value {
    let rest = (first.len()..LARGE).map(|n| json!({ "data": n }));
    json!({ "items": Vec::from_iter(first.iter().cloned().chain(rest)), "mode": "each" })
}

/// A lane whose turn was checked late, as on a busy machine, overlaps none for a moment.
async fn outlast_backoff() {
    tokio::time::sleep(Duration::from_millis(150)).await;
}

/// Holds up an add of `first` until `next` has written its rows, and returns the two answers.
async fn overlap(scene: &Scene, first: Value, next: (&str, Value)) -> (Reply, Reply) {
    overlap_after(Duration::ZERO, scene, first, next).await
}

async fn overlap_after(
    pause: Duration,
    scene: &Scene,
    first: Value,
    (path, next): (&str, Value),
) -> (Reply, Reply) {
    let gate = scene.server.database.gate(TRAP).await;
    // A run's first claim and result, and a lane's first turn, are saved in the slower way.
    let warm = scene.add(json!({})).await;
    claim(&scene.run, json!({})).await;
    report(&scene.run, warm, "complete", json!({ "attempt": 1 })).await.ok();
    outlast_backoff().await;

    let mut items = first;
    items["items"][0] = json!({ "data": "held" });
    let first = in_background(&scene.admin, "/queues/q/items/bulk", items);
    scene.server.database.until_connections(1, "wait_event = 'advisory'").await;
    tokio::time::sleep(pause).await;
    let next = in_background(&scene.run, path, next);
    scene
        .server
        .database
        .until_connections(1, "state = 'idle in transaction' AND query LIKE '%INSERT INTO items_%'")
        .await;
    let counts = scene.counts().await;
    assert_eq!((&counts["new"], &counts["in_progress"]), (&json!(0), &json!(0)));
    assert!(!next.is_finished());
    gate.close().await.unwrap();
    (first.await.unwrap(), next.await.unwrap())
}

async fn listed(scene: &Scene, status: &str) -> Vec<i64> {
    ids(&scene.admin.get(&format!("/queues/q/items?status={status}&limit=1000")).await.ok())
}

#[tokio::test]
async fn two_adds_are_stored_in_the_order_of_their_arrival() {
    let scene = Scene::new().await;
    let (first, next) = overlap(&scene, large(&[]), ("/queues/q/items/bulk", large(&[]))).await;
    let added = [ids(&first.ok()), ids(&next.ok())].concat();
    assert!(added.is_sorted() && added.len() == 2 * LARGE);
    assert_eq!(listed(&scene, "new").await, added);
    assert_eq!(scene.counts().await["new"], 2 * LARGE);
}

#[tokio::test]
async fn an_add_does_not_fail_with_the_one_before_it() {
    let scene = Scene::new().await;
    let bad = large(&[json!({}), json!({ "data": "bad" })]);
    let (first, next) = overlap(&scene, bad, ("/queues/q/items/bulk", large(&[]))).await;
    assert_eq!(first.status, 500);
    assert_eq!(listed(&scene, "new").await, ids(&next.ok()));
    assert_eq!(scene.counts().await["new"], LARGE);
}

#[tokio::test]
async fn a_claim_gets_the_items_of_the_add_before_it_only_if_that_commits() {
    for (second, taken) in [(json!({}), LARGE), (json!({ "data": "bad" }), 0)] {
        let scene = Scene::new().await;
        let take = ("/queues/q/claim", json!({ "count": LARGE }));
        let (_, next) = overlap(&scene, large(&[json!({}), second]), take).await;
        let claimed = ids(&next.ok());
        assert_eq!(claimed.len(), taken);
        assert_eq!(
            (listed(&scene, "in_progress").await, listed(&scene, "new").await),
            (claimed, vec![])
        );
        assert_eq!(scene.counts().await["in_progress"], taken);
    }
}

#[tokio::test]
async fn a_lane_keeps_its_rows_for_as_long_as_their_turn_takes() {
    let (scene, take) = (Scene::new().await, ("/queues/q/claim", json!({ "count": LARGE })));
    let (first, next) = overlap_after(Duration::from_millis(700), &scene, large(&[]), take).await;
    assert_eq!(ids(&next.ok()), ids(&first.ok()));
}

#[tokio::test]
async fn a_unique_reference_goes_to_the_first_of_two_adds() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let both = large(&[json!({}), json!({ "reference": "R" })]);
    let (first, next) = overlap(&scene, both.clone(), ("/queues/q/items/bulk", both)).await;
    assert_eq!(ids(&first.ok()).len(), LARGE);
    assert_eq!(next.ok()["items"][1]["code"], "duplicate_reference");
    assert_eq!(scene.counts().await["new"], 2 * LARGE - 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_through_two_servers_hand_out_each_item_once_and_in_order() {
    let scene = Scene::new().await;
    let sibling = scene.server.sibling().await;
    let added = [scene.add_many(10_000).await, scene.add_many(10_000).await].concat();
    let mut claimers = tokio::task::JoinSet::new();
    for admin in [&scene.admin, &scene.admin, &scene.admin, &scene.admin, &sibling.admin] {
        let (run, rests) = (admin.open_run("claimer").await, std::ptr::eq(admin, &sibling.admin));
        claimers.spawn(async move {
            let (mut all, mut complete) = (Vec::new(), Vec::new());
            loop {
                let held = claim(&run, json!({ "count": LARGE, "complete": complete })).await;
                if held.is_empty() {
                    return all;
                }
                complete = held.iter().map(|id| json!({ "id": id, "attempt": 1 })).collect();
                all.extend(held);
                // Long enough for the other server to trust its memory again.
                tokio::time::sleep(Duration::from_millis(if rests { 300 } else { 0 })).await;
            }
        });
    }
    let handed_out = claimers.join_all().await;
    assert!(handed_out.iter().all(|ids| ids.is_sorted()));
    let mut handed_out = handed_out.concat();
    handed_out.sort();
    assert_eq!(handed_out, added);
    assert_eq!(scene.counts().await["processed"], 20_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn lanes_whose_turns_hold_every_connection_go_on_when_those_end() {
    let scene = Scene::new().await;
    let gate = scene.server.database.gate(TRAP).await;
    let paths = Vec::from_iter((0..8).map(|queue| format!("/queues/q{queue}/items/bulk")));
    for (queue, path) in paths.iter().enumerate() {
        scene.admin.post("/queues", json!({ "name": format!("q{queue}") })).await.created();
        scene.admin.post(path, large(&[])).await.ok();
    }
    let add_to_each = |body: Value| {
        Vec::from_iter(paths.iter().map(|path| in_background(&scene.admin, path, body.clone())))
    };
    let held = add_to_each(large(&[json!({ "data": "held" })]));
    scene.server.database.until_connections(8, "wait_event = 'advisory'").await;
    let behind = add_to_each(json!({ "items": [{}] }));
    // Nothing shows that they have reached their lanes.
    tokio::time::sleep(Duration::from_millis(20)).await;
    gate.close().await.unwrap();
    for add in held.into_iter().chain(behind) {
        add.await.unwrap().ok();
    }
}
