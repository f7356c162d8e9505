//! Finding Postgres's programs, which most systems keep off the `PATH`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result};
use crate::runner::Runner;

pub(crate) const OLDEST: u32 = 15;

/// Where Muster's scripts, Debian, Red Hat, Alpine and SUSE, a source build, Homebrew and
/// Postgres.app put them.
const USUAL_PLACES: [&str; 9] = [
    "/var/cache/muster/toolchain/bin",
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/libexec/postgresql*",
    "/usr/lib/postgresql*/bin",
    "/usr/local/pgsql/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
];

/// The folder with `postgres` and `initdb`. `made` is the existing cluster and its version.
pub(crate) fn find(
    given: Option<&Path>,
    made: Option<(&Path, u32)>,
    runner: &Runner,
) -> Result<PathBuf> {
    let fits = |major: u32| made.map_or(major >= OLDEST, |(_, version)| major == version);
    let mut closed = None;
    for folder in given.map_or_else(candidates, |given| vec![given.to_owned()]) {
        let Ok(postgres) = folder.join("postgres").canonicalize() else { continue };
        let folder = postgres.with_file_name("");
        if !folder.join("initdb").exists() {
            continue;
        }
        match major_version(runner.command(&postgres)) {
            Some(major) if fits(major) => return Ok(folder),
            None if major_version(Command::new(&postgres)).is_some_and(fits) => {
                closed = Some(postgres);
            }
            _ => {}
        }
    }
    let looked = match given {
        Some(given) => format!("in {}", given.display()),
        None => "on the PATH or in the usual places".to_owned(),
    };
    Err(match (closed, made) {
        (Some(postgres), _) => Error::ProgramsClosed(postgres),
        (None, Some((folder, version))) => {
            Error::NoProgramsOfVersion { folder: folder.to_owned(), version, looked }
        }
        (None, None) => Error::NoPrograms { looked },
    })
}

/// The `PATH` first, then each usual place from its newest version to its oldest.
fn candidates() -> Vec<PathBuf> {
    let on_path = which::which_all("postgres").into_iter().flatten();
    let mut folders: Vec<_> = on_path.map(|postgres| postgres.with_file_name("")).collect();
    folders.extend(std::env::home_dir().map(|home| home.join(".cache/muster/toolchain/bin")));
    for pattern in USUAL_PLACES {
        let found: Vec<_> = glob::glob(pattern).into_iter().flatten().flatten().collect();
        folders.extend(found.into_iter().rev());
    }
    folders
}

fn major_version(mut postgres: Command) -> Option<u32> {
    parse_version(&String::from_utf8_lossy(&postgres.arg("--version").output().ok()?.stdout))
}

fn parse_version(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::parse_version;

    #[test]
    fn the_major_version_is_the_first_number() {
        assert_eq!(parse_version("postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"), Some(15));
        assert_eq!(parse_version("postgres (PostgreSQL) 19beta1\n"), Some(19));
        assert_eq!(parse_version(""), None);
    }
}
