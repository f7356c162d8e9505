//! Runs robots on a host: for an account ([`serve`]), or one command at a time ([`exec`]).
//!
//! A program that uses either must call [`guard_if_asked`] before anything else.

mod environment;
mod exec;
mod home;
mod lease;
mod output;
mod package;
mod robot;
mod serve;
mod tree;

pub use exec::{Exec, exec};
pub use package::pack;
pub use serve::{Settings, serve};
pub use tree::guard_if_asked;
