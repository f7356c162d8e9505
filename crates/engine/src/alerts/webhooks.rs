//! Managing webhooks, and reading what was delivered to them.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use muster_model::access::Action;
use muster_model::alerts::{AlertKind, Delivery, Webhook, WebhookChange, WebhookDeletion};
use muster_model::notices::Topic;
use muster_model::{Error, Page, Paging, Result, WebhookId, WorkspaceId};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, Order, QueryFilter, QuerySelect,
    Select,
};
use serde_json::json;

use super::destination;
use crate::runs::stored;
use crate::tables::webhooks::{ActiveModel, Column, Entity, Model};
use crate::tables::{alerts, deliveries};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, paging};

impl Engine {
    pub async fn webhooks(&self, caller: &Caller, paging: &Paging) -> Result<Page<Webhook>> {
        caller.require(Action::Administer)?;
        let select = all_in(caller.workspace());
        let page = paging::fetch(&self.db, select, paging, (Column::Id, Order::Asc), |row| row.id);
        Ok(page.await?.map(|row| describe(&row)))
    }

    pub async fn webhook(&self, caller: &Caller, id: WebhookId) -> Result<Webhook> {
        Ok(describe(&self.visible_webhook(caller, id).await?))
    }

    pub async fn create_webhook(&self, caller: &Caller, change: WebhookChange) -> Result<Webhook> {
        caller.require(Action::Administer)?;
        let row = match self.write(caller).await? {
            Start::Resent(id) => self.visible_webhook(caller, id).await?,
            Start::Fresh(mut write) => {
                let row = ActiveModel {
                    workspace_id: Set(write.workspace),
                    url: Set(self.webhook_url(&change.url.unwrap_or_default())?.into()),
                    seed: Set(rand::random::<[u8; 16]>().to_vec()),
                    kinds: Set(kind_names(change.kinds.unwrap_or_default())),
                    enabled: Set(change.enabled.unwrap_or(true)),
                    ..Default::default()
                };
                let row = row.insert(&write.tx).await?;
                write.audit(Audit::new("webhook.created", origin(&row)).after(&audited(&row)));
                write.notify(Topic::Alerts);
                write.commit(&row.id).await?;
                row
            }
        };
        let secret = format!("whsec_{}", BASE64_STANDARD.encode(self.signing_key(&row)));
        Ok(Webhook { secret: Some(secret), ..describe(&row) })
    }

    pub async fn change_webhook(
        &self,
        caller: &Caller,
        id: WebhookId,
        change: WebhookChange,
    ) -> Result<Webhook> {
        caller.require(Action::Administer)?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let old = locked(&write, id).await?;
            write.require_revision(change.revision, old.revision, "webhook", &origin(&old)).await?;
            let mut new = old.clone();
            if let Some(url) = change.url {
                new.url = self.webhook_url(&url)?.into();
            }
            new.kinds = change.kinds.map_or(new.kinds, kind_names);
            // Switching it on or off is no edit, so it does not conflict with an open form.
            let is_edit = new != old;
            new.revision += i64::from(is_edit);
            new.enabled = change.enabled.unwrap_or(old.enabled);
            if new != old {
                let action = match (is_edit, new.enabled) {
                    (true, _) => "webhook.changed",
                    (false, true) => "webhook.enabled",
                    (false, false) => "webhook.disabled",
                };
                let (mut before, mut after) = (audited(&old), audited(&new));
                if new.url != old.url && origin(&new) == origin(&old) {
                    (before["path"], after["path"]) =
                        (json!("old (hidden)"), json!("new (hidden)"));
                }
                write.audit(Audit::new(action, origin(&new)).before(&before).after(&after));
                ActiveModel::from(new).reset_all().update(&write.tx).await?;
            }
            write.notify(Topic::Alerts);
            write.commit(&()).await?;
        }
        self.webhook(caller, id).await
    }

    pub async fn delete_webhook(
        &self,
        caller: &Caller,
        id: WebhookId,
        seen: WebhookDeletion,
    ) -> Result<()> {
        caller.require(Action::Administer)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let row = locked(&write, id).await?;
        if seen.revision.is_some_and(|seen| seen != row.revision) {
            return Err(Error::outdated("Its address or its alerts have changed meanwhile."));
        }
        Entity::delete_by_id(id).exec(&write.tx).await?;
        write.audit(Audit::new("webhook.deleted", origin(&row)).before(&audited(&row)));
        write.notify(Topic::Alerts);
        write.commit(&()).await
    }

    /// Newest first.
    pub async fn webhook_deliveries(
        &self,
        caller: &Caller,
        id: WebhookId,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        self.visible_webhook(caller, id).await?;
        let select = deliveries::Entity::find().filter(deliveries::Column::WebhookId.eq(id));
        let newest_first = (deliveries::Column::Id, Order::Desc);
        let page = paging::fetch(&self.db, select, paging, newest_first, |row| row.id).await?;
        let carried = alerts::Column::Id.is_in(page.items.iter().map(|row| row.alert_id));
        let alerts = alerts::Entity::find().filter(carried).all(&self.db).await?;
        let mut items = Vec::new();
        for deliveries::Model { id, alert_id, state, tries, next_try_at, .. } in page.items {
            let Some(alert) = alerts.iter().find(|alert| alert.id == alert_id) else { continue };
            let (alert, tries) = (super::describe(alert.clone()), stored(&tries)?);
            items.push(Delivery { id, alert, state, tries, next_try_at });
        }
        Ok(Page { items, next: page.next })
    }

    pub(super) fn webhook_url(&self, url: &str) -> Result<url::Url> {
        destination::parse(url, self.shared.settings.allow_private_webhooks)
    }

    pub(super) fn signing_key(&self, webhook: &Model) -> [u8; 32] {
        self.shared.settings.master_key.derive("webhook", &[&webhook.seed])
    }

    async fn visible_webhook(&self, caller: &Caller, id: WebhookId) -> Result<Model> {
        caller.require(Action::Administer)?;
        let row = all_in(caller.workspace()).filter(Column::Id.eq(id)).one(&self.db).await?;
        row.ok_or_else(|| missing(id))
    }
}

fn all_in(workspace: WorkspaceId) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(workspace))
}

fn missing(id: WebhookId) -> Error {
    Error::not_found(format_args!("webhook {id}"))
}

async fn locked(write: &Write, id: WebhookId) -> Result<Model> {
    let row = all_in(write.workspace).filter(Column::Id.eq(id)).lock_exclusive();
    row.one(&write.tx).await?.ok_or_else(|| missing(id))
}

fn kind_names(mut kinds: Vec<AlertKind>) -> Vec<String> {
    kinds.sort();
    kinds.dedup();
    kinds.iter().map(AlertKind::to_string).collect()
}

fn describe(row: &Model) -> Webhook {
    Webhook {
        id: row.id,
        url: row.url.clone(),
        kinds: row.kinds.iter().filter_map(|kind| kind.parse().ok()).collect(),
        enabled: row.enabled,
        revision: row.revision,
        secret: None,
    }
}

/// The path of a chat's webhook is its password, so the audit log keeps only the host.
fn origin(row: &Model) -> String {
    url::Url::parse(&row.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn audited(row: &Model) -> serde_json::Value {
    let kinds = if row.kinds.is_empty() { json!("all") } else { json!(row.kinds) };
    json!({ "id": row.id, "url": origin(row), "kinds": kinds, "enabled": row.enabled })
}
