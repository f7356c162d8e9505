//! Opening the content of many items without holding up other requests.

use std::sync::LazyLock;
use std::thread::available_parallelism;

use futures::future::try_join_all;
use muster_model::{Error, Result};

use super::rules::Row;
use super::rules::view::{Content, open};
use crate::vault::Keyring;

/// The content of each. RSA takes a millisecond an item, so decryption has threads of its own.
pub(super) async fn open_all(rows: &[Row], keyring: &Keyring) -> Result<Vec<Content>> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| available_parallelism().map_or(1, usize::from));
    let open_all = |rows: &[Row], keyring: &Keyring| -> Vec<_> {
        rows.iter().map(|row| open(row, keyring)).collect()
    };
    if rows.iter().all(|row| row.key.is_none()) {
        return Ok(open_all(rows, keyring));
    }
    let shares = rows.chunks(rows.len().div_ceil(*CORES)).map(|rows| {
        let (rows, keyring) = (rows.to_vec(), keyring.clone());
        tokio::task::spawn_blocking(move || open_all(&rows, &keyring))
    });
    Ok(try_join_all(shares).await.map_err(Error::internal)?.into_iter().flatten().collect())
}
