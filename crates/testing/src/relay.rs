//! A fixed loopback address in front of a test's own servers or database, which can fail on purpose.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::watch;

pub struct Relay {
    /// A host and a port.
    pub address: String,
    pub url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// Each an HTTP URL, a host and a port, or the path of a socket. Connections take them in turn.
    targets: Mutex<Vec<String>>,
    cuts: Mutex<Vec<Cut>>,
    /// Any change ends the connections that are open.
    silent: watch::Sender<bool>,
}

/// Drops the next chunk that goes this way and has these bytes, and its connection with it.
#[derive(Clone, Copy, Debug)]
pub struct Cut(pub Way, pub &'static [u8]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Request,
    Answer,
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

impl Relay {
    pub async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let relay = Self { url: format!("http://{address}"), address, shared: Arc::default() };
        relay.spread_over(vec![target.to_owned()]);
        let shared = relay.shared.clone();
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(shared.clone().carry(near));
            }
        });
        relay
    }

    /// Also breaks the connections that are open.
    pub fn lead_to(&self, target: Option<&str>) {
        self.spread_over(target.into_iter().map(str::to_owned).collect());
        self.shared.silent.send_replace(false);
    }

    pub fn spread_over(&self, targets: Vec<String>) {
        *self.shared.targets.lock().unwrap() = targets;
    }

    /// As a dead link does. To their clients, the connections of this time stay silent for ever.
    pub fn set_silent(&self, silent: bool) {
        self.shared.silent.send_replace(silent);
    }

    /// Replaces the cuts that are still to be made, and returns how many those were.
    pub fn plan(&self, cuts: Vec<Cut>) -> usize {
        std::mem::replace(&mut *self.shared.cuts.lock().unwrap(), cuts).len()
    }
}

impl Shared {
    async fn carry(self: Arc<Self>, mut near: TcpStream) -> Option<()> {
        let mut silent = self.silent.subscribe();
        near.set_nodelay(true).ok()?;
        if !*silent.borrow_and_update() {
            let (mut near_in, mut near_out) = near.split();
            let (mut far_in, mut far_out) = tokio::io::split(self.connect().await?);
            tokio::select! {
                _ = self.copy(Way::Request, &mut near_in, &mut far_out) => return None,
                _ = self.copy(Way::Answer, &mut far_in, &mut near_out) => return None,
                _ = silent.changed() => (*silent.borrow_and_update()).then_some(())?,
            }
            // The far end learns of it when the link is back.
            silent.changed().await.ok()?;
        }
        tokio::io::copy(&mut near, &mut tokio::io::sink()).await.ok().map(drop)
    }

    async fn connect(&self) -> Option<Box<dyn Stream>> {
        let target = {
            let mut targets = self.targets.lock().unwrap();
            let next = targets.pop()?;
            targets.insert(0, next.clone());
            next
        };
        if target.starts_with('/') {
            return Some(Box::new(UnixStream::connect(target).await.ok()?));
        }
        let far = TcpStream::connect(target.trim_start_matches("http://")).await.ok()?;
        far.set_nodelay(true).ok()?;
        Some(Box::new(far))
    }

    async fn copy(
        &self,
        way: Way,
        from: &mut (impl AsyncRead + Unpin),
        to: &mut (impl AsyncWrite + Unpin),
    ) -> Option<()> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let bytes = from.read(&mut buffer).await.ok()?;
            if bytes == 0 || self.is_cut(way, &buffer[..bytes]) {
                return None;
            }
            to.write_all(&buffer[..bytes]).await.ok()?;
        }
    }

    fn is_cut(&self, way: Way, chunk: &[u8]) -> bool {
        let mut cuts = self.cuts.lock().unwrap();
        let fits = |cut: &Cut| cut.0 == way && chunk.windows(cut.1.len()).any(|it| it == cut.1);
        cuts.iter().position(fits).map(|index| cuts.swap_remove(index)).is_some()
    }
}
