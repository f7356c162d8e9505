//! The files that the build embeds.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};

use super::Console;

#[derive(Clone, Copy)]
pub struct Assets {
    /// A hash of all the files. It is in their paths, so browsers may keep them for ever.
    pub version: &'static str,
    pub files: &'static [Asset],
}

pub struct Asset {
    pub name: &'static str,
    pub bytes: &'static [u8],
    /// The same in each content encoding, smallest first.
    pub encoded: &'static [(&'static str, &'static [u8])],
}

pub(super) async fn serve(
    State(Console { assets, .. }): State<Console>,
    Path((version, name)): Path<(String, String)>,
    request: HeaderMap,
) -> Response {
    let Some(file) =
        assets.files.iter().find(|file| file.name == name && version == assets.version)
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    let accepts =
        |encoding| accepted.unwrap_or_default().split(',').any(|one| one.trim() == encoding);
    let encoded = file.encoded.iter().find(|(encoding, _)| accepts(*encoding));
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
    ];
    let encoding =
        AppendHeaders(encoded.map(|(encoding, _)| (header::CONTENT_ENCODING, *encoding)));
    (headers, encoding, encoded.map_or(file.bytes, |(_, bytes)| bytes)).into_response()
}
