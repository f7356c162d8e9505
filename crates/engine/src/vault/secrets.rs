//! Reading the secrets that were granted, and knowing which a run's log must hide.

use muster_model::access::Action;
use muster_model::vault::{Secret, VaultKind};
use muster_model::{Error, Json, Result, RobotId, RunId};
use sea_orm::ConnectionTrait;

use super::entries::{missing, named};
use super::values::{Login, unseal};
use crate::database::sql;
use crate::{Caller, Engine};

impl Engine {
    /// The value of a `text` or `login` entry. Keys never leave the server.
    pub async fn secret(&self, caller: &Caller, name: &str) -> Result<Secret> {
        caller.require(Action::ViewQueues)?;
        let row =
            named(caller.workspace(), name).one(&self.db).await?.ok_or_else(|| missing(name))?;
        if !caller.was_granted_entry(row.id) {
            return Err(Error::forbidden(format!(
                "You were not granted the vault entry “{}”. Ask an admin to grant it.",
                row.name
            )));
        }
        if row.kind.is_key() {
            return Err(Error::forbidden(
                "A key never leaves the server, which opens items for those who were granted it.",
            ));
        }
        let value = Json::parse(unseal(self, &row.sealed_value)?).map_err(Error::internal)?;
        if let Some(run) = caller.run() {
            let note =
                "INSERT INTO secrets_read VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
            let values = [
                run.into(),
                row.id.into(),
                row.revision.into(),
                row.kind.into(),
                row.sealed_value.into(),
            ];
            self.db.execute_raw(sql(note, values)).await?;
        }
        Ok(Secret { name: row.name, kind: row.kind, value })
    }
}

pub(crate) async fn granted_names(
    db: &impl ConnectionTrait,
    robot: RobotId,
) -> Result<Vec<String>> {
    let select = "
        SELECT name FROM vault_entries
        WHERE id IN (SELECT vault_entry_id FROM grants WHERE robot_id = $1) ORDER BY name_key";
    let rows = db.query_all_raw(sql(select, [robot.into()])).await?;
    rows.iter().map(|row| Ok(row.try_get_by_index(0)?)).collect()
}

/// The texts and passwords that a run can read now, as its robot or its opener, or once did read.
pub(crate) async fn known_to(
    db: &impl ConnectionTrait,
    engine: &Engine,
    run: RunId,
) -> Result<Vec<String>> {
    let select = "
        SELECT e.kind, e.sealed_value FROM runs r
        JOIN grants g ON g.robot_id = r.robot_id OR g.user_id = r.opened_by
        JOIN vault_entries e ON e.id = g.vault_entry_id AND e.workspace_id = r.workspace_id
        WHERE r.id = $1
        UNION SELECT kind, sealed_value FROM secrets_read WHERE run_id = $1";
    let mut secrets = Vec::new();
    for row in db.query_all_raw(sql(select, [run.into()])).await? {
        let (kind, sealed): (VaultKind, String) = row.try_get_many_by_index()?;
        secrets.extend(unseal(engine, &sealed).ok().and_then(|value| match kind {
            VaultKind::Text => serde_json::from_str(&value).ok(),
            VaultKind::Login => {
                serde_json::from_str(&value).ok().map(|login: Login| login.password)
            }
            VaultKind::Aes | VaultKind::Rsa => None,
        }));
    }
    Ok(secrets)
}
