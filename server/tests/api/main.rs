//! The API's tests: a real server on a real Postgres, called over HTTP.

#![expect(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

mod basics;
mod launching;
mod locks;
mod operating;
mod people;
mod queues;
