//! Accounts as people see and manage them. An agent creates its own.

use std::collections::HashMap;

use muster_model::access::Action;
use muster_model::hosts::{Account, AccountChange, AccountQuery};
use muster_model::notices::Topic;
use muster_model::{AccountId, Code, Effect, Error, Page, Paging, Result, WorkspaceId};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, Order,
    QueryFilter, QueryTrait,
};

use super::vacating::{Begun, vacate};
use super::{group_named, lock_group};
use crate::database::sql;
use crate::tables::accounts::{self, Column};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, paging};

impl Engine {
    pub async fn accounts(&self, caller: &Caller, query: &AccountQuery) -> Result<Page<Account>> {
        caller.require(Action::View)?;
        let mut select = accounts::Entity::find()
            .filter(Column::WorkspaceId.eq(caller.workspace()))
            .apply_if(query.online, |select, online| select.filter(Column::Online.eq(online)));
        if let Some(name) = query.host_group.as_ref().filter(|name| !name.is_empty()) {
            let group = group_named(&self.db, caller.workspace(), name).await?;
            select = select.filter(Column::HostGroupId.eq(group.id));
        }
        let paging = Paging { limit: query.limit, cursor: query.cursor.clone() };
        let by_name = (Column::NameKey, Order::Asc);
        let page =
            paging::fetch(&self.db, select, &paging, by_name, |row| row.name_key.clone()).await?;
        Ok(Page { items: describe(&self.db, page.items).await?, next: page.next })
    }

    pub async fn account(&self, caller: &Caller, id: AccountId) -> Result<Account> {
        caller.require(Action::View)?;
        describe_one(&self.db, find(&self.db, caller.workspace(), id).await?).await
    }

    pub async fn change_account(
        &self,
        caller: &Caller,
        id: AccountId,
        change: AccountChange,
    ) -> Result<Account> {
        caller.require(Action::Operate)?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let row = locked(&write, id).await?;
            if change.draining != row.draining {
                let action = if change.draining { "account.drained" } else { "account.resumed" };
                write.audit(Audit::new(action, &row.name));
            }
            let row = accounts::ActiveModel { draining: Set(change.draining), ..row.into() };
            row.update(&write.tx).await?;
            if change.draining {
                vacate(&mut write, id, "Its account was drained.", Begun::AreAskedToStop).await?;
            }
            write.notify(Topic::Hosts);
            write.commit(&()).await?;
        }
        self.account(caller, id).await
    }

    /// It fails as the removal itself would.
    pub async fn effects_of_removing_account(
        &self,
        caller: &Caller,
        id: AccountId,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Administer)?;
        effects_of_removing(&self.account(caller, id).await?)
    }

    pub async fn delete_account(&self, caller: &Caller, id: AccountId) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let account = describe_one(&write.tx, locked(&write, id).await?).await?;
        caller.confirm(effects_of_removing(&account)?)?;
        accounts::Entity::delete_by_id(id).exec(&write.tx).await?;
        write.audit(Audit::new("account.deleted", &account.name).before(&account));
        write.notify(Topic::Hosts);
        write.commit(&()).await
    }
}

fn effects_of_removing(account: &Account) -> Result<Vec<Effect>> {
    if account.online || account.busy > 0 {
        let detail = "This account is online or still has runs. Stop its agent first.";
        return Err(Error::new(Code::InUse, detail));
    }
    let forgotten = "It is drained now. If its agent connects again, it takes runs at once.";
    Ok(Vec::from_iter(account.draining.then(|| Effect::new("drained", forgotten))))
}

pub(crate) async fn find(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    id: AccountId,
) -> Result<accounts::Model> {
    let found = accounts::Entity::find_by_id(id).filter(Column::WorkspaceId.eq(workspace));
    found.one(db).await?.ok_or_else(|| Error::not_found(format_args!("account {id}")))
}

/// The account, under its group's lock.
pub(super) async fn locked(write: &Write, id: AccountId) -> Result<accounts::Model> {
    lock_group(write, find(&write.tx, write.workspace, id).await?.host_group_id).await?;
    find(&write.tx, write.workspace, id).await
}

pub(super) async fn describe_one(
    db: &impl ConnectionTrait,
    row: accounts::Model,
) -> Result<Account> {
    Ok(describe(db, vec![row]).await?.remove(0))
}

async fn describe(db: &impl ConnectionTrait, rows: Vec<accounts::Model>) -> Result<Vec<Account>> {
    const FACTS: &str = "
        SELECT a.id, g.name, (SELECT count(*)::int FROM runs WHERE account_id = a.id AND ended_at IS NULL)
        FROM accounts a JOIN host_groups g ON g.id = a.host_group_id WHERE a.id = ANY ($1)";
    let ids: Vec<_> = rows.iter().map(|row| row.id.0).collect();
    let mut facts = HashMap::<AccountId, (String, i32)>::new();
    for row in db.query_all_raw(sql(FACTS, [ids.into()])).await? {
        let (id, group, busy) = row.try_get_many_by_index()?;
        facts.insert(id, (group, busy));
    }
    let account = |row: accounts::Model| {
        let (host_group, busy) = facts.remove(&row.id).unwrap_or_default();
        Account {
            id: row.id,
            name: row.name,
            host: row.host,
            host_group,
            online: row.online,
            slots: row.slots,
            busy,
            gui: row.gui,
            draining: row.draining,
            agent_version: row.agent_version,
            seen_at: row.seen_at,
        }
    };
    Ok(rows.into_iter().map(account).collect())
}
