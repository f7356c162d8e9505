//! SeaORM entities, one for each table that is read and written in ordinary ways.
//! The tables themselves, and their reasons, are in `migrations/`.

pub mod audit_entries;
pub mod members;
pub mod queues;
pub mod tokens;
pub mod users;
pub mod vault_entries;
pub mod workspaces;
