//! What someone at the server's machine may do. Reaching the database is their credential.

use muster_model::access::{Actor, Role};
use muster_model::{Error, Result, UserId, WorkspaceId, check, limits};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde_json::json;

use super::passwords;
use crate::access::tokens::{self, Bearer};
use crate::tables::{members, users, workspaces};
use crate::write::{Audit, Write};
use crate::{Engine, names};

pub struct Local<'a> {
    engine: &'a Engine,
    workspace: WorkspaceId,
}

impl Engine {
    pub async fn local(&self, workspace: &str) -> Result<Local<'_>> {
        let named = workspaces::Entity::find()
            .filter(workspaces::Column::NameKey.eq(names::key(workspace)));
        let missing = || Error::not_found(format_args!("workspace named “{workspace}”"));
        Ok(Local { engine: self, workspace: named.one(&self.db).await?.ok_or_else(missing)?.id })
    }
}

impl Local<'_> {
    /// Without a password the user can hold tokens but cannot sign in.
    pub async fn add_user(
        &self,
        login: &str,
        role: Role,
        full_name: Option<&str>,
        password: Option<SecretString>,
    ) -> Result<UserId> {
        let login = check::name("login", login, limits::NAME_CHARS)?;
        let full_name = check::name("full_name", full_name.unwrap_or(&login), limits::NAME_CHARS)?;
        let password_hash = match password {
            Some(password) => Some(passwords::hash(password).await?),
            None => None,
        };
        let mut write = self.write().await?;
        if find_user(&write, &login).await?.is_some() {
            return Err(Error::duplicate_name("user", &login));
        }
        let user = users::ActiveModel {
            login_key: Set(names::key(&login)),
            login: Set(login.clone()),
            full_name: Set(full_name),
            password_hash: Set(password_hash),
            ..Default::default()
        };
        let user = user.insert(&write.tx).await?;
        let member = members::ActiveModel {
            workspace_id: Set(self.workspace),
            user_id: Set(user.id),
            role: Set(role),
        };
        member.insert(&write.tx).await?;
        write.audit(Audit::new("user.added", login).after(&json!({ "role": role })));
        write.commit(&()).await?;
        Ok(user.id)
    }

    /// A new personal token.
    pub async fn token(&self, login: &str) -> Result<String> {
        let mut write = self.write().await?;
        let user = find_user(&write, login).await?;
        let user = user.ok_or_else(|| Error::not_found(format_args!("user named “{login}”")))?;
        let minted = tokens::mint(&write, Bearer::User(user.id), "Command line", None).await?;
        write.audit(Audit::new("token.created", user.login));
        write.commit(&()).await?;
        Ok(minted.token(self.engine))
    }

    async fn write(&self) -> Result<Write> {
        self.engine.write_as(self.workspace, Actor::system("The server's command line")).await
    }
}

async fn find_user(write: &Write, login: &str) -> Result<Option<users::Model>> {
    let named = users::Column::LoginKey.eq(names::key(login));
    Ok(users::Entity::find()
        .filter(named)
        .filter(users::Column::ServiceOf.is_null())
        .one(&write.tx)
        .await?)
}
