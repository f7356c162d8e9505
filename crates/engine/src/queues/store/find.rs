//! Filters and orders as SQL, for list, collect and claim alike.

use std::fmt::Write;

use muster_model::items::NORMAL_PRIORITY;
use muster_model::search::{Filters, ReferenceMatch, Sort};
use muster_model::{DateTime, QueueId, Result, RunId, limits};
use sea_orm::{ConnectionTrait, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::load::{COLUMNS, DATA, read_rows};
use super::row::NEVER;
use super::{Row, Shelf};
use crate::database::Bindings;

/// Items of normal priority and with no deadline, which the default order has by age. Only the
/// others are in the indexes for the orders by priority, and this is those indexes' condition.
/// With `=` for the deadline, the planner might walk the whole queue by age.
const USUAL: &str = "~i.priority = ~2 AND i.deadline >= '10000-01-01 00:00Z'";
const UNUSUAL: &str = "(i.priority <> 2 OR i.deadline < '10000-01-01 00:00Z')";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    pub shelves: Vec<Shelf>,
    pub filters: Filters,
    pub hidden: Hidden,
}

/// What a search passes over, beyond the shelves that it leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hidden {
    Nothing,
    ReadLockedAgainst(RunId),
    NotDueOrReadLocked,
    NotDueOrLocked,
}

/// A place in an order. It needs no id, because no two items of a queue share a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub(super) priority: i32,
    pub(super) deadline: DateTime,
    pub(super) at: DateTime,
}

impl Position {
    pub fn of(row: &Row, sort: Sort) -> Self {
        let at = if matches!(sort, Sort::UpdatedAsc | Sort::UpdatedDesc) {
            row.updated_at
        } else {
            row.created_at
        };
        Self { priority: row.priority, deadline: row.deadline.unwrap_or(NEVER), at }
    }

    /// In the default order.
    pub(super) fn precedes(&self, other: &Self) -> bool {
        (!self.priority, self.deadline, self.at) < (!other.priority, other.deadline, other.at)
    }

    /// The place that only this one and those after it follow, in an ascending order.
    pub(super) fn just_before(self) -> Self {
        Self { at: self.at - chrono::Duration::microseconds(1), ..self }
    }

    fn values(self, sort: Sort) -> Vec<Value> {
        match sort {
            Sort::Default => vec![(!self.priority).into(), self.deadline.into(), self.at.into()],
            Sort::PriorityAsc => vec![self.priority.into(), self.at.into()],
            Sort::PriorityDesc => vec![(!self.priority).into(), self.at.into()],
            _ => vec![self.at.into()],
        }
    }
}

/// The sort key, and whether it descends.
fn order(sort: Sort) -> (&'static str, bool) {
    match sort {
        Sort::Default => ("~i.priority, i.deadline, i.created_at", false),
        Sort::PriorityAsc => ("i.priority, i.created_at", false),
        Sort::PriorityDesc => ("~i.priority, i.created_at", false),
        Sort::CreatedAsc | Sort::CreatedDesc => ("i.created_at", sort == Sort::CreatedDesc),
        Sort::UpdatedAsc | Sort::UpdatedDesc => ("i.updated_at", sort == Sort::UpdatedDesc),
    }
}

/// The condition that a row's `key` follows `after`.
fn following(after: Option<Position>, key: &str, sort: Sort, bindings: &mut Bindings) -> String {
    let Some(after) = after else { return String::new() };
    let values = Vec::from_iter(after.values(sort).into_iter().map(|value| bindings.bind(value)));
    format!(" AND ({key}) {} ({})", if order(sort).1 { '<' } else { '>' }, values.join(", "))
}

/// Like [`following`], for the [`USUAL`] items in an order by priority.
fn usual_following(after: Option<Position>, sort: Sort, bindings: &mut Bindings) -> String {
    match after {
        Some(after) if after.priority == NORMAL_PRIORITY => {
            let (never, at) = (bindings.bind(NEVER), bindings.bind(after.at));
            format!("AND (i.deadline, i.created_at) > ({never}, {at})")
        }
        Some(after) if (after.priority > NORMAL_PRIORITY) == (sort == Sort::PriorityAsc) => {
            "AND false".to_owned()
        }
        _ => String::new(),
    }
}

impl Search {
    pub fn ready(filters: Filters) -> Self {
        Self { shelves: vec![Shelf::Ready], filters, hidden: Hidden::Nothing }
    }

    /// Whether this is the usual claim: the first ready items, whatever they are.
    pub(super) fn takes_from_the_front(&self) -> bool {
        self.shelves == [Shelf::Ready] && self.filters == Filters::default()
    }

