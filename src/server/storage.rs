//! Where a server keeps things: its data folder, its database and its master key.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use muster_engine::{Engine, MasterKey, Settings, StartError};
use muster_local_postgres::LocalPostgres;
use secrecy::SecretString;
use tokio::task::spawn_blocking;

pub const FIND_KEY: &str = "put that key there, or name its file with --master-key-file.";
const WATCH_POSTGRES: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "Storage")]
pub struct StorageOptions {
    /// Holds the private Postgres and the master key [default: ~/.local/share/muster, or for root
    /// /var/lib/muster]
    #[arg(long, global = true, env = "MUSTER_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Use this Postgres (15 or later), and run no private one
    #[arg(
        long,
        global = true,
        env = "MUSTER_DATABASE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    pub database_url: Option<SecretString>,
    /// Holds the key that seals the vault, and is created if absent [default: master.key in the
    /// data folder]
    #[arg(long, global = true, env = "MUSTER_MASTER_KEY_FILE", value_name = "FILE")]
    pub master_key_file: Option<PathBuf>,
    /// Holds the `postgres` and `initdb` programs [default: the PATH, then the usual places]
    #[arg(long, global = true, env = "MUSTER_POSTGRES_BIN", value_name = "DIR")]
    pub postgres_bin: Option<PathBuf>,
}

/// An engine on its database.
pub struct Storage {
    pub engine: Engine,
    private: Option<Arc<LocalPostgres>>,
}

/// A database that is running, on which nothing is open yet.
pub struct Database {
    pub url: SecretString,
    private: Option<Arc<LocalPostgres>>,
}

impl StorageOptions {
    pub async fn open(self, adjust: impl FnOnce(&mut Settings)) -> Result<Storage> {
        let key_file = self.key_file()?;
        let is_new = !key_file.exists();
        let master_key = MasterKey::load_or_create(&key_file).map_err(unusable(&key_file))?;
        let Database { url, private } = self.database().await?;
        let mut settings = Settings::new(url, master_key);
        adjust(&mut settings);
        let place = key_file.display();
        match Engine::start(settings).await {
            // Left there, the new key would be taken for the lost one.
            Err(StartError::WrongKey) if is_new => {
                std::fs::remove_file(&key_file)?;
                bail!("This database was made with a master key that is not in {place}: {FIND_KEY}")
            }
            Err(StartError::WrongKey) => {
                bail!(
                    "The master key in {place} is not the one that this database was made with: {FIND_KEY}"
                )
            }
            engine => Ok(Storage { engine: engine?, private }),
        }
    }

    pub fn key_file(&self) -> Result<PathBuf> {
        match &self.master_key_file {
            Some(given) => Ok(given.clone()),
            None => Ok(self.data_dir()?.join("master.key")),
        }
    }

    /// Whether there is a database already, so that opening it would create none.
    pub fn has_database(&self) -> Result<bool> {
        Ok(self.database_url.is_some() || LocalPostgres::exists_in(&self.named_data_dir()?))
    }

    pub async fn database(&self) -> Result<Database> {
        if let Some(url) = &self.database_url {
            return Ok(Database { url: url.clone(), private: None });
        }
        let (folder, programs) = (self.data_dir()?, self.postgres_bin.clone());
        let open = move || LocalPostgres::open(&folder, programs.as_deref());
        let private = spawn_blocking(open).await??;
        Ok(Database { url: private.url().into(), private: Some(Arc::new(private)) })
    }

    pub fn named_data_dir(&self) -> Result<PathBuf> {
        self.data_dir.clone().map_or_else(|| default_data_dir("muster"), Ok)
    }

    fn data_dir(&self) -> Result<PathBuf> {
        private_folder(&self.named_data_dir()?)
    }
}

pub fn unusable(key_file: &Path) -> impl FnOnce(std::io::Error) -> anyhow::Error {
    move |cause| anyhow!("Cannot use the master key in {}: {cause}.", key_file.display())
}

impl Storage {
    /// Does `work`, restarting the private Postgres should it die meanwhile, then closes.
    pub async fn during<T>(self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let outcome = loop {
            match tokio::time::timeout(WATCH_POSTGRES, &mut work).await {
                Ok(outcome) => break outcome,
                Err(_) => self.revive().await,
            }
        };
        self.engine.close().await;
        outcome
    }

    async fn revive(&self) {
        let Some(private) = self.private.clone() else { return };
        if let Ok(Err(cause)) = spawn_blocking(move || private.revive()).await {
            tracing::error!("{cause}");
        }
    }
}

/// Where the system keeps the data of a program called `name`.
pub fn default_data_dir(name: &str) -> Result<PathBuf> {
    if nix::unistd::geteuid().is_root() {
        return Ok(Path::new("/var/lib").join(name));
    }
    let home = directories::BaseDirs::new();
    Ok(home.context("You have no home folder, so give a --data-dir.")?.data_local_dir().join(name))
}

/// The folder, created for its owner alone if there is none.
pub fn private_folder(path: &Path) -> Result<PathBuf> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created
        .and_then(|()| path.canonicalize())
        .map_err(|cause| anyhow!("Cannot use {} as the data folder: {cause}.", path.display()))
}
