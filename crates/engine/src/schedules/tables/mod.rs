//! SeaORM entities. The tables, and their reasons, are in `migrations/`.

pub mod schedules;