    pub(super) fn takes_by_tags_alone(&self) -> bool {
        let tags_alone = Filters { tags: self.filters.tags.clone(), ..Filters::default() };
        self.shelves == [Shelf::Ready] && !tags_alone.tags.is_empty() && self.filters == tags_alone
    }

    /// Up to `limit` matches that follow `after`. To bound its memory it leaves out the content of
    /// large items, which [`super::fill_content`] loads for those that are returned.
    pub async fn rows(
        &self,
        db: &impl ConnectionTrait,
        queue: QueueId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Vec<Row>> {
        let (sort, mut bindings) = (self.filters.sort, Bindings::default());
        let small = bindings.bind((limits::CALL_BYTES / limit.max(1)) as i32);
        let limit = format!("LIMIT {}", bindings.bind(limit as i64));
        let (key, descending) = order(sort);
        let first = format!("ORDER BY {key} {} {limit}", if descending { "DESC" } else { "" });
        let from = if self.takes_by_tags_alone() {
            let (queue, tags) = (bindings.bind(queue), bindings.bind(self.filters.tags.clone()));
            let key = "rank, deadline, created_at";
            let after = following(after, key, sort, &mut bindings);
            format!(
                "items_ready i WHERE i.id = ANY (ARRAY(SELECT id FROM unnest({tags}) wanted, LATERAL (
                    SELECT id FROM ready_tags WHERE queue_id = {queue} AND tag = wanted {after}
                    ORDER BY {key} {limit}) tagged))"
            )
        } else if matches!(sort, Sort::PriorityAsc | Sort::PriorityDesc) {
            let from = self.from(queue, &mut bindings);
            let unusual = following(after, key, sort, &mut bindings);
            let usual = usual_following(after, sort, &mut bindings);
            format!(
                "((SELECT * FROM {from} AND {UNUSUAL} {unusual} {first}) UNION ALL
                  (SELECT * FROM {from} AND {USUAL} {usual} ORDER BY i.deadline, i.created_at {limit})) i"
            )
        } else {
            self.from(queue, &mut bindings) + &following(after, key, sort, &mut bindings)
        };
        let select = format!(
            "SELECT {COLUMNS}, CASE WHEN i.size <= {small} THEN i.output END, CASE WHEN i.size <= {small} THEN {DATA} END
             FROM {from} {first}"
        );
        read_rows(db, bindings.statement(select)).await
    }

    /// What follows FROM: the table as `i`, and a WHERE clause to which more can be added.
    pub fn from(&self, queue: QueueId, bindings: &mut Bindings) -> String {
        // One shelf is named, and several are constants, so that no others are opened.
        let mut from = match self.shelves[..] {
            [shelf] => format!("{} i WHERE", shelf.table()),
            _ => {
                let shelves: Vec<_> = self.shelves.iter().map(|&shelf| shelf as i16).collect();
                format!("items i WHERE i.shelf = ANY (ARRAY{shelves:?}::smallint[]) AND")
            }
        };
        let _ = write!(from, " i.queue_id = {}", bindings.bind(queue));
        let mut require = |test: &str, value: Option<Value>| {
            if let Some(value) = value {
                let _ = write!(from, " AND {test} {}", bindings.bind(value));
            }
        };
        let filters = self.filters.clone();
        require("i.tags &&", (!filters.tags.is_empty()).then(|| filters.tags.into()));
        require("~i.priority <=", filters.min_priority.map(|least| (!least).into()));
        require("~i.priority >=", filters.max_priority.map(|greatest| (!greatest).into()));
        require("i.created_at >=", filters.created_from.map(Value::from));
        require("i.created_at <=", filters.created_to.map(Value::from));
        require("i.updated_at >=", filters.updated_from.map(Value::from));
        require("i.updated_at <=", filters.updated_to.map(Value::from));
        require("i.progress =", filters.progress.map(Value::from));
        let by_prefix = filters.reference_match == ReferenceMatch::Prefix;
        require(
            if by_prefix { "i.reference ^@" } else { "i.reference =" },
            filters.reference.map(Value::from),
        );
        const DUE: &str = "(i.not_before IS NULL OR i.not_before <= (SELECT clock()))";
        let _ = match self.hidden {
            Hidden::Nothing => Ok(()),
            Hidden::ReadLockedAgainst(run) => {
                let own =
                    bindings.bind(json!({ "read": { "owner": { "kind": "run", "id": run } } }));
                write!(
                    from,
                    " AND (i.locks IS NULL OR i.locks -> 'read' IS NULL OR i.locks @> {own})"
                )
            }
            Hidden::NotDueOrReadLocked => {
                write!(from, " AND {DUE} AND (i.locks IS NULL OR i.locks -> 'read' IS NULL)")
            }
            Hidden::NotDueOrLocked => write!(from, " AND {DUE} AND i.locks IS NULL"),
        };
        from
    }
}
