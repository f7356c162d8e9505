//! The Python client, carried in the binary so that a robot can import it without a package index.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../../python/src/muster/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "__init__.py",
    "_api.py",
    "_connections.py",
    "_run.py",
    "_wire.py",
    "client.py",
    "errors.py",
    "items.py",
    "locks.py",
    "py.typed",
    "queues.py",
    "robocorp.py",
];

/// Writes the package under `dir`, and returns the folder to put on `PYTHONPATH`. Files that are
/// already right are left alone, so Python's compiled copies of them stay good.
pub fn install(dir: &Path) -> io::Result<PathBuf> {
    let root = dir.join("python");
    let package = root.join("muster");
    std::fs::create_dir_all(&package)?;
    for (name, source) in FILES {
        let path = package.join(name);
        if !std::fs::read(&path).is_ok_and(|present| present == source.as_bytes()) {
            // Another robot may be importing it at this moment.
            let mut file = tempfile::NamedTempFile::new_in(&package)?;
            file.write_all(source.as_bytes())?;
            file.persist(path)?;
        }
    }
    Ok(root)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_of_the_package_is_carried() {
        let package = concat!(env!("CARGO_MANIFEST_DIR"), "/../../python/src/muster");
        let files = std::fs::read_dir(package).unwrap().map(Result::unwrap);
        let files = files.filter(|entry| entry.path().is_file());
        let mut names: Vec<_> = files.map(|entry| entry.file_name()).collect();
        names.sort();
        assert_eq!(names, super::FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }
}
