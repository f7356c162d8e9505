//! Leases. A run whose lease lapses is lost, unless it was the servers that were away.

use std::time::Duration;

use muster_model::runs::{Killed, Run, RunEnd, RunState};
use muster_model::{DateTime, Error, Result, RunId};
use sea_orm::{ColumnTrait, Condition, EntityTrait, ExprTrait, QueryFilter, QuerySelect};

use super::ending::wait_briefly;
use super::reading::describe;
use super::{Outcome, active, finish, lock};
use crate::database::{self, one_row, sql};
use crate::tables::runs::{self, Column};
use crate::{Engine, locks};

const PULSE_EVERY: Duration = Duration::from_secs(1);
const REAPED_A_STEP: u64 = 50;

/// Commits a sign of life. If the one before is more than two beats old, nobody could renew
/// anything in between, so every lease, every account's presence and every parked place in a lock's
/// line starts afresh. A parked place lapses only here, so that an outage never counts against it.
const PULSE: &str = "
    WITH before AS (SELECT at < clock_timestamp() - interval '2 seconds' AS outage FROM pulse FOR UPDATE),
    beat AS (UPDATE pulse SET at = clock_timestamp() FROM before),
    leases AS (
        UPDATE runs SET lease_until = clock() + lease_ms * interval '1 millisecond', in_outage = true
        WHERE ended_at IS NULL AND lease_until IS NOT NULL AND (SELECT outage FROM before)),
    presence AS (
        UPDATE accounts SET seen_at = clock_timestamp() WHERE online AND (SELECT outage FROM before)),
    places AS (
        UPDATE lock_waiters SET parked = outage,
            alive_until = CASE WHEN outage THEN clock() + $1 * interval '1 second' ELSE alive_until END
        FROM before WHERE parked AND (outage OR alive_until < clock()))
    SELECT clock() FROM before";

/// A run that should have been killed gets no more time, so even one that ignores that ends.
const RENEW: &str = "
    UPDATE runs SET in_outage = false, lease_until = CASE WHEN kill_at <= clock() THEN lease_until
                                            ELSE clock() + lease_ms * interval '1 millisecond' END
    WHERE id = $1 AND state = 'running' RETURNING *";

impl Engine {
    /// Ends a batch of the runs whose leases have lapsed. Returns how long to rest.
    pub async fn reap_runs(&self) -> Result<Duration> {
        // Leases are judged as of the pulse, so that an outage which begins after it takes none.
        let now = self.pulse().await?;
        let never_to_start =
            Column::State.eq(RunState::Pending).and(Column::StopRequestedAt.is_not_null());
        // A pending run whose lease lapses is not lost. The account watcher moves it.
        let lapsed = Column::State.eq(RunState::Running).and(Column::LeaseUntil.lt(now));
        let due = Condition::any().add(lapsed).add(never_to_start);
        let found = active().filter(due).limit(REAPED_A_STEP).all(&self.db).await?;
        let mut reaped = 0;
        for run in &found {
            // One run that cannot be ended must not keep the others alive.
            match self.reap(run, now).await {
                Ok(()) => reaped += 1,
                Err(cause) if cause.code.is_passing() => {}
                Err(cause) => tracing::warn!(run = %run.id, %cause, "Cannot end a lapsed run"),
            }
        }
        Ok(if reaped == REAPED_A_STEP { Duration::ZERO } else { PULSE_EVERY })
    }

    async fn reap(&self, seen: &runs::Model, now: DateTime) -> Result<()> {
        let mut write = self.own_write(seen.workspace_id).await?;
        wait_briefly(&write).await?;
        let run = lock(&write, seen.id).await?;
        let lapsed = run.lease_until.is_some_and(|until| until < now);
        let outcome = match (run.state, &run.stop_reason) {
            (RunState::Pending, Some(reason)) => Outcome::new(RunState::Stopped, reason),
            (RunState::Running, _) if lapsed => {
                Outcome::new(RunState::Lost, "Its lease lapsed: nothing more was heard of it.")
            }
            _ => return Ok(()),
        };
        finish(&mut write, &run, outcome).await?;
        write.commit(&()).await
    }

    pub(crate) async fn pulse(&self) -> Result<DateTime> {
        let pulse = sql(PULSE, [locks::PARKED_FOR.as_secs_f64().into()]);
        Ok(one_row(&self.shared.vital, pulse).await?.try_get_by_index(0)?)
    }

    /// The report of a run that an outage cut off may arrive before the reaper has seen the gap.
    pub(super) async fn look_for_outage(&self, end: &RunEnd) -> Result<()> {
        if end.killed == Some(Killed::CutOff) {
            self.pulse().await?;
        }
        Ok(())
    }

    pub(super) async fn renew(&self, id: RunId) -> Result<Run> {
        let db = &self.shared.vital;
        let renewed = runs::Entity::find().from_raw_sql(sql(RENEW, [id.into()])).one(db);
        describe(renewed.await?.ok_or_else(Error::run_ended)?, database::now(db).await?)
    }
}
