//! The only place that knows how passwords are hashed.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use muster_model::people::Password;
use muster_model::{Error, Result};
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use crate::engine::room_in;

/// Each hash takes a core and 19 MiB, so a flood of sign-ins must queue.
static HASHERS: Semaphore = Semaphore::const_new(2);

pub(super) async fn hash(password: &Password) -> Result<String> {
    password.check()?;
    let hash = work(password, |bytes| Argon2::default().hash_password(bytes)).await?;
    Ok(hash.map_err(Error::internal)?.to_string())
}

/// As slow without a `hash` as with one, so that the time taken reveals no login.
pub(super) async fn verify(password: &Password, hash: Option<&str>) -> Result<bool> {
    let hash = hash.map(PasswordHash::new).transpose().map_err(Error::internal)?;
    work(password, move |bytes| match hash {
        Some(hash) => Argon2::default().verify_password(bytes, &hash).is_ok(),
        None => {
            std::hint::black_box(Argon2::default().hash_password(bytes).is_ok());
            false
        }
    })
    .await
}

async fn work<T: Send + 'static>(
    password: &Password,
    job: impl FnOnce(&[u8]) -> T + Send + 'static,
) -> Result<T> {
    // Keyboards differ in how they compose an accented letter.
    let text: String = password.0.nfc().collect();
    let turn = room_in(&HASHERS, "sign-ins").await?;
    let job = move || {
        let _turn = turn;
        job(text.as_bytes())
    };
    tokio::task::spawn_blocking(job).await.map_err(Error::internal)
}
