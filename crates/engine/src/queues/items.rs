//! The operations on items. Each checks what it can alone, then joins its queue's next turn.

use muster_model::access::Action;
use muster_model::items::{
    Added, BulkAdd, BulkAdded, Complete, Fail, Item, ItemChange, LockKind, LockOptions, NewItem,
    Postpone, Progress, Resolve, Status,
};
use muster_model::queues::Queue;
use muster_model::search::{Claim, Collect, Taken, check_call_items};
use muster_model::{Error, ItemId, QueueId, Result, Wait, check, limits};

use super::rules::act::Act;
use super::rules::add::Add;
use super::rules::results::Report;
use super::rules::seen::Seen;
use super::rules::take::Take;
use super::rules::view::no_item;
use super::serving::{OnItem, Outcome, Request};
use super::store;
use crate::{Caller, Engine, people};

impl Engine {
    pub async fn add_item(&self, caller: &Caller, queue: &str, item: NewItem) -> Result<Item> {
        self.add_one(caller, queue, None, item, false).await
    }

    /// Adds it only if the name still belongs to the queue that the person has `seen`.
    pub async fn add_item_to_seen_queue(
        &self,
        caller: &Caller,
        queue: &str,
        seen: QueueId,
        item: NewItem,
    ) -> Result<Item> {
        self.add_one(caller, queue, Some(seen), item, false).await
    }

    /// Adds an item that the calling run has claimed from the start, so no other can take it first.
    pub async fn add_claimed_item(
        &self,
        caller: &Caller,
        queue: &str,
        item: NewItem,
    ) -> Result<Item> {
        self.add_one(caller, queue, None, item, true).await
    }

    async fn add_one(
        &self,
        caller: &Caller,
        name: &str,
        seen: Option<QueueId>,
        item: NewItem,
        claimed: bool,
    ) -> Result<Item> {
        caller.require(if claimed { Action::Take } else { Action::Work })?;
        let queue = self.queue_id(caller, name).await?;
        if seen.is_some_and(|seen| seen != queue) {
            return Err(Queue::name_has_passed(name));
        }
        let mut item = item.checked()?;
        // A request that lost its body must not start a robot.
        if !claimed && item.is_empty() {
            return Err(Error::invalid("data", "The item is empty. Give it data or a reference."));
        }
        item.progress = self.masked_note(caller, item.progress).await?;
        let add = Add { items: vec![Ok(item)], mode: None, claimed };
        self.submit(caller, queue, Request::Add(add), Wait::No).await?.item()
    }

    pub async fn add_items(
        &self,
        caller: &Caller,
        queue: &str,
        bulk: BulkAdd,
    ) -> Result<BulkAdded> {
        caller.require(Action::Work)?;
        check_call_items("items", bulk.items.len())?;
        let queue = self.queue_id(caller, queue).await?;
        let mut items = Vec::from_iter(bulk.items.into_iter().map(NewItem::checked));
        let notes =
            Vec::from_iter(items.iter_mut().flatten().filter_map(|it| it.progress.as_mut()));
        if !notes.is_empty() {
            let mask = self.mask(caller).await?;
            notes.into_iter().for_each(|note| *note = cut(&mask.apply(note), limits::NOTE_CHARS));
        }
        let add = Add { items, mode: Some(bulk.mode), claimed: false };
        match self.submit(caller, queue, Request::Add(add), Wait::No).await? {
            Outcome::Added(outcomes) => {
                Ok(BulkAdded { items: outcomes.into_iter().map(Added::from).collect() })
            }
            _ => Err(mismatch()),
        }
    }

    pub async fn claim(&self, caller: &Caller, queue: &str, claim: Claim) -> Result<Taken> {
        // The turn refuses a run that has ended, once it has noted the late results.
        caller.standing().require(Action::Take)?;
        let wait = Wait::from_timeout_ms(claim.timeout_ms)?;
        self.take(caller, queue, Take::claim(claim)?, wait).await
    }

