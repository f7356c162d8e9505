//! Hosts the console.
