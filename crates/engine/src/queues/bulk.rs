//! One action on many items, in one turn, so it happens wholly or not at all.

use muster_model::bulk::{BulkAction, BulkDone, BulkVerb, Refusals};
use muster_model::items::Resolve;
use muster_model::search::{ItemQuery, Sort, check_call_items};
use muster_model::{Error, ItemId, Result, check, limits};

use super::directory::named_queue;
use super::items::checked_verdict;
use super::list::Selection;
use super::rules::act::{Act, Asker};
use super::store::{Turn, Wanted};
use crate::write::{Audit, Start};
use crate::{Caller, Engine};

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
        let query = match (&request.ids, &request.matching) {
            (Some(ids), None) => {
                check_call_items("ids", ids.len()).map(|()| ItemQuery::default())?
            }
            // No action moves an item in this order, so none is met twice.
            (None, Some(matching)) => ItemQuery { sort: Sort::CreatedAsc, ..matching.clone() },
            _ => return Err(Error::invalid("ids", "Give either ids or matching.")),
        };
        let selection =
            Selection::new(named_queue(&self.db, caller, queue).await?, caller, &query)?;
        let _room = match request.ids {
            Some(_) => None,
            None => Some(self.room_for_long_work().await?),
        };
        if request.preview {
            let matched = match &request.ids {
                Some(ids) => ids.len() as u64,
                None => selection.count(self, caller).await?,
            };
            return Ok(BulkDone { matched, ..BulkDone::default() });
        }
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(done) => return Ok(done),
        };
        let audited = request.ids.is_some();
        let asker =
            Asker { caller, alive: true, force: request.force, reason: reason.as_deref(), audited };
        let mut turn = Turn::open(&mut write, selection.queue.id, Wanted::default()).await?;
        let mut done = BulkDone::default();
        if let Some(ids) = &request.ids {
            apply(&mut turn, &act, &asker, ids, &mut done).await?;
        } else {
            turn.plan_freely().await?;
            let mut walk = selection.walk();
            while let Some(batch) = walk.next(self, &turn.write.tx, caller).await? {
                apply(
                    &mut turn,
                    &act,
                    &asker,
                    &Vec::from_iter(batch.rows.iter().map(|row| row.id)),
                    &mut done,
                )
                .await?;
            }
        }
        turn.close().await?;
        if let Some(matching) = request.matching.filter(|_| done.done > 0) {
            // What was searched for is content, and may be secret.
            let matching =
                ItemQuery { search: matching.search.map(|_| "…".to_owned()), ..matching };
            let after = serde_json::json!({
                "action": request.action, "lock": request.lock, "until": request.until,
                "status": request.status, "force": request.force, "items": done.done,
            });
            write.audit(
                Audit::new("items.changed", &selection.queue.name)
                    .before(&matching)
                    .after(&after)
                    .reason(reason),
            );
        }
        write.commit(&done).await?;
        Ok(done)
    }
}

fn act_of(request: &BulkAction, note: Option<String>) -> Result<Act> {
    let lock =
        || request.lock.ok_or_else(|| Error::invalid("lock", "Say which lock: read or write."));
    Ok(match request.action {
        BulkVerb::Retry => Act::Retry,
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

async fn apply(
    turn: &mut Turn<'_>,
    act: &Act,
    asker: &Asker<'_>,
    ids: &[ItemId],
    done: &mut BulkDone,
) -> Result<()> {
    // Only a lock changes a processed item, and then its output is needed, which may be large.
    let with_content = matches!(act, Act::Lock(..) | Act::Unlock(_));
    for ids in ids.chunks(if with_content { 64 } else { limits::CALL_ITEMS }) {
        turn.load(ids, with_content).await?;
        ids.iter().for_each(|&id| count(done, act.apply(turn, asker, id, &[])));
        turn.flush_and_forget().await?;
    }
    Ok(())
}

fn count(done: &mut BulkDone, outcome: Result<()>) {
    done.matched += 1;
    let Err(Error { code, detail, .. }) = outcome else { return done.done += 1 };
    match done.refused.iter_mut().find(|refusals| refusals.code == code) {
        Some(refusals) => refusals.count += 1,
        None => done.refused.push(Refusals { code, count: 1, detail }),
    }
}
