//! SeaORM's entities. The tables, and their reasons, are in `migrations/`. Those of items have no
//! entities, since `queues::store` reads and writes them by hand.

pub mod accounts;
pub mod alerts;
pub mod audit_entries;
pub mod deliveries;
pub mod host_groups;
pub mod import_mappings;
pub mod imports;
pub mod launch_conditions;
pub mod log_lines;
pub mod members;
pub mod queues;
pub mod robot_versions;
pub mod robots;
pub mod runs;
pub mod schedules;
pub mod tokens;
pub mod users;
pub mod vault_entries;
pub mod webhooks;
pub mod workspaces;
