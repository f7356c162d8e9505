//! The console's addresses.

use muster_model::{AccountId, ConditionId, ItemId, RunId, ScheduleId};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::console::boot;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Any text as one segment of a path, or one value in a query.
pub fn segment(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn workspace(name: &str) -> String {
    format!("/w/{}", segment(name))
}

/// `rest`, in the workspace that is open.
pub(crate) fn to(rest: &str) -> String {
    boot(|boot| workspace(&boot.membership.workspace.name)) + rest
}

pub(crate) fn api(rest: &str) -> String {
    to("/api/v1") + rest
}

pub(crate) fn queue(name: &str) -> String {
    to("/queues/") + &segment(name)
}

pub(crate) fn robot(name: &str) -> String {
    to("/robots/") + &segment(name)
}

pub(crate) fn item(id: ItemId) -> String {
    to(&format!("/items/{id}"))
}

pub(crate) fn run(id: RunId) -> String {
    to(&format!("/runs/{id}"))
}

pub(crate) fn condition(id: ConditionId) -> String {
    to(&format!("/launch-conditions/{id}"))
}

pub(crate) fn schedule(id: ScheduleId) -> String {
    to(&format!("/launch-conditions/schedules/{id}"))
}

pub(crate) fn account(id: AccountId) -> String {
    to(&format!("/hosts/accounts/{id}"))
}

pub(crate) fn host_group(name: &str) -> String {
    to("/hosts/groups/") + &segment(name)
}
