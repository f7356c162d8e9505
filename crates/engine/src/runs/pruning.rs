//! Forgets old runs, logs, firings and alerts.

use muster_model::Result;

use crate::Engine;
use crate::database::{one_row, sql};

/// A run's row goes only once its lines have, so that no step deletes without bound.
const PRUNE: &str = "
    WITH cutoff AS (SELECT clock() - $1 * interval '1 second' AS at),
    old AS (SELECT id FROM runs WHERE ended_at < (SELECT at FROM cutoff) ORDER BY ended_at LIMIT 500),
    gone_lines AS (
        DELETE FROM log_lines WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM log_lines WHERE run_id IN (SELECT id FROM old) LIMIT 20000))
        RETURNING 1),
    gone_runs AS (
        DELETE FROM runs WHERE id IN (SELECT id FROM old)
            AND NOT EXISTS (SELECT FROM log_lines WHERE run_id = runs.id)
        RETURNING 1),
    gone_firings AS (DELETE FROM firings WHERE run_id IS NULL AND due_at < (SELECT at FROM cutoff)),
    gone_alerts AS (DELETE FROM alerts WHERE last_at < (SELECT at FROM cutoff))
    SELECT EXISTS (SELECT FROM gone_lines) OR EXISTS (SELECT FROM gone_runs)";

impl Engine {
    /// Forgets a batch of what ended too long ago. Returns whether more may be left.
    pub async fn prune_runs(&self) -> Result<bool> {
        let kept = self.shared.settings.keep_runs_for.as_secs_f64();
        Ok(one_row(&self.db, sql(PRUNE, [kept.into()])).await?.try_get_by_index(0)?)
    }
}
