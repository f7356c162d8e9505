//! How the command ends: one sentence for people, and a status for scripts.

use std::io::ErrorKind;
use std::process::ExitCode;

use muster_model::Code;

pub fn report(error: &anyhow::Error) -> ExitCode {
    // Whoever read the output, such as `head`, has seen enough.
    if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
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
