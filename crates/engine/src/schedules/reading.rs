//! Schedules as people see them, with their next and past firings.

use muster_model::access::Action;
use muster_model::schedules::{CronMeaning, CronQuery, Dialect, Firing, Schedule};
use muster_model::{DateTime, Error, Page, Paging, Result, ScheduleId, WorkspaceId};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, Order, QueryFilter};

use super::timetable::Timetable;
use super::{all_in, launch_of, missing, settings_of, timetable_of};
use crate::database::{self, sql};
use crate::tables::schedules::{Column, Model};
use crate::tables::workspaces;
use crate::zones::Zone;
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
        let row = self.visible_schedule(caller, id).await?;
        let (size, before) = (paging.size()?, paging::decode(paging.cursor.as_deref())?);
        paging::cut(self.firings(&row, before, size + 1).await?, size, |firing| firing.due_at)
    }

    /// An expression in words, with the next five times at which it would fire.
    pub async fn explain_cron(&self, caller: &Caller, query: &CronQuery) -> Result<CronMeaning> {
        caller.require(Action::View)?;
        let old = match query.schedule {
            Some(id) => Some(self.visible_schedule(caller, id).await?),
            None => None,
        };
        let (cron, zone) = (&query.cron, &query.time_zone);
        let timetable =
            timetable_in(&self.db, caller.workspace(), cron, zone, old.as_ref()).await?;
        let first = timetable.first_after(database::now(&self.db).await?)?;
        Ok(meaning(cron, &timetable, Some(first)))
    }

    async fn visible_schedule(&self, caller: &Caller, id: ScheduleId) -> Result<Model> {
        caller.require(Action::View)?;
        let row = all_in(caller.workspace()).filter(Column::Id.eq(id)).one(&self.db).await?;
        row.ok_or_else(|| missing(id))
    }

    async fn firings(
        &self,
        schedule: &Model,
        before: Option<DateTime>,
        most: usize,
    ) -> Result<Vec<Firing>> {
        let select = sql(FIRINGS, [schedule.id.into(), before.into(), (most as i64).into()]);
        let (zone, mut firings) = (Zone::named(&schedule.time_zone)?, Vec::new());
        for row in self.db.query_all_raw(select).await? {
            let (due_at, run, run_state, skipped) = row.try_get_many_by_index()?;
            let due_local_time = zone.written(due_at);
            firings.push(Firing { due_at, due_local_time, run, run_state, skipped });
        }
        Ok(firings)
    }

    async fn describe_schedule(&self, row: Model) -> Result<Schedule> {
        let launch = launch_of(&self.db, &row).await?;
        let timetable = timetable_of(&row)?;
        let first = row.next_at.map(|stored| timetable.corrected(stored, row.next_after));
        Ok(Schedule {
            id: row.id,
            settings: settings_of(&row, &launch),
            queue_id: row.queue_id,
            host_group_id: row.host_group_id,
            current_version: launch.release.version.version,
            gui: launch.release.manifest.gui,
            meaning: meaning(&row.cron, &timetable, first),
            last_firing: self.firings(&row, None, 1).await?.pop(),
            author: row.author,
            revision: row.revision,
            updated_at: row.updated_at,
        })
    }
}

fn meaning(cron: &str, timetable: &Timetable, first: Option<DateTime>) -> CronMeaning {
    let next_times = timetable.upcoming(first);
    CronMeaning {
        description: timetable.description(),
        quartz_description: quartz_description(cron, timetable),
        dialect: timetable.dialect,
        next_local_times: next_times.iter().map(|time| timetable.zone.written(*time)).collect(),
        next_times,
    }
}

/// What Quartz makes of `cron`, if it looks like Quartz's but `timetable` reads it differently.
pub(super) fn quartz_description(cron: &str, timetable: &Timetable) -> Option<String> {
    if timetable.dialect == Dialect::of(cron) {
        return None;
    }
    let in_quartz = Timetable::parse(cron, Dialect::Quartz, timetable.zone.name()).ok()?;
    Some(in_quartz.description()).filter(|words| *words != timetable.description())
}

/// An empty `zone` is the workspace's. The expression that `old` has already keeps its dialect.
pub(super) async fn timetable_in(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    cron: &str,
    zone: &str,
    old: Option<&Model>,
) -> Result<Timetable> {
    let kept = old.filter(|old| old.cron == cron.trim());
    let dialect = kept.map_or_else(|| Dialect::of(cron), |old| old.dialect);
    if !zone.trim().is_empty() {
        return Timetable::parse(cron, dialect, zone);
    }
    let workspace = workspaces::Entity::find_by_id(workspace).one(db).await?;
    let workspace = workspace.ok_or_else(|| Error::not_found("such workspace"))?;
    Timetable::parse(cron, dialect, &workspace.time_zone)
}
