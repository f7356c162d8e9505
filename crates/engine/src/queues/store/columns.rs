//! The columns of each table to which a turn adds rows.

use std::sync::Arc;

use muster_model::access::ActorKind;
use muster_model::{DateTime, ItemId, QueueId};
use sqlx::types::Json;

use super::binding::{Columns, Stored};
use crate::queues::rules::row::NEVER;
use crate::queues::rules::{HistoryEntry, Row};
use crate::request_keys::Remembered;

/// A row, and the time of its turn.
pub(super) struct Shelved<'a>(pub &'a Row, pub DateTime);

impl Stored for Shelved<'_> {
    const TABLE: &'static str = "items";
    const COLUMNS: &'static str = "id, queue_id, created_at, updated_at, deadline, priority, attempt, attempts_used, \
        max_attempts, revision, size, shelf, plain, since, run_id, run_name, not_before, wake_at, key_id, \
        reference, tags, progress, error, locks, output";

    fn columns<'r>(to: &mut impl Columns<'r, Self>)
    where
        Self: 'r,
    {
        to.each(|it| it.0.id.0).add(|it| it.0.queue.0);
        to.each(|it| it.0.created_at).each(|it| it.0.updated_at);
        to.add(|it| it.0.deadline.unwrap_or(NEVER)).add(|it| it.0.priority);
        to.add(|it| it.0.attempt).add(|it| it.0.attempts_used).add(|it| it.0.max_attempts);
        to.add(|it| it.0.revision).each(|it| it.0.size as i32);
        to.add(|it| it.0.shelf.map(|shelf| shelf as i16)).add(|it| it.0.is_plain());
        to.each(|it| it.0.since);
        to.add(|it| Some(it.0.run.as_ref()?.id)).add(|it| Some(it.0.run.as_ref()?.name.as_str()));
        to.add(|it| it.0.not_before).add(|it| it.0.wake_at(it.1)).add(|it| Some(it.0.key?.0));
        to.add(|it| it.0.reference.as_deref()).list(|it| &it.0.tags);
        to.add(|it| it.0.progress.as_deref()).add(|it| it.0.error.as_ref().map(Json));
        to.add(|it| it.0.locks.as_deref().map(Json)).add(|it| it.0.output.as_deref());
    }
}

pub(super) struct Body {
    pub id: ItemId,
    pub queue: QueueId,
    pub added_by: (ActorKind, i64),
    pub data: Arc<str>,
}

impl Stored for Body {
    const TABLE: &'static str = "item_bodies";
    const COLUMNS: &'static str = "id, queue_id, added_by_run, added_by_user, data";

    fn columns<'r>(to: &mut impl Columns<'r, Self>) {
        let by =
            |it: &Self, run| ((it.added_by.0 == ActorKind::Run) == run).then_some(it.added_by.1);
        to.each(|it| it.id.0).add(|it| it.queue.0);
        to.add(|it| by(it, true)).add(|it| by(it, false)).each(|it| &*it.data);
    }
}

impl Stored for HistoryEntry {
    const TABLE: &'static str = "item_events";
    const COLUMNS: &'static str = "item_id, at, kind, actor, attempt, detail, message, content";

    fn columns<'r>(to: &mut impl Columns<'r, Self>) {
        to.each(|it| it.id.0).each(|it| it.event.at).add(|it| it.event.kind.to_string());
        to.add(|it| Json(&it.event.actor)).add(|it| it.event.attempt);
        to.add(|it| it.event.detail.as_deref());
        to.add(|it| it.message.as_deref()).add(|it| it.content.as_deref());
    }
}

pub(super) struct Reference<'a>(pub QueueId, pub &'a str);

impl Stored for Reference<'_> {
    const TABLE: &'static str = "item_references";
    const COLUMNS: &'static str = "queue_id, reference";

    fn columns<'r>(to: &mut impl Columns<'r, Self>)
    where
        Self: 'r,
    {
        to.add(|it| it.0.0).each(|it| it.1);
    }
}

pub(super) struct Key<'a>(pub &'a str, pub &'a Remembered, pub DateTime);

impl Stored for Key<'_> {
    const TABLE: &'static str = "request_keys";
    const COLUMNS: &'static str = "key, fingerprint, answer, at";

    fn columns<'r>(to: &mut impl Columns<'r, Self>)
    where
        Self: 'r,
    {
        to.each(|it| it.0)
            .each(|it| it.1.fingerprint)
            .each(|it| it.1.answer.as_str())
            .add(|it| it.2);
    }
}
