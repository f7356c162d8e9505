//! The rules alone, with no database: a row goes in, and the changes are read.

use std::collections::HashMap;

use chrono::Duration;
use muster_model::access::ActorKind;
use muster_model::items::{BulkMode, EventKind, FailureKind, LockKind, NewItem, Status};
use muster_model::queues::OnLostRun;
use muster_model::search::{Claim, Rule};
use muster_model::{Code, DateTime, Json, QueueId, Result, WorkspaceId};

use super::act::Act;
use super::add::Add;
use super::asker::Asker;
use super::results::Report;
use super::take::Take;
use super::*;
use crate::Caller;
use crate::tables::queues;
use crate::vault::Keyring;

/// A queue of rows in memory, to which a rule's changes are applied in the simplest way.
struct Bench {
    queue: Settings,
    now: DateTime,
    references: HashMap<String, bool>,
    rows: Vec<Row>,
    events: Vec<EventKind>,
}

impl Bench {
    fn new(adjust: impl FnOnce(&mut queues::Model)) -> Self {
        let now = "2027-03-15T09:00:00Z".parse().expect("it is a time");
        let mut row = queues::Model {
            id: QueueId(1),
            workspace_id: WorkspaceId(1),
            name: "q".to_owned(),
            name_key: "q".to_owned(),
            description: String::new(),
            max_attempts: 2,
            retry_delay_ms: 0,
            on_lost_run: OnLostRun::Abandon,
            unique_references: false,
            schema: None,
            retention_ms: None,
            paused: false,
            key_id: None,
            restricted: false,
            revision: 1,
            edit_revision: 1,
            created_at: now,
        };
        adjust(&mut row);
        let queue = Settings { row, validator: None };
        Self { queue, now, references: HashMap::new(), rows: Vec::new(), events: Vec::new() }
    }

    /// A minute passes before each rule.
    fn decide<T>(&mut self, rule: impl FnOnce(&mut Plan) -> T) -> T {
        self.now += Duration::minutes(1);
        let mut plan = Plan {
            queue: &self.queue,
            now: self.now,
            keyring: &Keyring::default(),
            references: &self.references,
            last_time: self.now,
            spare_ids: self.rows.len() as i64..100,
            changes: Vec::new(),
        };
        let answer = rule(&mut plan);
        for change in plan.changes {
            match change {
                Change::Put(row, shelf) => {
                    self.rows.retain(|other| other.id != row.id);
                    self.rows.push(Row { shelf: Some(shelf), ..*row });
                }
                Change::Reference(reference, used) => drop(self.references.insert(reference, used)),
                Change::Event(entry) => self.events.push(entry.event.kind),
                _ => {}
            }
        }
        answer
    }

    fn add(&mut self, references: &[&str], mode: BulkMode) -> Result<Vec<bool>> {
        let item = |&reference: &&str| {
            Ok(NewItem { reference: Some(reference.into()), ..NewItem::default() })
        };
        let add =
            Add { items: references.iter().map(item).collect(), mode: Some(mode), claimed: false };
        let outcomes = self.decide(|plan| add.apply(plan, &person()))?;
        Ok(outcomes.iter().map(Result::is_ok).collect())
    }

    fn with_item(adjust: impl FnOnce(&mut queues::Model)) -> Self {
        let mut bench = Self::new(adjust);
        bench.add(&["A"], BulkMode::Each).expect("the queue is empty");
        bench
    }

    fn claim(&mut self, caller: &Caller) {
        let (take, row) =
            (Take::claim(Claim::default()).expect("it is valid"), self.rows[0].clone());
        self.decide(|plan| take.apply(plan, caller, [(row, None)].into_iter()));
    }

    fn act(&mut self, caller: &Caller, force: bool, act: Act) -> std::result::Result<(), Code> {
        let (asker, row) = (
            Asker { caller, alive: true, force, reason: None, audited: true },
            self.rows[0].clone(),
        );
        self.decide(|plan| act.apply(plan, &asker, row, &[])).map_err(|error| error.code)
    }
}

fn person() -> Caller {
    Caller::for_tests(ActorKind::User, 1)
}

fn run(id: i64) -> Caller {
    Caller::for_tests(ActorKind::Run, id)
}

