//! What the clients asked and were told. Times are this machine's, which is also the database's.

use muster_model::DateTime;

#[derive(Default)]
pub struct History {
    /// The acknowledged adds to the queue `work`: each item's id, and the serial that is its data.
    pub adds: Vec<(i64, u64)>,
    pub robot_adds: Vec<i64>,
    pub grants: Vec<Grant>,
    pub reports: Vec<Report>,
    /// Each answer to `exactly`: how many were asked for, and how many came.
    pub exact_claims: Vec<(usize, usize)>,
    pub intrusions: Vec<Intrusion>,
    /// The runs that reported on all that they were given, and then ended themselves.
    pub clean_runs: Vec<i64>,
    pub seats: Vec<Seat>,
    pub wakes: usize,
    /// What no client should ever meet.
    pub surprises: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Grant {
    pub item: i64,
    pub attempt: i32,
    pub run: i64,
    pub received: DateTime,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub of: Grant,
    pub completes: bool,
    pub sent: DateTime,
    pub verdict: Verdict,
    /// Its sender had been told before that the attempt or the run was over.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accepted,
    Refused,
    /// The run had ended by the last sending, and an earlier one may have been accepted.
    Unknown,
}

/// Another run's edit of an item that was held.
#[derive(Clone, Copy, Debug)]
pub struct Intrusion {
    pub on: Grant,
    pub accepted: bool,
    pub answered: DateTime,
}

/// One grant of the named lock.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub run: i64,
    pub fence: i64,
    pub asked: DateTime,
    pub received: DateTime,
    pub release_sent: DateTime,
}

impl History {
    fn tallies(&self) -> [(usize, &'static str); 8] {
        let stale = self.reports.iter().filter(|report| report.is_stale).count();
        let exact = self.exact_claims.iter().filter(|(_, given)| *given > 0).count();
        [
            (self.adds.len(), "adds"),
            (self.robot_adds.len(), "items for robots"),
            (self.grants.len(), "attempts"),
            (stale, "stale results"),
            (exact, "exact claims"),
            (self.intrusions.len(), "edits of held items"),
            (self.seats.len(), "seats"),
            (self.wakes, "woken waiters"),
        ]
    }

    /// A check of what never happened could not fail.
    pub fn assert_is_varied(&self) {
        self.tallies().iter().for_each(|(count, what)| assert!(*count > 0, "there were no {what}"));
    }
}

impl std::fmt::Display for History {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .write_str(&self.tallies().map(|(count, what)| format!("{count} {what}")).join(", "))
    }
}
