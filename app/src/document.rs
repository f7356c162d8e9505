//! The HTML document around every page.

use axum::http::header;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use crate::{App, Visit};

/// A page's content security policy. Leptos writes a page's data in scripts that carry `nonce`.
pub fn policy(nonce: Option<&str>) -> String {
    let inline =
        nonce.map(|nonce| format!(" 'nonce-{nonce}' 'wasm-unsafe-eval'")).unwrap_or_default();
    format!(
        "default-src 'none'; script-src 'self'{inline}; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
}

pub(crate) fn asset(version: &str, name: &str) -> String {
    format!("/assets/{version}/{name}")
}

pub(crate) fn shared_head(version: &str) -> impl IntoView + use<> {
    view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <link rel="icon" href=asset(version, "icon.svg") />
        <link rel="stylesheet" href=asset(version, "console.css") />
    }
}

#[component]
pub fn Document() -> impl IntoView {
    let boot = expect_context::<Visit>().boot;
    if let Ok(policy) = policy(use_nonce().as_deref()).try_into() {
        expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
    let head = shared_head(&boot.version);
    let [script, wasm, start] =
        ["console.js", "console_bg.wasm", "start.js"].map(|name| asset(&boot.version, name));
    let for_browser = serde_json::to_string(&boot).ok();
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                {head}
                <link rel="modulepreload" href=script />
                <link rel="preload" href=wasm r#as="fetch" crossorigin="" />
                <script type="module" src=start></script>
                <MetaTags />
            </head>
            <body data-boot=for_browser>
                <App boot />
            </body>
        </html>
    }
}
