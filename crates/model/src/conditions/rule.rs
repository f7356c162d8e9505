//! The launch rule. The launcher acts on [`decide`] and people read its explanation, so the two
//! cannot disagree.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ConditionSettings, ConditionState, UNBOUNDED};
use crate::AccountId;
use crate::hosts::{Candidate, Obstacle, ranked};

pub const FAILURES_TO_SUSPEND: i32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub first: i32,
    pub max: i32,
    pub step: i32,
}

impl Rule {
    /// The runs that a backlog calls for, leaving the longest wait aside.
    pub fn wanted(self, backlog: i64) -> i64 {
        let beyond = backlog - i64::from(self.first);
        let by_backlog = 1 + beyond / i64::from(self.step.max(1));
        match self.max {
            _ if beyond < 0 => 0,
            UNBOUNDED => by_backlog,
            max => by_backlog.min(max.into()),
        }
    }

    /// The least backlog that calls for this many runs.
    pub fn backlog_for(self, runs: i64) -> i64 {
        i64::from(self.first) + (runs - 1).max(0) * i64::from(self.step)
    }

    /// A count of items past which nothing more would start, given `places` for runs.
    pub fn enough(self, places: i64) -> i64 {
        let most = if self.max == UNBOUNDED { i64::MAX } else { self.max.into() };
        self.backlog_for(most.min(places + 1))
    }
}

/// The numbers in the rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Numbers {
    /// The ready items that count.
    pub ready: i64,
    /// Counting stopped at `ready`, since more would change nothing.
    pub or_more: bool,
    /// The items that the condition's runs hold.
    pub held: i64,
    /// Its pending and running runs.
    pub active: i64,
    /// Those of them that have not yet taken an item.
    pub fresh: i64,
    pub wanted: i64,
}

impl Numbers {
    pub fn ready_text(&self) -> String {
        format!("{}{}", self.ready, if self.or_more { "+" } else { "" })
    }
}

/// All that the rule depends on, besides the condition's settings.
#[derive(Clone, Debug, Default)]
pub struct Situation<'a> {
    /// Its `wanted` is not read.
    pub numbers: Numbers,
    pub locked: i64,
    pub not_due: i64,
    /// How long the oldest counted item has been ready.
    pub waited_ms: Option<i64>,
    pub paused: bool,
    pub suspended: bool,
    /// What is left of a back-off.
    pub back_off_ms: i64,
    /// Why the robot cannot be started at all, such as an input without a value.
    pub fault: Option<String>,
    pub needs_gui: bool,
    pub accounts: &'a [Candidate],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// One run starts on each.
    pub start: Vec<AccountId>,
    pub numbers: Numbers,
    pub state: ConditionState,
    pub explanation: String,
    /// When time alone will change the decision.
    pub look_again_ms: Option<i64>,
}

pub fn decide(settings: &ConditionSettings, now: &Situation<'_>) -> Decision {
    use ConditionState::*;
    let Numbers { ready, held, active, fresh, .. } = now.numbers;
    let wait_left = settings.longest_wait_ms.zip(now.waited_ms).map(|(most, so_far)| most - so_far);
    let overdue = wait_left.is_some_and(|left| left <= 0);
    let wanted = settings.rule().wanted(ready + held).max(overdue.into());
    let missing = (wanted - active).min(ready - fresh).max(0);
    let wants = format!("Wants {wanted}, running {active}");
    let mut start = Vec::new();
    let mut look_again_ms = None;
    let (state, explanation) = if !settings.enabled {
        (Disabled, with_runs("Disabled".to_owned(), active))
    } else if now.suspended {
        let text = format!("Suspended after {FAILURES_TO_SUSPEND} failed runs in a row");
        (Suspended, with_runs(text, active))
    } else if now.paused {
        (Blocked, with_runs("The queue is paused".to_owned(), active))
    } else if let Some(fault) = &now.fault {
        (Blocked, format!("Cannot start: {}", fault.trim_end_matches('.')))
    } else if missing == 0 && active == 0 {
        look_again_ms = wait_left;
        (Waiting, too_few(settings, now, wait_left))
    } else if missing == 0 {
        (Running, satisfied(settings.rule(), now.numbers))
    } else if now.back_off_ms > 0 {
        look_again_ms = Some(now.back_off_ms);
        let left = span(now.back_off_ms);
        (Blocked, format!("{wants}: backing off for {left}, as the last run failed or did no work"))
    } else {
        start = ranked(now.accounts, now.needs_gui);
        start.truncate(usize::try_from(missing).unwrap_or(usize::MAX));
        if start.is_empty() {
            // With no bound, a run on every account is all that was asked for.
            let everywhere = active > 0 && now.accounts.iter().all(|it| it.runs_this_condition);
            let met = everywhere && settings.max_instances == UNBOUNDED;
            (if met { Running } else { Blocked }, format!("{wants}: {}", obstacles(now)))
        } else {
            (Running, format!("{wants}: starting {}", start.len()))
        }
    };
    Decision {
        start,
        numbers: Numbers { wanted, ..now.numbers },
        state,
        explanation,
        look_again_ms,
    }
}

/// The pause after this many runs in a row that failed or did no work.
pub fn back_off_ms(fruitless: i32) -> i64 {
    if fruitless < 1 { 0 } else { (1_000 << (fruitless - 1).min(6)).min(60_000) }
}

