//! The only place that knows how passwords are hashed.

use argon2::Argon2;
use argon2::password_hash::PasswordHasher;
use muster_model::{Error, Result};
use secrecy::{ExposeSecret, SecretString};

pub(super) async fn hash(password: SecretString) -> Result<String> {
    let hashing = move || Argon2::default().hash_password(password.expose_secret().as_bytes());
    let hash = tokio::task::spawn_blocking(hashing).await.map_err(Error::internal)?;
    Ok(hash.map_err(Error::internal)?.to_string())
}
