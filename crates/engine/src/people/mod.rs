//! Users, workspaces and signing in.

mod local;
mod passwords;

pub use local::Local;
