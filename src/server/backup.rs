//! `muster backup` and `muster restore`.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use muster_engine::{MasterKey, backup};
use tempfile::NamedTempFile;

use super::storage::{FIND_KEY, StorageOptions, unusable};
use crate::signals;

const INTERRUPTED: &str = "Stopped as asked, with nothing changed.";

/// Write the whole database to a file, whether or not the server runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  muster backup muster-$(date +%F).zip")]
pub struct Backup {
    /// It must not exist yet. It holds no master key, so keep a copy of that apart
    file: PathBuf,
    #[command(flatten)]
    storage: StorageOptions,
}

/// Load a backup into a new database, with every queue paused and every schedule disabled
#[derive(clap::Args)]
#[command(after_help = "Example:
  muster restore muster-2027-01-02.zip --data-dir /srv/muster --master-key-file /srv/master.key")]
pub struct Restore {
    file: PathBuf,
    #[command(flatten)]
    storage: StorageOptions,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let (stop, path) = (signals::stop_requested()?, std::path::absolute(&self.file)?);
        let name = self.file.display();
        ensure!(!path.exists(), "{name} exists already: choose another name.");
        ensure!(
            self.storage.has_database()?,
            "There is no database in {}: name the server's with --data-dir or --database-url.",
            self.storage.named_data_dir()?.display()
        );
        let unwritten = |cause: std::io::Error| anyhow!("Cannot write {name}: {cause}.");
        // It appears whole or not at all, and only its owner can read it.
        let folder = path.parent().unwrap_or(&path);
        let draft = NamedTempFile::new_in(folder).map_err(unwritten)?;
        let database = self.storage.database().await?;
        let taking = backup::take(&database.url, BufWriter::new(draft.as_file()));
        stop.run_until_cancelled(taking).await.ok_or_else(|| anyhow!(INTERRUPTED))??;
        draft.as_file().sync_all().map_err(unwritten)?;
        draft.persist_noclobber(&path).map_err(|failure| unwritten(failure.error))?;
        File::open(folder).and_then(|folder| folder.sync_all()).map_err(unwritten)?;
        eprintln!("Wrote {name}. Restoring it needs the master key, which is not in it.");
        Ok(())
    }
}

impl Restore {
    pub async fn run(self) -> Result<()> {
        let (stop, name) = (signals::stop_requested()?, self.file.display());
        let file =
            File::open(&self.file).map_err(|cause| anyhow!("Cannot read {name}: {cause}."))?;
        let key_file = self.storage.key_file()?;
        let place = key_file.display();
        ensure!(key_file.exists(), "The backup's master key is not in {place}: {FIND_KEY}");
        let key = MasterKey::load(&key_file).map_err(unusable(&key_file))?;
        let database = self.storage.database().await?;
        let loading = backup::load(&database.url, &key, BufReader::new(file));
        let manifest = match stop.run_until_cancelled(loading).await {
            None => bail!(INTERRUPTED),
            Some(Err(backup::Error::WrongKey)) => {
                bail!(
                    "The master key in {place} is not the one that the backup was made with: {FIND_KEY}"
                )
            }
            Some(loaded) => loaded?,
        };
        self.storage.open(|_| {}).await?.engine.close().await;
        eprintln!(
            "Restored the database as it was at {}.\n\
             Every queue is paused and every schedule disabled, and the runs of that time are lost.\n\
             Items that robots finished since then are new or abandoned again: settle them before you resume.",
            manifest.taken_at.format("%F %T UTC")
        );
        Ok(())
    }
}
