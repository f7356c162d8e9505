//! A robot's whole tree of processes, which does not outlive this process.

#[cfg(unix)]
mod guard;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use muster_model::runs::RunEnd;
#[cfg(unix)]
pub(crate) use unix::Tree;
#[cfg(windows)]
pub(crate) use windows::Tree;

pub(crate) struct Program {
    pub command: Vec<String>,
    /// All of it: nothing else is inherited.
    pub environment: Vec<(OsString, OsString)>,
    /// Without one it shares this process's folder, terminal and streams.
    pub place: Option<Place>,
}

/// Where an agent's robot runs. Its output is captured.
pub(crate) struct Place {
    pub folder: PathBuf,
    /// A file that stays locked, shared, until the tree is gone.
    #[cfg_attr(windows, expect(dead_code, reason = "a job ends with the process that made it"))]
    pub in_use: PathBuf,
}

/// If this process was started as the guard of a robot, does that job and exits.
pub fn guard_if_asked() {
    #[cfg(unix)]
    guard::run_if_asked();
}

pub(crate) fn failure(error: impl Into<String>) -> RunEnd {
    RunEnd { error: Some(error.into()), ..RunEnd::default() }
}

fn cannot_start(program: &str, cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::NotFound => format!(
            "Cannot start “{program}”: it, or the interpreter that it names, was not found on this host."
        ),
        _ => format!("Cannot start “{program}”: {cause}."),
    }
}