    pub async fn collect(&self, caller: &Caller, queue: &str, collect: Collect) -> Result<Taken> {
        caller.require(Action::Take)?;
        self.take(
            caller,
            queue,
            Take::collect(&collect)?,
            Wait::from_timeout_ms(collect.timeout_ms)?,
        )
        .await
    }

    async fn take(&self, caller: &Caller, queue: &str, take: Take, wait: Wait) -> Result<Taken> {
        let queue = self.queue_id(caller, queue).await?;
        match self.submit(caller, queue, Request::Take(Box::new(take)), wait).await? {
            Outcome::Taken(taken) => Ok(taken),
            _ => Err(mismatch()),
        }
    }

    pub async fn item(&self, caller: &Caller, id: ItemId, options: LockOptions) -> Result<Item> {
        self.act(&caller.unkeyed(), id, Act::Read, options).await?.item()
    }

    pub async fn change_item(
        &self,
        caller: &Caller,
        id: ItemId,
        change: ItemChange,
        options: LockOptions,
    ) -> Result<Item> {
        match self.act(caller, id, Act::Edit(Box::new(change.checked()?)), options).await {
            Err(conflict) if conflict.field.as_deref() == Some("revision") => {
                Err(people::naming_editor(
                    &self.db,
                    conflict,
                    store::history::last_changer(&self.db, id).await?,
                )
                .await?)
            }
            outcome => outcome?.item(),
        }
    }

    pub async fn delete_item(
        &self,
        caller: &Caller,
        id: ItemId,
        mut options: LockOptions,
    ) -> Result<()> {
        let act = match std::mem::take(&mut options.free_reference) {
            true => Act::DeleteFreeingReference,
            false => Act::Delete,
        };
        self.act(caller, id, act, options).await.map(drop)
    }

    pub async fn complete_item(
        &self,
        caller: &Caller,
        id: ItemId,
        result: Complete,
        options: LockOptions,
    ) -> Result<Item> {
        result.output.check("output", limits::DATA_BYTES)?;
        self.act(caller, id, Act::Report(result.attempt, Report::Completed(result.output)), options)
            .await?
            .item()
    }

    pub async fn fail_item(
        &self,
        caller: &Caller,
        id: ItemId,
        result: Fail,
        options: LockOptions,
    ) -> Result<Item> {
        result.output.check("output", limits::DATA_BYTES)?;
        // A message is often an exception's text, and no flaw in it is worth losing the result for.
        let message = self.storable(caller, &result.message, limits::MESSAGE_CHARS).await?;
        let report = Report::Failed(result.kind, message, result.output);
        self.act(caller, id, Act::Report(result.attempt, report), options).await?.item()
    }

    pub async fn postpone_item(
        &self,
        caller: &Caller,
        id: ItemId,
        result: Postpone,
        options: LockOptions,
    ) -> Result<Item> {
        let report = Report::Postponed(check::time("until", result.until)?);
        self.act(caller, id, Act::Report(result.attempt, report), options).await?.item()
    }

    pub async fn set_progress(
        &self,
        caller: &Caller,
        id: ItemId,
        progress: Progress,
        options: LockOptions,
    ) -> Result<Item> {
        let text = check::optional("text", Some(progress.text), limits::NOTE_CHARS)?;
        let report = Report::Progress(self.masked_note(caller, text).await?);
        self.act(caller, id, Act::Report(progress.attempt, report), options).await?.item()
    }

    pub async fn retry_item(
        &self,
        caller: &Caller,
        id: ItemId,
        options: LockOptions,
    ) -> Result<Item> {
        self.act(caller, id, Act::Retry, options).await?.item()
    }

    pub async fn resolve_item(
        &self,
        caller: &Caller,
        id: ItemId,
        verdict: Resolve,
        options: LockOptions,
    ) -> Result<Item> {
        self.act(caller, id, Act::Resolve(checked_verdict(verdict)?), options).await?.item()
    }

