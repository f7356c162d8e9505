//! Host groups, and who may launch on them.

use muster_model::access::Action;
use muster_model::conditions::Stranded;
use muster_model::hosts::{ChangedHostGroup, HostGroup, HostGroupChange};
use muster_model::notices::Topic;
use muster_model::{Code, Effect, Error, HostGroupId, Page, Paging, Result, check, limits};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, Order,
    QueryFilter, QueryOrder,
};
use serde::{Deserialize, Serialize};

use super::{
    WhichGroup, find_group, grantees, group_named, is_granted, keys, lock_group, require_unused,
};
use crate::conditions::stranded::{self, Scope};
use crate::database::{one_row, sql};
use crate::tables::accounts;
use crate::tables::host_groups::{self, Column};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, names, paging};

/// What a change's request key remembers. Keys that version 0.1.0 stored hold only the id.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Changed {
    Group(HostGroupId),
    WithStranded(HostGroupId, Vec<Stranded>),
}

impl Engine {
    pub async fn host_groups(&self, caller: &Caller, paging: &Paging) -> Result<Page<HostGroup>> {
        caller.require(Action::View)?;
        let select = host_groups::Entity::find().filter(Column::WorkspaceId.eq(caller.workspace()));
        let by_name = (Column::NameKey, Order::Asc);
        let page =
            paging::fetch(&self.db, select, paging, by_name, |row| row.name_key.clone()).await?;
        let mut items = Vec::new();
        for row in &page.items {
            items.push(describe(&self.db, caller, row).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn host_group(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
    ) -> Result<HostGroup> {
        caller.require(Action::View)?;
        describe(&self.db, caller, &find_group(&self.db, caller.workspace(), group).await?).await
    }

    pub async fn create_host_group(
        &self,
        caller: &Caller,
        change: HostGroupChange,
    ) -> Result<HostGroup> {
        caller.require(Action::Administer)?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(id) => {
                return describe(&self.db, caller, &by_id(&self.db, id).await?).await;
            }
        };
        let name = free_name(&write, &change.name.unwrap_or_default(), None).await?;
        let grants = change.grants.unwrap_or_default();
        let row = host_groups::ActiveModel {
            workspace_id: Set(write.workspace),
            name_key: Set(names::key(&name)),
            name: Set(name),
            grantees: Set(grantees::ids(&write, &grants, "grants").await?),
            ..Default::default()
        };
        let group = describe(&write.tx, caller, &row.insert(&write.tx).await?).await?;
        write.audit(Audit::new("host_group.created", &group.name).after(&group));
        write.notify(Topic::Hosts);
        write.commit(&group.id).await?;
        Ok(group)
    }

    pub async fn change_host_group(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
        change: HostGroupChange,
    ) -> Result<ChangedHostGroup> {
        caller.require(Action::Administer)?;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(changed) => {
                let (id, stranded) = match changed {
                    Changed::Group(id) => (id, Vec::new()),
                    Changed::WithStranded(id, stranded) => (id, stranded),
                };
                return Ok(ChangedHostGroup {
                    group: self.host_group(caller, id).await?,
                    stranded,
                });
            }
        };
        let old = locked(&write, group).await?;
        write.require_revision(change.revision, old.revision, "host_group", &old.name).await?;
        let mut losers = old.grantees.clone();
        let before = describe(&write.tx, caller, &old).await?;
        let mut row = host_groups::ActiveModel { revision: Set(old.revision + 1), ..old.into() };
        if let Some(name) = change.name {
            let name = free_name(&write, &name, Some(before.id)).await?;
            (row.name_key, row.name) = (Set(names::key(&name)), Set(name));
        }
        if let Some(grants) = change.grants {
            row.grantees = Set(grantees::ids(&write, &grants, "grants").await?);
        }
        let row = row.update(&write.tx).await?;
        let group = describe(&write.tx, caller, &row).await?;
        write.audit(Audit::new("host_group.changed", &group.name).before(&before).after(&group));
        write.notify(Topic::Hosts);
        losers.retain(|user| !row.grantees.contains(user));
        let (scope, disable) = (Scope::Group(row.id), change.disable_launches);
        let stranded = stranded::settle(&mut write, caller, &losers, scope, disable).await?;
        write.commit(&Changed::WithStranded(group.id, stranded.clone())).await?;
        Ok(ChangedHostGroup { group, stranded })
    }

    /// It fails as the deletion itself would.
    pub async fn effects_of_deleting_host_group(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Administer)?;
        effects_of_deleting(&self.db, &find_group(&self.db, caller.workspace(), group).await?).await
    }

