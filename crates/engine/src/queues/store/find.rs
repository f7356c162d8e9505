//! Filters and orders as SQL, for list, collect and claim alike.

use std::fmt::Write;

use muster_model::search::{Filters, ReferenceMatch, Sort};
use muster_model::{ItemId, QueueId, Result, limits};
use sea_orm::{ConnectionTrait, Value};
use serde_json::json;

use super::Position;
use super::load::{COLUMNS, DATA, read_rows};
use super::order::{Part, following, order};
use crate::database::{Bindings, one_row};
use crate::queues::rules::{Hidden, Row, Search, Shelf};

impl Search {
    /// Whether this is the usual claim: the first ready items, whatever they are.
    pub(super) fn takes_the_first_ready(&self) -> bool {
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
        let first =
            |key: &str| format!("ORDER BY {key} {} {limit}", if descending { "DESC" } else { "" });
        let (from, key) = if self.takes_by_tags_alone() {
            let (queue, tags) = (bindings.bind(queue), bindings.bind(self.filters.tags.clone()));
            let tagged = "rank, deadline, created_at";
            let after = following(after, tagged, sort, &mut bindings);
            let from = format!(
                "items_ready i WHERE i.id = ANY (ARRAY(SELECT id FROM unnest({tags}) wanted, LATERAL (
                    SELECT id FROM ready_tags WHERE queue_id = {queue} AND tag = wanted {after}
                    {}) tagged))",
                first(tagged)
            );
            (from, key.to_owned())
        } else {
            let select = |part: Part| {
                let from = self.part(part, queue, &mut bindings);
                let (key, after) = part.order(after, sort, &mut bindings);
                format!("(SELECT *, ~i.priority AS rank FROM {from} {after} {})", first(key))
            };
            let parts = Vec::from_iter(self.parts().map(select));
            // Named as a column, it lets Postgres merge the parts and not sort them.
            (format!("({}) i", parts.join(" UNION ALL ")), key.replace("~i.priority", "i.rank"))
        };
        let first = first(&key);
        let select = format!(
            "SELECT {COLUMNS}, CASE WHEN i.size <= {small} THEN i.output END, CASE WHEN i.size <= {small} THEN {DATA} END
             FROM {from} {first}"
        );
        read_rows(db, bindings.statement(select)).await
    }

    /// The matches that have one of these ids, in order, without their content.
    pub async fn among(
        &self,
        db: &impl ConnectionTrait,
        queue: QueueId,
        ids: &[ItemId],
    ) -> Result<Vec<Row>> {
        let mut bindings = Bindings::default();
        let from = self.from(queue, &mut bindings);
        let ids = bindings.bind(Vec::from_iter(ids.iter().map(|id| id.0)));
        let (key, descending) = order(self.filters.sort);
        // Sorting in a step of its own keeps the planner from walking the whole queue in that order.
        let select = format!(
            "SELECT {COLUMNS}, NULL::text, NULL::text
             FROM (SELECT * FROM {from} AND i.id = ANY ({ids}) OFFSET 0) i ORDER BY {key} {}",
            if descending { "DESC" } else { "" }
        );
        read_rows(db, bindings.statement(select)).await
    }

    pub async fn count(&self, db: &impl ConnectionTrait, queue: QueueId) -> Result<u64> {
        let mut bindings = Bindings::default();
        let count =
            |part| format!("(SELECT count(*) FROM {})", self.part(part, queue, &mut bindings));
        let select = format!("SELECT {}", Vec::from_iter(self.parts().map(count)).join(" + "));
        let count: i64 = one_row(db, bindings.statement(select)).await?.try_get_by_index(0)?;
        Ok(count.unsigned_abs())
    }

    /// Disjoint, and each with an index for the order and for the bounds on times.
    fn parts(&self) -> impl Iterator<Item = Part> {
        let Filters { sort, created_from, created_to, updated_from, updated_to, .. } = self.filters;
        let by_creation = created_from.or(created_to).is_some();
        let (rest, plain): (&[Part], _) = match sort {
            _ if by_creation => (&[Part::Usual, Part::Unusual], Part::Plain),
            Sort::Default if updated_from.or(updated_to).is_none() => {
                (&[Part::NotPlain], Part::PlainInOrder)
            }
            Sort::Default | Sort::UpdatedAsc | Sort::UpdatedDesc => {
                (&[Part::NotPlain], Part::Plain)
            }
            _ => (&[Part::Usual, Part::Unusual], Part::Plain),
        };
        let may_be_plain = self.shelves.contains(&Shelf::Ready) && self.filters.progress.is_none();
        rest.iter().copied().chain(may_be_plain.then_some(plain))
    }

    /// Like [`Self::from`], for one of its parts.
    fn part(&self, part: Part, queue: QueueId, bindings: &mut Bindings) -> String {
        let mut search = self.clone();
        if matches!(part, Part::Plain | Part::PlainInOrder) {
            let filters = &mut search.filters;
            // A plain item's two times are one, and only that of its creation is in an index.
            filters.created_from = filters.created_from.max(filters.updated_from.take());
            filters.created_to =
                filters.created_to.into_iter().chain(filters.updated_to.take()).min();
            search.shelves = vec![Shelf::Ready];
        }
        format!("{} AND {}", search.from(queue, bindings), part.condition())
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
