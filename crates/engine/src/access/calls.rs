//! The Full log level: every call that a run makes.

use muster_model::Result;
use muster_model::notices::{Notice, Topic};
use muster_model::runs::LogLevel;

use crate::runs::log::{self, Entry};
use crate::{Caller, Engine};

impl Engine {
    /// The query and the body are left out, since they may hold content.
    pub async fn log_call(&self, caller: &Caller, method: &str, path: &str) -> Result<()> {
        let level = LogLevel::Full;
        let Some(run) = caller.run().filter(|_| caller.log_level() == Some(level)) else {
            return Ok(());
        };
        log::append(&self.db, &[Entry { run, level, text: format!("{method} {path}") }]).await?;
        self.shared
            .hub
            .publish(Notice { workspace: caller.workspace(), topic: Topic::RunLog(run) });
        Ok(())
    }
}
