//! Runs and their logs.
