//! One action on many items, in one turn, so it happens wholly or not at all.

mod tally;

use std::collections::BTreeSet;

use muster_model::bulk::{BulkAction, BulkDone, BulkVerb};
use muster_model::items::Resolve;
use muster_model::search::{ItemQuery, Sort, check_call_items};
use muster_model::{DateTime, Error, ItemId, Result, check, limits};

use super::directory::named_queue;
use super::items::checked_verdict;
use super::rules::act::Act;
use super::rules::asker::Asker;
use super::selection::{LOADED_WHOLE, Selection, Walk};
use super::serving::apply_act;
use super::store::{QueueState, Turn, Wanted};
use crate::write::{Audit, Start};
use crate::{Caller, Engine, paging};
use tally::{Seen, Tally};

/// A request that has been checked.
struct Order<'a> {
    act: Act,
    asker: Asker<'a>,
    selection: Selection,
    /// In order, and each once.
    ids: Option<Vec<ItemId>>,
    skip_processed: bool,
}

impl Order<'_> {
    fn start(&self) -> (Walk<'_>, Tally) {
        let walk = match &self.ids {
            Some(ids) => self.selection.walk_among(ids),
            None => self.selection.walk(),
        };
        (walk, Tally::new(self.ids.as_deref().unwrap_or_default(), self.skip_processed))
    }

    /// Leaves out the items that were added or changed after `at`.
    fn end_at(&mut self, at: DateTime) {
        let bound = &mut self.selection.search.filters.updated_to;
        *bound = Some(bound.map_or(at, |bound| bound.min(at)));
    }
}

impl Engine {
    pub async fn act_on_items(
        &self,
        caller: &Caller,
        queue: &str,
        request: BulkAction,
    ) -> Result<BulkDone> {
        caller.require(muster_model::access::Action::Operate)?;
        let reason = check::optional("reason", request.reason.clone(), limits::NOTE_CHARS)?;
        let act = act_of(&request, reason.clone())?;
        caller.require(act.needs(request.force))?;
        if request.ids.is_none() && request.matching.is_none() {
            return Err(Error::invalid("ids", "Give ids, matching or both."));
        }
        check_call_items("ids", request.ids.as_ref().map_or(0, Vec::len))?;
        let seen = request.seen.as_deref().map(decode_seen).transpose()?;
        // No action moves an item in this order, so none is met twice.
        let query =
            ItemQuery { sort: Sort::CreatedAsc, ..request.matching.clone().unwrap_or_default() };
        let queue = named_queue(&self.db, caller, queue).await?;
        let audited = request.ids.is_some();
        let mut order = Order {
            act,
            asker: Asker {
                caller,
                alive: true,
                force: request.force,
                reason: reason.as_deref(),
                audited,
            },
            selection: Selection::new(queue, caller, &query)?.without_content(),
            ids: request
                .ids
                .as_ref()
                .map(|ids| BTreeSet::from_iter(ids).into_iter().copied().collect()),
            skip_processed: request.skip_processed && request.action == BulkVerb::Lock,
        };
        let _room = match request.ids {
            Some(_) => None,
            None => Some(self.room_for_long_work().await?),
        };
        if request.preview {
            return self.preview_action(caller, order).await;
        }
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(done) => return Ok(done),
        };
        let mut turn = Turn::open(&mut write, order.selection.queue.id, Wanted::default()).await?;
        // The queue's list may have changed while this waited for the turn.
        turn.queue.admit(caller)?;
        if let Some(seen) = &seen {
            order.end_at(seen.at);
        }
        let tally = self.carry_out(&mut turn, &order).await?;
        if let Some(seen) = &seen {
            tally.require_as(seen)?;
        }
        turn.close().await?;
        let done = tally.into_done();
        if !audited && done.done > 0 {
            let entry = audit(request, &order.selection.queue.name, &done);
            write.audit(entry.reason(reason.clone()));
        }
        write.commit(&done).await?;
        Ok(done)
    }

    /// Takes no lock, so the queue goes on working while a person looks.
    async fn preview_action(&self, caller: &Caller, mut order: Order<'_>) -> Result<BulkDone> {
        let queue = order.selection.queue.id;
        self.catch_up(caller.workspace(), &[queue]).await?;
        let at = QueueState::latest(&self.db, queue).await?.at;
        order.end_at(at);
        let (mut walk, mut tally) = order.start();
        while let Some(batch) = walk.next(self, &self.db, caller).await? {
            for row in &batch.rows {
                tally.meet(&order.act, &order.asker, row);
            }
        }
        self.require_still_admitted(caller, queue).await?;
        tally.into_preview(at)
    }

    async fn carry_out(&self, turn: &mut Turn<'_>, order: &Order<'_>) -> Result<Tally> {
        let Order { act, asker, .. } = order;
        // Only a lock changes a processed item, and then its output is needed, which may be large.
        let with_content = matches!(act, Act::Lock(..) | Act::Unlock(_));
        let (mut walk, mut tally) = order.start();
        turn.plan_freely().await?;
        while let Some(batch) = walk.next(self, &turn.write.tx, asker.caller).await? {
            let changing = batch.rows.iter().filter(|row| tally.meet(act, asker, row));
            let ids = Vec::from_iter(changing.map(|row| row.id));
            for ids in ids.chunks(if with_content { LOADED_WHOLE } else { limits::CALL_ITEMS }) {
                turn.load(ids, with_content).await?;
                ids.iter().for_each(|&id| tally.record(apply_act(turn, act, asker, id, &[])));
                turn.flush_and_forget().await?;
            }
        }
        Ok(tally)
    }
}

fn decode_seen(seen: &str) -> Result<Seen> {
    let decoded = paging::decode(Some(seen)).ok().flatten();
    decoded.ok_or_else(|| Error::invalid("seen", "Send `seen` just as a preview answered it."))
}

fn act_of(request: &BulkAction, note: Option<String>) -> Result<Act> {
    let lock =
        || request.lock.ok_or_else(|| Error::invalid("lock", "Say which lock: read or write."));
    Ok(match request.action {
        BulkVerb::Retry => Act::Retry,
        BulkVerb::Delete if request.free_reference => Act::DeleteFreeingReference,
        BulkVerb::Delete => Act::Delete,
        BulkVerb::Lock => Act::Lock(lock()?, check::optional_time("until", request.until)?),
        BulkVerb::Unlock => Act::Unlock(lock()?),
        BulkVerb::Resolve => {
            let status = request
                .status
                .ok_or_else(|| Error::invalid("status", "Say how to resolve them."))?;
            Act::Resolve(checked_verdict(Resolve { status, note })?)
        }
    })
}

/// The one entry that stands for an action on all that match.
fn audit(request: BulkAction, queue: &str, done: &BulkDone) -> Audit {
    let matching = request.matching.unwrap_or_default();
    // What was searched for is content, and may be secret.
    let hidden = |text: Option<String>| text.map(|_| "…".to_owned());
    let matching =
        ItemQuery { search: hidden(matching.search), words: hidden(matching.words), ..matching };
    let after = serde_json::json!({
        "action": request.action, "lock": request.lock, "until": request.until,
        "status": request.status, "force": request.force,
        "free_reference": request.free_reference, "items": done.done,
    });
    Audit::new("items.changed", queue).before(&matching).after(&after)
}
