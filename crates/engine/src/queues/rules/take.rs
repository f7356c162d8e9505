//! Claim and collect: which items they find, how many they return, and what they do to them.

use muster_model::access::{Actor, ActorKind};
use muster_model::items::{ErrorKind, EventKind, Item, ItemError, LockKind, Status};
use muster_model::search::{Claim, Collect, Filters, Refused, Rule, check_call_items};
use muster_model::{Error, ItemId, Result, RunId, check, limits};
use serde::{Deserialize, Serialize};

use super::attempts;
use super::results::{self, Report};
use super::{Hidden, Lock, Plan, Row, Search, Settings, Shelf, view};
use crate::Caller;

pub struct Take {
    pub search: Search,
    rule: Rule,
    count: usize,
    effect: Effect,
    /// The results that come with a claim.
    pub complete: Vec<(ItemId, Option<i32>, Report)>,
}

#[derive(Clone, PartialEq)]
enum Effect {
    Claim,
    Finish,
    /// With no locks, it only looks.
    Deny(Vec<LockKind>),
}

/// What is remembered of a take.
#[derive(Default, Serialize, Deserialize)]
pub struct Took {
    /// Stretches of consecutive ids, first and last, with the attempt that they share.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    items: Vec<(i64, i64, i32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Refused>,
}

impl Took {
    pub fn new(items: &[Item], refused: &[Refused]) -> Self {
        let stretches =
            items.chunk_by(|one, next| next.id.0 == one.id.0 + 1 && next.attempt == one.attempt);
        let items =
            stretches.map(|items| (items[0].id.0, items[items.len() - 1].id.0, items[0].attempt));
        Self { items: items.collect(), refused: refused.to_vec() }
    }

    pub fn items(&self) -> impl Iterator<Item = (ItemId, i32)> {
        self.items
            .iter()
            .flat_map(|&(first, last, attempt)| (first..=last).map(move |id| (ItemId(id), attempt)))
    }
}

impl Take {
    pub fn claim(claim: Claim) -> Result<Self> {
        check_call_items("complete", claim.complete.len())?;
        let mut take =
            Self::new(claim.filters(), Status::New, claim.rule, claim.count, Effect::Claim)?;
        for completion in claim.complete {
            completion.output.check("output", limits::DATA_BYTES)?;
            take.complete.push((
                completion.id,
                completion.attempt,
                Report::Completed(completion.output),
            ));
        }
        Ok(take)
    }

    pub fn collect(collect: &Collect) -> Result<Self> {
        let status = collect
            .status
            .ok_or_else(|| Error::invalid("status", "Say which status to collect."))?;
        if collect.finish && status != Status::New {
            return Err(Error::invalid(
                "finish",
                "Only items whose status is new can be finished.",
            ));
        }
        let denials =
            [(collect.deny_reading, LockKind::Read), (collect.deny_writing, LockKind::Write)];
        let denials =
            denials.into_iter().filter_map(|(denied, kind)| denied.then_some(kind)).collect();
        let effect = if collect.finish { Effect::Finish } else { Effect::Deny(denials) };
        Self::new(collect.filters(), status, collect.rule, collect.count, effect)
    }

