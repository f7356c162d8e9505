//! Making tokens. Only a token's hash is stored.

use aws_lc_rs::digest;
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use muster_model::{DateTime, Error, HostGroupId, Result, RunId, TokenId, UserId};
use sea_orm::{ActiveModelTrait, ActiveValue::Set};
use serde::{Deserialize, Serialize};

use crate::tables::tokens;
use crate::write::Write;
use crate::{Engine, database};

pub(crate) enum Bearer {
    User(UserId),
    Run(RunId),
    Agent(HostGroupId),
}

/// What a request that made a token remembers, so that its resend gets the same one. Without the
/// master key it yields nothing, and it is forgotten with the request's key.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Minted {
    pub id: TokenId,
    seed: [u8; 16],
}

impl Minted {
    pub fn token(&self, engine: &Engine) -> String {
        token(engine, &self.seed)
    }
}

pub(crate) async fn mint(
    write: &Write,
    bearer: Bearer,
    name: &str,
    expires_at: Option<DateTime>,
) -> Result<Minted> {
    if expires_at.is_some() && expires_at <= Some(database::now(&write.tx).await?) {
        return Err(Error::invalid("expires_at", "The expiry must be in the future."));
    }
    let seed = rand::random();
    let mut row = tokens::ActiveModel {
        workspace_id: Set(write.workspace),
        hash: Set(hash(&token(&write.engine, &seed)).to_vec()),
        name: Set(name.to_owned()),
        expires_at: Set(expires_at),
        ..Default::default()
    };
    match bearer {
        Bearer::User(id) => row.user_id = Set(Some(id)),
        Bearer::Run(id) => row.run_id = Set(Some(id)),
        Bearer::Agent(id) => row.host_group_id = Set(Some(id)),
    }
    Ok(Minted { id: row.insert(&write.tx).await?.id, seed })
}

fn token(engine: &Engine, seed: &[u8; 16]) -> String {
    format!(
        "mst_{}",
        BASE64_URL_SAFE_NO_PAD.encode(engine.shared.settings.master_key.derive("token", &[seed]))
    )
}

/// A token is 256 random bits, so a fast hash is enough.
pub(super) fn hash(token: &str) -> [u8; 32] {
    digest::digest(&digest::SHA256, token.as_bytes())
        .as_ref()
        .try_into()
        .expect("SHA-256 yields 32 bytes")
}
