//! What agents and servers say to each other. They are upgraded apart, so an agent ignores the
//! fields that it does not know.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::robots::{Compat, Inputs};
use crate::runs::LogLevel;
use crate::{AccountId, RunId};

/// An agent's first request. Repeating it is harmless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Hello {
    pub account: String,
    pub host: String,
    pub slots: i32,
    pub gui: bool,
    pub agent_version: String,
    /// Random, and new with each start of the agent.
    pub session: String,
    /// An earlier session whose processes are known to be gone. Its runs are lost at once.
    pub ended_session: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Welcome {
    pub account_id: AccountId,
    pub host_group: String,
}

/// Asks for orders, and waits until there are some.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub session: String,
    /// The runs that it was given and whose ends the server has not acknowledged.
    #[serde(default)]
    pub running: Vec<RunId>,
    /// Those of them that it was already told to kill.
    #[serde(default)]
    pub killing: Vec<RunId>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Orders {
    pub start: Vec<Assignment>,
    pub kill: Vec<RunId>,
}

/// All that an agent needs to start a run.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Assignment {
    pub run: RunId,
    pub token: String,
    pub lease_ms: i64,
    /// The package's SHA-256, in hexadecimal.
    pub digest: String,
    pub command: Vec<String>,
    pub timeout_ms: Option<i64>,
    pub compat: Option<Compat>,
    pub queue: Option<String>,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub inputs: Inputs,
    pub log_level: LogLevel,
}

/// The agent is shutting down: its runs are asked to stop, and it gets no more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Goodbye {
    pub session: String,
}
