//! The one secret that is kept outside the database.

use std::io::{self, Write};
use std::path::Path;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

/// Seals the vault, and keys the hashes that must not be open to guessing.
#[derive(Clone)]
pub struct MasterKey(hmac::Key);

impl MasterKey {
    pub fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, bytes))
    }

    /// Reads 32 bytes in base64 from the file, which is first created if there is none.
    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            create(path)?;
        }
        let text = std::fs::read_to_string(path)?;
        let bytes =
            BASE64_STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        let malformed =
            || io::Error::new(io::ErrorKind::InvalidData, "it must hold 32 bytes in base64");
        Ok(Self::from_bytes(&bytes.ok_or_else(malformed)?))
    }

    /// Bytes that only a holder of the key can compute. Each use has its own `purpose`.
    pub(crate) fn derive(&self, purpose: &str, parts: &[&[u8]]) -> [u8; 32] {
        let mut context = hmac::Context::with_key(&self.0);
        for part in [purpose.as_bytes()].iter().chain(parts) {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part);
        }
        context.sign().as_ref().try_into().expect("SHA-256 yields 32 bytes")
    }
}

/// The file appears whole, readable by its owner alone, and never replaces another process's.
fn create(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(&path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ if cfg!(unix) => std::fs::File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}
