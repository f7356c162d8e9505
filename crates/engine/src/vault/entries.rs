//! Managing the vault's entries.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::vault::{NewVaultEntry, VaultChange, VaultDeletion, VaultEntry, VaultKind};
use muster_model::{Code, Error, Page, Paging, Result, VaultEntryId, WorkspaceId, check, limits};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel,
    Order, QueryFilter, QuerySelect, Select,
};

use super::showing::{Needs, show};
use super::values::{self, seal};
use crate::access::grants::{self, Granted};
use crate::database::{self, Mutex, sql};
use crate::tables::vault_entries::{ActiveModel, Column, Entity, Model};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, names, paging};

impl Engine {
    pub async fn vault_entries(
        &self,
        caller: &Caller,
        paging: &Paging,
    ) -> Result<Page<VaultEntry>> {
        caller.require(Action::Administer)?;
        let select = Entity::find().filter(Column::WorkspaceId.eq(caller.workspace()));
        let page = paging::fetch(&self.db, select, paging, (Column::NameKey, Order::Asc), |row| {
            row.name_key.clone()
        })
        .await?;
        let (mut items, needs) = (Vec::new(), Needs::load(&self.db, caller.workspace()).await?);
        for row in page.items {
            items.push(needs.show(&self.db, row).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn vault_entry(&self, caller: &Caller, name: &str) -> Result<VaultEntry> {
        caller.require(Action::Administer)?;
        let row = named(caller.workspace(), name).one(&self.db).await?;
        show(&self.db, row.ok_or_else(|| missing(name))?).await
    }

    pub async fn create_vault_entry(
        &self,
        caller: &Caller,
        entry: NewVaultEntry,
    ) -> Result<VaultEntry> {
        caller.require(Action::Administer)?;
        let name = check::name("name", &entry.name, limits::NAME_CHARS)?;
        let sealed_value = seal(self, &values::prepare(entry.kind, entry.value).await?)?;
        let Start::<()>::Fresh(mut write) = self.write(caller).await? else {
            return self.vault_entry(caller, &name).await;
        };
        write.tx.execute_raw(Mutex::Names.lock(write.workspace.0)).await?;
        if let Some(other) = named(write.workspace, &name).one(&write.tx).await? {
            return Err(Error::duplicate_name("vault entry", &other.name));
        }
        let row = ActiveModel {
            workspace_id: Set(write.workspace),
            name_key: Set(names::key(&name)),
            name: Set(name),
            kind: Set(entry.kind),
            sealed_value: Set(sealed_value),
            ..Default::default()
        };
        let row = row.insert(&write.tx).await?;
        match (entry.grants, caller.user()) {
            (Some(grantees), _) => {
                grants::replace(&mut write, Granted::Entry(row.id), "grants", &grantees).await?
            }
            (None, Some(creator)) if row.kind.is_key() => {
                let insert = "INSERT INTO grants (vault_entry_id, user_id) VALUES ($1, $2)";
                write.tx.execute_raw(sql(insert, [row.id.into(), creator.into()])).await?;
                write.notify(Topic::Access);
            }
            (None, _) => {}
        }
        let entry = show(&write.tx, row).await?;
        finish(write, Audit::new("vault_entry.created", &entry.name).after(&entry)).await?;
        Ok(entry)
    }

    pub async fn change_vault_entry(
        &self,
        caller: &Caller,
        name: &str,
        change: VaultChange,
    ) -> Result<VaultEntry> {
        caller.require(Action::Administer)?;
        let Start::<()>::Fresh(mut write) = self.write(caller).await? else {
            return self.vault_entry(caller, name).await;
        };
        let mut row = lock(&write, name, change.id).await?;
        write.require_revision(change.revision, row.revision, "vault_entry", &row.name).await?;
        let before = show(&write.tx, row.clone()).await?;
        let mut action = "vault_entry.changed";
        if let Some(value) = change.value {
            if row.kind.is_key() {
                let detail = "A key never changes, since items are stored under it. Add a new key, and give the queue that one.";
                return Err(Error::invalid("value", detail));
            }
            let prepared = match row.kind {
                VaultKind::Login => values::changed_login(self, &row.sealed_value, &value).await?,
                kind => values::prepare(kind, Some(value)).await?,
            };
            row.sealed_value = seal(self, &prepared)?;
            row.updated_at = database::now(&write.tx).await?;
            action = "vault_entry.value_changed";
        }
        if let Some(grantees) = change.grants {
            grants::replace(&mut write, Granted::Entry(row.id), "grants", &grantees).await?;
        }
        row.revision += 1;
        let entry =
            show(&write.tx, row.into_active_model().reset_all().update(&write.tx).await?).await?;
        caller.confirm(before.effects_of_becoming(&entry))?;
        finish(write, Audit::new(action, &entry.name).before(&before).after(&entry)).await?;
        Ok(entry)
    }

    pub async fn delete_vault_entry(
        &self,
        caller: &Caller,
        name: &str,
        seen: VaultDeletion,
    ) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::<()>::Fresh(write) = self.write(caller).await? else { return Ok(()) };
        let entry = show(&write.tx, lock(&write, name, seen.id).await?).await?;
        if seen.revision.is_some_and(|seen| seen != entry.revision) {
            let detail = format!("The value or the grants of “{name}” have changed meanwhile.");
            return Err(Error::outdated(detail));
        }
        // New items take only their queue's key, so a key that neither has stays unused.
        if entry.kind.is_key()
            && let Some(queue) = crate::queues::queue_using_key(&write.tx, entry.id).await?
        {
            let detail = format!(
                "The queue “{queue}”, or an item in it, is encrypted under “{}”, so it cannot be deleted.",
                entry.name
            );
            return Err(Error::new(Code::InUse, detail));
        }
        caller.confirm(entry.effects_of_deleting())?;
        Entity::delete_by_id(entry.id).exec(&write.tx).await?;
        finish(write, Audit::new("vault_entry.deleted", &entry.name).before(&entry)).await
    }
}

pub(super) fn named(workspace: WorkspaceId, name: &str) -> Select<Entity> {
    Entity::find()
        .filter(Column::WorkspaceId.eq(workspace))
        .filter(Column::NameKey.eq(names::key(name)))
}

pub(super) fn missing(name: &str) -> Error {
    Error::not_found(format_args!("vault entry named “{name}”"))
}

/// `seen` is the entry that the caller knew by this name.
async fn lock(write: &Write, name: &str, seen: Option<VaultEntryId>) -> Result<Model> {
    let row = named(write.workspace, name).lock_exclusive().one(&write.tx).await?;
    let row = row.ok_or_else(|| missing(name))?;
    if seen.is_some_and(|seen| seen != row.id) {
        let detail = format!("“{name}” was deleted meanwhile, and another entry now has its name.");
        return Err(Error::outdated(detail));
    }
    Ok(row)
}

async fn finish(mut write: Box<Write>, entry: Audit) -> Result<()> {
    write.audit(entry);
    write.notify(Topic::Vault);
    write.commit(&()).await
}

/// The key that a queue's `encryption_key` names.
pub(crate) async fn key_named(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    name: &str,
) -> Result<VaultEntryId> {
    match named(workspace, name).one(db).await? {
        Some(row) if row.kind.is_key() => Ok(row.id),
        Some(Model { name, kind, .. }) => Err(Error::invalid(
            "encryption_key",
            format!("“{name}” is a {kind} entry. A queue needs an AES or an RSA key."),
        )),
        None => Err(Error::not_found(format_args!("key named “{name}” in the vault"))
            .in_field("encryption_key")),
    }
}
