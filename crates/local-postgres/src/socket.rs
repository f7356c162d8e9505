//! Asking Postgres whether it is ready. Its pid file says so even once it has been killed, and
//! while it recovers from the crash of one of its processes.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

pub(crate) const NAME: &str = ".s.PGSQL.5432";
const PATIENCE: Duration = Duration::from_secs(10);
/// The message that opens a session: its length, the protocol's version, and two settings.
const STARTUP: &[u8] = b"\0\0\0\x27\0\x03\0\0user\0muster\0database\0postgres\0\0";
/// The code `cannot_connect_now`, as a field of an error.
const NOT_NOW: &[u8] = b"\0C57P03\0";

/// Whether Postgres is dead, or refuses sessions for now. Waiting would mend no other failure,
/// so those are left for whoever connects next to report.
pub(crate) fn says_to_wait(connected: io::Result<UnixStream>) -> bool {
    match connected.and_then(answer) {
        Ok(answer) => answer.is_empty() || answer.windows(NOT_NOW.len()).any(|it| it == NOT_NOW),
        Err(cause) => matches!(
            cause.kind(),
            ErrorKind::ConnectionRefused
                | ErrorKind::ConnectionReset
                | ErrorKind::BrokenPipe
                | ErrorKind::NotConnected
        ),
    }
}

fn answer(mut socket: UnixStream) -> io::Result<Vec<u8>> {
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.write_all(STARTUP)?;
    socket.shutdown(Shutdown::Write)?;
    let mut answer = Vec::new();
    socket.read_to_end(&mut answer)?;
    Ok(answer)
}
