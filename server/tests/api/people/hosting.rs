use std::time::Duration;

use axum::http::Request;
use futures::future::join_all;
use muster_model::access::Role;
use muster_testing::TestServer;
use serde_json::json;

use super::PASSWORD;
use super::browser::{Browser, server_function};

const SIGN_IN: &str = "login=admin&password=correct+horse";

async fn start() -> TestServer {
    let server = TestServer::start().await;
    server
        .engine
        .local("default")
        .await
        .unwrap()
        .set_password("admin", PASSWORD.into())
        .await
        .unwrap();
    server
}

#[tokio::test]
async fn signing_in_returns_only_to_a_page_of_the_console() {
    let server = start().await;
    let mut browser = Browser::new(&server, &server.url);
    let asked = browser.open("/w/default/runs?show=failed").await;
    let (_, next) = asked.header("location").split_once("/login?").unwrap();
    let back = browser.submit("/login", &format!("{SIGN_IN}&{next}")).await;
    assert_eq!(back.header("location"), "/w/default/runs?show=failed");
    for elsewhere in ["//elsewhere.invalid", "https://elsewhere.invalid", "/w/a%0D%0Ab"] {
        assert_eq!(
            browser
                .submit("/login", &format!("{SIGN_IN}&next={elsewhere}"))
                .await
                .header("location"),
            "/"
        );
    }
}

#[tokio::test]
async fn a_session_gets_a_new_id_at_sign_in_and_ends_at_sign_out() {
    let server = start().await;
    let mut browser = Browser::signed_in(&server, "admin").await;
    let before = browser.clone();
    browser.submit("/login", SIGN_IN).await;
    assert_eq!(before.open("/w/default").await.status, 303);
    let copy = browser.clone();
    assert_eq!(copy.open("/w/default").await.status, 200);
    browser.submit("/logout", "").await;
    assert_eq!(copy.open("/w/default").await.status, 303);
}

#[tokio::test]
async fn a_session_ends_after_a_day_unused_and_after_two_weeks_in_any_case() {
    let server = start().await;
    let (idle, busy) =
        (Browser::signed_in(&server, "admin").await, Browser::signed_in(&server, "admin").await);
    for hours in (20..=340).step_by(20) {
        server.database.set_clock_ahead(Duration::from_secs(hours * 3600)).await;
        assert_eq!(
            busy.open("/w/default/profile").await.status,
            if hours < 14 * 24 { 200 } else { 303 }
        );
        if hours == 40 {
            assert_eq!(idle.open("/w/default/profile").await.status, 303);
        }
    }
}

#[tokio::test]
async fn changing_ones_password_ends_the_other_sessions() {
    let server = start().await;
    let (mut here, there) =
        (Browser::signed_in(&server, "admin").await, Browser::signed_in(&server, "admin").await);
    let change = json!({ "change": { "current_password": PASSWORD, "password": "a new secret" } });
    let changed = here
        .send(server_function("/console/change_password", "default"), &change.to_string())
        .await;
    here.cookie = changed.header("set-cookie").split(';').next().unwrap().to_owned();
    assert_eq!(
        (here.open("/w/default").await.status, there.open("/w/default").await.status),
        (200, 303)
    );
}

#[tokio::test]
async fn a_write_must_come_from_the_console_itself() {
    let server = start().await;
    let browser = Browser::signed_in(&server, "admin").await;
    let post = async |path, headers: &[(&str, &str)]| {
        let request = headers
            .iter()
            .fold(Request::post(path), |request, (name, value)| request.header(*name, *value));
        browser.send(request, r#"{"name": "invoices"}"#).await.status
    };
    for path in ["/login", "/logout", "/console/create_queue", "/w/default/api/v1/queues"] {
        assert_eq!(post(path, &[]).await, 403);
        assert_eq!(
            post(path, &[("sec-fetch-site", "same-site"), ("origin", &server.url)]).await,
            403
        );
        assert_eq!(
            post(path, &[("origin", "http://elsewhere.invalid"), ("host", "muster.invalid")]).await,
            403
        );
    }
    assert_eq!(
        post("/api/v1/queues", &[("origin", &server.url)]).await,
        401,
        "the API takes no cookie"
    );
    assert_eq!(post("/w/default/api/v1/queues", &[("origin", &server.url)]).await, 201);
}

#[tokio::test]
async fn the_cookie_and_the_headers_suit_the_public_address() {
    let server = start().await;
    for (address, secure) in [("https://muster.invalid", true), ("http://muster.invalid", false)] {
        let mut browser = Browser::new(&server, address);
        let entered = browser.submit("/login", SIGN_IN).await;
        assert!(entered.header("set-cookie").contains("HttpOnly"));
        assert_eq!(entered.header("set-cookie").contains("Secure"), secure);
        let page = browser.open("/w/default").await;
        assert_eq!(page.headers.contains_key("strict-transport-security"), secure);
        assert_eq!(
            (page.header("x-frame-options"), page.header("cache-control")),
            ("DENY", "no-store")
        );
        let policy = page.header("content-security-policy");
        assert!(policy.contains("'nonce-") && !policy.contains("unsafe-inline"), "{policy}");
    }
}

#[tokio::test]
async fn pages_have_their_true_status_even_when_many_load_at_once() {
    let server = start().await;
    server.user("kim", Role::Viewer).await;
    server.user_in("finance", "lee", Role::Admin).await;
    server.admin.post("/queues", json!({ "name": "invoices" })).await.created();
    let kim = Browser::signed_in(&server, "kim").await;
    let pages = [
        ("/w/default/queues/invoices", 200),
        ("/w/default/queues/invoices?min_priority=high", 400),
        ("/w/default/admin", 403),
        ("/w/default/launch-conditions/new", 403),
        ("/w/default/queues/none", 404),
        ("/w/default/runs/first", 404),
        ("/w/default/none", 404),
        ("/w/finance", 404),
        ("/w/%00", 400),
        ("/none", 404),
    ];
    let load = |(path, status)| {
        let kim = kim.clone();
        tokio::spawn(async move { assert_eq!(kim.open(path).await.status, status, "{path}") })
    };
    join_all(pages.repeat(8).into_iter().map(load)).await.into_iter().for_each(Result::unwrap);
}

#[tokio::test]
async fn a_file_is_sent_compressed_to_those_who_accept_that() {
    let server = start().await;
    let browser = Browser::new(&server, &server.url);
    let packed = browser
        .send(Request::get("/assets/v1/console.css").header("accept-encoding", "gzip, br"), "")
        .await;
    assert_eq!((packed.header("content-encoding"), &*packed.text), ("br", "packed"));
    assert_eq!(browser.open("/assets/v1/console.css").await.text, "plain");
    assert_eq!(browser.open("/assets/v0/console.css").await.status, 404);
}
