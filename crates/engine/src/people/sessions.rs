//! Where tower-sessions keeps sessions. The database's clock decides when one is over.

use muster_model::Result;
use sea_orm::{ConnectionTrait, DatabaseConnection, Value};
use serde_json::json;
use tower_sessions::SessionStore;
use tower_sessions::cookie::time::{Duration, OffsetDateTime};
use tower_sessions::session::{Id, Record};
use tower_sessions::session_store::{self, Error};

use super::links::digest;
use crate::Engine;
use crate::database::sql;

#[derive(Clone, Debug)]
pub struct Sessions(DatabaseConnection);

impl Sessions {
    /// How long a session lasts even if it is in use.
    pub const LONGEST: Duration = Duration::days(14);
}

fn alive() -> String {
    let days = Sessions::LONGEST.whole_days();
    format!(
        "used_at > clock() - interval '24 hours' AND created_at > clock() - interval '{days} days'"
    )
}

impl Engine {
    pub fn sessions(&self) -> Sessions {
        Sessions(self.db.clone())
    }

    /// Forgets the sessions, links and counts of tries that are over.
    pub async fn prune_sign_ins(&self) -> Result<()> {
        let prune = format!(
            "DELETE FROM sessions WHERE NOT ({});
             DELETE FROM sign_in_links WHERE expires_at <= clock();
             DELETE FROM sign_in_tries WHERE at < clock() - interval '24 hours'",
            alive()
        );
        self.db.execute_unprepared(&prune).await?;
        Ok(())
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        let insert = "INSERT INTO sessions (hash, data) VALUES ($1, $2)";
        let insert = sql(insert, [key(&record.id), json!(record.data).into()]);
        self.0.execute_raw(insert).await.map(drop).map_err(backend)
    }

    /// It only updates, so a request that overlaps a sign-out cannot bring the session back.
    async fn save(&self, record: &Record) -> session_store::Result<()> {
        let update = "UPDATE sessions SET data = $2 WHERE hash = $1";
        let update = sql(update, [key(&record.id), json!(record.data).into()]);
        self.0.execute_raw(update).await.map(drop).map_err(backend)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        // Noting every use would make each page a write.
        let load = format!(
            "WITH used AS (
                 UPDATE sessions SET used_at = clock()
                 WHERE hash = $1 AND used_at < clock() - interval '5 minutes' AND {alive})
             SELECT data FROM sessions WHERE hash = $1 AND {alive}",
            alive = alive()
        );
        let Some(row) = self.0.query_one_raw(sql(load, [key(id)])).await.map_err(backend)? else {
            return Ok(None);
        };
        let data = serde_json::from_value(row.try_get_by_index(0).map_err(backend)?);
        let expiry_date = OffsetDateTime::now_utc() + Self::LONGEST;
        Ok(Some(Record { id: *id, data: data.map_err(backend)?, expiry_date }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        let delete = sql("DELETE FROM sessions WHERE hash = $1", [key(id)]);
        self.0.execute_raw(delete).await.map(drop).map_err(backend)
    }
}

fn key(id: &Id) -> Value {
    digest(&id.to_string())
}

fn backend(cause: impl ToString) -> Error {
    Error::Backend(cause.to_string())
}
