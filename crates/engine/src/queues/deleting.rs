//! Deleting a queue, and saying first what goes with it.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::queues::Queue;
use muster_model::{ConditionId, Effect, Result, ScheduleId};
use sea_orm::{ConnectionTrait, EntityTrait};

use super::directory::WhichQueue;
use super::manage::{audited, items_in_words, lock, roughly, unconfirmed};
use super::store;
use super::summary::summary;
use crate::conditions::waiting::{self, Starter};
use crate::database::{all_rows, sql};
use crate::tables::queues;
use crate::write::{Audit, Start};
use crate::{Caller, Engine, schedules};

const CONDITIONS: &str = "SELECT id, name FROM launch_conditions WHERE queue_id = $1 ORDER BY name";
const SCHEDULES: &str = "SELECT id, name, enabled FROM schedules WHERE queue_id = $1 ORDER BY name";
const STARTED_BY_HAND: &str = "
    SELECT r.id, r.name FROM queues q JOIN runs r ON (r.workspace_id, r.queue) = (q.workspace_id, q.name)
    WHERE q.id = $1 AND r.ended_at IS NULL AND r.state = 'pending'
      AND r.condition_id IS NULL AND r.schedule_id IS NULL ORDER BY r.id";

/// What depends on a queue.
struct Uses {
    queue: Queue,
    conditions: Vec<(ConditionId, String)>,
    schedules: Vec<(ScheduleId, String, bool)>,
    holders: Vec<(String, Vec<i64>, i64)>,
    pending: Vec<(i64, String)>,
    kept_references: i64,
}

impl Uses {
    async fn of(db: &impl ConnectionTrait, queue: Queue) -> Result<Self> {
        Ok(Self {
            conditions: all_rows(db, sql(CONDITIONS, [queue.id.into()])).await?,
            schedules: all_rows(db, sql(SCHEDULES, [queue.id.into()])).await?,
            holders: store::queue::holders(db, queue.id).await?,
            pending: all_rows(db, sql(STARTED_BY_HAND, [queue.id.into()])).await?,
            kept_references: store::references::count_kept(db, queue.id).await?,
            queue,
        })
    }

    /// Kept references are history, as finished items are, so they alone need no confirmation.
    fn is_in_use(&self) -> bool {
        self.effects().len() > 1 + usize::from(self.kept_references > 0)
    }

    /// The first is true of every queue. Its key tells this queue from a later one of the same name.
    fn effects(&self) -> Vec<Effect> {
        let counts = self.queue.counts;
        let content = match counts.total() {
            0 => "It has no items.".to_owned(),
            all => {
                format!(
                    "This deletes {} for good, with all history and files.",
                    items_in_words(all, "")
                )
            }
        };
        let unfinished = (counts.unfinished() > 0).then(|| {
            let items = items_in_words(counts.unfinished(), "unfinished ");
            // Robots move this number all the time, so the key has only its order of magnitude.
            let key = format!("unfinished items {}", counts.unfinished().ilog10());
            Effect::new(key, format!("It holds {items}."))
        });
        let holders = self.holders.iter().map(|(robot, runs, items)| {
            let noun = if runs.len() == 1 { "run" } else { "runs" };
            let runs = Vec::from_iter(runs.iter().map(i64::to_string)).join(", ");
            let text = format!(
                "The robot “{robot}” ({noun} {runs}) is in the middle of {}. It is not stopped, and its results will be lost.",
                items_in_words(*items, "")
            );
            Effect::new(format!("robot {robot}"), text)
        });
        let conditions = self.conditions.iter().map(|(id, name)| {
            let text = format!("The launch condition “{name}” is deleted with it.");
            Effect::new(format!("condition {id}"), text)
        });
        let schedules = self.schedules.iter().map(|(id, name, enabled)| {
            let disabled =
                if *enabled { ", and is disabled so that its runs do not fail" } else { "" };
            let text = format!("The schedule “{name}” loses its queue{disabled}.");
            Effect::new(format!("schedule {id}"), text)
        });
        let pending = self.pending.iter().map(|(id, robot)| {
            let text = format!("Run {id} of “{robot}”, which waits to work on it, is cancelled.");
            Effect::new(format!("run {id}"), text)
        });
        let references = (self.kept_references > 0).then(|| {
            let text = format!(
                "The references that it keeps of {} are forgotten. The same work could then be added to a new queue.",
                items_in_words(self.kept_references, "deleted ")
            );
            Effect::new(format!("{} kept references", roughly(self.kept_references)), text)
        });
        let key = format!("queue {} of {}", self.queue.id, roughly(counts.total()));
        let content = Effect::new(key, content);
        [content]
            .into_iter()
            .chain(unfinished)
            .chain(holders)
            .chain(conditions)
            .chain(schedules)
            .chain(pending)
            .chain(references)
            .collect()
    }
}

impl Engine {
    pub async fn effects_of_deleting_queue(
        &self,
        caller: &Caller,
        queue: impl Into<WhichQueue>,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Develop)?;
        Ok(Uses::of(&self.db, self.queue(caller, queue).await?).await?.effects())
    }

    /// Without `confirm`, a queue that is in use is refused.
    pub async fn delete_queue(
        &self,
        caller: &Caller,
        queue: impl Into<WhichQueue>,
        confirm: bool,
    ) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::<()>::Fresh(mut write) = self.write(caller).await? else { return Ok(()) };
        let id = lock(&write, caller, queue).await?.id;
        // Holding the row keeps a new launch condition or schedule from naming it meanwhile.
        write
            .tx
            .execute_raw(sql("SELECT FROM queues WHERE id = $1 FOR UPDATE", [id.into()]))
            .await?;
        let uses = Uses::of(&write.tx, summary(&write.tx, id).await?).await?;
        let effects = uses.effects();
        if !confirm && uses.is_in_use() {
            let what = format!("The queue “{}” is in use.", uses.queue.name);
            return Err(unconfirmed(&what, &effects[1..], "delete it all the same"));
        }
        caller.confirm(effects)?;
        let why = format!("Its queue was deleted by {}.", caller.actor().name);
        for (condition, _) in &uses.conditions {
            waiting::cancel(&mut write, Starter::Condition(*condition), &why).await?;
        }
        for (schedule, ..) in &uses.schedules {
            schedules::disable(&mut write, *schedule, &why).await?;
        }
        waiting::cancel(&mut write, Starter::AnyFor(&uses.queue.name), &why).await?;
        store::queue::erase_items(&write.tx, id).await?;
        queues::Entity::delete_by_id(id).exec(&write.tx).await?;
        let before = serde_json::json!({
            "settings": audited(&uses.queue),
            "counts": uses.queue.counts,
            "launch_conditions": Vec::from_iter(uses.conditions.iter().map(|(_, name)| name)),
            "schedules": Vec::from_iter(uses.schedules.iter().map(|(_, name, _)| name)),
        });
        write.audit(Audit::new("queue.deleted", &uses.queue.name).before(&before));
        [Topic::Queue(id), Topic::Conditions, Topic::Schedules, Topic::Access]
            .into_iter()
            .for_each(|topic| write.notify(topic));
        write.commit(&()).await
    }
}
