//! Running it in production: outages, overload, hostile input, metrics and stored formats.

mod formats;
mod fuzzing;
mod hanging_up;
pub mod hostile;
mod outages;
mod overload;
mod postgres;
mod sample;
mod upkeep;

use std::time::Duration;

use muster_server::Limits;
use muster_testing::{Api, Reply, TestServer, eventually};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::launching::{furnish, launch, manifest, online, zip_of};
use crate::queues::in_background;

async fn metrics(server: &TestServer) -> String {
    reqwest::get(format!("{}/metrics", server.metrics_url)).await.unwrap().text().await.unwrap()
}

async fn until_metric(server: &TestServer, line: &str) {
    eventually(async || metrics(server).await, |page| page.lines().any(|it| it == line)).await;
}

/// A connection on which this has been sent.
async fn raw(server: &TestServer, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

/// A request's head, as the admin.
fn head(server: &TestServer, method: &str, path: &str, length: usize) -> String {
    let token = server.admin.token();
    format!(
        "{method} /api/v1{path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n"
    )
}

/// All that comes until the server hangs up.
async fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    let reading = tokio::time::timeout(Duration::from_secs(25), stream.read_to_end(&mut bytes));
    // A reset is a way of hanging up too.
    reading.await.expect("the server should hang up").ok();
    String::from_utf8_lossy(&bytes).into_owned()
}
