//! Publishing. Whoever can change a robot's code can read its secrets, so that is guarded too.

use aws_lc_rs::digest;
use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::robots::{PACKAGE_BYTES, Publication};
use muster_model::{Code, Error, Result};
use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect,
};
use serde_json::json;

use super::{Release, gone, named, newest_first, package, versions_of};
use crate::database::sql;
use crate::tables::{robot_versions, robots};
use crate::write::{Audit, Start};
use crate::{Caller, Engine, names, vault};

const CREATE: &str = "INSERT INTO robots (workspace_id, name, name_key) VALUES ($1, $2, $3)
                      ON CONFLICT DO NOTHING";
const STORE: &str = "INSERT INTO robot_packages (version_id, zip) VALUES ($1, $2)";

impl Engine {
    /// Publishing the very same package again changes nothing.
    pub async fn publish_robot(&self, caller: &Caller, zip: Vec<u8>) -> Result<Publication> {
        caller.require(Action::Develop)?;
        if zip.len() > PACKAGE_BYTES {
            let detail = format!("A package may have at most {} MiB.", PACKAGE_BYTES >> 20);
            return Err(Error::too_large(PACKAGE_BYTES, detail).in_field("package"));
        }
        let read = tokio::task::spawn_blocking(move || {
            let digest = hex::encode(digest::digest(&digest::SHA256, &zip));
            package::read_manifest(&zip).map(|manifest| (manifest, digest, zip))
        });
        let (manifest, digest, zip) = read.await.map_err(Error::internal)??;
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent((robot, version)) => {
                let published = Release::load(&self.db, robot, Some(version)).await?.describe();
                let earlier = newest_first(robot).filter(robot_versions::Column::Id.lt(version));
                let latest_before = earlier.one(&self.db).await?.map(|row| row.version);
                return Ok(Publication { published, unchanged: false, latest_before });
            }
        };
        let name = manifest.name.as_str();
        let values = [write.workspace.into(), name.into(), names::key(name).into()];
        write.tx.execute_raw(sql(CREATE, values)).await?;
        let robot = named(write.workspace, name).lock_exclusive().one(&write.tx).await?;
        let robot = robot.ok_or_else(gone)?;
        require_publisher(&write.tx, caller, &robot).await?;

        let latest_before = newest_first(robot.id).one(&write.tx).await?.map(|row| row.version);
        let same_name = robot_versions::Column::Version.eq(&manifest.version);
        if let Some(known) = versions_of(robot.id).filter(same_name).one(&write.tx).await? {
            if known.digest == digest {
                let published = Release::new(robot, known)?.describe();
                return Ok(Publication { published, unchanged: true, latest_before });
            }
            let detail = format!(
                "{} {} is already published, and a version never changes. Raise `version`.",
                robot.name, known.version
            );
            return Err(Error::new(Code::DuplicateName, detail).in_field("version"));
        }
        let row = robot_versions::ActiveModel {
            robot_id: Set(robot.id),
            version: Set(manifest.version.clone()),
            manifest: Set(json!(manifest)),
            digest: Set(digest),
            bytes: Set(zip.len() as i64),
            published_by: Set(caller.actor().name.clone()),
            ..Default::default()
        };
        let version = row.insert(&write.tx).await?;
        write.tx.execute_raw(sql(STORE, [version.id.into(), zip.into()])).await?;
        let ids = (robot.id, version.id);
        let published = Release::new(robot, version)?.describe();
        write.audit(Audit::new("robot.published", &published.robot).after(&published));
        write.notify(Topic::Robots);
        write.commit(&ids).await?;
        Ok(Publication { published, unchanged: false, latest_before })
    }
}

pub(super) async fn may_publish(
    db: &impl ConnectionTrait,
    caller: &Caller,
    robot: &robots::Model,
) -> Result<bool> {
    if !caller.standing().may(Action::Develop) {
        return Ok(false);
    }
    let is_named = caller.user().is_some_and(|user| robot.publishers.contains(&user.0));
    Ok(is_named
        || caller.standing().may(Action::Administer)
        || (robot.publishers.is_empty() && vault::granted_names(db, robot.id).await?.is_empty()))
}

pub(super) async fn require_publisher(
    db: &impl ConnectionTrait,
    caller: &Caller,
    robot: &robots::Model,
) -> Result<()> {
    if may_publish(db, caller, robot).await? {
        return Ok(());
    }
    Err(Error::forbidden(format!(
        "{} has named publishers or was granted secrets. Ask an admin to name you as a publisher.",
        robot.name
    )))
}
