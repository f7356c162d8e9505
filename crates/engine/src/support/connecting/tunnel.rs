//! TLS to Postgres where sqlx's own differs from libpq's.
//!
//! sqlx refuses the certificates that Postgres's manual shows how to make. It also ignores
//! `sslrootcert` under `require`, and in the other modes trusts every public authority beside it.
//! Its checks cannot be replaced. So in those cases it speaks to a private Unix socket, and this
//! module carries each connection on over TLS.

use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use muster_tls::{Check, Connector};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio_util::either::Either;
use tokio_util::task::AbortOnDropHandle;

use super::PATIENCE;

/// The `SSLRequest` of Postgres's protocol: its length, and its code.
const ASK_FOR_TLS: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

pub(super) struct Tunnel {
    folder: TempDir,
    _accepting: AbortOnDropHandle<()>,
}

/// Where the tunnel leads.
struct Exit {
    host: String,
    address: (String, u16),
    may_be_plain: bool,
    connector: Connector,
}

pub(super) fn is_required(options: &PgConnectOptions) -> bool {
    is_remote(options) && check_of(options) != Check::Nothing && roots_of(options).is_some()
}

/// Whether sqlx's own TLS is what failed.
pub(super) fn may_help(options: &PgConnectOptions, failure: &sqlx::Error) -> bool {
    is_remote(options)
        && match failure {
            sqlx::Error::Io(cause) => cause.kind() == ErrorKind::InvalidData,
            other => matches!(other, sqlx::Error::Tls(_)),
        }
}

impl Tunnel {
    pub fn open(options: &PgConnectOptions) -> io::Result<Self> {
        let exit = Arc::new(Exit::new(options)?);
        // Whoever can reach the socket can use the client's certificate.
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("muster-").permissions(private).tempdir()?;
        let socket = folder.path().join(format!(".s.PGSQL.{}", options.get_port()));
        let listener = UnixListener::bind(socket)?;
        let accepting = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((near, _)) => drop(tokio::spawn(exit.clone().carry(near))),
                    // The process has too many files open.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(Self { folder, _accepting: AbortOnDropHandle::new(accepting) })
    }

    pub fn entrance(&self, options: PgConnectOptions) -> PgConnectOptions {
        options.socket(self.folder.path()).ssl_mode(PgSslMode::Disable)
    }
}

impl Exit {
    fn new(options: &PgConnectOptions) -> io::Result<Self> {
        let (check, pem) = (check_of(options), |name| parameter(options, name).map(read_pem));
        let roots = roots_of(options).filter(|it| check != Check::Nothing && !is_system(it));
        let roots = roots.map(read_pem).transpose()?;
        let (certificate, key) = (pem("sslcert").transpose()?, pem("sslkey").transpose()?);
        let identity = certificate.as_deref().zip(key.as_deref());
        let host = options.get_host().trim_matches(['[', ']']).to_owned();
        Ok(Self {
            address: (parameter(options, "hostaddr").unwrap_or(host.clone()), options.get_port()),
            host,
            may_be_plain: check == Check::Nothing
                && matches!(options.get_ssl_mode(), PgSslMode::Prefer),
            connector: Connector::new(check, roots.as_deref(), identity)?,
        })
    }

    async fn carry(self: Arc<Self>, mut near: UnixStream) -> io::Result<()> {
        let far = tokio::time::timeout(PATIENCE, self.connect()).await;
        let (mut far_in, mut far_out) = match far.unwrap_or_else(|late| Err(late.into())) {
            Ok(far) => tokio::io::split(far),
            Err(cause) => return refuse(near, &cause).await,
        };
        let (mut near_in, mut near_out) = near.split();
        // Either end's leaving ends both ways, because a dead link never closes its own.
        tokio::select! {
            ended = pass_on(&mut near_in, &mut far_out) => ended,
            ended = pass_on(&mut far_in, &mut near_out) => ended,
        }
    }

    async fn connect(&self) -> io::Result<impl AsyncRead + AsyncWrite + use<>> {
        let mut far = TcpStream::connect(self.address.clone()).await?;
        far.set_nodelay(true)?;
        far.write_all(&ASK_FOR_TLS).await?;
        // Only one byte is read, so that nothing sent before the handshake is taken as protected.
        match far.read_u8().await? {
            b'S' => self.connector.connect(&self.host, far).await.map(Either::Left),
            b'N' if self.may_be_plain => Ok(Either::Right(far)),
            _ => Err(io::Error::other("it does not offer TLS")),
        }
    }
}

async fn pass_on(
    from: &mut (impl AsyncRead + Unpin),
    to: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let bytes @ 1.. = from.read(&mut buffer).await? {
        to.write_all(&buffer[..bytes]).await?;
        to.flush().await?;
    }
    Ok(())
}

/// Answers with an `ErrorResponse`, as Postgres would, so that the cause reaches whoever connects.
async fn refuse(mut near: UnixStream, cause: &io::Error) -> io::Result<()> {
    let words = muster_tls::refusal(cause).map_or_else(|| cause.to_string(), str::to_owned);
    let fields = format!("SFATAL\0VFATAL\0C08001\0M{words}\0\0");
    let length = (4 + fields.len() as u32).to_be_bytes();
    near.write_all(&[b"E".as_slice(), &length, fields.as_bytes()].concat()).await?;
    tokio::io::copy(&mut near, &mut tokio::io::sink()).await.map(drop)
}

fn check_of(options: &PgConnectOptions) -> Check {
    match (options.get_ssl_mode(), roots_of(options)) {
        (PgSslMode::Disable, _) => Check::Nothing,
        // Anyone can get a certificate from a public authority, so only its name proves something.
        (_, Some(roots)) if is_system(&roots) => Check::IssuerAndName,
        (PgSslMode::VerifyFull, _) => Check::IssuerAndName,
        (PgSslMode::VerifyCa, _) | (PgSslMode::Require, Some(_)) => Check::Issuer,
        _ => Check::Nothing,
    }
}

fn is_remote(options: &PgConnectOptions) -> bool {
    options.get_socket().is_none() && !options.get_host().starts_with('/')
}

fn roots_of(options: &PgConnectOptions) -> Option<String> {
    parameter(options, "sslrootcert").filter(|roots| roots != FILE)
}

/// What sqlx writes before a file's name. Without it, the value is the PEM itself.
const FILE: &str = "file: ";

fn is_system(roots: &str) -> bool {
    roots.strip_prefix(FILE) == Some("system")
}

fn read_pem(value: String) -> io::Result<Vec<u8>> {
    let Some(file) = value.strip_prefix(FILE) else { return Ok(value.into_bytes()) };
    std::fs::read(file).map_err(|cause| io::Error::other(format!("cannot read {file}: {cause}")))
}

/// sqlx tells these, which may also have come from the environment, only as parts of a URL. It
/// panics on writing some names into one.
fn parameter(options: &PgConnectOptions, name: &str) -> Option<String> {
    let url = options.clone().username("any").host("any").to_url_lossy();
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
