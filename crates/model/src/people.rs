//! Users, workspaces and tokens.

/// The workspace that always exists.
pub const DEFAULT_WORKSPACE: &str = "default";
