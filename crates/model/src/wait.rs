//! The one convention for every wait.

use std::time::Duration;

use crate::{Error, Result, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    No,
    For(Duration),
    Forever,
}

impl Wait {
    pub fn from_timeout_ms(timeout_ms: Option<i64>) -> Result<Self> {
        match timeout_ms.unwrap_or(0) {
            0 => Ok(Self::No),
            ms @ 1..=limits::DURATION_MS => Ok(Self::For(Duration::from_millis(ms.unsigned_abs()))),
            -1 | 1.. => Ok(Self::Forever),
            _ => Err(Error::invalid(
                "timeout_ms",
                "The timeout must be 0 (do not wait), -1 (wait for ever) or a number of milliseconds.",
            )),
        }
    }
}
