//! SeaORM entities. The tables, and their reasons, are in `migrations/`.

pub mod alerts;
pub mod deliveries;
pub mod webhooks;
