//! Checking a password, and what a session remembers of it.

use muster_model::people::{Password, Profile};
use muster_model::{Code, Error, Result, UserId};
use sea_orm::{ConnectionTrait, EntityTrait};
use serde::{Deserialize, Serialize};

use super::{passwords, profile};
use crate::database::sql;
use crate::tables::users;
use crate::{Engine, names};

/// Proof of a sign-in. It lapses when the user's password changes or the user is disabled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SignedIn {
    user: UserId,
    epoch: i64,
}

impl From<&users::Model> for SignedIn {
    fn from(user: &users::Model) -> Self {
        Self { user: user.id, epoch: user.session_epoch }
    }
}

/// Five tries are free. The wait before the next then doubles from 5 seconds to about 5 minutes.
/// A try is counted before it is checked, so that tries made at once are limited too.
const COUNT_TRY: &str = "
    INSERT INTO sign_in_tries AS t (hash) VALUES ($1)
    ON CONFLICT (hash) DO UPDATE SET tries = t.tries + 1, at = clock()
    WHERE t.tries < 5 OR t.at + interval '5 seconds' * 2 ^ least(t.tries - 5, 6) <= clock()";

impl Engine {
    pub async fn sign_in(&self, login: &str, password: &Password) -> Result<SignedIn> {
        let user = self.check_password(login, password).await?;
        let wrong = || Error::new(Code::Unauthenticated, "The login or the password is wrong.");
        user.as_ref().map(SignedIn::from).ok_or_else(wrong)
    }

    /// Who signed in, unless that has lapsed.
    pub async fn signed_in(&self, proof: SignedIn) -> Result<Option<Profile>> {
        match users::Entity::find_by_id(proof.user).one(&self.db).await? {
            Some(user) if user.session_epoch == proof.epoch && !user.disabled => {
                profile::of(&self.db, user).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The user, if the password is theirs and they may sign in.
    pub(super) async fn check_password(
        &self,
        login: &str,
        password: &Password,
    ) -> Result<Option<users::Model>> {
        let key = self.tries_key(login);
        if self.db.execute_raw(sql(COUNT_TRY, [key.into()])).await?.rows_affected() == 0 {
            let detail =
                "There were too many tries with this login. Wait a little, then try again.";
            return Err(Error::new(Code::Busy, detail));
        }
        let user = super::users::find(&self.db, login).await?.filter(|user| !user.disabled);
        let hash = user.as_ref().and_then(|user| user.password_hash.as_deref());
        if !passwords::verify(password, hash).await? {
            return Ok(None);
        }
        self.forget_tries(&self.db, login).await?;
        Ok(user)
    }

    pub(super) async fn forget_tries(&self, db: &impl ConnectionTrait, login: &str) -> Result<()> {
        let key = self.tries_key(login);
        db.execute_raw(sql("DELETE FROM sign_in_tries WHERE hash = $1", [key.into()])).await?;
        Ok(())
    }

    fn tries_key(&self, login: &str) -> Vec<u8> {
        self.shared.settings.master_key.derive("sign-in", &[names::key(login).as_bytes()]).to_vec()
    }
}
