//! Conditions as people see them, each with its live explanation.

use muster_model::access::Action;
use muster_model::conditions::{Condition, ConditionQuery};
use muster_model::{Code, ConditionId, Error, Page, Paging, Result, WorkspaceId};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, Order, QueryFilter, QueryTrait, Select};

use super::survey::{Survey, Surveyor, survey};
use crate::tables::launch_conditions::{Column, Entity, Model};
use crate::{Caller, Engine, hosts, names, paging};

impl Engine {
    pub async fn conditions(
        &self,
        caller: &Caller,
        query: &ConditionQuery,
    ) -> Result<Page<Condition>> {
        caller.require(Action::View)?;
        let mut select = all_in(caller.workspace())
            .apply_if(query.suspended, |select, is| select.filter(Column::Suspended.eq(is)));
        for (name, named) in [
            (&query.queue, "queue_id IN (SELECT id FROM queues WHERE name_key = $1)"),
            (&query.robot, "robot_id IN (SELECT id FROM robots WHERE name_key = $1)"),
        ] {
            if let Some(name) = name.as_ref().filter(|name| !name.is_empty()) {
                select = select.filter(Expr::cust_with_values(named, [names::key(name)]));
            }
        }
        if let Some(account) = query.account {
            let account = hosts::account(&self.db, caller.workspace(), account).await?;
            select = select.filter(Column::HostGroupId.eq(account.host_group_id));
        }
        let paging = Paging { limit: query.limit, cursor: query.cursor.clone() };
        let by_name = (Column::NameKey, Order::Asc);
        let page =
            paging::fetch(&self.db, select, &paging, by_name, |row| row.name_key.clone()).await?;
        let (mut surveyor, mut items) = (Surveyor::of(&self.db, &page.items).await?, Vec::new());
        for row in page.items {
            match surveyor.survey(&self.db, &row).await {
                // It went with its queue a moment ago.
                Err(error) if error.code == Code::NotFound => {}
                survey => items.push(describe(row, survey?)),
            }
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn condition(&self, caller: &Caller, id: ConditionId) -> Result<Condition> {
        caller.require(Action::View)?;
        let row = all_in(caller.workspace()).filter(Column::Id.eq(id)).one(&self.db).await?;
        let row = row.ok_or_else(|| missing(id))?;
        let survey = survey(&self.db, &row).await?;
        Ok(describe(row, survey))
    }
}

pub(super) fn all_in(workspace: WorkspaceId) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(workspace))
}

pub(super) fn missing(id: ConditionId) -> Error {
    Error::not_found(format_args!("launch condition {id}"))
}

fn describe(row: Model, Survey { launch, settings, decision }: Survey) -> Condition {
    Condition {
        id: row.id,
        settings,
        queue_id: row.queue_id,
        host_group_id: row.host_group_id,
        current_version: launch.release.version.version,
        gui: launch.release.manifest.gui,
        author: row.author,
        state: decision.state,
        explanation: decision.explanation,
        numbers: decision.numbers,
        suspended: row.suspended,
        disabled_with_all: row.disabled_with_all,
        revision: row.revision,
        updated_at: row.updated_at,
    }
}
