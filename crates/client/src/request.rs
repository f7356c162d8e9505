//! One request, and its resending.

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use muster_model::{Code, Error, Result};
use reqwest::{Body, Method, Response, header};
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::{self, Failure};
use crate::{Client, Path};

/// How long an answer may take, beyond any wait that the request asks for.
const ANSWERING: Duration = Duration::from_secs(60);
const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(2))
    .without_max_times()
    .with_jitter();

/// Makes the body afresh for each sending.
type MakeBody = Arc<dyn Fn() -> Result<Body> + Send + Sync>;

#[derive(Clone)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    client: Client,
    method: Method,
    path: Path,
    query: Vec<String>,
    body: Option<(&'static str, MakeBody)>,
    timeout: Option<Duration>,
}

impl Request {
    pub(crate) fn new(client: &Client, method: Method, path: Path) -> Self {
        let timeout = Some(ANSWERING);
        Self { client: client.clone(), method, path, query: Vec::new(), body: None, timeout }
    }

    /// Adds a struct's fields, or pairs, to the query string. A list repeats its name.
    pub fn query(mut self, query: &impl Serialize) -> Self {
        let encoded = serde_html_form::to_string(query).expect("queries are flat");
        self.query.extend(Some(encoded).filter(|encoded| !encoded.is_empty()));
        self
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        let bytes = Bytes::from(serde_json::to_vec(body).expect("bodies have only string keys"));
        Self {
            body: Some(("application/json", Arc::new(move || Ok(bytes.clone().into())))),
            ..self
        }
    }

    pub fn bytes(self, body: impl Into<Bytes>) -> Self {
        let bytes = body.into();
        self.stream(move || Ok(bytes.clone()))
    }

    /// A body of any size, such as a `tokio::fs::File`, which `open` starts again for each resend.
    pub fn stream<B: Into<Body>>(
        self,
        open: impl Fn() -> Result<B> + Send + Sync + 'static,
    ) -> Self {
        let open = Arc::new(move || open().map(Into::into));
        Self { body: Some(("application/octet-stream", open)), timeout: None, ..self }
    }

    /// For a request that the server may hold this long before it answers.
    pub fn waiting(self, wait: Duration) -> Self {
        Self { timeout: ANSWERING.checked_add(wait), ..self }
    }

    /// How long each sending may take in all, in place of a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sends it, and reads the answer as JSON. An empty answer reads as null.
    pub async fn send<T: DeserializeOwned>(self) -> Result<T> {
        let answer = self.resending(Response::bytes).await?;
        serde_json::from_slice(if answer.is_empty() { b"null" } else { &answer })
            .map_err(|cause| failure::unreadable(&self.client.url, &cause))
    }

    /// Sends it, and ignores the answer unless it is a refusal.
    pub async fn done(self) -> Result<()> {
        self.resending(Response::bytes).await.map(drop)
    }

    /// Sends it, and returns the answer as it is.
    pub async fn download(self) -> Result<Bytes> {
        self.waiting(ANSWERING * 10).resending(Response::bytes).await
    }

    /// Sends it, for an answer of any size. Once that has begun, nothing is resent.
    pub async fn download_in_parts(self) -> Result<Download> {
        let request = Self { timeout: None, ..self };
        let response = request.resending(|response| async { Ok(response) }).await?;
        Ok(Download { response, url: request.client.url })
    }

    async fn resending<T, F: Future<Output = reqwest::Result<T>>>(
        &self,
        read: impl Fn(Response) -> F,
    ) -> Result<T> {
        let key = (self.method != Method::GET).then(|| uuid::Uuid::now_v7().to_string());
        let (mut pauses, mut first_failure) = (BACK_OFF.build(), None);
        loop {
            let Failure { error, retry_after } = match self.once(key.as_deref()).await {
                Ok(response) => match read(response).await {
                    Ok(answer) => return Ok(answer),
                    Err(cause) => failure::unreachable(&self.client.url, &cause).into(),
                },
                Err(failure) => failure,
            };
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            let pause = pauses.next().max(retry_after).unwrap_or_default();
            if !error.code.is_passing() || failing_for.saturating_add(pause) > self.client.patience
            {
                return Err(error);
            }
            tracing::debug!(%error, "Sending again in {pause:?}");
            tokio::time::sleep(pause).await;
        }
    }

    async fn once(&self, key: Option<&str>) -> Result<Response, Failure> {
        let Client { http, url, token, .. } = &self.client;
        let mut target = format!("{url}/api/v1{}", self.path.encoded()?);
        if !self.query.is_empty() {
            target = format!("{target}?{}", self.query.join("&"));
        }
        let mut request =
            http.request(self.method.clone(), target).bearer_auth(token.expose_secret().trim());
        if let Some(key) = key {
            request = request.header("idempotency-key", key);
        }
        if let Some((media_type, make)) = &self.body {
            request = request.header(header::CONTENT_TYPE, *media_type).body(make()?);
        }
        if let Some(timeout) = self.timeout {
            request = request.timeout(timeout);
        }
        match request.send().await {
            Ok(response) if response.status().is_success() => Ok(response),
            Ok(response) => Err(Failure::of_refusal(url, response).await),
            // The address was checked at the start, which leaves only the token.
            Err(cause) if cause.is_builder() => {
                let detail = "The token has characters that no token has. Copy it again.";
                Err(Error::new(Code::Unauthenticated, detail).into())
            }
            Err(cause) => Err(failure::unreachable(url, &cause).into()),
        }
    }
}

/// An answer that is still arriving.
pub struct Download {
    response: Response,
    url: String,
}

impl Download {
    /// The next part, or none at the end. An answer that is cut off is an error.
    pub async fn part(&mut self) -> Result<Option<Bytes>> {
        self.response.chunk().await.map_err(|cause| failure::unreachable(&self.url, &cause))
    }
}
