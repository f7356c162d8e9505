//! Where a server keeps things: its data folder, its database and its master key.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use muster_engine::{Engine, MasterKey, Settings};
use muster_local_postgres::LocalPostgres;
use secrecy::SecretString;
use tokio::task::spawn_blocking;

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

impl StorageOptions {
    pub async fn open(self, adjust: impl FnOnce(&mut Settings)) -> Result<Storage> {
        let data_dir = || match &self.data_dir {
            Some(given) => private_folder(given),
            None => private_folder(&default_data_dir("muster")?),
        };
        let key_file = match &self.master_key_file {
            Some(given) => given.clone(),
            None => data_dir()?.join("master.key"),
        };
        let master_key = MasterKey::load_or_create(&key_file).map_err(|cause| {
            anyhow!("Cannot use the master key in {}: {cause}.", key_file.display())
        })?;
        let (url, private) = match &self.database_url {
            Some(url) => (url.clone(), None),
            None => {
                let (folder, programs) = (data_dir()?, self.postgres_bin);
                let open = move || LocalPostgres::open(&folder, programs.as_deref());
                let private = spawn_blocking(open).await??;
                (private.url().into(), Some(Arc::new(private)))
            }
        };
        let mut settings = Settings::new(url, master_key);
        adjust(&mut settings);
        Ok(Storage { engine: Engine::start(settings).await?, private })
    }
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
