//! Runs know their queue by its name, so a new name concerns them.

use muster_model::{Effect, Result};
use sea_orm::ConnectionTrait;

use crate::database::{all_rows, sql};
use crate::names;
use crate::tables::queues;
use crate::write::Write;

const RUNNING: &str = "
    SELECT DISTINCT r.name FROM runs r JOIN run_queues enrolled ON enrolled.run_id = r.id
    WHERE enrolled.queue_id = $1 AND r.ended_at IS NULL ORDER BY 1";

/// None if the old name still finds the queue, as it does when only the letter case changes.
pub(super) async fn effects(
    write: &Write,
    queue: &queues::Model,
    name: Option<&str>,
) -> Result<Vec<Effect>> {
    if name.is_none_or(|name| names::key(name) == queue.name_key) {
        return Ok(Vec::new());
    }
    let effect = |robot: String| {
        let text = format!(
            "The running robot “{robot}” knows the queue as “{}”, so its next claim will fail.",
            queue.name
        );
        Effect::new(format!("robot {robot}"), text)
    };
    Ok(all_rows(&write.tx, sql(RUNNING, [queue.id.into()]))
        .await?
        .into_iter()
        .map(effect)
        .collect())
}

pub(super) async fn tell_pending_runs(
    write: &Write,
    queue: &queues::Model,
    name: &str,
) -> Result<()> {
    let update = "
        UPDATE runs SET queue = $3
        WHERE workspace_id = $1 AND queue = $2 AND ended_at IS NULL AND state = 'pending'";
    let values = [queue.workspace_id.into(), queue.name.as_str().into(), name.into()];
    write.tx.execute_raw(sql(update, values)).await?;
    Ok(())
}