    pub async fn lock_item(
        &self,
        caller: &Caller,
        id: ItemId,
        kind: LockKind,
        mut options: LockOptions,
    ) -> Result<Item> {
        let until = check::optional_time("until", options.until.take())?;
        self.act(caller, id, Act::Lock(kind, until), options).await?.item()
    }

    pub async fn unlock_item(
        &self,
        caller: &Caller,
        id: ItemId,
        kind: LockKind,
        options: LockOptions,
    ) -> Result<Item> {
        self.act(caller, id, Act::Unlock(kind), options).await?.item()
    }

    pub(super) async fn act(
        &self,
        caller: &Caller,
        id: ItemId,
        act: Act,
        options: LockOptions,
    ) -> Result<Outcome> {
        let action = act.needs(options.force);
        // The turn refuses a run that has ended, once it has noted a late result.
        if matches!(act, Act::Report(..)) {
            caller.standing().require(action)
        } else {
            caller.require(action)
        }?;
        if options.until.is_some() {
            return Err(Error::invalid("until", "Only a lock that is being taken has a date."));
        }
        if options.free_reference {
            return Err(Error::invalid("free_reference", "Only deleting frees a reference."));
        }
        let seen = Seen::new(&options, act.lock())?;
        let act = if seen == Seen::default() { act } else { Act::IfUnchanged(seen, Box::new(act)) };
        let wait = Wait::from_timeout_ms(options.timeout_ms)?;
        let reason = check::optional("reason", options.reason, limits::NOTE_CHARS)?;
        let reason = self.masked_note(caller, reason).await?;
        let Some(queue) = self.home_of(caller, id).await? else {
            let was_deleted = match caller.request().filter(|_| act.deletes()) {
                Some(request) => request.recall::<()>(&self.db).await?.is_some(),
                None => false,
            };
            return if was_deleted { Ok(Outcome::Deleted) } else { Err(no_item(id)) };
        };
        self.submit(
            caller,
            queue,
            Request::Act(OnItem { id, act, force: options.force, reason }),
            wait,
        )
        .await
    }

    /// A progress note of any length as it will be stored, for a caller whom a refusal would harm.
    pub async fn fit_note(&self, caller: &Caller, text: &str) -> Result<String> {
        self.storable(caller, text, limits::NOTE_CHARS).await
    }

    async fn masked_note(&self, caller: &Caller, note: Option<String>) -> Result<Option<String>> {
        let Some(note) = note else { return Ok(None) };
        self.fit_note(caller, &note).await.map(Some)
    }

    /// Masks the vault values that a run can read. The cut comes second, since half a secret would
    /// not be recognised.
    async fn storable(&self, caller: &Caller, text: &str, most_chars: usize) -> Result<String> {
        if text.is_empty() {
            return Ok(String::new());
        }
        // Boxed, so that the requests without text do not carry its size.
        Ok(cut(&Box::pin(self.mask(caller)).await?.apply(text), most_chars))
    }
}

/// Postgres cannot store the NUL character.
fn cut(text: &str, most_chars: usize) -> String {
    let storable = |letter| if letter == '\0' { char::REPLACEMENT_CHARACTER } else { letter };
    text.chars().take(most_chars).map(storable).collect()
}

pub(super) fn checked_verdict(verdict: Resolve) -> Result<Resolve> {
    if !matches!(verdict.status, Status::Processed | Status::Failed) {
        return Err(Error::invalid(
            "status",
            "Resolve an item as processed or as failed. To make it new, retry it.",
        ));
    }
    Ok(Resolve { note: check::optional("note", verdict.note, limits::NOTE_CHARS)?, ..verdict })
}

impl Outcome {
    pub(super) fn item(self) -> Result<Item> {
        match self {
            Self::Item(item) => Ok(*item),
            _ => Err(mismatch()),
        }
    }
}

fn mismatch() -> Error {
    Error::internal("a turn's outcome is not of its request's kind")
}
