//! Users, workspaces, members, tokens and the audit log.
