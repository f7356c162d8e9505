//! What a turn does when something goes wrong inside it.

use muster_engine::{Fallback, TurnPath};

use super::*;

#[tokio::test]
async fn a_cache_that_is_wrong_about_a_row_hands_out_nothing() {
    let scene = Scene::new().await;
    let warm = scene.add(json!({})).await;
    assert_eq!(claim(&scene.run, json!({})).await, [warm]);
    let (gone, next) = (scene.add(json!({})).await, scene.add(json!({})).await);
    // The lane has both in its cache, and no notice or count tells it of this.
    let hide = format!("UPDATE items SET shelf = 4, plain = false WHERE id = {gone}");
    scene.server.database.execute(&hide).await;
    assert_eq!(claim(&scene.run, json!({})).await, [next]);
    assert_eq!(scene.item(gone).await["status"], "processed");
}

#[tokio::test]
async fn an_add_whose_commit_has_an_unknown_outcome_is_not_repeated() {
    let scene = Scene::new().await;
    scene.add(json!({})).await;
    let trap = "
        CREATE SEQUENCE tries;
        CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF nextval('tries') = 1 THEN RAISE statement_completion_unknown; END IF;
            RETURN NEW;
        END $$;
        CREATE CONSTRAINT TRIGGER trap AFTER INSERT ON item_bodies INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION trap()";
    scene.server.database.execute(trap).await;
    scene.admin.post("/queues/q/items", json!({ "data": 1 })).await.refused("unavailable");
    assert_eq!(scene.counts().await["new"], 1);
}

#[tokio::test]
async fn a_refused_claim_with_results_changes_nothing_and_fails_no_turn() {
    let scene = Scene::new().await;
    let held = scene.add(json!({})).await;
    claim(&scene.run, json!({})).await;
    scene.add_many(10_000).await;
    scene.add(json!({})).await;
    let counts = scene.server.engine.turn_counts();
    let turns = || counts.committed(TurnPath::Plain) + counts.committed(TurnPath::Optimistic);
    let before = turns();
    let request = json!({ "rule": "all", "complete": [{ "id": held, "attempt": 1 }] });
    scene.run.post("/queues/q/claim", request).await.refused("too_large");
    assert_eq!((turns() - before, counts.fallbacks(Fallback::OneByOne)), (1, 0));
    assert_eq!(scene.item(held).await["status"], "in_progress");
}
