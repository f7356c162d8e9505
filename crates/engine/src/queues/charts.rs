//! A queue's backlog and throughput over time, read from its past ledgers.

use muster_model::access::Action;
use muster_model::queues::{Sample, SampleQuery};
use muster_model::{DateTime, Result, check};
use sea_orm::ConnectionTrait;

use super::directory::named_queue;
use crate::database::sql;
use crate::{Caller, Engine};

const MINUTE_MS: i64 = 60_000;
const SAMPLES: i64 = 60;

/// The last moment is in the future, so the newest sample is the present state.
const AT_EACH_MOMENT: &str = "
    SELECT moment, coalesce(l.counts[1] + l.counts[2] + l.counts[3], 0), coalesce(l.processed, 0), coalesce(l.failed, 0)
    FROM (SELECT $2 * interval '1 millisecond' AS step) s,
    LATERAL (SELECT date_bin(step, clock(), 'epoch') + step AS last) e,
    LATERAL generate_series(last - step * $3, last, step) moment
    LEFT JOIN LATERAL (SELECT * FROM ledgers WHERE queue_id = $1 AND at <= moment ORDER BY at DESC LIMIT 1) l ON true
    ORDER BY moment";

impl Engine {
    /// Oldest first. The past is kept to within ten seconds.
    pub async fn queue_samples(
        &self,
        caller: &Caller,
        name: &str,
        query: SampleQuery,
    ) -> Result<Vec<Sample>> {
        caller.require(Action::ViewQueues)?;
        let span_ms = check::range(
            "span_ms",
            query.span_ms.unwrap_or(60 * MINUTE_MS),
            10 * MINUTE_MS..=30 * 24 * 60 * MINUTE_MS,
        )?;
        let queue = named_queue(&self.db, caller, name).await?;
        queue.admit(caller)?;
        let rows = self
            .db
            .query_all_raw(sql(
                AT_EACH_MOMENT,
                [queue.id.into(), (span_ms / SAMPLES).into(), SAMPLES.into()],
            ))
            .await?;
        let states: Vec<(DateTime, i64, i64, i64)> =
            rows.iter().map(|row| row.try_get_many_by_index()).collect::<Result<_, _>>()?;
        let sample = |pair: &[(DateTime, i64, i64, i64)]| {
            let ((_, _, processed_before, failed_before), (at, backlog, processed, failed)) =
                (pair[0], pair[1]);
            Sample {
                at,
                backlog,
                processed: (processed - processed_before).max(0),
                failed: (failed - failed_before).max(0),
            }
        };
        Ok(states.windows(2).map(sample).collect())
    }
}
