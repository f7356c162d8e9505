//! Refuses writes that another site caused, and sets the security headers.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use muster_model::Error;
use url::Url;

use super::{Console, refuse};

pub(super) async fn protect(
    State(console): State<Console>,
    request: Request,
    next: Next,
) -> Response {
    let mut response =
        if request.method().is_safe() || is_own(request.headers(), &console.public_url) {
            next.run(request).await
        } else {
            refuse(Error::forbidden("This request came from another site."))
        };
    // A request that overlaps a change of password must not take away the new session's cookie.
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().remove(header::SET_COOKIE);
    }
    let secure = console.public_url.scheme() == "https";
    let defaults = [
        ("cache-control", "no-store"),
        // Pages set their own. This one is for the rest, such as a file that someone attached.
        (
            "content-security-policy",
            "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads",
        ),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
    ];
    let over_https = [
        ("cross-origin-opener-policy", "same-origin"),
        ("strict-transport-security", "max-age=31536000"),
    ];
    for (name, value) in defaults.into_iter().chain(over_https.into_iter().filter(|_| secure)) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost, and `Origin` on every write.
fn is_own(headers: &HeaderMap, public_url: &Url) -> bool {
    let text = |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    if let Some(site) = text("sec-fetch-site") {
        return site == "same-origin";
    }
    text(header::ORIGIN.as_str()).is_some_and(|origin| {
        origin == public_url.origin().ascii_serialization()
            || origin
                .split_once("://")
                .is_some_and(|(_, host)| Some(host) == text(header::HOST.as_str()))
    })
}
