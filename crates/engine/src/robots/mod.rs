//! Robots: publishing them, and finding the version to start.

mod catalogue;
mod package;
mod publishing;

use muster_model::robots::{Manifest, RobotVersion};
use muster_model::{Error, Result, RobotId, RobotVersionId, WorkspaceId};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QueryTrait, Select,
};

use crate::tables::{robot_versions, robots};

use crate::database::{one_row, sql};
use crate::names;
use crate::runs::stored;

/// One version of one robot.
#[derive(Clone)]
pub(crate) struct Release {
    pub robot: robots::Model,
    pub version: robot_versions::Model,
    pub manifest: Manifest,
    /// The version was asked for by name, and not as the latest.
    is_pinned: bool,
}

impl Release {
    fn new(robot: robots::Model, version: robot_versions::Model) -> Result<Self> {
        Ok(Self { manifest: stored(&version.manifest)?, robot, version, is_pinned: false })
    }

    pub fn pinned(&self) -> Option<RobotVersionId> {
        self.is_pinned.then_some(self.version.id)
    }

    pub fn pinned_name(&self) -> Option<String> {
        self.is_pinned.then(|| self.version.version.clone())
    }

    /// The version with this id, or the latest.
    pub async fn load(
        db: &impl ConnectionTrait,
        robot: RobotId,
        version: Option<RobotVersionId>,
    ) -> Result<Self> {
        let is_pinned = version.is_some();
        let pinned = |select: Select<_>, id| select.filter(robot_versions::Column::Id.eq(id));
        let version = newest_first(robot).apply_if(version, pinned).one(db).await?;
        let robot = robots::Entity::find_by_id(robot).one(db).await?;
        let (robot, version) = robot.zip(version).ok_or_else(gone)?;
        Ok(Self { is_pinned, ..Self::new(robot, version)? })
    }

    fn describe(self) -> RobotVersion {
        let Self { robot, version, manifest, .. } = self;
        RobotVersion {
            id: version.id,
            robot: robot.name,
            version: version.version,
            manifest,
            digest: version.digest,
            bytes: version.bytes,
            published_by: version.published_by,
            published_at: version.published_at,
        }
    }
}

fn gone() -> Error {
    Error::not_found("such robot any more")
}

fn missing(name: &str) -> Error {
    Error::not_found(format_args!("robot named “{name}”")).in_field("robot")
}

fn named(workspace: WorkspaceId, name: &str) -> Select<robots::Entity> {
    robots::Entity::find()
        .filter(robots::Column::WorkspaceId.eq(workspace))
        .filter(robots::Column::NameKey.eq(names::key(name)))
}

fn versions_of(robot: RobotId) -> Select<robot_versions::Entity> {
    robot_versions::Entity::find().filter(robot_versions::Column::RobotId.eq(robot))
}

fn newest_first(robot: RobotId) -> Select<robot_versions::Entity> {
    versions_of(robot).order_by_desc(robot_versions::Column::Id)
}

/// The version of that name, or the latest.
pub(crate) async fn release(
    db: &impl ConnectionTrait,
    workspace: WorkspaceId,
    name: &str,
    version: Option<&str>,
) -> Result<Release> {
    let robot = named(workspace, name).one(db).await?.ok_or_else(|| missing(name))?;
    let wanted = version.map(str::trim).filter(|version| !version.is_empty());
    let found = newest_first(robot.id)
        .apply_if(wanted, |select, name| select.filter(robot_versions::Column::Version.eq(name)));
    let missing = || {
        let what = format!("version “{}” of {}", wanted.unwrap_or_default(), robot.name);
        Error::not_found(what).in_field("version")
    };
    let version = found.one(db).await?.ok_or_else(missing)?;
    Ok(Release { is_pinned: wanted.is_some(), ..Release::new(robot, version)? })
}

pub(crate) async fn manifest_and_digest(
    db: &impl ConnectionTrait,
    version: RobotVersionId,
) -> Result<(Manifest, String)> {
    let row = robot_versions::Entity::find_by_id(version).one(db).await?.ok_or_else(gone)?;
    Ok((stored(&row.manifest)?, row.digest))
}

pub(crate) async fn zip(db: &impl ConnectionTrait, version: RobotVersionId) -> Result<Vec<u8>> {
    let fetch = sql("SELECT zip FROM robot_packages WHERE version_id = $1", [version.into()]);
    Ok(one_row(db, fetch).await?.try_get_by_index(0)?)
}