    /// Its accounts and agent keys go with it.
    pub async fn delete_host_group(
        &self,
        caller: &Caller,
        group: impl Into<WhichGroup>,
    ) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let row = locked(&write, group).await?;
        caller.confirm(effects_of_deleting(&write.tx, &row).await?)?;
        let group = describe(&write.tx, caller, &row).await?;
        host_groups::Entity::delete_by_id(row.id).exec(&write.tx).await?;
        write.audit(Audit::new("host_group.deleted", &group.name).before(&group));
        write.notify(Topic::Hosts);
        write.notify(Topic::Access);
        write.commit(&()).await
    }
}

async fn effects_of_deleting(
    db: &impl ConnectionTrait,
    group: &host_groups::Model,
) -> Result<Vec<Effect>> {
    require_unused(db, ("host_group_id", group.id.0), "host group").await?;
    let accounts = accounts::Entity::find().filter(accounts::Column::HostGroupId.eq(group.id));
    let accounts = accounts.order_by_asc(accounts::Column::NameKey).all(db).await?;
    let accounts = accounts.iter().map(|accounts::Model { id, name, host, online, .. }| {
        let agent = if *online { ", and its agent exits" } else { "" };
        let text = format!("The account “{name}” on {host} is removed{agent}.");
        Effect::new(format!("account {id}"), text)
    });
    let keys = keys::keys_of(group.id).all(db).await?.into_iter().map(|key| {
        Effect::new(format!("key {}", key.id), format!("The key “{}” is revoked.", key.name))
    });
    Ok(accounts.chain(keys).collect())
}

pub(super) fn gone() -> Error {
    Error::not_found("such host group any more")
}

async fn locked(write: &Write, group: impl Into<WhichGroup>) -> Result<host_groups::Model> {
    let id = find_group(&write.tx, write.workspace, group).await?.id;
    lock_group(write, id).await?;
    by_id(&write.tx, id).await
}

pub(crate) async fn by_id(
    db: &impl ConnectionTrait,
    id: HostGroupId,
) -> Result<host_groups::Model> {
    host_groups::Entity::find_by_id(id).one(db).await?.ok_or_else(gone)
}

async fn free_name(write: &Write, name: &str, own: Option<HostGroupId>) -> Result<String> {
    let name = check::name("name", name, limits::NAME_CHARS)?;
    match group_named(&write.tx, write.workspace, &name).await {
        Ok(other) if Some(other.id) != own => Err(Error::duplicate_name("host group", &name)),
        Err(error) if error.code != Code::NotFound => Err(error),
        _ => Ok(name),
    }
}

async fn describe(
    db: &impl ConnectionTrait,
    caller: &Caller,
    row: &host_groups::Model,
) -> Result<HostGroup> {
    let count = "SELECT count(*), count(*) FILTER (WHERE online) FROM accounts
                 WHERE host_group_id = $1";
    let (accounts, accounts_online) =
        one_row(db, sql(count, [row.id.into()])).await?.try_get_many_by_index()?;
    Ok(HostGroup {
        id: row.id,
        name: row.name.clone(),
        grants: grantees::named(db, &row.grantees).await?,
        granted: is_granted(caller, row),
        accounts,
        accounts_online,
        revision: row.revision,
    })
}
