//! A robot's environment variables.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use muster_model::RunId;
use muster_model::robots::{Compat, Inputs};
use muster_model::runs::LogLevel;

/// What every robot finds on its search paths: the `muster` command and the Python client.
pub(crate) struct Tools {
    path: OsString,
    python_path: OsString,
}

pub(crate) struct RunFacts<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub run: RunId,
    pub queue: Option<&'a str>,
    pub log_level: LogLevel,
    pub inputs: &'a Inputs,
    pub compat: Option<Compat>,
}

impl Tools {
    /// `folder` must be new or empty.
    pub fn install(folder: &Path) -> Result<Self> {
        let install = || {
            let python = muster_client::python::install(folder)?;
            anyhow::Ok(Self {
                path: in_front_of("PATH", command_folder(folder)?)?,
                python_path: in_front_of("PYTHONPATH", python)?,
            })
        };
        install().with_context(|| format!("Cannot lay out robots' tools in {}", folder.display()))
    }

    /// This process's variables, without any of Muster's own, and then the run's.
    pub fn environment(&self, facts: &RunFacts<'_>) -> Vec<(OsString, OsString)> {
        let is_ours =
            |name: &OsString| name.to_ascii_uppercase().as_encoded_bytes().starts_with(b"MUSTER_");
        let inherited = env::vars_os().filter(|(name, _)| !is_ours(name));
        let mut own = BTreeMap::from([
            ("MUSTER_URL", facts.url.to_owned()),
            ("MUSTER_TOKEN", facts.token.to_owned()),
            ("MUSTER_RUN_ID", facts.run.to_string()),
            ("MUSTER_LOG_LEVEL", facts.log_level.to_string()),
            ("MUSTER_INPUTS", serde_json::json!(facts.inputs).to_string()),
            // Into a pipe, Python would print late, and on Windows not in UTF-8.
            ("PYTHONUNBUFFERED", "1".to_owned()),
            ("PYTHONIOENCODING", "utf-8".to_owned()),
        ]);
        own.extend(facts.queue.map(|queue| ("MUSTER_QUEUE", queue.to_owned())));
        match facts.compat {
            Some(Compat::Uipath) => own.extend([
                ("UIPATH_URL", format!("{}/uipath/default", facts.url)),
                ("UIPATH_ACCESS_TOKEN", facts.token.to_owned()),
                ("UIPATH_ROBOT_KEY", format!("run-{}", facts.run)),
            ]),
            Some(Compat::Robocorp) => {
                own.insert("RC_WORKITEM_ADAPTER", "muster.robocorp.Adapter".to_owned());
            }
            None => {}
        }
        let own = own.into_iter().map(|(name, value)| (name.into(), value.into()));
        let paths = [("PATH", &self.path), ("PYTHONPATH", &self.python_path)];
        inherited
            .chain(own)
            .chain(paths.map(|(name, value)| (name.into(), value.clone())))
            .collect()
    }
}

fn in_front_of(variable: &str, first: PathBuf) -> Result<OsString> {
    let rest = env::var_os(variable).filter(|rest| !rest.is_empty());
    Ok(env::join_paths([first].into_iter().chain(rest.iter().flat_map(env::split_paths)))?)
}

/// A folder with nothing but the command in it, so that it hides no other program.
#[cfg(unix)]
fn command_folder(tools: &Path) -> std::io::Result<PathBuf> {
    let folder = tools.join("bin");
    std::fs::create_dir_all(&folder)?;
    std::os::unix::fs::symlink(env::current_exe()?, folder.join("muster"))?;
    Ok(folder)
}

/// A link needs a privilege on Windows, so it is the folder that the command is in.
#[cfg(windows)]
fn command_folder(_: &Path) -> std::io::Result<PathBuf> {
    let mut folder = env::current_exe()?;
    folder.pop();
    Ok(folder)
}
