//! Agent keys: tokens that let an agent serve accounts in one host group.

use muster_model::access::Action;
use muster_model::hosts::{AgentKey, NewAgentKey};
use muster_model::notices::Topic;
use muster_model::{
    AccountId, Effect, Error, HostGroupId, Page, Paging, Result, TokenId, check, limits,
};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, Order,
    QueryFilter, Select,
};
use serde_json::json;

use super::{WhichGroup, find_group};
use crate::access::tokens::{Bearer, Issued, issue};
use crate::database::sql;
use crate::tables::tokens::{self, Column};
use crate::write::{Audit, Start};
use crate::{Caller, Engine, database, paging};

impl Engine {
    pub async fn agent_keys(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
        paging: &Paging,
    ) -> Result<Page<AgentKey>> {
        caller.require(Action::Administer)?;
        let keys = keys_of(find_group(&self.db, caller.workspace(), group).await?.id);
        let page = paging::fetch(&self.db, keys, paging, (Column::Id, Order::Asc), |key| key.id);
        Ok(page.await?.map(describe))
    }

    pub async fn create_agent_key(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
        new: NewAgentKey,
    ) -> Result<AgentKey> {
        caller.require(Action::Administer)?;
        let name = new.name.as_deref().unwrap_or("Agent key");
        let name = check::name("name", name, limits::NAME_CHARS)?;
        let expires_at = check::optional_time("expires_at", new.expires_at)?;
        let issued: Issued = match self.write(caller).await? {
            Start::Resent(issued) => issued,
            Start::Fresh(mut write) => {
                let group = find_group(&write.tx, write.workspace, group).await?;
                let bearer = Bearer::Agent(group.id);
                let issued = issue(&write, caller, bearer, &name, expires_at).await?;
                let after = json!({ "id": issued.id, "name": name, "expires_at": expires_at });
                write.audit(Audit::new("agent_key.created", group.name).after(&after));
                write.notify(Topic::Hosts);
                write.commit(&issued).await?;
                issued
            }
        };
        let row = tokens::Entity::find_by_id(issued.id).one(&self.db).await?;
        let key = describe(row.ok_or_else(|| missing(issued.id))?);
        Ok(AgentKey { token: Some(issued.token(self, caller)?), ..key })
    }

    pub async fn effects_of_revoking_agent_key(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
        id: TokenId,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Administer)?;
        let group = find_group(&self.db, caller.workspace(), group).await?;
        effects_of_revoking(&self.db, &find(&self.db, group.id, id).await?).await
    }

    /// Agents that use it can no longer renew their leases, so they kill their robots.
    pub async fn revoke_agent_key(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
        id: TokenId,
    ) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let group = find_group(&write.tx, write.workspace, group).await?;
        let key = find(&write.tx, group.id, id).await?;
        caller.confirm(effects_of_revoking(&write.tx, &key).await?)?;
        let cut_off = "UPDATE accounts SET online = false WHERE key_id = $1";
        write.tx.execute_raw(sql(cut_off, [id.into()])).await?;
        write.audit(Audit::new("agent_key.revoked", group.name).before(&describe(key.clone())));
        let revoked_at = Set(Some(database::now(&write.tx).await?));
        tokens::ActiveModel { revoked_at, ..key.into() }.update(&write.tx).await?;
        write.notify(Topic::Hosts);
        write.notify(Topic::Access);
        write.commit(&()).await
    }
}

async fn effects_of_revoking(
    db: &impl ConnectionTrait,
    key: &tokens::Model,
) -> Result<Vec<Effect>> {
    const ACCOUNTS: &str =
        "SELECT id, name, host FROM accounts WHERE key_id = $1 AND online ORDER BY name_key";
    const RUNS: &str = "SELECT 'run ' || id || ' (' || name || ')' FROM runs
         WHERE opened_with = $1 AND ended_at IS NULL ORDER BY id";
    let mut effects = Vec::new();
    for row in db.query_all_raw(sql(ACCOUNTS, [key.id.into()])).await? {
        let (id, name, host): (AccountId, String, String) = row.try_get_many_by_index()?;
        let text = format!("The account “{name}” on {host} goes offline, and its agent exits.");
        effects.push(Effect::new(format!("account {id}"), text));
    }
    let runs = db.query_all_raw(sql(RUNS, [key.hash.clone().into()])).await?;
    let runs =
        runs.iter().map(|row| row.try_get_by_index(0)).collect::<Result<Vec<String>, _>>()?;
    if !runs.is_empty() {
        // Runs come and go too fast for a person to confirm each, so the key does not name them.
        let text = format!("The agents kill their robots, which ends {} as lost.", runs.join(", "));
        effects.push(Effect::new("runs", text));
    }
    Ok(effects)
}

async fn find(db: &impl ConnectionTrait, group: HostGroupId, id: TokenId) -> Result<tokens::Model> {
    keys_of(group).filter(Column::Id.eq(id)).one(db).await?.ok_or_else(|| missing(id))
}

pub(super) fn keys_of(group: HostGroupId) -> Select<tokens::Entity> {
    tokens::Entity::find().filter(Column::HostGroupId.eq(group)).filter(Column::RevokedAt.is_null())
}

fn missing(id: TokenId) -> Error {
    Error::not_found(format_args!("agent key {id}"))
}

fn describe(tokens::Model { id, name, created_at, expires_at, .. }: tokens::Model) -> AgentKey {
    AgentKey { id, name, created_at, expires_at, token: None }
}
