//! The commands that open the database themselves.

mod serve;
mod storage;
mod user;

pub use serve::Serve;
pub use user::User;
