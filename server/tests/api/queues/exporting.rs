use super::importing::import;
use super::*;

async fn contents(scene: &Scene) -> Vec<Value> {
    let page = scene.admin.get("/queues/q/items").await.ok();
    let fields = |item: &Value| {
        json!(["data", "reference", "tags", "priority", "deadline"].map(|field| &item[field]))
    };
    page["items"].as_array().unwrap().iter().map(fields).collect()
}

#[tokio::test]
async fn exported_text_is_never_a_formula_and_imports_as_it_was() {
    let scene = Scene::new().await;
    let data = json!({ "=name": "=1+1", "b": "'=quoted", "c": "-5", "d": "@x;=2\n", "e": " +1" });
    scene.add(json!({ "data": data, "reference": "-cmd", "tags": ["=a", "b"], "priority": -1, "deadline": in_ms(0) })).await;
    let original = contents(&scene).await;
    let csv = scene.admin.get("/queues/q/export").await.text;
    let cells: Vec<_> = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(csv.as_bytes())
        .records()
        .flatten()
        .collect();
    let risky: Vec<_> = cells
        .iter()
        .flatten()
        .filter(|cell| cell.trim_start().starts_with(['=', '+', '-', '@']))
        .collect();
    assert_eq!(risky, ["-1", "-5"]);

    for file in [csv, scene.admin.get("/queues/q/export?format=jsonl").await.text] {
        let other = Scene::new().await;
        import(&other, "", file).await.ok();
        assert_eq!(contents(&other).await, original);
    }
}

#[tokio::test]
async fn an_export_has_every_match_on_a_line_of_its_own() {
    let scene = Scene::new().await;
    scene.add_many(5_100).await;
    scene
        .admin
        .send_bytes(
            reqwest::Method::POST,
            "/queues/q/items",
            "{\"data\": [\n1], \"tags\": [\"a\"]}",
        )
        .await
        .created();
    let lines = async |query: &str| {
        scene.admin.get(&format!("/queues/q/export?{query}")).await.text.lines().count()
    };
    assert_eq!(
        [
            lines("format=jsonl").await,
            lines("format=jsonl&tags=a").await,
            lines("status=failed").await
        ],
        [5_101, 1, 1]
    );
}
