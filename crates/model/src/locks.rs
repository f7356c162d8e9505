//! Named locks: flags on any string, which guard only those who ask for them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::DateTime;
use crate::access::Actor;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acquire {
    pub name: String,
    /// 0 or absent only tries, -1 waits for ever.
    pub timeout_ms: Option<i64>,
    /// Hold the lock under this string, past the end of the run.
    pub owner: Option<String>,
    /// Release it after this long.
    pub ttl_ms: Option<i64>,
    /// How many may hold it at once; 1 by default.
    pub seats: Option<i32>,
    /// The `place` of a wait that has just timed out, to stand there again. It lets a client split
    /// a long wait.
    pub place: Option<i64>,
    /// Take a seat from its longest holder if none is free. Only for people.
    #[serde(default)]
    pub force: bool,
    /// For the audit log.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Acquired {
    pub acquired: bool,
    /// Higher than that of every earlier grant.
    pub fence: Option<i64>,
    pub holders: Vec<Holder>,
    /// After a timeout, where the caller stood in line.
    pub place: Option<i64>,
    /// The run has been asked to stop, which ended its wait.
    pub stopping: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub name: String,
    pub owner: Option<String>,
    /// Release only the grant with this fence.
    pub fence: Option<i64>,
    /// Release it whoever holds it. Only for people.
    #[serde(default)]
    pub force: bool,
    /// For the audit log.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Released {
    pub released: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReleaseAll {
    /// The owner string. Without it everyone's locks are released, which only a person may ask.
    pub owner: Option<String>,
    /// For the audit log.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReleasedAll {
    pub released: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NamedLock {
    pub name: String,
    pub seats: i32,
    pub holders: Vec<Holder>,
    /// In order of arrival.
    pub waiters: Vec<Waiter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Holder {
    /// The owner string, if one was given. Otherwise `by` owns the lock.
    pub owner: Option<String>,
    pub by: Actor,
    pub fence: i64,
    pub since: DateTime,
    pub until: Option<DateTime>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Waiter {
    pub owner: Option<String>,
    pub by: Actor,
    pub since: DateTime,
}
