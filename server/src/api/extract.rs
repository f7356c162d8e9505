//! Unpacking requests. Whatever is wrong with one becomes a problem that names the cause.

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header;
use axum::http::request::Parts;
use http_body_util::LengthLimitError;
use muster_engine::{Caller, Engine};
use muster_model::{Code, Error, limits};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::problem::{Answer, Problem};
pub(super) use crate::http::keyed;

/// The engine, the caller and the JSON body. It is every handler's last argument, because the
/// request's key covers its body.
pub(super) struct Call<T = Nothing, const MOST_BYTES: usize = { limits::REQUEST_BYTES }>(
    pub Engine,
    pub Caller,
    pub T,
);

/// For a body that holds many items.
pub(super) const MANY: usize = limits::CALL_BYTES;

/// The body of a request that takes none: absent, or `{}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

impl<T: DeserializeOwned, const MOST_BYTES: usize> FromRequest<Engine> for Call<T, MOST_BYTES> {
    type Rejection = Problem;

    async fn from_request(request: Request, engine: &Engine) -> Answer<Self> {
        let Upload(engine, caller, bytes) =
            Upload::<MOST_BYTES>::from_request(request, engine).await?;
        Ok(Self(engine, caller, parse(if bytes.is_empty() { b"{}" } else { &bytes })?))
    }
}

/// Like [`Call`], for a body of raw bytes.
pub(super) struct Upload<const MOST_BYTES: usize>(pub Engine, pub Caller, pub Bytes);

impl<const MOST_BYTES: usize> FromRequest<Engine> for Upload<MOST_BYTES> {
    type Rejection = Problem;

    async fn from_request(request: Request, engine: &Engine) -> Answer<Self> {
        let (parts, body) = request.into_parts();
        let caller = authenticate(engine, &parts).await?;
        let bytes = read(body, MOST_BYTES).await?;
        // The sender decides how long its body takes.
        let caller = keyed(engine, engine.current(caller).await?, &parts, &bytes)?;
        Ok(Self(engine.clone(), caller, bytes))
    }
}

pub(super) async fn authenticate(engine: &Engine, parts: &Parts) -> Result<Caller, Error> {
    // The console passes on a signed-in person's uploads and downloads, once it has checked them.
    if let Some(caller) = parts.extensions.get::<Caller>() {
        return Ok(caller.clone());
    }
    let value = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
            let caller = engine.authenticate(token.trim()).await?;
            engine.log_call(&caller, parts.method.as_str(), parts.uri.path()).await?;
            Ok(caller)
        }
        _ => Err(Error::new(
            Code::Unauthenticated,
            "Send a token, as `Authorization: Bearer TOKEN`.",
        )),
    }
}

async fn read(body: Body, most_bytes: usize) -> Result<Bytes, Error> {
    if body.size_hint().lower() > most_bytes as u64 {
        return Err(past_limit(most_bytes));
    }
    axum::body::to_bytes(body, most_bytes).await.map_err(|failure| {
        if failure.into_inner().is::<LengthLimitError>() {
            past_limit(most_bytes)
        } else {
            cut_off()
        }
    })
}

pub(super) fn past_limit(most_bytes: usize) -> Error {
    Error::too_large(
        most_bytes,
        format!("This request's body may be at most {} MiB.", most_bytes >> 20),
    )
}

pub(super) fn cut_off() -> Error {
    Error::invalid("body", "The request's body was cut off. Send it again.")
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    // Serde would take an array's elements for the fields, in order.
    if bytes.trim_ascii_start().starts_with(b"[") {
        return Err(Error::invalid("body", "The body must be a JSON object."));
    }
    // Tracking the path costs time, so it is done only to explain a failure.
    serde_json::from_slice(bytes).map_err(|error| {
        if !error.is_data() {
            return Error::invalid("body", format!("The body is not valid JSON: {error}."));
        }
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(
            bytes,
        )) {
            Err(traced) => misfit(&traced),
            Ok(_) => Error::invalid("body", format!("The body does not fit: {error}.")),
        }
    })
}

fn misfit(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Error {
    let cause = error.inner().to_string();
    let missing = cause.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
    let field = match (error.path().iter().len(), missing) {
        (0, missing) => missing.unwrap_or("body").to_owned(),
        (_, Some(missing)) => format!("{}.{missing}", error.path()),
        (_, None) => error.path().to_string(),
    };
    let detail = match missing {
        Some(_) => format!("`{field}` is required."),
        None => format!("Correct `{field}`: {cause}."),
    };
    Error::invalid(&field, detail)
}

/// The query string. A field that is a list may be repeated, and an empty one is absent.
pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Engine> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Answer<Self> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let filled = Vec::from_iter(pairs.filter(|(_, value)| !value.is_empty()));
        let query = serde_html_form::to_string(filled).map_err(Error::internal)?;
        let query = serde_html_form::Deserializer::from_bytes(query.as_bytes());
        Ok(Self(serde_path_to_error::deserialize(query).map_err(|error| misfit(&error))?))
    }
}

/// The path's parameters. One that cannot be read names nothing that exists.
pub(super) struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Engine> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        let path = axum::extract::Path::from_request_parts(parts, engine).await;
        Ok(Self(path.map_err(|_| Error::not_found("such id or name"))?.0))
    }
}
