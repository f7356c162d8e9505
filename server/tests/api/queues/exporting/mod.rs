mod round_trip;

use calamine::{Data, Reader};
use muster_model::Page;
use muster_model::items::Item;
use reqwest::Method;

use super::importing::import;
use super::*;

async fn export(scene: &Scene, query: &str) -> Vec<u8> {
    let answer =
        scene.admin.request(Method::GET, &format!("/queues/q/export?{query}")).send().await;
    answer.unwrap().error_for_status().unwrap().bytes().await.unwrap().into()
}

/// Each item's data as it is spelled, and its settings.
async fn exact_contents(scene: &Scene, queue: &str) -> Vec<(String, Value)> {
    let page = scene.admin.get(&format!("/queues/{queue}/items?sort=created_asc&limit=1000")).await;
    let content = |item: Item| {
        let settings = json!([
            item.reference,
            item.tags,
            item.priority,
            item.deadline,
            item.not_before,
            item.max_attempts
        ]);
        (item.data.as_str().to_owned(), settings)
    };
    serde_json::from_str::<Page<Item>>(&page.text).unwrap().items.into_iter().map(content).collect()
}

#[tokio::test]
async fn exported_text_is_never_a_formula_and_imports_as_it_was() {
    let scene = Scene::new().await;
    let data = json!({ "=name": "=1+1", "b": "'=quoted", "c": "-5", "d": "@x;=2\n", "e": " +1" });
    scene.add(json!({ "data": data, "reference": "-cmd", "tags": ["=a", "b"], "priority": -1, "deadline": in_ms(0) })).await;
    let original = exact_contents(&scene, "q").await;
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
        assert_eq!(exact_contents(&other, "q").await, original);
    }
}

#[tokio::test]
async fn an_export_has_every_match_on_a_line_of_its_own() {
    let scene = Scene::new().await;
    scene.add_many(5_100).await;
    scene
        .admin
        .send_bytes(Method::POST, "/queues/q/items", "{\"data\": [\n1], \"tags\": [\"a\"]}")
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

const PAYMENT: &str = r#"{"reference": "000123", "deadline": "2027-03-15T16:30:00Z",
    "data": {"sum":120.50,"paid":false,"zip":"01067","due":"2027-03-31","note":null}}"#;

#[tokio::test]
async fn a_workbook_has_real_numbers_and_dates_and_keeps_text_as_text() {
    let scene = Scene::new().await;
    scene.server.database.execute("UPDATE workspaces SET time_zone = 'Europe/Berlin'").await;
    scene.admin.send_bytes(Method::POST, "/queues/q/items", PAYMENT).await.created();
    let file = std::io::Cursor::new(export(&scene, "format=xlsx").await);
    let sheet = calamine::Xlsx::new(file).unwrap().worksheet_range("Items").unwrap();
    let cell = |name: &str| {
        let column = sheet.headers().unwrap().iter().position(|own| own == name).unwrap();
        match &sheet[(1, column)] {
            Data::DateTime(time) => format!("Date({})", time.as_datetime().unwrap()),
            other => format!("{other:?}"),
        }
    };
    assert_eq!(
        ["Reference", "Deadline", "sum", "paid", "zip", "due", "note"].map(cell),
        [
            "String(\"000123\")",
            "Date(2027-03-15 17:30:00)",
            "Float(120.5)",
            "Bool(false)",
            "String(\"01067\")",
            "Date(2027-03-31 00:00:00)",
            "Empty"
        ]
    );
}

#[tokio::test]
async fn a_cell_that_a_person_edited_is_taken_as_edited() {
    let scene = Scene::new().await;
    scene.admin.send_bytes(Method::POST, "/queues/q/items", PAYMENT).await.created();
    scene.add(json!({ "data": { "other": 1, "note": 5 } })).await;
    let csv = String::from_utf8(export(&scene, "sort=created_asc").await).unwrap();
    let edited = async |from: &str, to: &str| {
        assert!(csv.contains(from), "{csv}");
        let preview = import(&scene, "preview=true", csv.replace(from, to)).await.ok();
        preview["sample"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["item"]["data"].clone())
            .collect::<Vec<_>>()
    };
    let cells = r#"120.50,"false",01067,"2027-03-31","","""#;
    assert_eq!(
        edited(cells, r#""99,90",WAHR,10115,,7,8"#).await[0],
        json!({ "sum": 99.9, "paid": true, "zip": "10115", "due": "", "note": 7, "other": 8 })
    );
    assert_eq!(
        edited(cells, ",ask,x,soon,,").await[0],
        json!({ "sum": null, "paid": "ask", "zip": "x", "due": "soon", "note": null })
    );
    let typo = import(&scene, "preview=true", csv.replace("\"false\"", "flase")).await.ok();
    assert!(typo["remarks"][0].as_str().unwrap().contains("so they are text"));
    let added = format!("{}B-9,,,,,5,FALSE\r\n", ",".repeat(8));
    assert_eq!(edited(&csv, &format!("{csv}{added}")).await[2], json!({ "sum": 5, "paid": false }));
}
