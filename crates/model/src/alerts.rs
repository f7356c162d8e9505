//! Alerts and their delivery.