    fn new(
        filters: Filters,
        status: Status,
        rule: Rule,
        count: Option<u32>,
        effect: Effect,
    ) -> Result<Self> {
        let asked =
            || check::range("count", count.unwrap_or(1), 1..=u32::MAX).map(|count| count as usize);
        let count = match rule {
            Rule::UpTo => asked()?.min(limits::CALL_ITEMS),
            Rule::Exactly => check_call_items("count", asked()?).and_then(|()| asked())?,
            // One more than may be returned, to tell whether that was all.
            Rule::All => limits::CALL_ITEMS + 1,
        };
        let writes =
            !matches!(&effect, Effect::Deny(denials) if !denials.contains(&LockKind::Write));
        let (shelves, hidden) = match (status, writes) {
            (Status::New, true) => (vec![Shelf::Ready], Hidden::Nothing),
            (Status::New, false) => (vec![Shelf::Ready, Shelf::Locked], Hidden::NotDueOrReadLocked),
            (Status::Processed, _) | (Status::InProgress, true) => (Vec::new(), Hidden::Nothing),
            (_, true) => (Shelf::matching(|other| other == status), Hidden::NotDueOrLocked),
            (_, false) => (Shelf::matching(|other| other == status), Hidden::NotDueOrReadLocked),
        };
        let search = Search { shelves, filters: filters.checked()?, hidden };
        Ok(Self { search, rule, count, effect, complete: Vec::new() })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn changes_items(&self) -> bool {
        self.effect != Effect::Deny(Vec::new())
    }

    pub fn least(&self) -> usize {
        if self.rule == Rule::Exactly { self.count } else { 1 }
    }

    /// Whether the queue hands out anything now. A taker that may wait does so until it does.
    pub fn may_take_from(&self, queue: &Settings) -> bool {
        !queue.paused
    }

    /// How many of the `matches` the caller gets, or why it gets none.
    pub fn share_of(&self, matches: &[Row], caller: &Caller) -> Result<usize> {
        let wanted = matches.len().min(self.count);
        let count = view::fitting(&matches[..wanted.min(limits::CALL_ITEMS)]);
        if count < wanted && self.rule != Rule::UpTo {
            return Err(too_much(wanted));
        }
        matches[..count]
            .iter()
            .try_for_each(|row| view::require_key(caller, row.key))
            .map(|()| count)
    }

    /// False if [`Self::share_of`] would refuse only items under a key that the queue no longer has.
    pub fn may_be_refused(&self, queue: &Settings) -> bool {
        self.rule != Rule::UpTo || queue.key_id.is_some()
    }

    /// Fails the rows whose content could not be opened, and returns whether there were any. A row
    /// that this would not take for work blocks nobody, and is returned without its content.
    pub fn fail_damaged(&self, plan: &mut Plan, rows: &[Row], contents: &[view::Content]) -> bool {
        let is_free = |row: &Row| row.shelf == Some(Shelf::Ready) && self.changes_items();
        let damaged =
            rows.iter().zip(contents).filter(|(row, content)| content.is_none() && is_free(row));
        damaged.map(|(row, _)| fail_damaged(plan, row.clone())).count() > 0
    }

    pub fn apply(
        &self,
        plan: &mut Plan,
        caller: &Caller,
        rows: impl Iterator<Item = (Row, view::Content)>,
    ) -> Vec<Item> {
        let items = rows.map(|(row, content)| self.take(plan, caller, row, content)).collect();
        if self.changes_items() {
            plan.mark_run(RunId(caller.actor().id), self.effect == Effect::Finish);
        }
        items
    }

    fn take(&self, plan: &mut Plan, caller: &Caller, mut row: Row, content: view::Content) -> Item {
        let run = caller.actor();
        match &self.effect {
            Effect::Claim => attempts::begin(plan, &mut row, run),
            Effect::Finish => {}
            Effect::Deny(denials) => {
                // An item has one holder. Denying only reading also finds those that another run has.
                let writer = row.locked_against(LockKind::Write, run);
                let holds = row.status == Status::New
                    && writer.is_none_or(|writer| writer.kind != ActorKind::Run);
                for &kind in denials {
                    row.set_lock(
                        kind,
                        Some(Lock { owner: run.clone(), since: plan.now, until: None, holds }),
                    );
                    plan.note(
                        row.id,
                        EventKind::Locked,
                        run,
                        None,
                        Some(format!("The {kind} lock, on collecting it")),
                    );
                }
            }
        }
        let item = view::with_content(&row, &plan.queue.name, content);
        if self.effect == Effect::Finish {
            results::finish(plan, &mut row, run);
            plan.log_result(caller, &row, || "completed".to_owned());
        }
        if self.changes_items() {
            plan.put(row);
        }
        item
    }

    /// Whether the `run` still holds a `row` that the first answer to its request had, at this `attempt`.
    pub fn still_holds(&self, run: &Actor, row: &Row, attempt: i32) -> bool {
        match &self.effect {
            Effect::Claim => {
                row.attempt == attempt && row.holder().is_some_and(|holder| holder.is(run))
            }
            Effect::Finish => true,
            Effect::Deny(denials) => denials
                .iter()
                .all(|&kind| row.taken_lock(kind).is_some_and(|lock| lock.owner.is(run))),
        }
    }

    /// An item as the first answer had it. Finishing returns items as they were found.
    pub fn as_taken(&self, item: Item) -> Item {
        if self.effect == Effect::Finish { Item { status: Status::New, ..item } } else { item }
    }
}

fn too_much(matches: usize) -> Error {
    let (limit, stated) = match matches > limits::CALL_ITEMS {
        true => (limits::CALL_ITEMS, format!("{} items", limits::CALL_ITEMS)),
        false => (limits::CALL_BYTES, format!("{} MiB", limits::CALL_BYTES >> 20)),
    };
    Error::too_large(
        limit,
        format!(
            "The matches exceed the {stated} that one call returns. Narrow the filters, or use up_to."
        ),
    )
}

fn fail_damaged(plan: &mut Plan, mut row: Row) {
    let message = "Its stored content is damaged and cannot be opened.".to_owned();
    plan.touch(&mut row);
    plan.note(row.id, EventKind::Failed, &Actor::system("Muster"), None, Some(message.clone()));
    (row.status, row.error) = (Status::Failed, Some(ItemError::new(ErrorKind::Damaged, message)));
    plan.put(row);
}
