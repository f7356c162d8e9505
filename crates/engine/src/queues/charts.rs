//! A queue's backlog and throughput over time, read from its past counts.

use muster_model::access::Action;
use muster_model::queues::{Sample, SampleQuery};
use muster_model::{Result, check};

use super::directory::named_queue;
use super::store::reports::{self, Moment};
use crate::{Caller, Engine};

const MINUTE_MS: i64 = 60_000;
const SAMPLES: i64 = 60;

impl Engine {
    /// Oldest first. The past is kept to within ten seconds.
    pub async fn queue_samples(
        &self,
        caller: &Caller,
        name: &str,
        query: SampleQuery,
    ) -> Result<Vec<Sample>> {
        caller.require(Action::ViewQueues)?;
        let span_ms = check::duration_within(
            "span_ms",
            query.span_ms.unwrap_or(60 * MINUTE_MS),
            10 * MINUTE_MS..=30 * 24 * 60 * MINUTE_MS,
        )?;
        let queue = named_queue(&self.db, caller, name).await?;
        queue.admit(caller)?;
        let states = reports::moments(&self.db, queue.id, span_ms / SAMPLES, SAMPLES).await?;
        let sample = |(before, now): (&Moment, &Moment)| Sample {
            at: now.at,
            backlog: now.backlog,
            peak_backlog: now.peak.max(before.backlog),
            processed: (now.processed - before.processed).max(0),
            failed: (now.failed - before.failed).max(0),
        };
        Ok(states.iter().zip(states.iter().skip(1)).map(sample).collect())
    }
}