fn failure(attempt: Option<i32>, kind: FailureKind) -> Act {
    Act::Report(attempt, Report::Failed(kind, "no".to_owned(), Json::default()))
}

#[test]
fn a_refused_add_of_several_asks_for_no_change() {
    let mut bench = Bench::with_item(|queue| queue.unique_references = true);
    assert_eq!(
        bench.add(&["B", "A"], BulkMode::AllOrNothing).map_err(|error| error.code),
        Err(Code::DuplicateReference)
    );
    assert_eq!((bench.rows.len(), bench.references.len()), (1, 1));
    assert_eq!(bench.add(&["B", "A", "B"], BulkMode::Each).ok(), Some(vec![true, false, false]));
}

#[test]
fn a_technical_failure_is_tried_again_after_the_delay_until_no_attempt_is_left() {
    let mut bench = Bench::with_item(|queue| queue.retry_delay_ms = 1_000);
    bench.claim(&run(1));
    assert_eq!(bench.act(&run(1), false, failure(Some(1), FailureKind::Technical)), Ok(()));
    assert_eq!(bench.rows[0].shelf, Some(Shelf::NotDue));
    assert_eq!(bench.rows[0].not_before, Some(bench.now + Duration::seconds(1)));
    bench.claim(&run(1));
    assert_eq!(bench.act(&run(1), false, failure(Some(2), FailureKind::Technical)), Ok(()));
    assert_eq!((bench.rows[0].shelf, bench.rows[0].attempts_used), (Some(Shelf::Failed), 2));
}

#[test]
fn a_ready_item_that_fails_without_a_claim_keeps_its_ready_time() {
    let mut bench = Bench::with_item(|_| {});
    let ready_at = bench.rows[0].since;
    assert_eq!(bench.act(&run(1), false, failure(None, FailureKind::Technical)), Ok(()));
    assert!(ready_at.is_some());
    assert_eq!((bench.rows[0].shelf, bench.rows[0].since), (Some(Shelf::Ready), ready_at));
}

#[test]
fn only_the_holder_reports_and_a_late_result_is_noted() {
    let mut bench = Bench::with_item(|_| {});
    let completed = || Act::Report(Some(1), Report::Completed(Json::default()));
    bench.claim(&run(1));
    assert_eq!(bench.act(&run(2), false, completed()), Err(Code::Locked));
    assert_eq!(bench.act(&person(), true, Act::Unlock(LockKind::Write)), Ok(()));
    assert_eq!(bench.act(&run(1), false, completed()), Err(Code::StaleAttempt));
    assert_eq!(bench.rows[0].status, Status::Abandoned);
    assert_eq!(bench.events.last(), Some(&EventKind::LateResult));
}

#[test]
fn the_item_of_a_lost_run_is_repeated_only_if_the_queue_says_so() {
    for (setting, shelf) in
        [(OnLostRun::Abandon, Shelf::Abandoned), (OnLostRun::Retry, Shelf::Ready)]
    {
        let mut bench = Bench::with_item(|queue| queue.on_lost_run = setting);
        bench.claim(&run(1));
        let row = bench.rows[0].clone();
        bench.decide(|plan| attempts::lose_run(plan, row, run(1).actor(), false));
        assert_eq!(bench.rows[0].shelf, Some(shelf));
    }
}

#[test]
fn a_deleted_item_frees_its_reference_only_if_its_work_cannot_have_been_done() {
    for (is_claimed, stays_taken) in [(false, false), (true, true)] {
        let mut bench = Bench::with_item(|queue| queue.unique_references = true);
        if is_claimed {
            bench.claim(&run(1));
        }
        assert_eq!(bench.act(&person(), true, Act::Delete), Ok(()));
        assert_eq!(bench.references["A"], stays_taken);
    }
}

#[test]
fn what_is_too_large_for_one_answer_is_cut_or_refused_by_the_rule() {
    let bench = Bench::with_item(|_| {});
    let large = vec![Row { size: 20 << 20, ..bench.rows[0].clone() }; 2];
    let share = |rule| {
        let take = Take::claim(Claim { rule, count: Some(2), ..Claim::default() })?;
        take.share_of(&large, &run(1))
    };
    assert_eq!(
        [Rule::UpTo, Rule::Exactly].map(|rule| share(rule).map_err(|error| error.code)),
        [Ok(1), Err(Code::TooLarge)]
    );
}
