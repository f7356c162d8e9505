//! The vault: secrets for robots, and keys for encrypted queues.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::Grantee;
use crate::{DateTime, Json, VaultEntryId};

words! {
    pub enum VaultKind { Text, Login, Aes, Rsa }
}

impl VaultKind {
    /// Keys encrypt queues. The other kinds are secrets for robots.
    pub fn is_key(self) -> bool {
        matches!(self, Self::Aes | Self::Rsa)
    }
}

/// An entry, without its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VaultEntry {
    pub id: VaultEntryId,
    pub name: String,
    pub kind: VaultKind,
    /// Who may read the secret, or see content that is encrypted under the key.
    pub grants: Vec<Grantee>,
    pub revision: i64,
    pub updated_at: DateTime,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVaultEntry {
    pub name: String,
    pub kind: VaultKind,
    /// For `text` a string, for `login` `{username, password}`, for `aes` 32 bytes in base64, and
    /// for `rsa` a private key in PEM. A key is generated if this is absent.
    #[schema(value_type = Value, required = false)]
    pub value: Option<Json>,
    /// If absent, a key is granted to its creator and a secret to nobody.
    pub grants: Option<Vec<Grantee>>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VaultChange {
    /// A new value for a secret. A key's never changes: add another key and give the queue that.
    #[schema(value_type = Value, required = false)]
    pub value: Option<Json>,
    /// Replaces the grants.
    pub grants: Option<Vec<Grantee>>,
    pub revision: Option<i64>,
}

/// A `text` or `login` entry with its value.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Secret {
    pub name: String,
    pub kind: VaultKind,
    pub value: Json,
}
