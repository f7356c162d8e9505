//! `muster vault`.

use anyhow::Result;
use muster_client::path;
use muster_model::Json;
use muster_model::access::{Grantee, GranteeKind};
use muster_model::vault::{NewVaultEntry, Secret, VaultChange, VaultEntry, VaultKind};
use serde_json::json;

use super::output::{Row, local_time, unquoted};
use super::session::Session;
use crate::{prompt, values};

pub const EXAMPLES: &str = "Examples:
  muster vault add erp-login --username robot < password.txt
  muster vault grant erp-login robot invoices
  password=$(muster vault read erp-login --field value.password)";

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the entries, without their values
    List,
    /// Store a secret, which is read from standard input
    Add {
        name: String,
        /// Make it a login, whose password is the secret
        #[arg(long)]
        username: Option<String>,
    },
    /// Let a robot, a user or a service account read an entry
    Grant {
        name: String,
        #[arg(value_parser = values::word::<GranteeKind>())]
        kind: GranteeKind,
        grantee: String,
    },
    /// In a run: print a secret
    Read { name: String },
    /// Delete an entry
    Delete { name: String },
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = &session.client;
        match self {
            Self::List => session.list::<VaultEntry>(client.get(path!["vault"]), None).await,
            Self::Add { name, username } => {
                let secret = prompt::secret("Secret")?;
                let (kind, value) = match username {
                    Some(name) => {
                        (VaultKind::Login, json!({ "username": name, "password": secret }))
                    }
                    None => (VaultKind::Text, json!(secret)),
                };
                let done = format!("Stored {name}.");
                let value = Some(Json::from_value(&value)?);
                let entry = NewVaultEntry { name, kind, value, grants: None };
                session.change(client.post(path!["vault"]).json(&entry), &done).await
            }
            Self::Grant { name, kind, grantee } => {
                let VaultEntry { mut grants, revision, .. } =
                    client.get(path!["vault", name]).send().await?;
                let done = format!("{grantee} may read {name}.");
                grants.push(Grantee { kind, name: grantee });
                let change =
                    VaultChange { value: None, grants: Some(grants), revision: Some(revision) };
                session.change(client.patch(path!["vault", name]).json(&change), &done).await
            }
            Self::Read { name } => {
                let secret: Secret = client.get(path!["vault", name, "value"]).send().await?;
                session.output.essence(&secret, unquoted(&secret.value))
            }
            Self::Delete { name } => {
                let done = format!("Deleted {name}.");
                session.change(client.delete(path!["vault", name]), &done).await
            }
        }
    }
}

impl Row for VaultEntry {
    const COLUMNS: &[&str] = &["ENTRY", "KIND", "GRANTED TO", "UPDATED"];

    fn cells(&self) -> Vec<String> {
        let grantees: Vec<_> = self.grants.iter().map(|grantee| grantee.name.as_str()).collect();
        vec![
            self.name.clone(),
            self.kind.to_string(),
            grantees.join(", "),
            local_time(self.updated_at),
        ]
    }
}
