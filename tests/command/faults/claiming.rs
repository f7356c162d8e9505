//! Runs that claim and report, and now and then misbehave.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chrono::Utc;
use muster_client::path;
use muster_model::search::Taken;
use muster_model::{Code, Result};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::clients::{Clients, LONG_LEASE_MS, Run, SHORT_LEASE_MS};
use super::history::{Grant, Intrusion, Report, Verdict};

/// What a completion stores, by which the database shows whose result it kept.
pub fn output_of(grant: &Grant) -> Value {
    json!([grant.run, grant.attempt])
}

impl Clients {
    pub async fn claim(self: Arc<Self>, mut dice: StdRng) {
        let intruder = self.open_run(LONG_LEASE_MS).await;
        while self.producers.load(Relaxed) > 0 || self.has_work().await {
            let run = self.open_run(SHORT_LEASE_MS).await;
            self.allow_loss(self.work(&run, &intruder, &mut dice).await);
        }
    }

    async fn has_work(&self) -> bool {
        let queue: Value = self.admin.get(path!["queues", "work"]).send().await.unwrap();
        queue["counts"]["new"] != 0 || queue["counts"]["in_progress"] != 0
    }

    async fn work(&self, run: &Run, intruder: &Run, dice: &mut StdRng) -> Result<()> {
        let mut held = Vec::new();
        for _ in 0..15 {
            let claim = match dice.random_range(0..6) {
                0 => json!({ "rule": "exactly", "count": 3, "timeout_ms": 100 }),
                1 => json!({ "tags": ["fifth"], "count": self.batch }),
                2 => json!({ "timeout_ms": 100 }),
                _ => json!({ "count": self.batch, "timeout_ms": 100 }),
            };
            held = self.exchange(run, claim, &held).await?;
            let Some(grant) = held.pop_if(|_| dice.random_bool(0.5)) else { continue };
            let complete = json!({ "output": output_of(&grant) });
            let has_faults_ahead = !self.winding_down.load(Relaxed);
            let stale = match dice.random_range(0..40) {
                0..5 => {
                    self.report(run, grant, "postpone", json!({ "until": Utc::now() }), false)
                        .await?
                }
                5..10 => {
                    self.report(run, grant, "fail", json!({ "kind": "technical" }), false).await?
                }
                10..18 => self.intrude(intruder, grant).await,
                18 if has_faults_ahead => self.crash(run, dice.random()).await,
                _ => false,
            };
            self.report(run, grant, "complete", complete, stale).await?;
        }
        self.exchange(run, json!({ "reference": "none" }), &held).await?;
        run.client.post(path!["runs", run.id, "end"]).done().await?;
        self.history().clean_runs.push(run.id);
        Ok(())
    }

    /// Completes `held` and claims, in one call.
    async fn exchange(&self, run: &Run, mut claim: Value, held: &[Grant]) -> Result<Vec<Grant>> {
        let completion =
            |it: &Grant| json!({ "id": it.item, "attempt": it.attempt, "output": output_of(it) });
        claim["complete"] = held.iter().map(completion).collect();
        let sent = Utc::now();
        let taken =
            run.client.post(path!["queues", "work", "claim"]).json(&claim).send::<Taken>().await;
        let (mut history, received) = (self.history(), Utc::now());
        for &of in held {
            let verdict = match &taken {
                Ok(taken) if taken.refused.iter().any(|it| it.id.0 == of.item) => Verdict::Refused,
                Ok(_) => Verdict::Accepted,
                Err(_) => Verdict::Unknown,
            };
            history.reports.push(Report { of, completes: true, sent, verdict, is_stale: false });
        }
        let grants = Vec::from_iter(taken?.items.iter().map(|item| Grant {
            item: item.id.0,
            attempt: item.attempt,
            run: run.id,
            received,
        }));
        if claim["rule"] == "exactly" {
            history.exact_claims.push((3, grants.len()));
        }
        history.grants.extend(&grants);
        Ok(grants)
    }

    /// Returns whether it was accepted.
    async fn report(
        &self,
        run: &Run,
        of: Grant,
        verb: &str,
        mut body: Value,
        is_stale: bool,
    ) -> Result<bool> {
        body["attempt"] = json!(of.attempt);
        let sent = Utc::now();
        let answer = run.client.post(path!["items", of.item, verb]).json(&body).done().await;
        let verdict = match &answer {
            Ok(()) => Verdict::Accepted,
            Err(error) if error.code == Code::StaleAttempt || is_stale => Verdict::Refused,
            Err(_) => Verdict::Unknown,
        };
        self.history().reports.push(Report {
            of,
            completes: verb == "complete",
            sent,
            verdict,
            is_stale,
        });
        match answer {
            Err(error) if error.code != Code::StaleAttempt => Err(error),
            answer => Ok(answer.is_ok()),
        }
    }

    /// Returns false, since it does not end the attempt.
    async fn intrude(&self, intruder: &Run, on: Grant) -> bool {
        let edit = intruder.client.patch(path!["items", on.item]).json(&json!({ "priority": 1 }));
        let accepted = edit.done().await.is_ok();
        self.history().intrusions.push(Intrusion { on, accepted, answered: Utc::now() });
        false
    }

    /// Ends the run, by its own word or by silence. Returns true, since it then has ended.
    async fn crash(&self, run: &Run, silently: bool) -> bool {
        run.renewing.abort();
        if !silently {
            let end =
                run.client.post(path!["runs", run.id, "end"]).json(&json!({ "exit_code": 1 }));
            self.allow_loss(end.done().await);
        }
        while self.admin.get(path!["runs", run.id]).send::<Value>().await.unwrap()["ended_at"]
            .is_null()
        {
            sleep(Duration::from_millis(200)).await;
        }
        true
    }
}
