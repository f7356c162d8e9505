//! `muster queue`.

use anyhow::Result;
use muster_client::path;
use muster_model::Json;
use muster_model::queues::{Confirmation, FreeReference, OnLostRun, Queue, QueueChange};

use super::output::Row;
use super::session::Session;
use crate::values::{self, OrNone, or_none};

pub const EXAMPLES: &str = "Examples:
  muster queue create invoices --max-attempts 3 --retry-delay 5m --unique-references
  muster queue change invoices --retention 90d --schema @invoice.schema.json
  muster queue show invoices --field counts.ready";

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the queues, with their counts
    List,
    /// Show a queue's settings and counts
    Show { name: String },
    /// Create a queue
    Create {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change the settings that are given
    Change {
        name: String,
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        /// Also give the queue's attempts to the waiting items that have fewer
        #[arg(long)]
        apply_to_waiting: bool,
        /// Even if it deletes items at once, or forgets the references of deleted ones
        #[arg(long)]
        confirm: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Hand out no items, and let no launch condition start a robot; adds and running robots go on
    Pause { name: String },
    /// End a pause
    Resume { name: String },
    /// Let the unique reference of an item that is gone be added again, and its work be repeated
    FreeReference {
        name: String,
        reference: String,
        /// Why, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Delete a queue and its items
    Delete {
        name: String,
        /// Even if it has unfinished items or launch conditions, which go with it, or schedules, which are disabled
        #[arg(long)]
        confirm: bool,
    },
}

#[derive(clap::Args)]
pub struct Settings {
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The attempts that an item gets
    #[arg(long, value_name = "N")]
    max_attempts: Option<i32>,
    /// How long an item rests after a technical failure
    #[arg(long, value_name = "DURATION", value_parser = values::duration_ms)]
    retry_delay: Option<i64>,
    /// What becomes of an item whose run ends without reporting on it
    #[arg(long, value_parser = values::word::<OnLostRun>())]
    on_lost_run: Option<OnLostRun>,
    /// Refuse an item whose reference was used before
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    unique_references: Option<bool>,
    /// The JSON Schema of items' data: JSON, @FILE or `none`
    #[arg(long, value_name = "JSON", value_parser = or_none(values::json))]
    schema: Option<OrNone<Json>>,
    /// How long processed items are kept, or `none` for no limit
    #[arg(long, value_name = "DURATION", value_parser = or_none(values::duration_ms))]
    retention: Option<OrNone<i64>>,
    /// The vault key under which content is stored
    #[arg(long, value_name = "NAME")]
    encryption_key: Option<String>,
}

impl Settings {
    fn named(self, name: Option<String>) -> QueueChange {
        QueueChange {
            name,
            description: self.description,
            max_attempts: self.max_attempts,
            retry_delay_ms: self.retry_delay,
            on_lost_run: self.on_lost_run,
            unique_references: self.unique_references,
            schema: self.schema.map(|schema| schema.0),
            retention_ms: self.retention.map(|retention| retention.0),
            encryption_key: self.encryption_key.map(Some),
            ..QueueChange::default()
        }
    }
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = &session.client;
        let patch = |name: &str, change| client.patch(path!["queues", name]).json(&change);
        let paused = |paused| QueueChange { paused: Some(paused), ..QueueChange::default() };
        let (request, done) = match self {
            Self::List => return session.list::<Queue>(client.get(path!["queues"]), None).await,
            Self::Show { name } => return session.show(client.get(path!["queues", name])).await,
            Self::Create { name, settings } => {
                let done = format!("Created the queue {name}.");
                (client.post(path!["queues"]).json(&settings.named(Some(name))), done)
            }
            Self::Change { name, rename, apply_to_waiting, confirm, settings } => {
                let confirm = Some(confirm);
                let change = QueueChange { apply_to_waiting, confirm, ..settings.named(rename) };
                let changed = patch(&name, change.clone()).send::<Queue>().await;
                let queue = changed.map_err(|refusal| naming_the_option(refusal.into()))?;
                let done =
                    format!("Changed the queue {name}.{}", on_waiting_items(&change, &queue));
                return session.output.result(&queue, &done);
            }
            Self::Pause { name } => {
                let done = format!("Paused the queue {name}. {}", Queue::WHILE_PAUSED);
                (patch(&name, paused(true)), done)
            }
            Self::Resume { name } => {
                (patch(&name, paused(false)), format!("Resumed the queue {name}."))
            }
            Self::FreeReference { name, reference, reason } => {
                let done = format!("Freed the reference “{reference}”. It can be added again.");
                let query = FreeReference { reference, reason, queue_id: None };
                (client.delete(path!["queues", name, "references"]).query(&query), done)
            }
            Self::Delete { name, confirm } => {
                let request = client.delete(path!["queues", name]).query(&Confirmation { confirm });
                (request, format!("Deleted the queue {name}."))
            }
        };
        session.change(request, &done).await.map_err(naming_the_option)
    }
}

/// What a change of attempts means for the items that were added before it.
fn on_waiting_items(change: &QueueChange, queue: &Queue) -> String {
    let (waiting, attempts) = (queue.counts.new, queue.max_attempts);
    match change {
        _ if waiting == 0 => String::new(),
        QueueChange { apply_to_waiting: true, .. } => {
            let noun = if attempts == 1 { "attempt" } else { "attempts" };
            format!(" Each waiting item now has at least {attempts} {noun}.")
        }
        QueueChange { max_attempts: Some(2..), .. } => format!(
            " Its waiting items ({waiting}) keep the attempts that they have. To raise them to {attempts}, repeat this with --apply-to-waiting."
        ),
        _ => String::new(),
    }
}

/// The server words its advice for those who call the API.
fn naming_the_option(mut error: anyhow::Error) -> anyhow::Error {
    if let Some(refusal) = error.downcast_mut::<muster_model::Error>() {
        refusal.detail = refusal.detail.replace("Confirm (confirm=true)", "Add --confirm");
    }
    error
}

impl Row for Queue {
    const COLUMNS: &[&str] =
        &["QUEUE", "READY", "NEW", "IN PROGRESS", "PROCESSED", "FAILED", "ABANDONED"];

    fn cells(&self) -> Vec<String> {
        let name = format!("{}{}", self.name, if self.paused { " (paused)" } else { "" });
        let of = self.counts;
        let counts = [of.ready, of.new, of.in_progress, of.processed, of.failed, of.abandoned];
        [name].into_iter().chain(counts.map(|count| count.to_string())).collect()
    }
}
