//! Counts the bodies that are in memory, and gives up on a request's body that comes too slowly.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use http_body_util::BodyExt;
use hyper::body::{Frame, SizeHint};
use muster_model::{Error, Result};
use tokio::time::{Instant, Sleep, sleep_until, timeout};

use super::admission::overloaded;

/// A body up to this size is not counted. The limit on requests bounds those.
const SMALL_BYTES: usize = 16 * 1024;
/// On average, once the first patience is used up.
const SLOWEST_BYTES_A_SECOND: usize = 1024;

const LINGER: Duration = Duration::from_secs(2);

pub(super) struct Room {
    most: usize,
    used: AtomicUsize,
}

impl Room {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, used: AtomicUsize::new(0) })
    }

    /// Answers that had to be sent, and that nobody reads, have gone far past it.
    pub fn is_overdrawn(&self) -> bool {
        self.used.load(Relaxed) > 2 * self.most
    }
}

/// One body's part of the room, which it gives back when dropped.
pub(super) struct Share {
    room: Arc<Room>,
    /// How full the room may be with it.
    most: usize,
    bytes: AtomicUsize,
    refusal: OnceLock<Error>,
}

impl Share {
    pub fn of(room: &Arc<Room>, most: usize) -> Arc<Self> {
        Arc::new(Self {
            room: room.clone(),
            most,
            bytes: AtomicUsize::new(0),
            refusal: OnceLock::new(),
        })
    }

    /// Returns whether they fit. A body that is alone always does.
    fn take(&self, bytes: usize) -> bool {
        let (own, used) =
            (self.bytes.fetch_add(bytes, Relaxed), self.room.used.fetch_add(bytes, Relaxed));
        used + bytes <= self.most || used == own
    }

    /// Counts the body as it arrives, so that a client cannot take room by only announcing one.
    pub fn receive(self: &Arc<Self>, body: Body, patience: Duration, in_memory: bool) -> Body {
        let share = self.clone();
        Body::new(Arriving {
            body,
            share,
            patience,
            in_memory,
            received: 0,
            began: None,
            timer: None,
        })
    }

    /// Why the body was not received, if that was this module's doing.
    pub fn refusal(&self) -> Result<()> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }

    /// Counts the answer until it is sent. One that tells of `changes` is sent whether or not it fits.
    pub async fn send(self: Arc<Self>, response: Response, changes: bool) -> Result<Response> {
        let bytes = response.body().size_hint().exact().unwrap_or_default() as usize;
        if bytes <= SMALL_BYTES {
            return Ok(response);
        }
        if !self.take(bytes) && !changes {
            return Err(overloaded());
        }
        // A body of known size is all there, so this neither waits nor copies.
        let (parts, body) = response.into_parts();
        let bytes = body.collect().await.map_err(Error::internal)?.to_bytes();
        Ok(Response::from_parts(parts, Bytes::from_owner(Leaving { bytes, _share: self }).into()))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.room.used.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

struct Leaving {
    bytes: Bytes,
    _share: Arc<Share>,
}

impl AsRef<[u8]> for Leaving {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

struct Arriving {
    body: Body,
    share: Arc<Share>,
    patience: Duration,
    in_memory: bool,
    received: usize,
    /// When it first had to be waited for.
    began: Option<Instant>,
    timer: Option<Pin<Box<Sleep>>>,
}

type Polled = Poll<Option<Result<Frame<Bytes>, axum::Error>>>;

impl Arriving {
    fn refuse(&self, refusal: Error) -> Polled {
        Poll::Ready(Some(Err(axum::Error::new(self.share.refusal.get_or_init(|| refusal).clone()))))
    }

    fn wait(&mut self, context: &mut Context) -> Polled {
        let now = Instant::now();
        let earned = Duration::from_secs((self.received / SLOWEST_BYTES_A_SECOND) as u64);
        let deadline = now.min(*self.began.get_or_insert(now) + earned) + self.patience;
        ready!(
            self.timer
                .get_or_insert_with(|| Box::pin(sleep_until(deadline)))
                .as_mut()
                .poll(context)
        );
        self.refuse(Error::invalid("body", "The request's body came too slowly. Send it again."))
    }
}

/// A client that is cut off while it sends may never read why it was refused, so the rest of an
/// unread body is taken for a moment and thrown away.
impl Drop for Arriving {
    fn drop(&mut self) {
        if !self.body.is_end_stream() {
            let mut rest = std::mem::take(&mut self.body);
            tokio::spawn(timeout(
                LINGER,
                async move { while let Some(Ok(_)) = rest.frame().await {} },
            ));
        }
    }
}

impl HttpBody for Arriving {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Polled {
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            return self.wait(context);
        };
        if frame.is_none() {
            self.body = Body::empty();
        }
        let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        (self.received, self.timer) = (self.received + bytes, None);
        if self.in_memory && self.received > SMALL_BYTES && bytes > 0 && !self.share.take(bytes) {
            return self.refuse(overloaded());
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
