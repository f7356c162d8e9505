//! The vault: secrets for robots and keys for queues, stored under the master key.

mod entries;
mod jwe;
mod keyring;
mod values;

pub(crate) use entries::{granted_names, granted_values, key_named};
pub(crate) use keyring::{Keyring, Keys};
