//! Who runs Postgres's programs: whoever runs Muster, unless that is root, which Postgres refuses.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::unistd::{User, geteuid};

use crate::error::{At, Error, Result};

/// The most particular to Muster first, since others who run as that user can reach its data.
const UNPRIVILEGED: [&str; 3] = ["muster", "postgres", "nobody"];
const INHERITED_FOLDER: &str = "/proc/self/fd/9";

pub(crate) struct Runner {
    /// The user and group to become, if Muster is root.
    ids: Option<(u32, u32)>,
}

impl Runner {
    /// A cluster that exists stays with its owner.
    pub fn of(cluster: &Path) -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self { ids: None });
        }
        let owner = cluster.metadata().ok().map(|found| (found.uid(), found.gid()));
        let named = |name| User::from_name(name).ok().flatten();
        let ids = owner.filter(|(uid, _)| *uid != 0).or_else(|| {
            let user = UNPRIVILEGED.into_iter().find_map(named)?;
            Some((user.uid.as_raw(), user.gid.as_raw()))
        });
        Ok(Self { ids: Some(ids.ok_or(Error::NoUser)?) })
    }

    /// Hands over a folder that is still root's: a new one, or one restored from a backup.
    pub fn take_over(&self, folder: &Path) -> Result<()> {
        let Some((uid, gid)) = self.ids else { return Ok(()) };
        if folder.metadata().at(folder)?.uid() != 0 {
            return Ok(());
        }
        // The folder itself comes last, so its new owner cannot swap in links during the walk.
        for entry in walkdir::WalkDir::new(folder).contents_first(true) {
            let path = entry.at(folder)?.into_path();
            lchown(&path, Some(uid), Some(gid)).at(&path)?;
        }
        Ok(())
    }

    /// It gets none of Muster's secrets and no `PG` setting, and the terminal's Ctrl-C passes it by.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let kept =
            std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH");
        command.env_clear().envs(kept).env("LC_ALL", "C").current_dir("/").process_group(0);
        if let Some((uid, gid)) = self.ids {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// A command for `program -D folder`, whose every process keeps `open`, and its lock, open.
    pub fn in_folder(&self, program: &Path, folder: &Path, open: &File) -> Result<Command> {
        let mut command = self.holding(program, folder, open)?;
        command.arg("-D").arg(self.path_to(folder, open)?);
        Ok(command)
    }

    /// Where a folder above is closed to the runner, as /root is, Linux still lets it in through
    /// the inherited descriptor. That opens this one folder to it, and nothing around it.
    fn path_to(&self, folder: &Path, open: &File) -> Result<PathBuf> {
        for path in [folder, Path::new(INHERITED_FOLDER)] {
            let mut test = self.holding(Path::new("test"), folder, open)?;
            if test.arg("-w").arg(path).status().at(folder)?.success() {
                return Ok(path.to_owned());
            }
        }
        Err(Error::FolderClosed(folder.to_owned()))
    }

    fn holding(&self, program: &Path, folder: &Path, open: &File) -> Result<Command> {
        let mut command = self.command(Path::new("/bin/sh"));
        command.args(["-c", r#"exec "$@" 9<&0 </dev/null"#, "sh"]).arg(program);
        command.stdin(open.try_clone().at(folder)?);
        Ok(command)
    }
}
