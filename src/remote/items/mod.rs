//! `muster item`.

mod files;
mod find;
mod import;
mod keep;
mod transfer;
mod work;

use std::process::ExitCode;
use std::str::FromStr;

use anyhow::Result;
use muster_model::{ItemId, Json};

use super::session::Session;

pub const EXAMPLES: &str = r#"Examples:
  muster item add invoices '{"amount": 120}' --reference INV-1 --priority high
  muster item import invoices march.xlsx
  muster item list invoices --status failed --updated-from -1d

A shell robot:
  while item=$(muster item claim); do
    amount=$(muster item show "$item" --field data.amount)
    muster item complete "$item" --set paid="$amount"
  done"#;

#[derive(clap::Subcommand)]
pub enum Action {
    #[command(flatten)]
    Keep(keep::Action),
    #[command(flatten)]
    Find(find::Action),
    #[command(flatten)]
    Work(work::Action),
    #[command(flatten)]
    Files(files::Action),
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<ExitCode> {
        match self {
            Self::Keep(action) => action.run(session).await?,
            Self::Find(action) => return action.run(session).await,
            Self::Work(action) => action.run(session).await?,
            Self::Files(action) => action.run(session).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// An id, or the `ID:ATTEMPT` that `claim` prints.
#[derive(Clone, Copy)]
pub struct Handle {
    id: ItemId,
    attempt: Option<i32>,
}

impl FromStr for Handle {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, attempt) = text.split_once(':').map_or((text, None), |(id, of)| (id, Some(of)));
        match (id.parse(), attempt.map(str::parse).transpose()) {
            (Ok(id), Ok(attempt)) => Ok(Self { id, attempt }),
            _ => Err("give an item's id, or the ID:ATTEMPT that `muster item claim` printed"),
        }
    }
}

/// The object that `--set` builds, or else the JSON that was given whole.
fn content(whole: Option<Json>, fields: Vec<(String, String)>) -> Result<Option<Json>> {
    if fields.is_empty() {
        return Ok(whole);
    }
    Ok(Some(Json::from_value(&indexmap::IndexMap::<_, _>::from_iter(fields))?))
}
