use std::process::Command;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use muster_model::access::Role;
use reqwest::Method;

use super::*;

const AES_KEY: [u8; 32] = *b"an-aes-key-of-exactly-32-bytes!!";

pub(super) async fn encrypted(kind: &str, value: Value) -> Scene {
    let scene = Scene::new().await;
    scene
        .admin
        .keyed("key")
        .post("/vault", json!({ "name": "key", "kind": kind, "value": value }))
        .await
        .created();
    assert_eq!(
        scene.admin.patch("/queues/q", json!({ "encryption_key": "KEY" })).await.ok()["encryption_key"],
        "key"
    );
    scene
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs Python with jwcrypto, a JOSE library that shares nothing with ours.
fn jwcrypto(code: &str, arguments: &[&str]) -> String {
    let code = format!("import sys; from jwcrypto import jwe, jwk, common; {code}");
    output_of(
        Command::new("uv")
            .args(["run", "--quiet", "--no-project", "--with", "jwcrypto", "python", "-c", &code])
            .args(arguments),
    )
}

#[tokio::test]
async fn an_independent_jose_library_opens_a_stored_item() {
    let pem = jwcrypto(
        "print(jwk.JWK.generate(kty='RSA', size=2048).export_to_pem(True, None).decode())",
        &[],
    );
    let aes = BASE64_STANDARD.encode(AES_KEY);
    let cases = [
        (
            "aes",
            aes.as_str(),
            "jwk.JWK(kty='oct', k=common.base64url_encode(__import__('base64').b64decode(sys.argv[1])))",
            "dir",
        ),
        ("rsa", pem.as_str(), "jwk.JWK.from_pem(sys.argv[1].encode())", "RSA-OAEP-256"),
    ];
    for (kind, value, key, algorithm) in cases {
        let scene = encrypted(kind, json!(value)).await;
        scene.add(json!({ "data": { "iban": "DE00" } })).await;
        let stored: String = sqlx::query_scalar("SELECT data FROM item_bodies")
            .fetch_one(&mut scene.server.database.connect().await)
            .await
            .unwrap();
        let open = format!(
            "t = jwe.JWE(); t.deserialize(sys.argv[2], {key}); print(t.jose_header['alg'], t.jose_header['enc'], t.payload.decode())"
        );
        assert_eq!(
            jwcrypto(&open, &[value, &stored]).trim(),
            format!(r#"{algorithm} A256GCM {{"iban":"DE00"}}"#)
        );
    }
}

#[tokio::test]
async fn a_dump_holds_no_plaintext_of_an_encrypted_queue_or_of_the_vault() {
    let scene = encrypted("aes", json!(BASE64_STANDARD.encode(AES_KEY))).await;
    let (admin, run) = (&scene.admin, &scene.run);
    admin
        .keyed("1")
        .post("/vault", json!({ "name": "api", "kind": "text", "value": "SECRET-text" }))
        .await
        .created();
    admin.keyed("2").patch("/vault/api", json!({ "value": "SECRET-changed" })).await.ok();
    let login = json!({ "username": "SECRET-user", "password": "SECRET-password" });
    admin
        .keyed("3")
        .post("/vault", json!({ "name": "erp", "kind": "login", "value": login }))
        .await
        .created();
    admin
        .patch("/queues/q", json!({ "schema": { "additionalProperties": { "type": "string" } } }))
        .await
        .ok();

    let items = json!([{ "data": "SECRET-data", "reference": "READABLE" }, { "data": "SECRET-2" }, { "data": { "SECRET-field": 1 } }]);
    let added = admin
        .keyed("4")
        .post("/queues/q/items/bulk", json!({ "items": items, "mode": "each" }))
        .await;
    assert!(
        added.ok()["items"][2]["code"] == "invalid" && !added.text.contains("SECRET"),
        "{}",
        added.text
    );
    admin.keyed("5").patch("/items/1", json!({ "data": "SECRET-edited" })).await.ok();
    admin.keyed("6").send_bytes(Method::PUT, "/items/1/files/scan", "SECRET-file").await.ok();
    assert_eq!(
        run.keyed("7").post("/queues/q/claim", json!({ "count": 2 })).await.ok()["items"][0]["data"],
        "SECRET-edited"
    );
    assert_eq!(run.get("/items/1/files/scan").await.text, "SECRET-file");
    assert_eq!(
        report(&run.keyed("8"), 1, "complete", json!({ "attempt": 1, "output": "SECRET-output" }))
            .await
            .ok()["output"],
        "SECRET-output"
    );
    admin.delete("/items/2/locks/write?force=true").await.ok();
    report(&run.keyed("9"), 2, "complete", json!({ "attempt": 1, "output": "SECRET-late" }))
        .await
        .refused("stale_attempt");
    admin.keyed("10").delete("/items/2").await.expect(204);

    let dump = scene.dump().await;
    assert!(dump.contains("READABLE"));
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    for secret in [
        "SECRET",
        &hex(b"SECRET"),
        &BASE64_STANDARD.encode(AES_KEY),
        &hex(&AES_KEY),
        run.token(),
        admin.token(),
    ] {
        assert!(!dump.contains(secret), "the dump holds {secret}");
    }
}

#[tokio::test]
async fn without_the_key_one_may_add_and_see_all_but_the_content() {
    let scene = encrypted("rsa", Value::Null).await;
    let olive = scene.server.user("olive", Role::Developer).await;
    let run = olive.open_run("ungranted").await;
    let added =
        run.post("/queues/q/items", json!({ "data": "secret", "reference": "r" })).await.created();
    let listed = &olive.get("/queues/q/items").await.ok()["items"][0];
    for item in [&added, listed] {
        assert_eq!(
            (&item["data"], &item["content_withheld"], &item["reference"]),
            (&Value::Null, &json!(true), &json!("r"))
        );
    }
    scene.admin.send_bytes(Method::PUT, "/items/1/files/scan", "secret").await.ok();
    olive.get("/items/1/files/scan").await.refused("forbidden");
    olive.get("/queues/q/items?search=secret").await.refused("forbidden");
    olive.patch("/queues/q", json!({ "encryption_key": null })).await.refused("forbidden");
    run.post("/queues/q/claim", json!({})).await.refused("forbidden");
    run.post("/queues/q/collect", json!({ "status": "new" })).await.refused("forbidden");
    assert_eq!(scene.counts().await["ready"], 1);

    scene
        .admin
        .patch("/vault/key", json!({ "grants": [{ "kind": "user", "name": "olive" }] }))
        .await
        .ok();
    assert_eq!(ids(&olive.get("/queues/q/items?search=secret").await.ok()), [1]);
    assert_eq!(run.post("/queues/q/claim", json!({})).await.ok()["items"][0]["data"], "secret");
    assert_eq!(scene.item(1).await["content_withheld"], true);
    olive.get("/vault/key/value").await.refused("forbidden");
}

#[tokio::test]
async fn a_search_or_export_says_so_when_older_items_are_under_a_key_that_was_removed() {
    let scene = encrypted("aes", Value::Null).await;
    scene.add(json!({ "data": "secret", "reference": "old" })).await;
    scene.admin.patch("/queues/q", json!({ "encryption_key": null })).await.ok();
    let olive = scene.server.user("olive", Role::Developer).await;
    for path in
        ["items?words=secret", "items?search=secret", "export?words=secret", "export?format=xlsx"]
    {
        let refusal = olive.get(&format!("/queues/q/{path}")).await.refused("forbidden");
        assert!(refusal["detail"].as_str().unwrap().contains("not granted"), "{path}");
    }
    assert_eq!(ids(&olive.get("/queues/q/items?words=old&references_only=true").await.ok()), [1]);
    assert_eq!(ids(&scene.admin.get("/queues/q/items?words=secret").await.ok()), [1]);
}

#[tokio::test]
async fn keys_rotate_and_one_in_use_cannot_be_deleted() {
    let scene = encrypted("aes", Value::Null).await;
    let admin = &scene.admin;
    let old = scene.add(json!({ "data": "old" })).await;
    admin.post("/vault", json!({ "name": "next", "kind": "aes" })).await.created();
    admin.patch("/queues/q", json!({ "encryption_key": "next" })).await.ok();
    scene.add(json!({ "data": "new" })).await;
    let found =
        scene.run.post("/queues/q/collect", json!({ "status": "new", "rule": "all" })).await.ok();
    assert_eq!(
        (&found["items"][0]["data"], &found["items"][1]["data"]),
        (&json!("old"), &json!("new"))
    );
    admin
        .patch("/vault/key", json!({ "value": BASE64_STANDARD.encode(AES_KEY) }))
        .await
        .refused("invalid");
    admin.patch("/vault/key", json!({ "grants": [] })).await.ok();
    scene.run.post("/queues/q/claim", json!({ "count": 2 })).await.refused("forbidden");
    admin.delete("/vault/key").await.refused("in_use");
    admin.delete("/vault/next").await.refused("in_use");
    admin.delete(&format!("/items/{old}")).await.expect(204);
    admin.delete("/vault/key").await.expect(204);
}

#[tokio::test]
async fn a_key_must_exist_be_a_key_and_come_while_the_queue_is_empty() {
    let scene = Scene::new().await;
    let admin = &scene.admin;
    admin.post("/vault", json!({ "name": "text", "kind": "text", "value": "t" })).await.created();
    admin.post("/vault", json!({ "name": "key", "kind": "aes" })).await.created();
    admin.post("/vault", json!({ "name": "KEY", "kind": "aes" })).await.refused("duplicate_name");
    for (kind, value) in [
        ("aes", json!("c2hvcnQ=")),
        ("rsa", json!("no PEM")),
        ("login", json!("text")),
        ("text", Value::Null),
    ] {
        admin
            .post("/vault", json!({ "name": "bad", "kind": kind, "value": value }))
            .await
            .refused("invalid");
    }
    admin.patch("/queues/q", json!({ "encryption_key": "missing" })).await.refused("not_found");
    admin.patch("/queues/q", json!({ "encryption_key": "text" })).await.refused("invalid");
    scene.add(json!({})).await;
    admin.patch("/queues/q", json!({ "encryption_key": "key" })).await.refused("conflict");
}

#[tokio::test]
async fn a_damaged_item_is_failed_and_passed_over() {
    let scene = encrypted("aes", Value::Null).await;
    let added = scene.add_many(3).await;
    scene.server.database.execute("UPDATE item_bodies SET data = overlay(data PLACING 'AAAA' FROM length(data) - 8) WHERE id = 1").await;
    let looked = scene.run.post("/queues/q/collect", json!({ "status": "new" })).await.ok();
    // The server that added them may still have them in memory, whole.
    let scene = Scene { run: scene.run.at(&scene.server.sibling().await.url), ..scene };
    assert_eq!(
        (&looked["items"][0]["content_withheld"], &scene.counts().await["ready"]),
        (&json!(true), &json!(3))
    );
    assert_eq!(claim(&scene.run, json!({ "rule": "exactly", "count": 2 })).await, added[1..]);
    let damaged = scene.item(added[0]).await;
    assert_eq!(
        (&damaged["status"], &damaged["error"]["kind"]),
        (&json!("failed"), &json!("damaged"))
    );
}

#[tokio::test]
async fn a_key_that_cannot_be_opened_fails_no_item() {
    let scene = encrypted("aes", Value::Null).await;
    scene.add_many(2).await;
    scene
        .server
        .database
        .execute("UPDATE vault_entries SET sealed_value = reverse(sealed_value)")
        .await;
    let sibling = scene.server.sibling().await;
    scene.run.at(&sibling.url).post("/queues/q/claim", json!({})).await.refused("conflict");
    sibling.admin.post("/queues/q/items", json!({ "data": 1 })).await.refused("conflict");
    assert_eq!(scene.counts().await["ready"], 2);
}

#[tokio::test]
async fn a_secret_is_read_only_by_those_who_were_granted_it() {
    let scene = Scene::new().await;
    let login = json!({ "username": "u", "password": "hunter2" });
    let created =
        scene.admin.post("/vault", json!({ "name": "erp", "kind": "login", "value": login })).await;
    assert!(created.status == 201 && !created.text.contains("hunter2"));
    scene.run.get("/vault/erp/value").await.refused("forbidden");
    scene.run.get("/vault").await.refused("forbidden");
    scene
        .admin
        .patch("/vault/erp", json!({ "grants": [{ "kind": "user", "name": "admin" }] }))
        .await
        .ok();
    assert_eq!(scene.run.get("/vault/erp/value").await.ok()["value"], login);
}
