//! Which columns set fields, and what keeps a file from going in twice.

use super::*;

const ORDERS: &str =
    "Order,Reference,Priority,Pay by\nB-7,theirs,urgent,2027-03-25\nB-8,theirs,soon,\n";
const MAPPED: &str = "reference_column=order&priority_column=-&deadline_column=Pay%20by";

#[tokio::test]
async fn options_name_the_columns_that_set_fields() {
    let scene = Scene::new().await;
    let data = json!({ "Order": "B-7", "Reference": "theirs", "Priority": "urgent", "Pay by": "2027-03-25" });
    assert_eq!(
        previewed(&scene, MAPPED, ORDERS).await[0],
        json!({ "reference": "B-7", "deadline": "2027-03-25T00:00:00Z", "data": data })
    );
    let broken =
        previewed(&scene, "reference_column=Order%20id", "\"Order\nId\",Net\nB-7,20\n").await;
    assert_eq!(broken[0]["reference"], "B-7");
    let detail = refusal(&scene, "tags_column=Labels", ORDERS).await;
    assert!(
        detail.contains("no column “Labels”. Set `tags_column` to one of: Order, Reference"),
        "{detail}"
    );
}

#[tokio::test]
async fn a_unique_queue_takes_no_row_without_a_reference() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let file = "Order,Net\nB-7,20\nB-8,9\n";
    for (file, row) in [(file, 2), ("Reference,Net\nB-7,20\n,9\n", 3), ("[{\"Order\": 1}]", 1)] {
        let detail = refusal(&scene, "", file).await;
        assert!(
            detail.starts_with(&format!("Row {row}: It has no reference"))
                && detail.contains("`reference_column`"),
            "{detail}"
        );
    }
    let preview = import(&scene, "preview=true", file).await.ok();
    assert_eq!((&preview["invalid"], &preview["columns"][0]["name"]), (&json!(2), &json!("Order")));
    assert_eq!(import(&scene, "reference_column=Order", file).await.ok()["added"], 2);
    let again = import(&scene, "reference_column=Order", file).await.ok();
    let rows = &again["passed_over"][0];
    assert_eq!(
        [&again["added"], &again["duplicates"], &rows["row"], &rows["last_row"]],
        [0, 2, 2, 3]
    );
    assert_eq!(import(&scene, "reference_column=-", file).await.ok()["added"], 2);
}

#[tokio::test]
async fn the_same_rows_are_known_again_in_their_own_queue() {
    let scene = Scene::new().await;
    let before = async |file: &str| {
        import(&scene, "preview=true", file).await.ok()["imported_before"].clone()
    };
    assert_eq!(
        import(&scene, "", "Order,Net\nB-7,20\n").await.ok()["imported_before"],
        Value::Null
    );
    assert_eq!(before("\u{feff}Order;Net\r\nB-7;20\r\n").await["added"], 1);
    assert_eq!(before("Order,Net\nB-7,21\n").await, Value::Null);

    let id = scene.admin.get("/queues/q").await.ok()["id"].clone();
    scene.admin.patch("/queues/q", json!({ "name": "old" })).await.ok();
    scene.admin.post("/queues", json!({ "name": "q" })).await.created();
    assert_eq!(before("Order,Net\nB-7,20\n").await, Value::Null);
    import(&scene, &format!("queue_id={id}"), "Order,Net\nB-7,20\n").await.refused("conflict");
    assert_eq!(scene.counts().await["new"], 0);
}
