//! SeaORM entities of people, queues and the vault. The other subjects keep their own.
//! The tables, and their reasons, are in `migrations/`.

pub mod audit_entries;
pub mod import_mappings;
pub mod imports;
pub mod members;
pub mod queues;
pub mod tokens;
pub mod users;
pub mod vault_entries;
pub mod workspaces;