/// A duration for people, rounded up.
fn span(ms: i64) -> String {
    let units = [(86_400_000, "days"), (3_600_000, "h"), (60_000, "min")];
    let (unit, name) = units.into_iter().find(|(unit, _)| ms >= 2 * unit).unwrap_or((1_000, "s"));
    format!("{} {name}", (ms + unit - 1) / unit)
}

fn with_runs(text: String, active: i64) -> String {
    if active == 0 { text } else { format!("{text}; {active} still running") }
}

fn too_few(settings: &ConditionSettings, now: &Situation<'_>, wait_left: Option<i64>) -> String {
    let mut text = format!("{} ready, {} needed", now.numbers.ready, settings.first_launch);
    let others: Vec<_> = [(now.locked, "locked"), (now.not_due, "not due")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    if !others.is_empty() {
        text += &format!("; {}", others.join(", "));
    }
    if let Some(left) = wait_left {
        text += &format!("; starts anyway in {}", span(left));
    }
    text
}

fn satisfied(rule: Rule, numbers: Numbers) -> String {
    let Numbers { held, active, .. } = numbers;
    let items = format!("{} ready, {held} in hand", numbers.ready_text());
    if rule.max != UNBOUNDED && active >= rule.max.into() {
        return format!("Running {active}, the most allowed; {items}");
    }
    let next = rule.backlog_for(active + 1);
    if numbers.ready + held >= next {
        return format!("Running {active}; {items}, and none left for another");
    }
    format!("Running {active}; {items}, another starts at {next}")
}

fn obstacles(now: &Situation<'_>) -> String {
    let mut counts = BTreeMap::new();
    for obstacle in now.accounts.iter().filter_map(|account| account.obstacle(now.needs_gui)) {
        *counts.entry(obstacle).or_insert(0) += 1;
    }
    let other = if counts.remove(&Obstacle::AlreadyRunning).is_some() { "other " } else { "" };
    match Vec::from_iter(counts).as_slice() {
        [] if other.is_empty() => "the host group has no accounts".to_owned(),
        [] => "every account already runs it".to_owned(),
        [(only, 1)] => format!("the only {other}account is {}", only.phrase()),
        [(only, 2)] => format!("both {other}accounts are {}", only.phrase()),
        [(only, count)] => format!("all {count} {other}accounts are {}", only.phrase()),
        mixed => {
            let parts = mixed.iter().map(|(obstacle, count)| {
                format!("{count} {} {}", if *count == 1 { "is" } else { "are" }, obstacle.phrase())
            });
            format!("of the {other}accounts, {}", parts.collect::<Vec<_>>().join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn account(id: i64, free_slots: i32) -> Candidate {
        Candidate {
            id: AccountId(id),
            name: id.to_string(),
            online: true,
            draining: false,
            gui: false,
            free_slots,
            runs_this_condition: false,
            robot_just_failed: false,
        }
    }

    fn decision(
        ready: i64,
        held: i64,
        active: i64,
        fresh: i64,
        accounts: &[Candidate],
    ) -> Decision {
        let rule =
            ConditionSettings { max_instances: 4, additional_launch: 1, ..Default::default() };
        let numbers = Numbers { ready, held, active, fresh, ..Numbers::default() };
        decide(&rule, &Situation { numbers, accounts, ..Situation::default() })
    }

    #[test]
    fn the_backlog_calls_for_runs_in_steps() {
        let rule = Rule { first: 10, max: 6, step: 100 };
        let wanted = [0, 9, 10, 109, 110, 510, 9_999].map(|backlog| rule.wanted(backlog));
        assert_eq!(wanted, [0, 0, 1, 1, 2, 6, 6]);
        assert_eq!(Rule { max: UNBOUNDED, ..rule }.wanted(9_999), 100);
        assert_eq!(Rule { max: 1, step: 0, ..rule }.wanted(9_999), 1);
    }

    #[test]
    fn no_run_starts_for_an_item_that_a_fresh_run_will_take() {
        let accounts = [account(1, 1), account(2, 1)];
        assert_eq!(decision(1, 9, 2, 1, &accounts).start, []);
        assert_eq!(decision(2, 9, 2, 1, &accounts).start, [AccountId(1)]);
    }

    #[test]
    fn the_roomiest_account_goes_first_and_a_recent_failure_last() {
        let failed = Candidate { robot_just_failed: true, ..account(1, 9) };
        let accounts = [failed, account(2, 1), account(3, 2), account(4, 0)];
        assert_eq!(decision(9, 0, 0, 0, &accounts).start, [3, 2, 1].map(AccountId));
    }

    #[test]
    fn the_explanation_names_what_is_in_the_way() {
        let running = Candidate { runs_this_condition: true, ..account(1, 1) };
        let offline = Candidate { online: false, ..account(2, 1) };
        let mut accounts = vec![running.clone(), running, offline.clone(), offline];
        let says = |accounts: &[Candidate]| decision(9, 2, 2, 0, accounts).explanation;
        assert_eq!(says(&accounts), "Wants 4, running 2: both other accounts are offline");
        accounts.push(account(3, 0));
        let mixed = "Wants 4, running 2: of the other accounts, 2 are offline, 1 is full";
        assert_eq!(says(&accounts), mixed);
    }

    #[test]
    fn the_back_off_doubles_up_to_a_minute() {
        let pauses = [0, 1, 2, 6, 7, i32::MAX].map(back_off_ms);
        assert_eq!(pauses, [0, 1_000, 2_000, 32_000, 60_000, 60_000]);
    }
}
