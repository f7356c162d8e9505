//! Alerts: raising them, and carrying them to webhooks.

mod raising;

pub(crate) use raising::{Event, raise, withdraw};
