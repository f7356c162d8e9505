//! Host groups and accounts.
