//! One HTTP/1.1 connection that does as little as a load generator can.
//!
//! The load shares its cores with the server, and a general client costs more for each request
//! than the server does. Like Muster's own clients, it sends a token and a new request key.

use std::io::Write;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub struct Wire {
    stream: TcpStream,
    /// Those that every request has.
    headers: String,
    body: Vec<u8>,
    buffer: Vec<u8>,
}

impl Wire {
    pub async fn connect(url: &str, token: &str) -> Result<Self> {
        let host = url.strip_prefix("http://").context("the server's address is not http")?;
        let stream = TcpStream::connect(host).await?;
        stream.set_nodelay(true)?;
        let headers = format!(
            "host: {host}\r\nauthorization: Bearer {token}\r\ncontent-type: application/json\r\n"
        );
        Ok(Self { stream, headers, body: Vec::new(), buffer: Vec::new() })
    }

    /// Returns the body of the answer, which must be a success.
    pub async fn post(&mut self, path: &str, body: &impl Serialize) -> Result<&[u8]> {
        self.body.clear();
        serde_json::to_writer(&mut self.body, body)?;
        self.buffer.clear();
        let (headers, key, length) = (&self.headers, request_key()?, self.body.len());
        write!(
            self.buffer,
            "POST /api/v1{path} HTTP/1.1\r\n{headers}idempotency-key: {key}\r\ncontent-length: {length}\r\n\r\n"
        )?;
        self.buffer.extend(&self.body);
        self.stream.write_all(&self.buffer).await?;

        self.buffer.clear();
        let (start, length, status) = loop {
            self.read_more().await?;
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let mut response = httparse::Response::new(&mut headers);
            if let httparse::Status::Complete(start) = response.parse(&self.buffer)? {
                let length = response.headers.iter().find(|header| header.name == "content-length");
                let length = str::from_utf8(length.context("an answer has no length")?.value)?;
                break (start, length.parse::<usize>()?, response.code);
            }
        };
        while self.buffer.len() < start + length {
            self.read_more().await?;
        }
        let body = &self.buffer[start..];
        ensure!(matches!(status, Some(200..300)), "{}", String::from_utf8_lossy(body));
        Ok(body)
    }

    async fn read_more(&mut self) -> Result<()> {
        self.buffer.reserve(4096);
        ensure!(self.stream.read_buf(&mut self.buffer).await? > 0, "the server hung up");
        Ok(())
    }
}

/// A UUID of version 7, as the clients send, but without a system call for its randomness.
fn request_key() -> Result<uuid::Uuid> {
    let millis = UNIX_EPOCH.elapsed()?.as_millis() as u64;
    Ok(uuid::Builder::from_unix_timestamp_millis(millis, &rand::random()).into_uuid())
}
