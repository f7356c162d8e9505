//! The commands that open the database themselves.

mod backup;
mod demo;
mod serve;
mod storage;
mod user;

pub use backup::{Backup, Restore};
pub use demo::{Demo, SampleRobot};
pub use serve::Serve;
pub use user::User;
