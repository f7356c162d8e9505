//! SeaORM entities. The tables, and their reasons, are in `migrations/`.

pub mod accounts;
pub mod host_groups;
