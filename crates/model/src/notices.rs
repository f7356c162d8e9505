//! Notices say that something changed, never how. Whoever hears one looks again.

use serde::{Deserialize, Serialize};

use crate::{QueueId, RunId, WorkspaceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// A queue's items or settings.
    Queue(QueueId),
    /// An item will fall due, or a lock will lapse, sooner than was known.
    Due,
    /// Named locks, their holders or their waiters.
    Locks,
    /// A run's state. Not its lease.
    Run(RunId),
    RunLog(RunId),
    Conditions,
    Schedules,
    Robots,
    /// Host groups and accounts.
    Hosts,
    Alerts,
    Vault,
    /// Who someone is or what they may do: users, roles, tokens and grants.
    Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Notice {
    pub workspace: WorkspaceId,
    pub topic: Topic,
}
