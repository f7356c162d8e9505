//! Answers as JSON, and errors as RFC 9457 problems.

use std::any::Any;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use muster_model::Error;
use serde::Serialize;
use utoipa::ToSchema;

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

pub(crate) type Answer<T> = Result<T, Problem>;

pub(crate) struct Problem(Error);

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub(super) struct ProblemBody {
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    error: Error,
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let code = self.0.code;
        let status =
            StatusCode::from_u16(code.http_status()).expect("every code has a real status");
        let title = status.canonical_reason().unwrap_or_default();
        let mut response =
            (status, Json(ProblemBody { title, status: status.as_u16(), error: self.0 }))
                .into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        if code.is_passing() {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // These may leave a body unread, which ends the connection. A client must be told so.
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::PAYLOAD_TOO_LARGE) {
            headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

pub(super) fn from_panic(_: Box<dyn Any + Send>) -> Response {
    Problem(Error::internal("a handler panicked")).into_response()
}

/// In place of axum's, which writes through a buffer that takes twice as long.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let mut body = Vec::with_capacity(1024);
        match serde_json::to_writer(&mut body, &self.0) {
            Ok(()) => {
                let mut response = Response::new(body.into());
                let json = HeaderValue::from_static("application/json");
                response.headers_mut().insert(header::CONTENT_TYPE, json);
                response
            }
            Err(cause) => Problem(Error::internal(cause)).into_response(),
        }
    }
}

/// Answers 201 with the object.
pub(super) struct Created<T>(pub T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}
