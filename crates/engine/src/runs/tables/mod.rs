//! SeaORM entities. The tables, and their reasons, are in `migrations/`.

pub mod log_lines;
pub mod runs;
