//! Random items go out in every format and come back exactly, also in a workspace of another zone.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const SEEDS: u64 = 4;
const ITEMS: usize = 150;

const KEYS: [&str; 20] = [
    "a",
    "b",
    "amount",
    "Data",
    "data",
    "priority",
    "Reference",
    " tags",
    "not_before",
    "max_attempts",
    "",
    " ",
    "data.a",
    "data.\"a\"",
    "Item id",
    "Item types",
    "a [part 2]",
    "=1+1",
    "line\nbreak\0",
    "請求書",
];
const TEXTS: [&str; 36] = [
    "",
    " ",
    "plain",
    " padded ",
    "000123",
    "123",
    "-5",
    "1,50",
    "1.0",
    "false",
    "TRUE",
    "null",
    "{}",
    "[1]",
    "\"quoted\"",
    "a,b;c\td",
    "two\r\nlines\n",
    "\rfirst",
    "=SUM(A1)",
    "'=x",
    "'",
    "@a",
    "\0",
    "bell\u{7}",
    "_x000D_",
    "<&>",
    "\u{feff}\u{ffff}",
    "😀",
    "2027-03-31",
    "2027-03-31T17:30:00",
    "2027-03-31T00:00:00",
    "1899-01-01",
    "2027-03-31T17:30:00.5",
    "Total",
    "```",
    "1.23457E+15",
];
const RAW: [&str; 20] = [
    "null",
    "true",
    "false",
    "0",
    "-0",
    "7",
    "120.50",
    "1.0",
    "-0.25",
    "0.30000000000000004",
    "1e3",
    "1E-7",
    "1e999",
    "1e-999",
    "123456789012345",
    "12345678901234567890123",
    "0.1234567890123456789012",
    "1.234",
    "\"\\ud800\"",
    "{}",
];
const TIMES: [&str; 7] = [
    "2027-03-15T16:30:00Z",
    "2027-03-15T16:30:00.123456Z",
    "2027-03-14T23:00:00Z",
    // Berlin's clocks show 02:30 at both of these.
    "2027-10-31T00:30:00Z",
    "2027-10-31T01:30:00Z",
    "0001-01-01T00:00:00Z",
    "9999-12-31T23:59:59Z",
];

fn text(dice: &mut StdRng) -> String {
    match dice.random_range(0..200) {
        // It is too long for one cell of a workbook.
        0 => "é😀 ".repeat(12_000),
        1..40 => {
            [TEXTS.choose(dice).unwrap(), TEXTS.choose(dice).unwrap()].map(|text| *text).concat()
        }
        _ => (*TEXTS.choose(dice).unwrap()).to_owned(),
    }
}

fn object(dice: &mut StdRng, depth: u32) -> String {
    let count = dice.random_range(0..6);
    let keys = Vec::from_iter(KEYS.sample(dice, count));
    let entries =
        Vec::from_iter(keys.iter().map(|key| format!("{}:{}", json!(key), value(dice, depth + 1))));
    format!("{{{}}}", entries.join(","))
}

fn value(dice: &mut StdRng, depth: u32) -> String {
    match dice.random_range(0..if depth < 3 { 10 } else { 8 }) {
        0..4 => json!(text(dice)).to_string(),
        4..8 => (*RAW.choose(dice).unwrap()).to_owned(),
        8 => format!("[{}]", value(dice, depth + 1)),
        _ => object(dice, depth),
    }
}

fn item(dice: &mut StdRng) -> String {
    let label = |dice: &mut StdRng| TEXTS.choose(dice).unwrap().replace('\0', "");
    let time = |dice: &mut StdRng| TIMES.choose(dice).filter(|_| dice.random_bool(0.4));
    let settings = json!({
        "reference": format!("{}r{}", label(dice), label(dice)),
        "tags": Vec::from_iter((0..dice.random_range(0..3)).map(|_| label(dice))),
        "priority": ([1, 2, 3, 0, i32::MIN, i32::MAX].choose(dice)),
        "deadline": time(dice),
        "not_before": time(dice),
        "max_attempts": dice.random_range(1..5),
    });
    let data = if dice.random_bool(0.8) { object(dice, 0) } else { value(dice, 0) };
    format!("{{\"data\":{data},{}", &settings.to_string()[1..])
}

#[tokio::test]
async fn every_format_brings_back_every_item_exactly() {
    for seed in 0..SEEDS {
        let (scene, other, mut dice) =
            (Scene::new().await, Scene::new().await, StdRng::seed_from_u64(seed));
        scene.server.database.execute("UPDATE workspaces SET time_zone = 'Europe/Berlin'").await;
        let mut items = Vec::from_iter((0..ITEMS).map(|_| item(&mut dice)));
        // This one has more keys than a sheet is given columns.
        let wide =
            serde_json::Map::from_iter((0..1_001).map(|key| (format!("k{key}"), json!(key))));
        items.push(json!({ "data": wide }).to_string());
        let body = format!("{{\"items\":[{}]}}", items.join(","));
        assert_eq!(
            scene.admin.send_bytes(Method::POST, "/queues/q/items/bulk", body).await.status,
            200
        );
        let original = exact_contents(&scene, "q").await;
        assert_eq!(original.len(), ITEMS + 1);
        for format in ["csv", "xlsx", "jsonl"] {
            other.admin.post("/queues", json!({ "name": format })).await.created();
            let file = export(&scene, &format!("format={format}&sort=created_asc")).await;
            let reply = other
                .admin
                .send_bytes(Method::POST, &format!("/queues/{format}/import"), file)
                .await;
            assert_eq!(reply.ok()["added"], original.len(), "seed {seed}, {format}");
            for (back, original) in exact_contents(&other, format).await.iter().zip(&original) {
                assert_eq!(back, original, "seed {seed}, {format}");
            }
        }
    }
}
