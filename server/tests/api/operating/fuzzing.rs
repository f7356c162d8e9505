//! Feeds mangled but nearly right input to each parser of ours. Whatever the answer, it must come,
//! and not be a fault of the server's. `MUSTER_FUZZ_CASES` and `MUSTER_FUZZ_SEED` make another round.

use std::collections::BTreeSet;

use muster_testing::setting;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::hostile::altered_workbook;
use super::*;
use crate::queues::importing::CLEAN;

const PIECES: &[&str] = &[
    "\0",
    "\"",
    "'",
    "\\",
    "\\u0000",
    "\\ud800",
    "\n",
    "\r",
    "\t",
    ",",
    ";",
    " ",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "<",
    ">",
    "/",
    "*",
    "#",
    "%",
    "-",
    "+",
    ":",
    ".",
    "L",
    "W",
    "Z",
    "T",
    "é",
    "İ",
    "合",
    "\u{feff}",
    "\u{4}",
    "0",
    "-1",
    "60",
    "99999",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "1e999",
    "NaN",
    "null",
    "0000-00-00",
    "9999-12-31",
    "+262143",
    "23:59:60",
    "+23:59",
    "../",
    "XFD1048576",
    "ZZZZZZZ9",
];
const TIMES: &str = "Deadline;Postpone;Priority;A\n31.12.2030 17:00;2030-03-31T02:30:00+02:00;2.0;x\n13/1/2031 5:07 PM;2031-1-5;low;y\n";
const JSON: &str = r#"[{"Reference": "a", "Tags": ["x"], "n": 1.50}, {"data": {"a": [1]}, "deadline": "2030-01-01T00:00:00Z"}]"#;
const LINES: &str = "{\"Priority\": 3, \"a\": \"b\"}\n{\"Postpone\": \"2030-01-01 10:00\"}\n";
const ITEM: &str = r#"{"data": {"a": "b"}, "reference": "r", "tags": ["t"], "priority": 2, "deadline": "2030-01-01T00:00:00Z", "max_attempts": 2}"#;
const UIPATH: &str = r#"{"itemData": {"Name": "work", "Priority": "High", "SpecificContent": {"a": 1}, "DueDate": "2030-01-01T00:00:00", "Reference": "r"}}"#;
const MORE_MANIFEST: &str =
    "timeout_ms = 1000\nsecrets = ['a']\n[inputs.n]\ntype = 'number'\ndefault = 1.5\n";

struct Mangler(StdRng);

impl Mangler {
    fn bytes(&mut self, right: impl Into<Vec<u8>>) -> Vec<u8> {
        let (mut bytes, dice) = (right.into(), &mut self.0);
        for _ in 0..dice.random_range(0..4) {
            let start = dice.random_range(0..=bytes.len());
            let end = bytes.len().min(start + [0, 1, 1, 2, 8][dice.random_range(0..5)]);
            let new = match dice.random_range(0..8) {
                0 => Vec::new(),
                1 => vec![dice.random()],
                2 => bytes[start..end].repeat(dice.random_range(2..300)),
                _ => PIECES.choose(dice).unwrap().as_bytes().to_vec(),
            };
            bytes.splice(start..end, new);
        }
        bytes
    }

    fn text(&mut self, right: &str) -> String {
        String::from_utf8_lossy(&self.bytes(right)).into_owned()
    }

    fn query(&mut self, name: &str, right: &str) -> String {
        serde_html_form::to_string([(name, self.text(right))]).unwrap()
    }
}

#[tokio::test]
async fn mangled_input_is_answered_and_never_a_fault() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    let server = TestServer::start().await;
    furnish(&server).await;
    let admin = &server.admin;
    admin.post("/queues/work/items/bulk", json!({ "items": [{}, {}] })).await.ok();
    let cursor = admin.get("/queues/work/items?limit=1").await.ok()["next"].clone();
    let cursor = BASE64.decode(cursor.as_str().unwrap()).unwrap();
    let mut mangle = Mangler(StdRng::seed_from_u64(setting("MUSTER_FUZZ_SEED", 1)));
    let (mut accepted, mut refused) = (BTreeSet::new(), BTreeSet::new());
    const KINDS: u64 = 13;
    for case in 0..setting("MUSTER_FUZZ_CASES", 1_300) {
        let post = |path: &str, body: Vec<u8>| admin.request(Method::POST, path).body(body);
        let get = |path: String| admin.request(Method::GET, &path);
        let import = |file| post("/queues/work/import?mode=each", file);
        let odata = |path: &str| format!("/../../uipath/default/orchestrator_/odata/{path}");
        let request = match case % KINDS {
            0 => import(mangle.bytes(CLEAN)),
            1 => import(mangle.bytes(TIMES)),
            2 => import(mangle.bytes(JSON)),
            3 => import(mangle.bytes(LINES)),
            4 => {
                let part = *["sheet1", "sheet1", "sharedStrings", "styles", "workbook"]
                    .choose(&mut mangle.0)
                    .unwrap();
                import(altered_workbook(
                    |name, xml| if name.contains(part) { mangle.bytes(xml) } else { xml },
                ))
            }
            5 => post(
                "/robots",
                zip_of(&[(
                    "robot.toml",
                    &mangle.text(&manifest(&case.to_string(), MORE_MANIFEST)),
                )]),
            ),
            6 => {
                let files = [
                    ("robot.toml", &*manifest(&case.to_string(), "")),
                    (&format!("a{}", mangle.text("/b/c.py")), ""),
                ];
                post("/robots", mangle.bytes(zip_of(&files)))
            }
            7 => {
                let cron = *["*/15 2-4 * * MON-FRI", "0 0 29 2 *", "30 2 L * 5#2"]
                    .choose(&mut mangle.0)
                    .unwrap();
                get(format!(
                    "/schedules/preview?time_zone=Europe/Berlin&{}",
                    mangle.query("cron", cron)
                ))
            }
            8 => get(format!(
                "/queues/work/items?limit=1&cursor={}",
                BASE64.encode(mangle.bytes(&*cursor))
            )),
            9 => get(format!(
                "/queues/work/items?limit=1&{}",
                mangle.query("created_from", "2020-01-01T00:00:00Z")
            )),
            10 => get(odata(&format!(
                "QueueItems?{}",
                mangle.query("$filter", "QueueDefinitionName eq 'work'")
            ))),
            11 => post(&odata("Queues/UiPathODataSvc.AddQueueItem"), mangle.bytes(UIPATH)),
            _ => post("/queues/work/items", mangle.bytes(ITEM)),
        };
        let reply = Reply::to(request).await;
        // A parser's panic is caught, and told as this.
        assert!(
            reply.status < 500 && !reply.text.contains("The file is damaged"),
            "case {case}: {reply:?}"
        );
        (if reply.status < 300 { &mut accepted } else { &mut refused }).insert(case % KINDS);
    }
    let all = BTreeSet::from_iter(0..KINDS);
    assert_eq!((&accepted, &refused), (&all, &all), "each kind should be taken, and refused");
}
