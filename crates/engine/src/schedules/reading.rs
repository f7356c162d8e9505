//! Schedules as people see them, with their next and past firings.

use muster_model::access::Action;
use muster_model::schedules::{CronQuery, Firing, Schedule};
use muster_model::{DateTime, Error, Page, Paging, Result, ScheduleId, WorkspaceId};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, Order, QueryFilter};

use super::tables::schedules::{Column, Model};
use super::timetable::Timetable;
use super::{all_in, launch_of, missing, settings_of};
use crate::database::{self, sql};
use crate::tables::workspaces;
use crate::{Caller, Engine, paging};

const FIRINGS: &str = "
    SELECT f.due_at, f.run_id, r.state, f.skipped FROM firings f LEFT JOIN runs r ON r.id = f.run_id
    WHERE f.schedule_id = $1 AND f.due_at < coalesce($2, 'infinity'::timestamptz)
    ORDER BY f.due_at DESC LIMIT $3";

impl Engine {
    pub async fn schedules(&self, caller: &Caller, paging: &Paging) -> Result<Page<Schedule>> {
        caller.require(Action::View)?;
        let (select, by_name) = (all_in(caller.workspace()), (Column::NameKey, Order::Asc));
        let page =
            paging::fetch(&self.db, select, paging, by_name, |row| row.name_key.clone()).await?;
        let mut items = Vec::new();
        for row in page.items {
            items.push(self.describe_schedule(row).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn schedule(&self, caller: &Caller, id: ScheduleId) -> Result<Schedule> {
        self.describe_schedule(self.visible_schedule(caller, id).await?).await
    }

    /// Newest first.
    pub async fn schedule_firings(
        &self,
        caller: &Caller,
        id: ScheduleId,
        paging: &Paging,
    ) -> Result<Page<Firing>> {
        self.visible_schedule(caller, id).await?;
        let (size, before) = (paging.size()?, paging::decode(paging.cursor.as_deref())?);
        paging::cut(self.firings(id, before, size + 1).await?, size, |firing| firing.due_at)
    }

    /// The next five times at which an expression would fire.
    pub async fn cron_times(&self, caller: &Caller, query: &CronQuery) -> Result<Vec<DateTime>> {
        caller.require(Action::View)?;
        let timetable = timetable_in(&self.db, caller.workspace(), &query.cron, &query.time_zone);
        let timetable = timetable.await?;
        Ok(timetable.upcoming(Some(timetable.first_after(database::now(&self.db).await?)?)))
    }

    async fn visible_schedule(&self, caller: &Caller, id: ScheduleId) -> Result<Model> {
        caller.require(Action::View)?;
        let row = all_in(caller.workspace()).filter(Column::Id.eq(id)).one(&self.db).await?;
        row.ok_or_else(|| missing(id))
    }

    async fn firings(
        &self,
        id: ScheduleId,
        before: Option<DateTime>,
        most: usize,
    ) -> Result<Vec<Firing>> {
        let select = sql(FIRINGS, [id.into(), before.into(), (most as i64).into()]);
        let mut firings = Vec::new();
        for row in self.db.query_all_raw(select).await? {
            let (due_at, run, run_state, skipped) = row.try_get_many_by_index()?;
            firings.push(Firing { due_at, run, run_state, skipped });
        }
        Ok(firings)
    }

    async fn describe_schedule(&self, row: Model) -> Result<Schedule> {
        let launch = launch_of(&self.db, &row).await?;
        Ok(Schedule {
            id: row.id,
            settings: settings_of(&row, &launch),
            current_version: launch.release.version.version,
            gui: launch.release.manifest.gui,
            next_times: Timetable::parse(&row.cron, &row.time_zone)?.upcoming(row.next_at),
            last_firing: self.firings(row.id, None, 1).await?.pop(),
            author: row.author,
            revision: row.revision,
            updated_at: row.updated_at,
        })
    }
}

/// An empty `zone` is the workspace's.
pub(super) async fn timetable_in(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    cron: &str,
    zone: &str,
) -> Result<Timetable> {
    if !zone.trim().is_empty() {
        return Timetable::parse(cron, zone);
    }
    let workspace = workspaces::Entity::find_by_id(workspace).one(db).await?;
    Timetable::parse(cron, &workspace.ok_or_else(|| Error::not_found("such workspace"))?.time_zone)
}
