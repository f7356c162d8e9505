//! `muster user`: for whoever is at the server's machine, whether or not the server runs.

use anyhow::Result;
use muster_engine::Engine;
use muster_model::access::Role;
use muster_model::people::DEFAULT_WORKSPACE;
use secrecy::SecretString;

use super::storage::StorageOptions;
use crate::{prompt, signals, values};

/// Add users, and give them tokens and passwords, on the server's machine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  muster user add ada --role admin --full-name 'Ada Lovelace' --password-stdin < password.txt
  muster user password ada
  export MUSTER_TOKEN=$(muster user token ada)")]
pub struct User {
    #[command(subcommand)]
    action: Action,
    /// The workspace in which the role or the token holds
    #[arg(long, global = true, env = "MUSTER_WORKSPACE", default_value = DEFAULT_WORKSPACE)]
    workspace: String,
    #[command(flatten)]
    storage: StorageOptions,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a user, who without a password can hold tokens but cannot sign in
    Add {
        name: String,
        #[arg(long, value_parser = values::word::<Role>())]
        role: Role,
        #[arg(long, value_name = "TEXT")]
        full_name: Option<String>,
        /// Read a password from standard input
        #[arg(long)]
        password_stdin: bool,
    },
    /// Print a new personal token, and nothing else
    Token { name: String },
    /// Set a user's password, which is asked for or read from standard input
    Password {
        name: String,
        /// Accepted for symmetry with `add`
        #[arg(long, hide = true)]
        password_stdin: bool,
    },
}

impl User {
    pub async fn run(self) -> Result<()> {
        let password = match self.action {
            Action::Add { password_stdin: true, .. } | Action::Password { .. } => {
                Some(prompt::secret("Password")?.into())
            }
            _ => None,
        };
        // It is over in a moment, and an interruption would leave the private Postgres running.
        signals::stop_requested()?;
        let storage = self.storage.open(|_| {}).await?;
        let engine = storage.engine.clone();
        storage.during(self.action.run(&engine, &self.workspace, password)).await
    }
}

impl Action {
    async fn run(
        self,
        engine: &Engine,
        workspace: &str,
        password: Option<SecretString>,
    ) -> Result<()> {
        let local = engine.local(workspace).await?;
        match self {
            Self::Add { name, role, full_name, .. } => {
                local.add_user(&name, role, full_name.as_deref(), password).await?;
                eprintln!("Added {name} to the workspace {workspace}, as {role}.");
            }
            Self::Password { name, .. } => {
                local.set_password(&name, password.unwrap_or_default()).await?;
                eprintln!("Set the password of {name}.");
            }
            Self::Token { name } => println!("{}", local.token(&name).await?),
        }
        Ok(())
    }
}
