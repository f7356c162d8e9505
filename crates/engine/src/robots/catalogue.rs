//! The robots that have been published.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::robots::{Robot, RobotChange, RobotVersion};
use muster_model::{Effect, Page, Paging, Result};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, Order,
    QueryFilter, QuerySelect,
};

use super::publishing::{may_publish, require_publisher};
use super::{Release, gone, missing, named, newest_first, release, versions_of, zip};
use crate::database::{one_row, sql};
use crate::hosts::{grantees, require_unused};
use crate::tables::robot_versions;
use crate::tables::robots::{self, Column};
use crate::write::{Audit, Start, Write};
use crate::{Caller, Engine, names, paging, vault};

impl Engine {
    pub async fn robots(&self, caller: &Caller, paging: &Paging) -> Result<Page<Robot>> {
        caller.require(Action::View)?;
        let select = robots::Entity::find().filter(Column::WorkspaceId.eq(caller.workspace()));
        let by_name = (Column::NameKey, Order::Asc);
        let page =
            paging::fetch(&self.db, select, paging, by_name, |row| row.name_key.clone()).await?;
        let mut items = Vec::new();
        for row in page.items {
            items.push(describe(&self.db, caller, row).await?);
        }
        Ok(Page { items, next: page.next })
    }

    pub async fn robot(&self, caller: &Caller, name: &str) -> Result<Robot> {
        caller.require(Action::View)?;
        let row = named(caller.workspace(), name).one(&self.db).await?;
        describe(&self.db, caller, row.ok_or_else(|| missing(name))?).await
    }

    /// Newest first.
    pub async fn robot_versions(
        &self,
        caller: &Caller,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<RobotVersion>> {
        caller.require(Action::View)?;
        let robot = named(caller.workspace(), name).one(&self.db).await?;
        let robot = robot.ok_or_else(|| missing(name))?;
        let order = (robot_versions::Column::Id, Order::Desc);
        let page =
            paging::fetch(&self.db, versions_of(robot.id), paging, order, |row| row.id).await?;
        let describe = |row| Ok(Release::new(robot.clone(), row)?.describe());
        let items = page.items.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Page { items, next: page.next })
    }

    /// The version of that name, or the latest.
    pub async fn robot_version(
        &self,
        caller: &Caller,
        name: &str,
        version: Option<&str>,
    ) -> Result<RobotVersion> {
        caller.require(Action::View)?;
        Ok(release(&self.db, caller.workspace(), name, version).await?.describe())
    }

    /// The zip, as it was published.
    pub async fn robot_package(
        &self,
        caller: &Caller,
        name: &str,
        version: &str,
    ) -> Result<Vec<u8>> {
        caller.require(Action::Develop)?;
        let release = release(&self.db, caller.workspace(), name, Some(version)).await?;
        zip(&self.db, release.version.id).await
    }

    pub async fn change_robot(
        &self,
        caller: &Caller,
        name: &str,
        change: RobotChange,
    ) -> Result<Robot> {
        caller.require(Action::Administer)?;
        if let Start::Fresh(mut write) = self.write::<()>(caller).await? {
            let old = locked(&write, name).await?;
            write.require_revision(change.revision, old.revision, "robot", &old.name).await?;
            if let Some(publishers) = change.publishers {
                let before = grantees::named(&write.tx, &old.publishers).await?;
                let entry = Audit::new("robot.publishers_changed", &old.name);
                write.audit(entry.before(&before).after(&publishers));
                let row = robots::ActiveModel {
                    publishers: Set(grantees::ids(&write, &publishers, "publishers").await?),
                    revision: Set(old.revision + 1),
                    ..old.into()
                };
                row.update(&write.tx).await?;
                write.notify(Topic::Robots);
            }
            write.commit(&()).await?;
        }
        self.robot(caller, name).await
    }

    /// It fails as the deletion itself would.
    pub async fn effects_of_deleting_robot(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<Vec<Effect>> {
        caller.require(Action::Develop)?;
        let row = named(caller.workspace(), name).one(&self.db).await?;
        effects_of_deleting(&self.db, caller, &row.ok_or_else(|| missing(name))?).await
    }

    /// Its versions and grants go with it. Its runs stay.
    pub async fn delete_robot(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.require(Action::Develop)?;
        let Start::Fresh(mut write) = self.write::<()>(caller).await? else { return Ok(()) };
        let row = locked(&write, name).await?;
        caller.confirm(effects_of_deleting(&write.tx, caller, &row).await?)?;
        let robot = describe(&write.tx, caller, row).await?;
        robots::Entity::delete_by_id(robot.id).exec(&write.tx).await?;
        write.audit(Audit::new("robot.deleted", &robot.name).before(&robot));
        write.notify(Topic::Robots);
        write.commit(&()).await
    }
}

async fn locked(write: &Write, name: &str) -> Result<robots::Model> {
    let row = named(write.workspace, name).lock_exclusive().one(&write.tx).await?;
    row.ok_or_else(|| missing(name))
}

async fn effects_of_deleting(
    db: &impl ConnectionTrait,
    caller: &Caller,
    robot: &robots::Model,
) -> Result<Vec<Effect>> {
    const FACTS: &str = "
        SELECT ARRAY(SELECT version FROM robot_versions WHERE robot_id = $1 ORDER BY id DESC),
               ARRAY(SELECT name FROM queues
                     WHERE id IN (SELECT queue_id FROM grants WHERE robot_id = $1) ORDER BY name_key)";
    require_publisher(db, caller, robot).await?;
    require_unused(db, ("robot_id", robot.id.0), "robot").await?;
    let (versions, queues): (Vec<String>, Vec<String>) =
        one_row(db, sql(FACTS, [robot.id.into()])).await?.try_get_many_by_index()?;
    let deleted = match versions.as_slice() {
        [] => return Err(gone()),
        [only] => format!("Its only version, {only}, is deleted."),
        [latest, ..] => format!("Its {} versions are deleted, up to {latest}.", versions.len()),
    };
    // A version is never deleted alone, so the number changes whenever one is published.
    let mut effects =
        vec![Effect::new(format!("robot {} in {}", robot.id, versions.len()), deleted)];
    for (kind, names) in
        [("vault entry", vault::granted_names(db, robot.id).await?), ("queue", queues)]
    {
        effects.extend(names.iter().map(|name| {
            Effect::new(format!("{kind} {name}"), format!("Its grant of the {kind} “{name}” ends."))
        }));
    }
    Ok(effects)
}

async fn describe(db: &impl ConnectionTrait, caller: &Caller, row: robots::Model) -> Result<Robot> {
    let latest = newest_first(row.id).one(db).await?.ok_or_else(gone)?;
    let latest = Release::new(row.clone(), latest)?.describe();
    let mut missing_secrets = latest.manifest.secrets.clone();
    for granted in vault::granted_names(db, row.id).await? {
        missing_secrets.retain(|name| names::key(name) != names::key(&granted));
    }
    Ok(Robot {
        id: row.id,
        may_publish: may_publish(db, caller, &row).await?,
        name: row.name,
        latest,
        publishers: grantees::named(db, &row.publishers).await?,
        missing_secrets,
        revision: row.revision,
    })
}
