//! Tests of the real `muster` binary.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod demo;
mod process;
mod remote;
mod serve;
