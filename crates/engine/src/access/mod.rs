//! Who is calling, and what they were granted.

mod authenticate;
mod caller;
mod calls;
pub(crate) mod grants;
pub(crate) mod tokens;

pub(crate) use authenticate::Identities;
pub use caller::Caller;
pub(crate) use caller::Grantable;
