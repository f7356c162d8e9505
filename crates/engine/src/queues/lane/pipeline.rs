//! A lane's large turns, which are saved in the background so that the next need not wait.
//!
//! Each writes most of its rows at once, on its own connection, but is checked and commits only
//! after the one before it. So if one fails, all after it do.

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use muster_model::{QueueId, Result};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::counting::TurnPath;
use super::failing::give_up_if_unsure;
use crate::queues::serving::{Draft, Job, Recheck};
use crate::queues::store::{Clock, OptimisticSave};
use crate::transaction::{Before, Connection};
use crate::write::Write;

/// The most turns at a time. With more, each would merge fewer requests, and they would only wait for each other's commits.
const MOST: usize = 4;

/// The database's time and the turn's connection; or, if it failed, the jobs to serve again.
pub(super) type Ended = Result<(Clock, Option<Connection>), Vec<Job>>;

#[derive(Default)]
pub(super) struct Pipeline {
    turns: FuturesOrdered<JoinHandle<Ended>>,
    last: Option<Before>,
}

impl Pipeline {
    pub fn len(&self) -> usize {
        self.turns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= MOST
    }

    /// What the next turn must wait for.
    pub fn take_last(&mut self) -> Option<Before> {
        self.last.take()
    }

    /// Saves the turn and answers its jobs. Each draft must have an answer.
    pub fn start(
        &mut self,
        (write, queue): (Write, QueueId),
        optimistic: OptimisticSave,
        jobs: Vec<Job>,
        drafts: Vec<Draft>,
    ) {
        let (committed, last) = oneshot::channel();
        self.last = Some(last);
        self.turns.push_back(tokio::spawn(async move {
            let (engine, workspace) = (write.engine.clone(), write.workspace);
            let saving = async move {
                let clock = optimistic.submit(&write.tx).await?;
                let connection = write.tx.take_idle().await;
                write.commit(&()).await.map(|()| (clock, connection))
            };
            let ended = match engine.while_reachable(saving).await.flatten() {
                Ok(ended) => ended,
                Err(error) => {
                    let jobs = give_up_if_unsure(&engine, (workspace, queue), jobs, &error);
                    // These jobs missed the notices that came meanwhile, so their callers are checked again.
                    return Err(jobs
                        .into_iter()
                        .map(|job| Job { recheck: Recheck::Rights, ..job })
                        .collect());
                }
            };
            engine.shared.lanes.counts.commit(TurnPath::Pipelined, jobs.len());
            // Sending fails only if no turn has followed this one.
            let _ = committed.send(());
            let answers = drafts.into_iter().filter_map(|draft| draft.answer);
            jobs.into_iter().zip(answers).for_each(|(job, answer)| job.answer(answer));
            Ok(ended)
        }));
    }

    /// Waits for the oldest. Safe to cancel.
    pub async fn next(&mut self) -> Option<Ended> {
        // One that panicked has dropped its jobs, which tells their callers.
        let ended = self.turns.next().await?.unwrap_or(Err(Vec::new()));
        self.last.take_if(|_| self.turns.is_empty());
        Some(ended)
    }
}
