//! What each request does to items. A rule is synchronous and pure: it is given loaded rows and a
//! [`Plan`], and it adds [`Change`]s to the plan. It knows no SQL and no cache.
//!
//! A rule refuses before it asks for any change, so a refusal leaves the other requests of its turn
//! unharmed. The one exception is a late result, which is noted in the history and then refused.

pub mod act;
pub mod add;
pub mod asker;
pub mod attempts;
mod edit;
mod locks;
mod plan;
mod references;
pub mod results;
pub mod row;
pub mod schema;
mod search;
pub mod seen;
mod settings;
pub mod take;
#[cfg(test)]
mod tests;
pub mod view;

pub use plan::{Change, HistoryEntry, Plan, next_time};
pub use row::{Lock, Row, Shelf};
pub use search::{Hidden, Search};
pub use settings::Settings;
