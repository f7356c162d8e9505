//! Creating, starting and stopping the cluster. The caller sees to it that only one does so.
//!
//! Every process of Postgres inherits a lock on the cluster's folder. Unlike a process id, which
//! is reused and outlives its process in a file, that lock tells for certain whether any is left.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::error::{At, Error, Result};
use crate::runner::Runner;
use crate::{programs, socket};

const PID_FILE: &str = "postmaster.pid";
const LEAST_PAUSE: Duration = Duration::from_millis(10);
const MOST_PAUSE: Duration = Duration::from_secs(1);
/// Text sorts by code point, which no upgrade of the system changes, and has cases beyond ASCII.
const CHARACTER_TYPES: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

pub(crate) struct Cluster {
    pub folder: PathBuf,
    log: PathBuf,
    programs: Option<PathBuf>,
}

impl Cluster {
    pub fn new(data_dir: &Path, programs: Option<&Path>) -> Self {
        Self {
            folder: data_dir.join("postgres"),
            log: data_dir.join("postgres.log"),
            programs: programs.map(Path::to_owned),
        }
    }

    /// The folder appears whole or not at all.
    pub fn create_if_absent(&self) -> Result<()> {
        if self.folder.try_exists().at(&self.folder)? {
            return Ok(());
        }
        let runner = Runner::of(&self.folder)?;
        let programs = programs::find(self.programs.as_deref(), None, &runner)?;
        tracing::info!("Creating a database in {}", self.folder.display());
        let draft = self.folder.with_extension("new");
        if let Ok(interrupted) = File::open(&draft) {
            interrupted.lock().and_then(|()| fs::remove_dir_all(&draft)).at(&draft)?;
        }
        fs::create_dir(&draft).at(&draft)?;
        runner.take_over(&draft)?;
        let open = File::open(&draft).at(&draft)?;
        open.lock().at(&draft)?;
        let mut initdb = runner.in_folder(&programs.join("initdb"), &draft, &open)?;
        initdb.args(["--username=muster", "--auth-local=trust", "--auth-host=reject"]);
        initdb.args(["--encoding=UTF8", "--locale=C", "--lc-ctype", CHARACTER_TYPES]);
        if !self.spawn(initdb)?.wait().at(&draft)?.success() {
            return Err(self.failure());
        }
        let settings = draft.join("postgresql.conf");
        let mut file = File::options().append(true).open(&settings).at(&settings)?;
        file.write_all(include_bytes!("postgresql.conf")).at(&settings)?;
        file.sync_all().and_then(|()| fs::rename(&draft, &self.folder)).at(&draft)?;
        File::open(self.folder.join("..")).and_then(|parent| parent.sync_all()).at(&self.folder)
    }

    /// A Postgres that was started by hand holds no lock. It is used, and left running.
    pub fn is_alive(&self) -> Result<bool> {
        Ok(self.lock()?.is_none() || self.connect().is_ok())
    }

    /// Waits without limit, since recovery takes as long as there is to recover.
    pub fn ensure_running(&self) -> Result<()> {
        let (began, mut started, mut has_said) = (Instant::now(), false, false);
        loop {
            if let Some(open) = self.lock()?.filter(|_| self.connect().is_err()) {
                if started {
                    return Err(self.failure());
                }
                self.start(open)?;
                started = true;
            } else if !self.is_worth_waiting_for() {
                return Ok(());
            } else if !started && !has_said {
                tracing::warn!("Waiting for the private Postgres to recover or to end");
                has_said = true;
            }
            std::thread::sleep((began.elapsed() / 8).clamp(LEAST_PAUSE, MOST_PAUSE));
        }
    }

    /// A fast shutdown: open transactions are rolled back, and everything committed is kept.
    pub fn stop(&self) -> Result<()> {
        if self.lock()?.is_none()
            && let Some(postmaster) = self.postmaster()
        {
            match kill(postmaster, Signal::SIGINT) {
                // The processes that outlive it end by themselves.
                Err(Errno::ESRCH) => {}
                signalled => signalled.at(&self.folder)?,
            }
            File::open(&self.folder).and_then(|open| open.lock()).at(&self.folder)?;
        }
        Ok(())
    }

    fn start(&self, open: File) -> Result<()> {
        let version = fs::read_to_string(self.folder.join("PG_VERSION")).ok();
        let version = version.and_then(|version| version.trim().parse().ok());
        let version = version.ok_or_else(|| Error::NotACluster(self.folder.clone()))?;
        let runner = Runner::of(&self.folder)?;
        let made = Some((self.folder.as_path(), version));
        let programs = programs::find(self.programs.as_deref(), made, &runner)?;
        open.set_permissions(Permissions::from_mode(0o700)).at(&self.folder)?;
        runner.take_over(&self.folder)?;
        // Postgres would refuse to start if another process had come to bear the id in these.
        for stale in
            [PID_FILE, &format!("{}.lock", socket::NAME)].map(|name| self.folder.join(name))
        {
            match fs::remove_file(&stale) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                removed => removed.at(&stale)?,
            }
        }
        let postgres = runner.in_folder(&programs.join("postgres"), &self.folder, &open)?;
        let mut postmaster = self.spawn(postgres)?;
        std::thread::spawn(move || postmaster.wait());
        Ok(())
    }

    fn spawn(&self, mut command: Command) -> Result<Child> {
        let log = File::options().create(true).append(true).open(&self.log).at(&self.log)?;
        command.stdout(log.try_clone().at(&self.log)?).stderr(log).spawn().at(&self.folder)
    }

    /// The open folder, locked, unless Postgres has it.
    fn lock(&self) -> Result<Option<File>> {
        let open = File::open(&self.folder).at(&self.folder)?;
        match open.try_lock() {
            Ok(()) => Ok(Some(open)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).at(&self.folder),
        }
    }

    fn connect(&self) -> io::Result<UnixStream> {
        let open = File::open(&self.folder)?;
        let folder = crate::short_path(&self.folder, &open).map_err(io::Error::other)?;
        UnixStream::connect(Path::new(&folder).join(socket::NAME))
    }

    fn postmaster(&self) -> Option<Pid> {
        self.pid_file_line(1)?.parse().ok().filter(|pid| *pid > 1).map(Pid::from_raw)
    }

    /// It is asked only once it claims to be ready, since it logs each refusal as a fatal error.
    fn is_worth_waiting_for(&self) -> bool {
        match self.pid_file_line(8).as_deref() {
            Some("ready") => socket::says_to_wait(self.connect()),
            // It will never take a session, as it tells whoever connects.
            Some("standby") => false,
            _ => true,
        }
    }

    /// The lines are numbered as in `pidfile.h` in Postgres's source.
    fn pid_file_line(&self, number: usize) -> Option<String> {
        let text = fs::read_to_string(self.folder.join(PID_FILE)).ok()?;
        Some(text.lines().nth(number - 1)?.trim().to_owned())
    }

    fn failure(&self) -> Error {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let complaint = log.lines().rev().take(20).find_map(|line| {
            ["FATAL:", "PANIC:", "error:"].into_iter().find_map(|mark| line.split_once(mark))
        });
        let complaint = complaint.map_or("it gave no reason", |(_, complaint)| complaint.trim());
        Error::Failed { complaint: complaint.to_owned(), log: self.log.clone() }
    }
}
