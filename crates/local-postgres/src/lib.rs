//! The private database of a server that was given none.
//!
//! The first Muster process to open a data folder starts its Postgres, and the last to leave stops
//! it. File locks say who is there, so nothing goes stale when a process is killed: the next one
//! takes over a Postgres that still runs, and restarts one that does not. Every call blocks.

mod cluster;
mod error;
mod programs;
mod runner;
mod socket;

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use cluster::Cluster;
pub use error::Error;
use error::{At, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// The longest path of a Unix socket that every system accepts.
const SOCKET_PATH_BYTES: usize = 103;

/// A share in a running Postgres. Dropping the last share stops it.
pub struct LocalPostgres {
    cluster: Cluster,
    /// Locked by the one process that is starting or stopping Postgres.
    turn: PathBuf,
    /// Locked, shared, by every process that uses Postgres.
    users: File,
    socket_folder: String,
    /// Keeps `socket_folder` valid where that goes through `/proc`.
    _open_folder: File,
}

impl LocalPostgres {
    /// Creates the cluster in `data_dir` if there is none, and returns once it takes connections.
    /// With `programs`, Postgres is looked for in that folder alone.
    pub fn open(data_dir: &Path, programs: Option<&Path>) -> Result<Self> {
        let data_dir = data_dir.canonicalize().at(data_dir)?;
        let turn = data_dir.join("postgres-turn.lock");
        let _turn = take_turn(&turn)?;
        let cluster = Cluster::new(&data_dir, programs);
        cluster.create_if_absent()?;
        let open_folder = File::open(&cluster.folder).at(&cluster.folder)?;
        let socket_folder = short_path(&cluster.folder, &open_folder)?;
        let users_path = data_dir.join("postgres-users.lock");
        let users = File::create(&users_path).at(&users_path)?;
        users.lock_shared().at(&users_path)?;
        cluster.ensure_running()?;
        Ok(Self { cluster, turn, users, socket_folder, _open_folder: open_folder })
    }

    pub fn exists_in(data_dir: &Path) -> bool {
        Cluster::new(data_dir, None).folder.exists()
    }

    /// Good in this process only. It overrides whatever `PG` variables would change.
    pub fn url(&self) -> String {
        let host = utf8_percent_encode(&self.socket_folder, NON_ALPHANUMERIC);
        format!("postgres://muster@localhost:5432/postgres?host={host}&sslmode=disable")
    }

    /// Starts Postgres again if it has died.
    pub fn revive(&self) -> Result<()> {
        if self.cluster.is_alive()? {
            return Ok(());
        }
        tracing::warn!("The private Postgres has stopped, and is being started again");
        let _turn = take_turn(&self.turn)?;
        self.cluster.ensure_running()
    }

    fn leave(&self) -> Result<()> {
        let _turn = take_turn(&self.turn)?;
        self.users.unlock().at(&self.turn)?;
        if self.users.try_lock().is_ok() {
            self.cluster.stop()?;
            self.users.unlock().at(&self.turn)?;
        }
        Ok(())
    }
}

impl Drop for LocalPostgres {
    fn drop(&mut self) {
        if let Err(cause) = self.leave() {
            tracing::warn!(%cause, "The private Postgres may still be running");
        }
    }
}

fn take_turn(path: &Path) -> Result<File> {
    let file = File::create(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

/// A name for the open `folder` that leaves room for the socket's.
fn short_path(folder: &Path, open: &File) -> Result<String> {
    let fits = folder.join(socket::NAME).as_os_str().len() <= SOCKET_PATH_BYTES;
    let by_descriptor = format!("/proc/self/fd/{}", open.as_raw_fd());
    match folder.to_str() {
        Some(path) if fits => Ok(path.to_owned()),
        _ if Path::new(&by_descriptor).exists() => Ok(by_descriptor),
        _ => Err(Error::PathTooLong(folder.to_owned())),
    }
}
