//! The state of every workspace in numbers, for whoever operates the server.

use muster_model::Result;
use muster_model::queues::Counts;
use sea_orm::FromQueryResult;

use crate::database::sql;
use crate::{Engine, queues};

pub struct Vitals {
    pub queues: Vec<QueueVitals>,
    pub workspaces: Vec<WorkspaceVitals>,
}

pub struct QueueVitals {
    pub workspace: String,
    pub name: String,
    pub paused: bool,
    pub counts: Counts,
    pub ever_processed: i64,
    /// Or abandoned.
    pub ever_failed: i64,
    /// Of the ready items.
    pub longest_wait_seconds: f64,
}

#[derive(FromQueryResult)]
pub struct WorkspaceVitals {
    pub name: String,
    pub pending_runs: i64,
    pub running_runs: i64,
    pub online_accounts: i64,
    pub offline_accounts: i64,
    pub suspended_conditions: i64,
}

const WORKSPACES: &str = "
    SELECT w.name, r.*, a.*,
           (SELECT count(*) FROM launch_conditions WHERE workspace_id = w.id AND suspended) AS suspended_conditions
    FROM workspaces w,
    LATERAL (SELECT count(*) FILTER (WHERE state = 'pending') AS pending_runs,
                    count(*) FILTER (WHERE state = 'running') AS running_runs
             FROM runs WHERE workspace_id = w.id AND ended_at IS NULL) r,
    LATERAL (SELECT count(*) FILTER (WHERE online) AS online_accounts,
                    count(*) FILTER (WHERE NOT online) AS offline_accounts
             FROM accounts WHERE workspace_id = w.id) a";

impl Engine {
    /// It takes no caller: reaching the metrics' own port is the credential.
    pub async fn vitals(&self) -> Result<Vitals> {
        let workspaces = WorkspaceVitals::find_by_statement(sql(WORKSPACES, []));
        Ok(Vitals {
            queues: queues::vitals(&self.db).await?,
            workspaces: workspaces.all(&self.db).await?,
        })
    }
}
