//! The one secret that is kept outside the database.

use std::io::{self, Write};
use std::path::Path;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sea_orm::ConnectionTrait;

use crate::StartError;
use crate::database::sql;

/// Seals the vault, and keys the hashes that must not be open to guessing.
#[derive(Clone)]
pub struct MasterKey(hmac::Key);

impl MasterKey {
    pub fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, bytes))
    }

    /// Like [`Self::load`], but first creates the file if there is none.
    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            create(path)?;
        }
        Self::load(path)
    }

    /// Reads 32 bytes in base64 from the file.
    pub fn load(path: &Path) -> io::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let bytes =
            BASE64_STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        let malformed =
            || io::Error::new(io::ErrorKind::InvalidData, "it must hold 32 bytes in base64");
        Ok(Self::from_bytes(&bytes.ok_or_else(malformed)?))
    }

    /// Tells this key from any other, and reveals nothing of it.
    pub(crate) fn check(&self) -> [u8; 32] {
        self.derive("check", &[])
    }

    /// Binds a new database to this key. Another would sign and seal what no other server opens.
    pub(crate) async fn bind(&self, db: &impl ConnectionTrait) -> Result<(), StartError> {
        let check = [self.check().to_vec().into()];
        let insert = "INSERT INTO installation (key_check) VALUES ($1) ON CONFLICT DO NOTHING";
        db.execute_raw(sql(insert, check.clone())).await?;
        let own = db.query_one_raw(sql("SELECT FROM installation WHERE key_check = $1", check));
        own.await?.map(drop).ok_or(StartError::WrongKey)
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
