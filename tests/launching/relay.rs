//! A fixed loopback address in front of a test's server, which can be cut or led to its successor.

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub struct Relay {
    pub url: String,
    target: watch::Sender<Option<String>>,
}

impl Relay {
    pub async fn to(url: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (target, targets) = watch::channel(Some(url.to_owned()));
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(carry(near, targets.clone()));
            }
        });
        Self { url, target }
    }

    /// Also breaks the connections that are open.
    pub fn lead_to(&self, url: Option<&str>) {
        self.target.send_replace(url.map(str::to_owned));
    }
}

async fn carry(mut near: TcpStream, mut target: watch::Receiver<Option<String>>) -> Option<()> {
    let url = target.borrow_and_update().clone()?;
    let mut far = TcpStream::connect(url.strip_prefix("http://")?).await.ok()?;
    near.set_nodelay(true).and(far.set_nodelay(true)).ok()?;
    tokio::select! {
        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => Some(()),
        _ = target.changed() => None,
    }
}
