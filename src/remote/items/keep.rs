//! Adding items and looking after them.

use anyhow::Result;
use muster_client::{Client, Request, path};
use muster_model::items::{
    DataEdit, Event, Item, ItemChange, LockKind, LockOptions, NewItem, Resolve, Status,
};
use muster_model::queues::{Reference, ReferenceQuery};
use muster_model::{Code, DateTime, Error, Json, Wait};

use super::{Handle, content};
use crate::remote::output::{Row, local_time};
use crate::remote::session::{Session, is_in_run};
use crate::values::{self, OrNone, or_none};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Add an item, and print its id
    Add {
        queue: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Show an item
    Show {
        item: Handle,
        #[command(flatten)]
        locks: PastLocks,
    },
    /// List what has happened to an item, and who did it
    History { item: Handle },
    /// Change the fields that are given; `none` clears a time
    Edit {
        item: Handle,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        locks: PastLocks,
    },
    /// Delete an item
    Delete {
        item: Handle,
        /// Let its unique reference be added again, even if its work may have been done
        #[arg(long)]
        free_reference: bool,
        #[command(flatten)]
        locks: PastLocks,
    },
    /// Make a failed or abandoned item new, with the attempts that remain and at least one
    Retry { item: Handle },
    /// Settle a failed or abandoned item, as `processed` or `failed`
    Resolve {
        item: Handle,
        #[arg(value_parser = values::word::<Status>(), hide_possible_values = true)]
        status: Status,
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Deny others reading or writing an item
    Lock {
        item: Handle,
        #[arg(value_parser = values::word::<LockKind>())]
        kind: LockKind,
        /// Keep the lock until then, even past the end of the run
        #[arg(long, value_name = "TIME", value_parser = values::time)]
        until: Option<DateTime>,
        #[command(flatten)]
        locks: PastLocks,
    },
    /// Remove an item's read or write lock
    Unlock {
        item: Handle,
        #[arg(value_parser = values::word::<LockKind>())]
        kind: LockKind,
        #[command(flatten)]
        locks: PastLocks,
    },
}

#[derive(clap::Args)]
pub struct Fields {
    /// The item's data: JSON, @FILE, or - for standard input
    #[arg(value_parser = values::json)]
    data: Option<Json>,
    /// Set one field of the data to a text, which needs no quoting; may be repeated
    #[arg(long, value_name = "NAME=TEXT", value_parser = values::pair, conflicts_with = "data")]
    set: Vec<(String, String)>,
    /// Your own name for the item, such as an invoice's number
    #[arg(long, value_name = "TEXT")]
    reference: Option<String>,
    /// May be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// low, normal, high, or any whole number; higher goes first
    #[arg(long, value_parser = values::priority, allow_negative_numbers = true)]
    priority: Option<i32>,
    /// When it falls due: a time with its zone, or one like +2h
    #[arg(long, value_name = "TIME", value_parser = or_none(values::time))]
    not_before: Option<OrNone<DateTime>>,
    /// Among items of one priority, the earliest deadline goes first
    #[arg(long, value_name = "TIME", value_parser = or_none(values::time))]
    deadline: Option<OrNone<DateTime>>,
    /// [default: the queue's]
    #[arg(long, value_name = "N")]
    max_attempts: Option<i32>,
}

/// How to meet someone else's lock.
#[derive(clap::Args)]
pub struct PastLocks {
    /// How long to wait for someone else's lock to go, or `forever`
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = values::wait)]
    #[arg(allow_negative_numbers = true)]
    timeout: Wait,
    /// Overrule someone else's lock; only for people
    #[arg(long)]
    force: bool,
    /// Why, for the item's history and the audit log
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl PastLocks {
    async fn send(self, session: &Session, request: impl Fn(&Client) -> Request) -> Result<Json> {
        let Self { timeout, force, reason } = self;
        let request = |client: &Client, timeout_ms| {
            let reason = reason.clone();
            request(client).query(&LockOptions { timeout_ms, force, reason, ..Default::default() })
        };
        let is_final = |answer: &muster_model::Result<Json>| {
            !answer.as_ref().is_err_and(|refusal| refusal.code == Code::Locked)
        };
        session.wait(timeout, request, is_final).await
    }
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (client, output) = (&session.client, &session.output);
        let (answer, done, Handle { id, .. }) = match self {
            Self::Add { queue, fields } => {
                let request = client.post(path!["queues", queue, "items"]);
                let item: Item = request.json(&fields.into_new()?).send().await?;
                return output.essence(&item, item.id);
            }
            Self::Show { item, locks } => {
                let get = |client: &Client| client.get(path!["items", item.id]);
                return output.object(&locks.send(session, get).await?);
            }
            Self::History { item } => {
                let request = client.get(path!["items", item.id, "history"]);
                return session.list::<Event>(request, None).await;
            }
            Self::Edit { item, fields, locks } => {
                let change = fields.into_change()?;
                if change == ItemChange::default() {
                    return Err(Error::invalid("set", "Say what to change. See --help.").into());
                }
                let patch = |client: &Client| client.patch(path!["items", item.id]).json(&change);
                (locks.send(session, patch).await?, "Changed", item)
            }
            Self::Delete { item, free_reference, locks } => {
                let query = [("free_reference", free_reference.then_some(true))];
                let delete = |client: &Client| client.delete(path!["items", item.id]).query(&query);
                // Only the message needs it, so the deletion goes on without.
                let before = client.get(path!["items", item.id]).send::<Item>().await.ok();
                let answer = locks.send(session, delete).await?;
                let kept = on_kept_reference(client, before).await.unwrap_or_default();
                return output.result(&answer, &format!("Deleted item {}.{kept}", item.id));
            }
            Self::Retry { item } => {
                let item: Item = client.post(path!["items", item.id, "retry"]).send().await?;
                let (left, all) = (item.attempts_after_retry(), item.max_attempts);
                let done =
                    format!("Item {} is new again. Attempts left: {left} of {all}.", item.id);
                return output.result(&item, &done);
            }
            Self::Resolve { item, status, note } => {
                let request = client.post(path!["items", item.id, "resolve"]);
                (request.json(&Resolve { status, note }).send().await?, "Resolved", item)
            }
            Self::Lock { item, kind, until, locks } => {
                let put = |client: &Client| {
                    client.put(path!["items", item.id, "locks", kind]).query(&[("until", until)])
                };
                let item: Item = serde_json::from_str(locks.send(session, put).await?.as_str())?;
                let warning =
                    item.read_lock_warning().filter(|_| kind == LockKind::Read && !is_in_run());
                let done = format!("Locked item {}. {}", item.id, warning.unwrap_or_default());
                return output.result(&item, done.trim_end());
            }
            Self::Unlock { item, kind, locks } => {
                let delete =
                    |client: &Client| client.delete(path!["items", item.id, "locks", kind]);
                (locks.send(session, delete).await?, "Unlocked", item)
            }
        };
        output.result(&answer, &format!("{done} item {id}."))
    }
}

