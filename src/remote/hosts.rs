//! `muster host`.

use anyhow::Result;
use muster_client::path;
use muster_model::AccountId;
use muster_model::hosts::{Account, AccountChange, AgentKey, HostGroup, HostGroupChange};

use super::output::Row;
use super::session::Session;

pub const EXAMPLES: &str = "Examples:
  muster host create-group back-office
  MUSTER_TOKEN=$(muster host key back-office) muster agent --account robot-1
  muster host accounts";

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the host groups
    Groups,
    /// Create a host group
    CreateGroup { name: String },
    /// Print a new key with which agents join a host group
    Key { group: String },
    /// List the accounts that agents serve
    Accounts,
    /// Ask an account's runs to stop, and give it no more
    Drain {
        account: AccountId,
        /// Give it runs again
        #[arg(long)]
        undo: bool,
    },
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = &session.client;
        match self {
            Self::Groups => session.list::<HostGroup>(client.get(path!["host-groups"]), None).await,
            Self::CreateGroup { name } => {
                let done = format!("Created the host group {name}.");
                let group = HostGroupChange { name: Some(name), ..HostGroupChange::default() };
                session.change(client.post(path!["host-groups"]).json(&group), &done).await
            }
            Self::Key { group } => {
                let key: AgentKey =
                    client.post(path!["host-groups", group, "agent-keys"]).send().await?;
                session.output.essence(&key, key.token.as_deref().unwrap_or_default())
            }
            Self::Accounts => session.list::<Account>(client.get(path!["accounts"]), None).await,
            Self::Drain { account, undo } => {
                let request = client.patch(path!["accounts", account]);
                let done =
                    if undo { "The account takes runs again." } else { "The account is draining." };
                session.change(request.json(&AccountChange { draining: !undo }), done).await
            }
        }
    }
}

impl Row for HostGroup {
    const COLUMNS: &[&str] = &["HOST GROUP", "ACCOUNTS", "ONLINE"];

    fn cells(&self) -> Vec<String> {
        vec![self.name.clone(), self.accounts.to_string(), self.accounts_online.to_string()]
    }
}

impl Row for Account {
    const COLUMNS: &[&str] = &["ID", "ACCOUNT", "HOST", "HOST GROUP", "STATE", "SLOTS", "GUI"];

    fn cells(&self) -> Vec<String> {
        let state = match (self.online, self.draining) {
            (false, _) => "offline",
            (true, true) => "draining",
            (true, false) => "online",
        };
        vec![
            self.id.to_string(),
            self.name.clone(),
            self.host.clone(),
            self.host_group.clone(),
            state.to_owned(),
            format!("{}/{}", self.busy, self.slots),
            if self.gui { "yes" } else { "no" }.to_owned(),
        ]
    }
}
