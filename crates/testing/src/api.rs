//! Calls the API with plain JSON, so that tests check the names on the wire.

use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

/// One caller of one server.
#[derive(Clone)]
pub struct Api {
    http: Client,
    url: String,
    token: String,
    key: Option<String>,
    /// Set when the caller is a run.
    pub run_id: i64,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub text: String,
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        // Loading the system's certificates is slow, and tests call only loopback.
        let http = Client::builder()
            .no_proxy()
            .timeout(2 * crate::PATIENCE)
            .tls_certs_only([])
            .build()
            .unwrap();
        Self { http, url: url.to_owned(), token: token.to_owned(), key: None, run_id: 0 }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    /// The same caller, of another server.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    /// The same caller, sending this `Idempotency-Key`.
    pub fn keyed(&self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self.clone() }
    }

    /// Opens an external run, and calls as it.
    pub async fn open_run(&self, name: &str) -> Self {
        let run = self
            .post("/runs/external", json!({ "name": name, "lease_ms": 600_000 }))
            .await
            .created();
        Self {
            run_id: run["id"].as_i64().unwrap(),
            ..self.with_token(run["token"].as_str().unwrap())
        }
    }

    pub async fn end_run(&self, exit_code: i32) {
        self.post(&format!("/runs/{}/end", self.run_id), json!({ "exit_code": exit_code }))
            .await
            .ok();
    }

    /// `path` is under `/api/v1`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self
            .http
            .request(method, format!("{}/api/v1{path}", self.url))
            .bearer_auth(&self.token);
        match &self.key {
            Some(key) => request.header("idempotency-key", key),
            None => request,
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn put(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::PUT, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn send_bytes(
        &self,
        method: Method,
        path: &str,
        body: impl Into<reqwest::Body>,
    ) -> Reply {
        Reply::to(self.request(method, path).body(body)).await
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self { status: response.status().as_u16(), text: response.text().await.unwrap() }
    }

    /// Asserts the status, and returns the body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.expect(200)
    }

    #[track_caller]
    pub fn created(&self) -> Value {
        self.expect(201)
    }

    /// Asserts a refusal with this code and its status, and returns the problem.
    #[track_caller]
    pub fn refused(&self, code: &str) -> Value {
        let problem = self.expect(code.parse::<muster_model::Code>().unwrap().http_status());
        assert_eq!(problem["code"], code, "{}", self.text);
        problem
    }
}
