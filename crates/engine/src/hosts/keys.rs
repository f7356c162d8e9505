//! Agent keys: tokens that let an agent serve accounts in one host group.

use muster_model::access::Action;
use muster_model::hosts::{AgentKey, NewAgentKey};
use muster_model::notices::Topic;
use muster_model::{Error, HostGroupId, Page, Paging, Result, TokenId, check, limits};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, Order, QueryFilter, Select,
};

use super::group_named;
use crate::access::tokens::{Bearer, Minted, mint};
use crate::tables::tokens::{self, Column};
use crate::write::{Audit, Start};
use crate::{Caller, Engine, database, paging};

impl Engine {
    pub async fn agent_keys(
        &self,
        caller: &Caller,
        group: &str,
        paging: &Paging,
    ) -> Result<Page<AgentKey>> {
        caller.require(Action::Administer)?;
        let keys = keys_of(group_named(&self.db, caller.workspace(), group).await?.id);
        let page = paging::fetch(&self.db, keys, paging, (Column::Id, Order::Asc), |key| key.id);
        Ok(page.await?.map(describe))
    }

    pub async fn create_agent_key(
        &self,
        caller: &Caller,
        group: &str,
        new: NewAgentKey,
    ) -> Result<AgentKey> {
        caller.require(Action::Administer)?;
        let name = new.name.as_deref().unwrap_or("Agent key");
        let name = check::name("name", name, limits::NAME_CHARS)?;
        let expires_at = check::optional_time("expires_at", new.expires_at)?;
        let minted: Minted = match self.write(caller).await? {
            Start::Resent(minted) => minted,
            Start::Fresh(mut write) => {
                let group = group_named(&write.tx, write.workspace, group).await?;
                let minted = mint(&write, Bearer::Agent(group.id), &name, expires_at).await?;
                write.audit(Audit::new("agent_key.created", group.name).after(&new));
                write.notify(Topic::Hosts);
                write.commit(&minted).await?;
                minted
            }
        };
        let row = tokens::Entity::find_by_id(minted.id).one(&self.db).await?;
        let key = describe(row.ok_or_else(|| missing(minted.id))?);
        Ok(AgentKey { token: Some(minted.token(self)), ..key })
    }

    /// Agents that use it can no longer renew their leases, so they kill their robots.
    pub async fn revoke_agent_key(&self, caller: &Caller, group: &str, id: TokenId) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let group = group_named(&write.tx, write.workspace, group).await?;
        let key = keys_of(group.id).filter(Column::Id.eq(id)).one(&write.tx).await?;
        let key = key.ok_or_else(|| missing(id))?;
        write.audit(Audit::new("agent_key.revoked", group.name).before(&describe(key.clone())));
        let revoked_at = Set(Some(database::now(&write.tx).await?));
        tokens::ActiveModel { revoked_at, ..key.into() }.update(&write.tx).await?;
        write.notify(Topic::Hosts);
        write.notify(Topic::Access);
        write.commit(&()).await
    }
}

fn keys_of(group: HostGroupId) -> Select<tokens::Entity> {
    tokens::Entity::find().filter(Column::HostGroupId.eq(group)).filter(Column::RevokedAt.is_null())
}

fn missing(id: TokenId) -> Error {
    Error::not_found(format_args!("agent key {id}"))
}

fn describe(tokens::Model { id, name, created_at, expires_at, .. }: tokens::Model) -> AgentKey {
    AgentKey { id, name, created_at, expires_at, token: None }
}
