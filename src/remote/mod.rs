//! The commands that call a server's API.

mod conditions;
mod hosts;
mod inputs;
mod items;
mod locks;
mod output;
mod processes;
mod queues;
mod robots;
mod runs;
mod session;
mod vault;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use output::Output;
#[cfg(feature = "server")]
pub use output::line;
pub use session::Connection;
use session::Session;

#[derive(Subcommand)]
pub enum Remote {
    /// Serve one account of a host group, running the robots that the server sends
    #[command(after_help = processes::AGENT_EXAMPLES)]
    Agent(processes::Agent),
    /// Run a command as an external run, with a robot's environment, and exit with its status
    #[command(after_help = processes::EXEC_EXAMPLES)]
    Exec(processes::Exec),
    /// Create, publish and list robots
    #[command(after_help = robots::EXAMPLES)]
    Robot(Group<robots::Action>),
    /// Create, change and list queues
    #[command(after_help = queues::EXAMPLES)]
    Queue(Group<queues::Action>),
    /// Add, find and work on items
    #[command(after_help = items::EXAMPLES)]
    Item(Group<items::Action>),
    /// Take, release and list named locks
    #[command(after_help = locks::EXAMPLES)]
    Lock(Group<locks::Action>),
    /// Start, watch and stop runs
    #[command(after_help = runs::EXAMPLES)]
    Run(Group<runs::Action>),
    /// Start robots from the depth of a queue
    #[command(after_help = conditions::EXAMPLES)]
    Condition(Group<conditions::Action>),
    /// Create host groups and their agents' keys, and list and drain their accounts
    #[command(after_help = hosts::EXAMPLES)]
    Host(Group<hosts::Action>),
    /// Store secrets, and read them in a robot
    #[command(after_help = vault::EXAMPLES)]
    Vault(Group<vault::Action>),
}

/// The commands on one subject, with the options that they all take.
#[derive(Args)]
pub struct Group<A: Subcommand> {
    #[command(subcommand)]
    action: A,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

impl Remote {
    pub async fn run(self) -> Result<ExitCode> {
        macro_rules! run {
            ($group:ident) => {
                $group.action.run(&Session::new($group.connection, $group.output)?).await
            };
        }
        match self {
            Self::Agent(agent) => agent.run().await?,
            Self::Exec(exec) => return exec.run().await,
            Self::Robot(Group { action: robots::Action::New(new), .. }) => new.run()?,
            Self::Robot(group) => run!(group)?,
            Self::Queue(group) => run!(group)?,
            Self::Item(group) => return run!(group),
            Self::Lock(group) => return run!(group),
            Self::Run(group) => return run!(group),
            Self::Condition(group) => run!(group)?,
            Self::Host(group) => run!(group)?,
            Self::Vault(group) => run!(group)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