/// What to add to the news of a deletion, if the queue has kept the item's reference.
async fn on_kept_reference(client: &Client, deleted: Option<Item>) -> Option<String> {
    let Item { queue, reference, .. } = deleted?;
    let query = ReferenceQuery { reference: reference? };
    let request = client.get(path!["queues", queue, "references"]).query(&query);
    let Reference { reference, kept, .. } = request.send().await.ok()?;
    kept.then(|| {
        format!(
            " Its work may have been done, so the reference “{reference}” stays taken. To add it again, \
             first use `muster queue free-reference`."
        )
    })
}

impl Fields {
    fn into_change(self) -> Result<ItemChange> {
        let field =
            |(name, text): (String, String)| Json::from_value(&text).map(|text| (name, text));
        Ok(ItemChange {
            data: self.data,
            set: self.set.into_iter().map(field).collect::<Result<_, _>>()?,
            reference: self.reference.map(Some),
            tags: self.tags,
            priority: self.priority,
            not_before: self.not_before.map(|time| time.0),
            deadline: self.deadline.map(|time| time.0),
            max_attempts: self.max_attempts,
            revision: None,
        })
    }

    fn into_new(self) -> Result<NewItem> {
        let whole = Self { data: content(self.data, self.set)?, set: Vec::new(), ..self };
        let given = whole.into_change()?;
        Ok(NewItem {
            data: given.data.unwrap_or_default(),
            reference: given.reference.flatten(),
            tags: given.tags.unwrap_or_default(),
            priority: given.priority,
            not_before: given.not_before.flatten(),
            deadline: given.deadline.flatten(),
            max_attempts: given.max_attempts,
            progress: None,
        })
    }
}

impl Row for Event {
    const COLUMNS: &[&str] = &["TIME", "EVENT", "BY", "ATTEMPT", "DETAIL"];

    fn cells(&self) -> Vec<String> {
        let differences = self.edit.iter().flat_map(DataEdit::differences);
        let detail = self.detail.clone().into_iter().chain(differences.map(|it| it.to_string()));
        vec![
            local_time(self.at),
            self.kind.to_string(),
            self.actor.to_string(),
            self.attempt.map(|attempt| attempt.to_string()).unwrap_or_default(),
            Vec::from_iter(detail).join("; "),
        ]
    }
}
