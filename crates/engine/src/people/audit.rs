//! Reading the audit log. [`crate::write::Write`] writes it.

use muster_model::access::Action;
use muster_model::people::{AuditEntry, AuditQuery};
use muster_model::{Error, Json, Page, Paging, Result, check, limits};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, Order, QueryFilter, QueryTrait};

use crate::tables::audit_entries::{Column, Entity, Model};
use crate::{Caller, Engine, paging};

const CONTAINS: &str =
    "strpos(lower(concat_ws(' ', action, subject, actor ->> 'name')), lower($1)) > 0";

impl Engine {
    /// Newest first.
    pub async fn audit_log(&self, caller: &Caller, query: AuditQuery) -> Result<Page<AuditEntry>> {
        caller.require(Action::Administer)?;
        let search = check::optional("search", query.search, limits::KEY_CHARS)?;
        let select = Entity::find()
            .filter(Column::WorkspaceId.eq(caller.workspace()))
            .apply_if(search, |select, text| {
                select.filter(Expr::cust_with_values(CONTAINS, [text]))
            });
        let paging = Paging { limit: query.limit, cursor: query.cursor };
        let page =
            paging::fetch(&self.db, select, &paging, (Column::Id, Order::Desc), |row| row.id)
                .await?;
        let items = page.items.into_iter().map(entry).collect::<Result<_, _>>();
        Ok(Page { items: items.map_err(Error::internal)?, next: page.next })
    }
}

fn entry(row: Model) -> serde_json::Result<AuditEntry> {
    Ok(AuditEntry {
        id: row.id,
        at: row.at,
        actor: serde_json::from_value(row.actor)?,
        action: row.action,
        subject: row.subject,
        before: row.before.as_ref().map(Json::from_value).transpose()?,
        after: row.after.as_ref().map(Json::from_value).transpose()?,
        reason: row.reason,
    })
}
