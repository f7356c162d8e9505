//! How the command ends: one sentence for people, and a status for scripts.

use std::io::ErrorKind;
use std::process::{ExitCode, ExitStatus};

use muster_model::Code;

/// No item came, or the lock was not to be had. It ends a shell robot's loop.
pub const NOTHING: u8 = 3;

/// Another process's status as this one's. A signal reads as it does in a shell.
pub fn like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return with_code(128 + signal);
    }
    with_code(status.code().unwrap_or(1))
}

/// A code that does not fit must not be cut down to zero.
pub fn with_code(code: i32) -> ExitCode {
    u8::try_from(code).unwrap_or(u8::MAX).into()
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    // Whoever read the output, such as `head`, has left. Shells report that so, and silently.
    if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::from(141);
    }
    eprintln!("{error}");
    error.downcast_ref::<muster_model::Error>().map_or(1, |refusal| status(refusal.code)).into()
}

fn status(code: Code) -> u8 {
    match code {
        Code::Internal => 1,
        Code::Invalid | Code::TooLarge => 2,
        Code::NotFound => 4,
        Code::Unauthenticated | Code::Forbidden | Code::RunEnded => 5,
        Code::DuplicateName
        | Code::DuplicateReference
        | Code::StaleAttempt
        | Code::NotOwner
        | Code::InUse
        | Code::Conflict
        | Code::Locked => 6,
        Code::Busy | Code::Unavailable => 7,
    }
}
