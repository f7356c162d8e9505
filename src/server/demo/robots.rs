//! The sample robots. They are real processes that use the API like any other, but their work is
//! a pause. Being part of this program, they need no interpreter on the machine.

use std::time::Duration;

use anyhow::{Result, bail};
use muster_client::{Client, path};
use muster_model::items::Item;
use muster_model::locks::Acquired;
use muster_model::search::Taken;
use serde_json::{Value, json};

use crate::remote::Connection;

/// The warehouse's program has one licence, so its robots take turns.
const WAREHOUSE_LOGIN: &str = "Warehouse program login";

#[derive(clap::Args)]
pub struct SampleRobot {
    job: Job,
    #[arg(long, env = "MUSTER_QUEUE")]
    queue: String,
    #[arg(long, env = "MUSTER_INPUTS", value_parser = |text: &str| text.parse::<Value>())]
    inputs: Value,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Job {
    Invoices,
    Orders,
    Reminders,
}

enum Outcome {
    Done(Value),
    Business(String),
    Technical(&'static str),
}

struct Work<'a> {
    client: &'a Client,
    item: Item,
    data: Value,
    /// Decides which items go wrong.
    number: u64,
}

impl SampleRobot {
    pub async fn run(self) -> Result<()> {
        let client = &self.connection.client()?;
        let claim = client.post(path!["queues", self.queue, "claim"]);
        while let Some(item) = claim.clone().send::<Taken>().await?.items.pop() {
            let data: Value = serde_json::from_str(item.data.as_str()).unwrap_or_default();
            let work = Work { client, item, number: data["number"].as_u64().unwrap_or(1), data };
            let outcome = match self.job {
                Job::Invoices => work.post_invoice(self.inputs["approval_limit"].as_f64()).await?,
                Job::Orders => work.enter_order().await?,
                Job::Reminders => work.send_reminder().await?,
            };
            work.report(outcome).await?;
        }
        println!("Nothing more to do.");
        Ok(())
    }
}

impl Work<'_> {
    async fn post_invoice(&self, approval_limit: Option<f64>) -> Result<Outcome> {
        self.step("Matching the purchase order", 400).await?;
        if self.data["purchase_order"].is_null() {
            return Ok(Outcome::Business("The invoice names no purchase order.".to_owned()));
        }
        if let Some(limit) =
            approval_limit.filter(|&limit| self.data["amount"].as_f64() > Some(limit))
        {
            return Ok(Outcome::Business(format!("Amounts above {limit} need approval.")));
        }
        self.step("Posting to the ledger", 500).await?;
        match self.item.attempt {
            1 if self.number % 29 == 12 => return Ok(Outcome::Technical("The ledger timed out.")),
            // Nobody knows whether this one was posted, so Muster leaves it to a person.
            1 if self.number % 400 == 24 => bail!("The ledger's window closed while posting."),
            _ => {}
        }
        let document = format!("AP-{}", 880_000 + self.number);
        println!("Posted the invoice from {} as {document}.", self.text("supplier"));
        Ok(Outcome::Done(json!({ "ledger_document": document })))
    }

    async fn enter_order(&self) -> Result<Outcome> {
        self.step("Checking the stock", 900).await?;
        if self.number % 19 == 6 {
            return Ok(Outcome::Business("The article is out of stock.".to_owned()));
        }
        let request = self.client.post(path!["locks", "acquire"]);
        let request = request.json(&json!({ "name": WAREHOUSE_LOGIN, "timeout_ms": 20_000 }));
        let Some(fence) = request.send::<Acquired>().await?.fence else {
            return Ok(Outcome::Technical("The warehouse program was in use."));
        };
        self.step("Typing the order", 1_500).await?;
        let release = json!({ "name": WAREHOUSE_LOGIN, "fence": fence });
        self.client.post(path!["locks", "release"]).json(&release).done().await?;
        println!("Entered the order of {}.", self.text("customer"));
        Ok(Outcome::Done(json!({ "picking_list": 4_200 + self.number })))
    }

    async fn send_reminder(&self) -> Result<Outcome> {
        self.step("Writing the mail", 300).await?;
        println!("Reminded {}.", self.text("customer"));
        Ok(Outcome::Done(Value::Null))
    }

    fn text(&self, field: &str) -> &str {
        self.data[field].as_str().unwrap_or("someone")
    }

    async fn step(&self, text: &str, milliseconds: u64) -> Result<()> {
        self.send("progress", json!({ "text": text })).await?;
        tokio::time::sleep(Duration::from_millis(milliseconds + self.number * 37 % 200)).await;
        Ok(())
    }

    async fn report(&self, outcome: Outcome) -> Result<()> {
        let (what, body) = match outcome {
            Outcome::Done(output) => ("complete", json!({ "output": output })),
            Outcome::Business(why) => ("fail", json!({ "kind": "business", "message": why })),
            Outcome::Technical(why) => ("fail", json!({ "kind": "technical", "message": why })),
        };
        self.send(what, body).await
    }

    async fn send(&self, what: &str, mut body: Value) -> Result<()> {
        body["attempt"] = self.item.attempt.into();
        Ok(self.client.post(path!["items", self.item.id, what]).json(&body).done().await?)
    }
}
