//! The sample work that keeps arriving. Each item follows from its number, so no two demos differ.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use muster_client::{Client, path};
use muster_model::items::{BulkAdd, BulkMode, Item, NewItem};
use muster_model::search::{ItemQuery, Sort};
use muster_model::{Json, Page};
use serde_json::{Value, json};

use super::company::{INVOICES, ORDERS, REMINDERS};

/// Seconds. Work pours in for the first part of each wave, and the robots catch up in the rest.
const WAVE: u64 = 75;

const SUPPLIERS: [&str; 7] = [
    "Example Paper Mill",
    "Sample Freight",
    "Placeholder Plastics",
    "Demo Desk Works",
    "Specimen Inks",
    "Fictional Fittings",
    "Mock Packaging",
];
const CUSTOMERS: [&str; 5] = [
    "Example Dental",
    "Sample Street School",
    "Placeholder Law",
    "Demo Architects",
    "Specimen Labs",
];
const GOODS: [&str; 4] = ["Copy paper, box", "Toner, black", "Desk lamp", "Envelopes, 500"];

struct Source {
    queue: &'static str,
    /// How many arrive in this second of the demo.
    arriving: fn(u64) -> u64,
    item: fn(u64) -> (NewItem, Value),
}

const SOURCES: [Source; 3] = [
    Source {
        queue: INVOICES,
        arriving: |second| match second % WAVE {
            0 => 10,
            1..25 => 4,
            rest => u64::from(rest.is_multiple_of(4)),
        },
        item: invoice,
    },
    Source {
        queue: ORDERS,
        arriving: |second| if second % 40 == 2 { 8 } else { u64::from(second.is_multiple_of(5)) },
        item: order,
    },
    Source {
        queue: REMINDERS,
        arriving: |second| if second == 0 { 7 } else { u64::from(second.is_multiple_of(8)) },
        item: reminder,
    },
];

pub async fn go_on(client: Client) -> Result<()> {
    let mut added = [0; SOURCES.len()];
    for (source, added) in SOURCES.iter().zip(&mut added) {
        *added = last_number(&client, source.queue).await?;
    }
    let mut seconds = tokio::time::interval(Duration::from_secs(1));
    seconds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    for second in 0.. {
        seconds.tick().await;
        for (source, added) in SOURCES.iter().zip(&mut added) {
            let first = *added + 1;
            *added += (source.arriving)(second);
            let items = (first..=*added).map(|number| {
                let (item, data) = (source.item)(number);
                Ok(NewItem { data: Json::from_value(&data)?, ..item })
            });
            let bulk = BulkAdd { items: items.collect::<Result<_>>()?, mode: BulkMode::Each };
            let request = client.post(path!["queues", source.queue, "items", "bulk"]);
            // Whoever tries the demo is free to rename or delete a queue.
            if !bulk.items.is_empty()
                && let Err(refusal) = request.json(&bulk).done().await
            {
                tracing::debug!(%refusal, "Sample work was not added");
            }
        }
    }
    Ok(())
}

async fn last_number(client: &Client, queue: &str) -> Result<u64> {
    let query = ItemQuery { sort: Sort::CreatedDesc, ..ItemQuery::default() };
    let latest: Page<Item> =
        client.get(path!["queues", queue, "items"]).query(&query).send().await?;
    let number =
        |item: &Item| serde_json::from_str::<Value>(item.data.as_str()).ok()?["number"].as_u64();
    Ok(latest.items.iter().filter_map(number).max().unwrap_or(0))
}

fn pick<'a>(from: &[&'a str], number: u64) -> &'a str {
    from[(number * 3 + number / 5) as usize % from.len()]
}

/// From 40.00 to 9,840.00, scattered.
fn amount(number: u64) -> f64 {
    (4_000 + number * 378_541 % 980_000) as f64 / 100.0
}

fn referenced(reference: String) -> NewItem {
    NewItem { reference: Some(reference), ..NewItem::default() }
}

fn invoice(number: u64) -> (NewItem, Value) {
    let purchase_order = (number % 43 != 7).then(|| format!("PO-{}", 7_000 + number * 3));
    let data = json!({
        "number": number, "supplier": pick(&SUPPLIERS, number), "purchase_order": purchase_order,
        "amount": amount(number), "currency": "EUR",
    });
    let mut item = referenced(format!("INV-{}", 20_000 + number));
    item.tags = vec![if number.is_multiple_of(3) { "scanned" } else { "e-invoice" }.to_owned()];
    if number.is_multiple_of(11) {
        item.tags.push("early-payment discount".to_owned());
        (item.priority, item.deadline) = (Some(3), Some(Utc::now() + TimeDelta::hours(4)));
    }
    (item, data)
}

fn order(number: u64) -> (NewItem, Value) {
    let data = json!({
        "number": number, "customer": pick(&CUSTOMERS, number),
        "article": pick(&GOODS, number), "quantity": 1 + number * 7 % 24,
    });
    (referenced(format!("WEB-{}", 51_000 + number)), data)
}

fn reminder(number: u64) -> (NewItem, Value) {
    let data = json!({
        "number": number, "customer": pick(&CUSTOMERS, number),
        "amount": amount(number), "days_overdue": 14 + number * 5 % 40,
    });
    (referenced(format!("DUE-{}", 3_000 + number)), data)
}
