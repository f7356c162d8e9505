//! Input that is made to exhaust or to escape. Each gets a refusal that names its cause.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;

use super::*;
use crate::queues::importing::workbook;

const MIB: usize = 1 << 20;

async fn with_queue() -> TestServer {
    let server = TestServer::start().await;
    server.admin.post("/queues", json!({ "name": "q" })).await.created();
    server
}

async fn import(server: &TestServer, file: impl Into<reqwest::Body>) -> Reply {
    server.admin.send_bytes(Method::POST, "/queues/q/import", file).await
}

/// The sample workbook's parts, each as `change` leaves it.
pub fn altered_workbook(mut change: impl FnMut(&str, Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(Cursor::new(workbook(false))).unwrap();
    let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let (mut part, mut content) = (old.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut content).unwrap();
        let name = part.name().unwrap().into_owned();
        new.start_file(&name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        new.write_all(&change(&name, content)).unwrap();
    }
    new.finish().unwrap().into_inner()
}

/// A workbook whose first shared text is this long, with these rows.
fn repeating(text_bytes: usize, rows: String) -> Vec<u8> {
    altered_workbook(|name, content| match name {
        "xl/sharedStrings.xml" => {
            format!("<sst><si><t>{}</t></si><si><t>Name</t></si></sst>", "x".repeat(text_bytes))
                .into()
        }
        "xl/worksheets/sheet1.xml" => {
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>").into()
        }
        _ => content,
    })
}

#[tokio::test]
async fn a_small_file_cannot_become_a_huge_one() {
    let server = with_queue().await;
    let detail = |reply: Reply, code| reply.refused(code)["detail"].as_str().unwrap().to_owned();
    let texts = repeating(129 * MIB, String::new());
    assert!(detail(import(&server, texts).await, "too_large").contains("its texts 128 MiB"));

    let (name, text) = (r#"<c t="s"><v>1</v></c>"#, r#"<c t="s"><v>0</v></c>"#);
    let wide = repeating(MIB / 2, format!("<row>{}</row>", text.repeat(16_000)));
    assert!(detail(import(&server, wide).await, "invalid").contains("Row 1 is longer than 8 MiB"));
    let long = repeating(
        MIB / 2,
        format!("<row>{name}</row>{}", format!("<row>{text}</row>").repeat(100_000)),
    );
    let named = format!("{}\n{}", "n".repeat(MIB / 2), "1\n".repeat(100_000));
    for file in [long, named.into()] {
        let preview =
            server.admin.send_bytes(Method::POST, "/queues/q/import?preview=true", file).await;
        assert!(detail(preview, "too_large").contains("over 200 times its size"));
    }
    assert_eq!(server.admin.get("/queues/q").await.ok()["counts"]["new"], 0);
}

#[tokio::test]
async fn a_package_that_unpacks_to_too_much_is_refused() {
    let server = TestServer::start().await;
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("robot.toml", SimpleFileOptions::default()).unwrap();
    zip.write_all(manifest("1", "").as_bytes()).unwrap();
    zip.start_file("0", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 8 * MIB]).unwrap();
    (1..1_000).for_each(|copy| zip.deep_copy_file("0", &copy.to_string()).unwrap());
    let bomb = zip.finish().unwrap().into_inner();
    let refusal = server.admin.send_bytes(Method::POST, "/robots", bomb).await.refused("too_large");
    assert!(refusal["detail"].as_str().unwrap().starts_with("Unpacked, a package"));
}

#[tokio::test]
async fn an_oversized_request_is_refused_before_its_body_comes() {
    let server = with_queue().await;
    for path in ["/queues", "/queues/q/items/bulk", "/queues/q/import", "/robots"] {
        let answer = rest_of(raw(&server, &head(&server, "POST", path, 2_000 * MIB)).await).await;
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("\"limit\""), "{answer}");
    }
    let headers = format!("GET /healthz HTTP/1.1\r\nx: {}", "x".repeat(128 * 1024));
    assert!(rest_of(raw(&server, &headers[..128 * 1024]).await).await.starts_with("HTTP/1.1 431"));
}

#[tokio::test]
async fn deep_nesting_is_refused_wherever_json_or_toml_is_read() {
    let server = with_queue().await;
    furnish(&server).await;
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    let run = format!(r#"{{"robot": "bot", "host_group": "hosts", "inputs": {{"a": {deep}}}}}"#);
    for (method, path, body) in [
        (
            Method::POST,
            "/queues/q/items/bulk",
            format!(r#"{{"items": [{{"data": {deep}}}]}}"#).into(),
        ),
        (Method::POST, "/queues/q/import", format!(r#"[{{"a": {deep}}}]"#).into()),
        (Method::POST, "/queues/q/import", format!("{{\"a\": {deep}}}\n").into()),
        (Method::PATCH, "/queues/q", format!(r#"{{"schema": {deep}}}"#).into()),
        (
            Method::POST,
            "/vault",
            format!(r#"{{"name": "a", "kind": "login", "value": {deep}}}"#).into(),
        ),
        (Method::POST, "/runs", run.into()),
        (
            Method::POST,
            "/robots",
            zip_of(&[("robot.toml", &manifest("2", &format!("secrets = {deep}")))]),
        ),
    ] {
        let reply = server.admin.send_bytes(method, path, body).await;
        assert!(matches!(reply.status, 400 | 413), "{path}: {reply:?}");
    }
}

#[tokio::test]
async fn a_schema_fetches_nothing_and_cannot_loop_or_explode() {
    let server = with_queue().await;
    let (bait, file) = (
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&file, "{}").unwrap();
    let (url, path) = (
        format!("http://{}/s", bait.local_addr().unwrap()),
        format!("file://{}", file.path().display()),
    );
    let set =
        async |schema: Value| server.admin.patch("/queues/q", json!({ "schema": schema })).await;
    for schema in [json!({ "$ref": url }), json!({ "$schema": url }), json!({ "$ref": path })] {
        set(schema).await.refused("invalid");
    }
    bait.set_nonblocking(true).unwrap();
    assert!(bait.accept().is_err());

    let twice = |level: usize| {
        let next = json!({ "$ref": format!("#/$defs/{}", level + 1) });
        (
            level.to_string(),
            if level == 60 {
                json!({ "type": "object" })
            } else {
                json!({ "allOf": [next, next] })
            },
        )
    };
    let doubling = json!({ "$ref": "#/$defs/0", "$defs": Value::from_iter((0..=60).map(twice)) });
    let backtracking = json!({ "properties": { "a": { "pattern": "^(a+)+$" } } });
    for schema in
        [json!({ "$ref": "#" }), json!({ "allOf": [{ "$ref": "#" }] }), backtracking, doubling]
    {
        let data = json!({ "data": { "a": "a".repeat(100) + "!" } });
        let reply = match set(schema).await {
            accepted if accepted.status == 200 => server.admin.post("/queues/q/items", data).await,
            refused => refused,
        };
        assert!(matches!(reply.status, 201 | 400), "{reply:?}");
    }
}
