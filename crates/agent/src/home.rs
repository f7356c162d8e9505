//! An account's folder on its host: cached packages, runs' folders, and the last session.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use muster_model::RunId;
use sha2::{Digest, Sha256};

use crate::tree::Place;

const CACHED_PACKAGES: usize = 20;

pub(crate) struct Home {
    folder: PathBuf,
    pub session: String,
    /// The session that used this folder before. Its processes are gone.
    pub ended_session: Option<String>,
    _lock: File,
}

impl Home {
    /// Takes the folder for this process alone, and clears what an earlier agent left.
    pub fn open(work_dir: &Path, account: &str) -> Result<Self> {
        let readable: String =
            account.chars().filter(char::is_ascii_alphanumeric).take(20).collect();
        let name = format!("{readable}-{}", &digest(account.as_bytes())[..8]);
        let folder = std::path::absolute(work_dir.join(name))?;
        let unusable = || format!("Cannot use the folder {}", folder.display());
        let create =
            fs::create_dir_all(folder.join("packages")).and_then(|()| keep_private(&folder));
        let lock = create.and_then(|()| File::create(folder.join("agent.lock")));
        let lock = lock.with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("Another agent on this host is already serving the account “{account}”.")
            }
            locked => locked.with_context(unusable)?,
        }
        let ended_session = fs::read_to_string(folder.join("session")).ok();
        let session = uuid::Uuid::now_v7().to_string();
        let home = Self { folder: folder.clone(), session, ended_session, _lock: lock };
        // This waits for the guards of an agent that was killed a moment ago.
        File::create(home.in_use()).and_then(|file| file.lock()).with_context(unusable)?;
        remove(&home.folder.join("runs"));
        remove(&home.tools());
        Ok(home)
    }

    /// Call it once the server knows this session, so that the one before is not forgotten sooner.
    pub fn remember_session(&self) -> io::Result<()> {
        fs::write(self.folder.join("session"), &self.session)
    }

    pub fn tools(&self) -> PathBuf {
        self.folder.join("tools")
    }

    pub fn place(&self, run: RunId) -> Place {
        Place { folder: self.folder.join("runs").join(run.to_string()), in_use: self.in_use() }
    }

    /// The cached package with this digest, unless it has been damaged.
    pub fn package(&self, wanted: &str) -> Option<Vec<u8>> {
        let name = hex::encode(hex::decode(wanted).ok()?);
        let path = self.folder.join("packages").join(name);
        let zip = fs::read(&path).ok().filter(|zip| digest(zip) == wanted)?;
        let _ = File::options().append(true).open(path).ok()?.set_modified(SystemTime::now());
        Some(zip)
    }

    /// Caches a package, and forgets those that were used longest ago.
    pub fn keep_package(&self, zip: &[u8]) -> io::Result<()> {
        let cache = self.folder.join("packages");
        fs::write(cache.join(digest(zip)), zip)?;
        let mut cached: Vec<_> = fs::read_dir(cache)?.flatten().collect();
        cached.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
        cached.iter().rev().skip(CACHED_PACKAGES).try_for_each(|old| fs::remove_file(old.path()))
    }

    fn in_use(&self) -> PathBuf {
        self.folder.join("robots.lock")
    }
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Removes a folder, even if a robot made parts of it read-only.
pub(crate) fn remove(folder: &Path) {
    let walk = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    for inner in walk.filter(|entry| entry.file_type().is_dir()) {
        let _ = keep_private(inner.path());
    }
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            tracing::warn!(%cause, "Cannot remove {}", folder.display());
        }
        _ => {}
    }
}

#[cfg(unix)]
fn keep_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// A folder in a user's profile is theirs alone already.
#[cfg(windows)]
fn keep_private(_: &Path) -> io::Result<()> {
    Ok(())
}
