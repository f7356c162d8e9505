//! The orders of items, places in them, and the parts in which the indexes have them.

use std::cmp::Ordering;

use muster_model::DateTime;
use muster_model::items::NORMAL_PRIORITY;
use muster_model::search::Sort;
use sea_orm::Value;
use serde::{Deserialize, Serialize};

use crate::database::Bindings;
use crate::queues::rules::Row;
use crate::queues::rules::row::NEVER;

/// The year 10000 stands for no deadline. Naming it lets Postgres use the partial indexes.
pub(super) const HAS_DEADLINE: &str = "i.deadline < '10000-01-01 00:00Z'";
const AGE: &str = "i.created_at";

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
pub(super) fn order(sort: Sort) -> (&'static str, bool) {
    match sort {
        Sort::Default => ("~i.priority, i.deadline, i.created_at", false),
        Sort::PriorityAsc => ("i.priority, i.created_at", false),
        Sort::PriorityDesc => ("~i.priority, i.created_at", false),
        Sort::CreatedAsc | Sort::CreatedDesc => ("i.created_at", sort == Sort::CreatedDesc),
        Sort::UpdatedAsc | Sort::UpdatedDesc => ("i.updated_at", sort == Sort::UpdatedDesc),
    }
}

/// The condition that a row's `key` follows `after`.
pub(super) fn following(
    after: Option<Position>,
    key: &str,
    sort: Sort,
    bindings: &mut Bindings,
) -> String {
    let Some(after) = after else { return String::new() };
    let values = Vec::from_iter(after.values(sort).into_iter().map(|value| bindings.bind(value)));
    format!(" AND ({key}) {} ({})", if order(sort).1 { '<' } else { '>' }, values.join(", "))
}

/// Most items are usual: of normal priority, and with no deadline. The default order has those by
/// age, so its index serves the orders by priority and by creation too, and they need no others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// Usual, ready and never changed, so by age in the orders by update as well.
    Plain,
    /// The same, read by the default order's own key, so that Postgres can merge and need not sort.
    PlainInOrder,
    NotPlain,
    /// The two halves of those that are not plain.
    Usual,
    Unusual,
}

impl Part {
    /// Written as the indexes have it.
    pub fn condition(self) -> &'static str {
        match self {
            Self::Plain => "i.plain AND ~i.priority = ~2 AND i.deadline = '10000-01-01 00:00Z'",
            Self::PlainInOrder => "i.plain",
            Self::NotPlain => "NOT i.plain",
            Self::Usual => "NOT i.plain AND ~i.priority = ~2 AND i.deadline = '10000-01-01 00:00Z'",
            Self::Unusual => {
                "NOT i.plain AND (i.priority <> 2 OR i.deadline < '10000-01-01 00:00Z')"
            }
        }
    }

    /// The sort key within this part, and the condition that a row follows `after`.
    pub fn order(
        self,
        after: Option<Position>,
        sort: Sort,
        bindings: &mut Bindings,
    ) -> (&'static str, String) {
        let by_update = matches!(sort, Sort::UpdatedAsc | Sort::UpdatedDesc);
        if !(self == Self::Plain || (self == Self::Usual && !by_update)) {
            let key = order(sort).0;
            return (key, following(after, key, sort, bindings));
        }
        let Some(after) = after else { return (AGE, String::new()) };
        // The place may be before all usual items, or after all, whatever its time.
        let side = match sort {
            Sort::Default => (NORMAL_PRIORITY, after.deadline).cmp(&(after.priority, NEVER)),
            Sort::PriorityDesc => NORMAL_PRIORITY.cmp(&after.priority),
            Sort::PriorityAsc => after.priority.cmp(&NORMAL_PRIORITY),
            _ => Ordering::Equal,
        };
        let at = match side {
            Ordering::Less => DateTime::UNIX_EPOCH,
            Ordering::Equal => after.at,
            Ordering::Greater => NEVER,
        };
        let sign = if order(sort).1 { '<' } else { '>' };
        (AGE, format!("AND {AGE} {sign} {}", bindings.bind(at)))
    }
}

/// Since when the longest-ready of the items that `from` selects has been ready. No index has that
/// order, so it looks at those that were changed longest ago, among which that item nearly always is.
pub fn oldest_ready(from: &str) -> String {
    let oldest = |part: Part| {
        let (key, _) = part.order(None, Sort::UpdatedAsc, &mut Bindings::default());
        format!("(SELECT i.since FROM {from} AND {} ORDER BY {key} LIMIT 200)", part.condition())
    };
    let [plain, others] = [Part::Plain, Part::NotPlain].map(oldest);
    format!("(SELECT min(since) FROM ({plain} UNION ALL {others}) oldest)")
}
