//! The made-up company's queues, robots, hosts and launching rules. What exists is left as it is.

use std::path::Path;

use anyhow::Result;
use muster_client::{Client, Request, path};
use muster_model::Code;
use muster_model::hosts::AgentKey;
use muster_model::robots::MANIFEST_FILE;
use serde_json::json;

pub const INVOICES: &str = "Supplier invoices";
pub const ORDERS: &str = "Web orders";
pub const REMINDERS: &str = "Payment reminders";

const FINANCE: &str = "Finance";
const WAREHOUSE: &str = "Warehouse";
const A_DAY_MS: i64 = 24 * 60 * 60 * 1000;

/// Its name, its slots, and whether it has a desktop.
type Account = (&'static str, i32, bool);

const ACCOUNTS: [(&str, &[Account]); 2] = [
    (
        FINANCE,
        &[
            ("finance-1", 2, false),
            ("finance-2", 1, false),
            ("finance-3", 1, false),
            ("finance-4", 1, false),
        ],
    ),
    (WAREHOUSE, &[("warehouse-1", 1, true), ("warehouse-2", 1, true)]),
];

const MANIFESTS: [&str; 3] = [
    r#"
    name = "Post invoices"
    version = "2.4.0"
    description = "Sample robot: matches each invoice to its purchase order and posts it."
    command = ["muster", "demo-robot", "invoices"]

    [inputs.approval_limit]
    type = "number"
    default = 9500
    description = "Invoices above this amount need a person's approval."
    "#,
    r#"
    name = "Enter orders"
    version = "1.7.2"
    description = "Sample robot: types web orders into the warehouse's desktop program."
    command = ["muster", "demo-robot", "orders"]
    gui = true
    "#,
    r#"
    name = "Send reminders"
    version = "1.0.3"
    description = "Sample robot: mails customers whose payment is overdue."
    command = ["muster", "demo-robot", "reminders"]
    "#,
];

/// Sets the company up, and returns what the agent of each of its accounts needs.
pub async fn found(
    client: &Client,
    work_dir: &Path,
) -> Result<Vec<(Client, muster_agent::Settings)>> {
    for (name, description) in [
        (INVOICES, "Sample data: invoices from the accounts mailbox."),
        (ORDERS, "Sample data: orders from the web shop."),
        (REMINDERS, "Sample data: overdue customers, mailed in batches."),
    ] {
        let queue = json!({
            "name": name, "description": description, "unique_references": true,
            "max_attempts": 3, "retry_delay_ms": 10_000, "retention_ms": A_DAY_MS,
        });
        create(client.post(path!["queues"]).json(&queue)).await?;
    }
    for manifest in MANIFESTS {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join(MANIFEST_FILE), manifest)?;
        create(client.post(path!["robots"]).bytes(muster_agent::pack(folder.path())?)).await?;
    }
    let mut agents = Vec::new();
    for (group, accounts) in ACCOUNTS {
        create(client.post(path!["host-groups"]).json(&json!({ "name": group }))).await?;
        let request = client.post(path!["host-groups", group, "agent-keys"]);
        let key: AgentKey = request.json(&json!({ "name": "Demo" })).send().await?;
        let agent = client.with_token(key.token.unwrap_or_default().into());
        agents.extend(accounts.iter().map(|&(account, slots, gui)| {
            let (work_dir, account) = (work_dir.join(account), account.to_owned());
            (agent.clone(), muster_agent::Settings { account, slots, gui, work_dir })
        }));
    }
    for condition in [
        json!({
            "name": "Post supplier invoices", "queue": INVOICES, "robot": "Post invoices",
            "host_group": FINANCE, "first_launch": 10, "additional_launch": 12, "max_instances": 4,
        }),
        json!({
            "name": "Enter web orders", "queue": ORDERS, "robot": "Enter orders",
            "host_group": WAREHOUSE, "first_launch": 3, "additional_launch": 4, "max_instances": 2,
        }),
        json!({
            "name": "Mail reminders in batches", "queue": REMINDERS, "robot": "Send reminders",
            "host_group": FINANCE, "first_launch": 25, "max_instances": 1, "longest_wait_ms": 600_000,
        }),
    ] {
        create(client.post(path!["launch-conditions"]).json(&condition)).await?;
    }
    let schedule = json!({
        "name": "Mail the day's last reminders", "cron": "0 16 * * 1-5", "time_zone": "Europe/Berlin",
        "queue": REMINDERS, "robot": "Send reminders", "host_group": FINANCE,
    });
    create(client.post(path!["schedules"]).json(&schedule)).await?;
    Ok(agents)
}

async fn create(request: Request) -> Result<()> {
    match request.done().await {
        Err(refusal) if matches!(refusal.code, Code::DuplicateName | Code::Conflict) => Ok(()),
        created => Ok(created?),
    }
}
