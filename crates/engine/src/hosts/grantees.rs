//! Lists of users and service accounts, which are stored as ids and shown as names.

use muster_model::access::{Grantee, GranteeKind};
use muster_model::{Error, Result, limits};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::database::sql;
use crate::names;
use crate::tables::users;
use crate::write::Write;

pub(crate) async fn ids(write: &Write, grantees: &[Grantee], field: &str) -> Result<Vec<i64>> {
    const FIND: &str = "
        SELECT u.id FROM users u JOIN members m ON m.user_id = u.id AND m.workspace_id = $1
        WHERE u.login_key = $2 AND (u.service_of IS NOT NULL) = $3";
    if grantees.len() > limits::PAGE_ITEMS {
        let detail = format!("At most {} may be named.", limits::PAGE_ITEMS);
        return Err(Error::too_large(limits::PAGE_ITEMS, detail).in_field(field));
    }
    let mut ids = Vec::new();
    for Grantee { kind, name } in grantees {
        let (is_service, what) = match kind {
            GranteeKind::User => (false, "member"),
            GranteeKind::ServiceAccount => (true, "service account"),
            GranteeKind::Robot => {
                return Err(Error::invalid(field, "Name only users and service accounts here."));
            }
        };
        let find = sql(FIND, [write.workspace.into(), names::key(name).into(), is_service.into()]);
        let missing = || Error::not_found(format_args!("{what} named “{name}”")).in_field(field);
        ids.push(write.tx.query_one_raw(find).await?.ok_or_else(missing)?.try_get_by_index(0)?);
    }
    Ok(ids)
}

pub(crate) async fn named(db: &impl ConnectionTrait, ids: &[i64]) -> Result<Vec<Grantee>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let found = users::Entity::find().filter(users::Column::Id.is_in(ids.to_vec()));
    let found = found.order_by_asc(users::Column::LoginKey).all(db).await?;
    let grantee = |user: users::Model| Grantee {
        kind: user.service_of.map_or(GranteeKind::User, |_| GranteeKind::ServiceAccount),
        name: user.login,
    };
    Ok(found.into_iter().map(grantee).collect())
}
