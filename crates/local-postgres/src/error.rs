//! Why there is no private Postgres. Each reason reads as one sentence.

use std::io;
use std::path::{Path, PathBuf};

use crate::programs::OLDEST;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "Found no Postgres {OLDEST} or later {looked}: install it (the package is usually \
         `postgresql`), name its folder with --postgres-bin, or use a running one with --database-url."
    )]
    NoPrograms { looked: String },
    #[error(
        "The database in {folder} was made by Postgres {version}, which was not found {looked}: \
         install that version, or name its folder with --postgres-bin."
    )]
    NoProgramsOfVersion { folder: PathBuf, version: u32, looked: String },
    #[error(
        "Postgres will not run as root, and other users cannot run {0}: install Postgres outside \
         that folder, or start Muster as an ordinary user."
    )]
    ProgramsClosed(PathBuf),
    #[error(
        "Postgres will not run as root, and other users cannot reach {0}: choose a --data-dir \
         that they may enter, or start Muster as an ordinary user."
    )]
    FolderClosed(PathBuf),
    #[error(
        "Postgres will not run as root, and this machine has no user named muster, postgres or \
         nobody: add one, or start Muster as an ordinary user."
    )]
    NoUser,
    #[error("The path {0} is too long to hold a socket: choose a shorter --data-dir.")]
    PathTooLong(PathBuf),
    #[error("{0} is in the way and is not a Postgres database: choose another --data-dir.")]
    NotACluster(PathBuf),
    #[error("The private Postgres did not start ({complaint}); its log is {log}.")]
    Failed { complaint: String, log: PathBuf },
    #[error("Cannot use {path}: {cause}.")]
    Io { path: PathBuf, cause: io::Error },
}

pub(crate) trait At<T> {
    /// Names the file that an error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause: cause.into() })
    }
}
