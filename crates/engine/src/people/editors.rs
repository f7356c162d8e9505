//! Who made the change that an edit conflicts with.

use muster_model::access::{Actor, ActorKind};
use muster_model::{Error, Result, UserId};
use sea_orm::{ConnectionTrait, EntityTrait};

use crate::tables::users;

/// Adds the editor to a conflict. Anyone can take a colleague's full name, so the login goes too.
pub(crate) async fn naming_editor(
    db: &impl ConnectionTrait,
    conflict: Error,
    editor: Option<Actor>,
) -> Result<Error> {
    let Some(editor) = editor else { return Ok(conflict) };
    let user = match editor.kind {
        ActorKind::User => users::Entity::find_by_id(UserId(editor.id)).one(db).await?,
        _ => None,
    };
    Ok(Error { owner_login: user.map(|user| user.login), ..conflict.with_owner(editor) })
}
