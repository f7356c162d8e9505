//! Adding items.

use std::collections::HashSet;

use muster_model::items::{BulkMode, Item, NORMAL_PRIORITY, NewItem, Status};
use muster_model::{Code, Error, ItemId, Result};
use serde::{Deserialize, Serialize};

use super::view;
use super::{Plan, Row};
use super::{attempts, references, schema};
use crate::Caller;

pub struct Add {
    /// Each already checked on its own.
    pub items: Vec<Result<NewItem>>,
    /// None for a single item.
    pub mode: Option<BulkMode>,
    /// The calling run claims them as they are added.
    pub claimed: bool,
}

/// What is remembered of an add: stretches of consecutive ids, and the codes of refusals.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Stretch {
    Ids(i64, i64),
    Refused(Code),
}

impl Add {
    pub fn references(&self) -> impl Iterator<Item = &String> {
        self.items.iter().filter_map(|item| item.as_ref().ok()?.reference.as_ref())
    }

    /// The outcome for each item, in order.
    pub fn apply(&self, plan: &mut Plan, caller: &Caller) -> Result<Vec<Result<ItemId>>> {
        if self.claimed {
            view::require_key(caller, plan.queue.key_id)?;
            if plan.queue.paused {
                return Err(Error::new(
                    Code::Conflict,
                    "The queue is paused, so it hands out nothing.",
                ));
            }
        }
        let mut seen = HashSet::new();
        let mut accepted = Vec::with_capacity(self.items.len());
        for (index, item) in self.items.iter().enumerate() {
            let checked = item.as_ref().map_err(Clone::clone).and_then(|item| {
                schema::check(plan.queue, &item.data)?;
                references::check_free(plan, item.reference.as_ref())?;
                let data = plan.keyring.seal_text(plan.queue.key_id, item.data.as_str())?;
                match &item.reference {
                    Some(reference) if plan.queue.unique_references && !seen.insert(reference) => {
                        Err(references::duplicate(reference))
                    }
                    _ => Ok((item, data)),
                }
            });
            match (checked, self.mode) {
                (Err(error), None) => return Err(error),
                (Err(error), Some(BulkMode::AllOrNothing)) => return Err(at_index(error, index)),
                (checked, _) => accepted.push(checked),
            }
        }
        seen.into_iter().for_each(|reference| plan.use_reference(Some(reference), true));
        let mut add = |(item, data): (&NewItem, _)| {
            let id = plan.new_id();
            let mut row = Row { data: Some(data), ..new_row(plan, id, item) };
            if let Some(run) = caller.run().filter(|_| self.claimed) {
                attempts::begin(plan, &mut row, caller.actor());
                plan.mark_run(run, false);
            }
            plan.add(row, caller.actor());
            id
        };
        Ok(accepted.into_iter().map(|item| item.map(&mut add)).collect())
    }

    /// A single item as it was added, for a resend that comes when it is no longer there to show.
    /// An error in its place would invite the caller to add it again.
    pub fn as_added(&self, plan: &mut Plan, id: ItemId) -> Option<Item> {
        let item = self.items.first()?.as_ref().ok()?;
        let content = Some((item.data.clone(), view::Reported::default()));
        Some(view::with_content(&new_row(plan, id, item), &plan.queue.name, content))
    }

    /// The first answer again. Its details are worked out anew, since they may quote content.
    pub fn replay(&self, plan: &Plan, stretches: Vec<Stretch>) -> Vec<Result<ItemId>> {
        let outcomes = stretches.into_iter().flat_map(|stretch| match stretch {
            Stretch::Ids(first, last) => (first..=last).map(|id| Ok(ItemId(id))).collect(),
            Stretch::Refused(code) => vec![Err(code)],
        });
        let explain = |code, item: &Result<NewItem>| match item {
            Err(error) => error.clone(),
            Ok(item) if code == Code::DuplicateReference => {
                references::duplicate(item.reference.as_deref().unwrap_or_default())
            }
            Ok(item) => schema::check(plan.queue, &item.data).err().unwrap_or_else(|| {
                Error::new(code, "This item was refused when the request was first sent.")
            }),
        };
        outcomes
            .zip(&self.items)
            .map(|(outcome, item)| outcome.map_err(|code| explain(code, item)))
            .collect()
    }
}

fn new_row(plan: &mut Plan, id: ItemId, item: &NewItem) -> Row {
    let now = plan.tick();
    Row {
        id,
        queue: plan.queue.id,
        status: Status::New,
        shelf: None,
        created_at: now,
        updated_at: now,
        deadline: item.deadline,
        not_before: item.not_before,
        priority: item.priority.unwrap_or(NORMAL_PRIORITY),
        attempt: 0,
        attempts_used: 0,
        max_attempts: item.max_attempts.unwrap_or(plan.queue.max_attempts),
        revision: 1,
        size: item.data.as_str().len(),
        since: None,
        run: None,
        key: plan.queue.key_id,
        reference: item.reference.clone(),
        tags: item.tags.clone(),
        progress: item.progress.clone(),
        error: None,
        locks: None,
        output: None,
        data: None,
    }
}

pub fn stretches(outcomes: &[Result<ItemId>]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    for outcome in outcomes {
        match (outcome, stretches.last_mut()) {
            (Ok(id), Some(Stretch::Ids(_, last))) if id.0 == *last + 1 => *last = id.0,
            (Ok(id), _) => stretches.push(Stretch::Ids(id.0, id.0)),
            (Err(error), _) => stretches.push(Stretch::Refused(error.code)),
        }
    }
    stretches
}

fn at_index(error: Error, index: usize) -> Error {
    Error {
        detail: format!("Nothing was added, because of items[{index}]. {}", error.detail),
        field: Some(format!("items[{index}].{}", error.field.as_deref().unwrap_or("data"))),
        ..error
    }
}
