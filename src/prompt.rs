//! Secrets come through standard input, since other users can see a command's arguments.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

/// At a terminal it is asked for twice and not shown. Otherwise it is all the input, but for the
/// line endings that close it and a byte order mark.
pub fn secret(label: &str) -> Result<String> {
    if !io::stdin().is_terminal() {
        let text = io::read_to_string(io::stdin())?;
        return Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned());
    }
    let secret = rpassword::prompt_password(format!("{label}: "))?;
    ensure!(secret == rpassword::prompt_password("Again: ")?, "The two differ. Try again.");
    Ok(secret)
}
