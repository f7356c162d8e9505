//! The log, on standard error. `MUSTER_LOG` says how much, and `MUSTER_LOG_FORMAT` in what form.

use std::io::{IsTerminal, stderr};

use anyhow::{Result, bail};
use tracing::Level;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

/// These say at every resend, or for every connection, what Muster says once.
const REPETITIVE: &str = "rustls_platform_verifier=off,sqlx=error";

pub fn start(usual_levels: &str) -> Result<()> {
    let levels = std::env::var("MUSTER_LOG").unwrap_or_else(|_| usual_levels.to_owned());
    let lines = fmt::layer().with_target(false).with_writer(stderr);
    let lines = match std::env::var("MUSTER_LOG_FORMAT").unwrap_or_default().as_str() {
        "" | "text" => lines.with_ansi(stderr().is_terminal()).boxed(),
        "json" => lines.json().flatten_event(true).boxed(),
        other => bail!("MUSTER_LOG_FORMAT is “{other}”, and must be text or json."),
    };
    // In their details libraries quote statements, values and headers, which may be secret.
    let discreet = filter_fn(|it| it.target().starts_with("muster") || *it.level() <= Level::WARN);
    let levels = EnvFilter::new(format!("{REPETITIVE},{levels}"));
    tracing_subscriber::registry().with(lines).with(levels).with(discreet).init();
    Ok(())
}
