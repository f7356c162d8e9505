//! `Idempotency-Key`: a keyed request takes effect once, because its key commits with its effect.

use muster_model::{Code, Error, Result};
use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::de::DeserializeOwned;

use crate::Engine;
use crate::database::sql;

const PRUNED_A_STEP: i64 = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct RequestKey {
    /// The caller's key, behind a prefix that names the caller.
    pub key: String,
    /// Of the whole request. It is keyed, so it reveals nothing about encrypted content.
    pub fingerprint: i64,
}

/// What is remembered of a request that took effect.
#[derive(Clone, FromQueryResult, serde::Deserialize)]
pub(crate) struct Remembered {
    pub fingerprint: i64,
    pub answer: String,
}

impl Remembered {
    /// The remembered answer, provided that `request` is the same request again.
    pub fn answer_to<T: DeserializeOwned>(&self, request: &RequestKey) -> Result<T> {
        if self.fingerprint != request.fingerprint {
            let detail = "This Idempotency-Key was used for a different request. Send a new key.";
            return Err(Error::new(Code::Conflict, detail));
        }
        serde_json::from_str(&self.answer).map_err(Error::internal)
    }
}

impl RequestKey {
    pub async fn recall<T: DeserializeOwned>(
        &self,
        db: &impl ConnectionTrait,
    ) -> Result<Option<T>> {
        let find = sql(
            "SELECT fingerprint, answer FROM request_keys WHERE key = $1",
            [self.key.as_str().into()],
        );
        Remembered::find_by_statement(find)
            .one(db)
            .await?
            .map(|known| known.answer_to(self))
            .transpose()
    }

    pub async fn remember(&self, db: &impl ConnectionTrait, answer: String) -> Result<()> {
        let insert = "INSERT INTO request_keys (key, fingerprint, answer) VALUES ($1, $2, $3)";
        db.execute_raw(sql(
            insert,
            [self.key.as_str().into(), self.fingerprint.into(), answer.into()],
        ))
        .await?;
        Ok(())
    }
}

impl Engine {
    /// Forgets a batch of keys that are over a day old. Returns whether more may be left.
    pub async fn prune_request_keys(&self) -> Result<bool> {
        let prune = "
            DELETE FROM request_keys WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM request_keys WHERE at < (SELECT clock() - interval '25 hours')
                ORDER BY at LIMIT $1))";
        let pruned = self.db.execute_raw(sql(prune, [PRUNED_A_STEP.into()])).await?;
        Ok(pruned.rows_affected() == PRUNED_A_STEP.unsigned_abs())
    }
}
