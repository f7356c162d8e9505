//! What a session holds.

use muster_engine::Engine;
use muster_engine::people::SignedIn;
use muster_model::people::Profile;
use muster_model::{Error, Result};
use tower_sessions::Session;

const KEY: &str = "signed_in";

/// Under a new id, so that one planted in the browser beforehand gains nothing.
pub async fn remember(session: &Session, proof: SignedIn) -> Result<()> {
    session.cycle_id().await.map_err(|_| Error::unavailable())?;
    session.insert(KEY, proof).await.map_err(|_| Error::unavailable())
}

pub async fn profile(engine: &Engine, session: &Session) -> Result<Option<Profile>> {
    match session.get(KEY).await.map_err(|_| Error::unavailable())? {
        Some(proof) => engine.signed_in(proof).await,
        None => Ok(None),
    }
}
