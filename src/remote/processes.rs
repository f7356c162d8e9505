//! The commands that watch over other processes: `muster agent` and `muster exec`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use muster_client::Client;
use muster_model::limits;
use muster_model::robots::{Compat, Inputs};
use muster_model::runs::{LogLevel, NewExternalRun};

use super::inputs::local_inputs;
use super::session::{Connection, Session};
use crate::{exit, signals, values};

/// Carries the caller's own token into a run, which inherits no variable that starts with MUSTER_.
pub const CALLERS_TOKEN: &str = "_MUSTER_CALLERS_TOKEN";

pub const AGENT_EXAMPLES: &str = "MUSTER_TOKEN is an agent key, which decides the host group.

Example:
  export MUSTER_URL=https://muster.example.com MUSTER_TOKEN=mst_…
  muster agent --account robot-1 --slots 2";

pub const EXEC_EXAMPLES: &str = "Examples:
  muster exec --queue invoices -- python3 main.py
  muster exec --queue invoices --compat robocorp -- python3 -m robocorp.tasks run tasks.py";

#[derive(clap::Args)]
pub struct Agent {
    /// The account's name, as the console will show it
    #[arg(long, env = "MUSTER_ACCOUNT", value_name = "NAME")]
    account: String,
    /// How many robots may run at once
    #[arg(long, env = "MUSTER_SLOTS", value_name = "N", default_value_t = 1)]
    slots: i32,
    /// Also take robots that need a desktop
    #[arg(long, env = "MUSTER_GUI", value_parser = clap::builder::BoolishValueParser::new())]
    gui: bool,
    /// Holds packages and runs' folders [default: muster-agent in this user's data folder]
    #[arg(long, env = "MUSTER_WORK_DIR", value_name = "DIR")]
    work_dir: Option<PathBuf>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Exec {
    /// Given to the command as MUSTER_QUEUE
    #[arg(long, env = "MUSTER_QUEUE")]
    queue: Option<String>,
    /// Also set the variables of that product's client
    #[arg(long, value_name = "NAME", value_parser = values::word::<Compat>())]
    compat: Option<Compat>,
    /// May be repeated. A robot.toml in the current folder gives types and defaults; without one
    /// every value is text
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = values::pair)]
    inputs: Vec<(String, String)>,
    /// The run's name [default: the program's]
    #[arg(long)]
    name: Option<String>,
    /// How long the run outlives this command's last sign of life [default: the server's lease]
    #[arg(long, value_name = "DURATION", value_parser = values::duration_ms)]
    lease: Option<i64>,
    /// Given to the command as MUSTER_LOG_LEVEL
    #[arg(long, default_value_t, value_parser = values::word::<LogLevel>())]
    log_level: LogLevel,
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Agent {
    pub async fn run(self) -> Result<()> {
        let Self { account, slots, gui, work_dir, connection } = self;
        let usual = || Some(directories::BaseDirs::new()?.data_local_dir().join("muster-agent"));
        let work_dir =
            work_dir.or_else(usual).context("Give a --work-dir: there is no home folder.")?;
        let settings = muster_agent::Settings { account, slots, gui, work_dir };
        let stop = signals::stop_requested()?;
        let serving = muster_agent::serve(connection.client()?, settings, stop.clone());
        signals::unless_asked_again(&stop, serving).await
    }
}

impl Exec {
    pub async fn run(self) -> Result<ExitCode> {
        let Self { queue, compat, inputs, name, lease, log_level, command, connection } = self;
        let inputs = local_inputs(inputs)?;
        let name = name.unwrap_or_else(|| name_of(&command));
        let run = NewExternalRun { name, lease_ms: lease, log_level };
        exec(connection.client()?, muster_agent::Exec { run, command, queue, inputs, compat }).await
    }
}

/// Repeats this very command inside an external run, which is named after `named_for`.
pub async fn again_as_run(session: &Session, named_for: &[String]) -> Result<ExitCode> {
    let own = std::env::current_exe()?.to_string_lossy().into_owned();
    if std::env::var_os(CALLERS_TOKEN).is_none() {
        // A process with threads cannot safely set its own variables, so it starts over.
        let mut again = std::process::Command::new(&own);
        again.args(std::env::args_os().skip(1));
        again.env(CALLERS_TOKEN, std::env::var("MUSTER_TOKEN")?);
        #[cfg(unix)]
        return Err(std::os::unix::process::CommandExt::exec(&mut again).into());
        #[cfg(not(unix))]
        return Ok(exit::like(again.status()?));
    }
    let command = [own].into_iter().chain(std::env::args().skip(1)).collect();
    let run = NewExternalRun { name: name_of(named_for), ..NewExternalRun::default() };
    let queue = std::env::var("MUSTER_QUEUE").ok();
    exec(
        session.patient.clone(),
        muster_agent::Exec { run, command, queue, inputs: Inputs::new(), compat: None },
    )
    .await
}

async fn exec(client: Client, exec: muster_agent::Exec) -> Result<ExitCode> {
    let stop = signals::stop_requested()?;
    let running = muster_agent::exec(client, exec, stop.clone());
    Ok(exit::with_code(signals::unless_asked_again(&stop, running).await?))
}

/// `python3 /opt/robots/main.py` is called `python3 main.py`.
fn name_of(command: &[String]) -> String {
    let words = command.iter().take(2).filter(|word| !word.starts_with('-'));
    let words = words.filter_map(|word| Path::new(word).file_name()?.to_str());
    let name = words.collect::<Vec<_>>().join(" ");
    name.chars().filter(|c| !c.is_control()).take(limits::NAME_CHARS).collect()
}
