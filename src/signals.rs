//! Being asked to stop.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// Cancelled by Ctrl-C, or by the system's request to end. From this call on, neither kills.
pub fn stop_requested() -> io::Result<CancellationToken> {
    let requested = CancellationToken::new();
    macro_rules! cancel_on {
        ($($signal:expr),*) => {$(
            let (mut signal, requested_here) = ($signal?, requested.clone());
            tokio::spawn(async move {
                signal.recv().await;
                requested_here.cancel();
            });
        )*};
    }
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        cancel_on!(signal(SignalKind::interrupt()), signal(SignalKind::terminate()));
        // A closed terminal ends it too. Under `nohup` there is none, and the signal stays ignored.
        if io::IsTerminal::is_terminal(&io::stderr()) {
            cancel_on!(signal(SignalKind::hangup()));
        }
    }
    #[cfg(windows)]
    {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
        cancel_on!(ctrl_c(), ctrl_break(), ctrl_close(), ctrl_shutdown());
    }
    Ok(requested)
}

/// Lets `work` wind down after the first request to stop, but not after a second.
pub async fn unless_asked_again<T>(
    first: &CancellationToken,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let asked_again = async {
        first.cancelled().await;
        // `timeout` and others signal both a process and its group, which is one request.
        tokio::time::sleep(Duration::from_millis(300)).await;
        stop_requested()?.cancelled().await;
        anyhow::bail!("Stopped at once, as asked a second time.")
    };
    tokio::select! {
        outcome = work => outcome,
        stopped = asked_again => stopped,
    }
}
