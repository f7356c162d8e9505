//! Sends what a browser would to the console's router, with no network between.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request, request};
use muster_server::console::{Asset, Assets};
use muster_testing::TestServer;
use tower::ServiceExt;

const ASSETS: Assets = Assets {
    version: "v1",
    files: &[Asset { name: "console.css", bytes: b"plain", encoded: &[("br", b"packed")] }],
};

#[derive(Clone)]
pub struct Browser {
    router: Router,
    pub cookie: String,
}

pub struct Seen {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Browser {
    pub fn new(server: &TestServer, public_url: &str) -> Self {
        let console =
            muster_server::console::router(&server.engine, ASSETS, &public_url.parse().unwrap());
        Self {
            router: muster_server::api_router(&server.engine).merge(console),
            cookie: String::new(),
        }
    }

    pub async fn signed_in(server: &TestServer, login: &str) -> Self {
        let link = server.engine.local("default").await.unwrap().sign_in_link(login).await.unwrap();
        let (path, form) = link.split_once('?').unwrap();
        let mut browser = Self::new(server, &server.url);
        assert_eq!(browser.submit(path, form).await.status, 303);
        browser
    }

    pub async fn send(&self, request: request::Builder, body: &str) -> Seen {
        let request =
            request.header("cookie", &self.cookie).body(Body::from(body.to_owned())).unwrap();
        let (parts, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let text = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap()).into_owned();
        Seen { status: parts.status.as_u16(), headers: parts.headers, text }
    }

    pub async fn open(&self, path: &str) -> Seen {
        self.send(Request::get(path).header("accept", "text/html"), "").await
    }

    /// Posts a form, and keeps the cookie that comes back.
    pub async fn submit(&mut self, path: &str, form: &str) -> Seen {
        let request = own_post(path).header("content-type", "application/x-www-form-urlencoded");
        let seen = self.send(request, form).await;
        if let Some((cookie, _)) = seen.header("set-cookie").split_once(';') {
            self.cookie = cookie.to_owned();
        }
        seen
    }
}

fn own_post(path: &str) -> request::Builder {
    Request::post(path).header("sec-fetch-site", "same-origin")
}

/// A call of the server function at `path`, from a page of `workspace`.
pub fn server_function(path: &str, workspace: &str) -> request::Builder {
    own_post(path).header("content-type", "application/json").header("muster-workspace", workspace)
}
