//! The commands that call the API, used from a shell as people and robots use them.

use muster_testing::{TestServer, eventually};
use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::process::{Ended, Running, finish, muster};

/// A server with the queue `q`, and a folder to work in.
struct Shell {
    server: TestServer,
    folder: TempDir,
}

impl Shell {
    async fn open() -> Self {
        let shell =
            Self { server: TestServer::start().await, folder: tempfile::tempdir().unwrap() };
        shell.run("muster queue create q").await.ok();
        shell
    }

    fn command(&self, script: &str) -> Command {
        let binary = std::path::Path::new(env!("CARGO_BIN_EXE_muster"));
        let path = format!("{}:{}", binary.with_file_name("").display(), env!("PATH"));
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).current_dir(self.folder.path()).env_clear().env("PATH", path);
        sh.env("MUSTER_URL", &self.server.url).env("MUSTER_TOKEN", self.server.admin.token());
        sh.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
        sh
    }

    async fn run(&self, script: &str) -> Ended {
        finish(&mut self.command(script), "").await
    }

    /// Runs the script as a robot of the queue.
    async fn exec(&self, script: &str) -> Ended {
        finish(&mut self.command("muster exec --queue q -- sh -e"), script).await
    }
}

#[tokio::test]
async fn each_kind_of_refusal_has_its_exit_status() {
    let shell = Shell::open().await;
    shell.run("muster item add q '{not json'").await.exits(2);
    shell.run("muster queue change q --max-attempts 0").await.exits(2);
    shell.exec("muster item claim").await.exits(3);
    shell.run("muster queue show missing").await.exits(4);
    shell.run("MUSTER_TOKEN= muster queue list").await.exits(5);
    shell.run("muster item claim q").await.exits(5);
    let in_use = shell.run("muster item add q 1; muster queue delete q").await;
    assert!(in_use.stderr.contains("--confirm"), "{in_use:#?}");
    in_use.exits(6);
    let silent = tokio::net::TcpSocket::new_v4().unwrap();
    silent.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let away = format!("muster queue list --url http://{}", silent.local_addr().unwrap());
    shell.run(&away).await.exits(7);
}

#[tokio::test]
async fn data_and_fields_are_printed_as_they_were_written() {
    let shell = Shell::open().await;
    let script = r#"
        id=$(printf %s '{"z": [1.10, 12345678901234567890123], "a": "two\nlines"}' | muster item add q -)
        muster item show $id --field data.z.0
        muster item show $id --field data.z.1
        muster item list q --field data.a
        muster item edit $id --set 'say="hi" $HOME' --priority high --field data"#;
    let edited = r#"{"z":[1.10, 12345678901234567890123],"a":"two\nlines","say":"\"hi\" $HOME"}"#;
    let expected = format!("1.10\n12345678901234567890123\ntwo\nlines\n{edited}");
    assert_eq!(shell.run(script).await.ok(), expected);
}

#[tokio::test]
async fn item_commands_say_what_they_did() {
    let shell = Shell::open().await;
    let script = "
        muster queue change q --unique-references
        muster item add q --set customer=Ajax --set city=Oslo --reference A --max-attempts 3
        muster item edit 1 --set customer=Acme
        muster item history 1
        muster item fail 1 --business No
        muster item retry 1";
    let ended = shell.run(script).await;
    assert!(ended.stderr.contains("Attempts left: 2 of 3."), "{ended:#?}");
    assert!(ended.ok().contains(r#"data; customer: "Ajax" → "Acme""#));

    let run = shell.server.admin.open_run("payer").await;
    run.post("/queues/q/claim", json!({})).await.ok();
    let locked = shell.run("muster item lock 1 read").await;
    assert!(locked.stderr.contains("does not stop the attempt of run"), "{locked:#?}");
    run.post("/items/1/complete", json!({ "attempt": 1 })).await.ok();
    shell
        .run("muster item delete 1 --free-reference && muster item add q --reference A")
        .await
        .ok();
    shell.run("muster item add q").await.exits(2);
}

#[tokio::test]
async fn a_deletion_says_that_it_kept_the_reference_which_can_be_freed_later() {
    let shell = Shell::open().await;
    shell.run("muster queue change q --unique-references").await.ok();
    let add = "muster item add q --reference A";
    let freed = shell.run(&format!("muster item delete $({add})")).await;
    assert_eq!(freed.stderr.trim(), "Deleted item 1.");
    let id = shell.run(add).await.ok();
    shell.server.admin.post(&format!("/items/{}/complete", id.trim()), json!({})).await.ok();
    let kept = shell.run(&format!("muster item delete {id}")).await;
    assert!(kept.stderr.contains("the reference “A” stays taken"), "{kept:#?}");
    shell.run(add).await.exits(6);
    let blank = shell.run("muster queue free-reference q ''").await;
    assert!(blank.stderr.contains("`reference` is required."), "{blank:#?}");
    shell.run(&format!("muster queue free-reference q A && {add}")).await.ok();
}

#[tokio::test]
async fn a_table_says_when_it_is_cut_and_passes_no_escape_to_the_terminal() {
    let shell = Shell::open().await;
    let items = vec![json!({ "reference": "\u{1b}[2Jgone" }); 1_001];
    shell.server.admin.post("/queues/q/items/bulk", json!({ "items": items })).await.ok();
    let cut = shell.run("muster item list q --limit 2").await;
    assert!(cut.stderr.contains("--all") && !cut.stdout.contains('\u{1b}'), "{cut:#?}");
    assert_eq!(cut.ok().lines().count(), 3);
    assert_eq!(shell.run("muster item list q --all --field id").await.ok().lines().count(), 1_001);
}

#[tokio::test]
async fn the_shell_robot_that_new_writes_works() {
    let shell = Shell::open().await;
    let script = "
        muster robot new greeter --shell
        muster item add q --set name=Ada >/dev/null
        muster item add q 1 >/dev/null
        muster exec --queue q -- sh greeter/main.sh
        muster item list q --field status
        muster robot publish greeter --field version";
    assert_eq!(shell.run(script).await.ok(), "Hello, Ada!\nprocessed\nfailed\n1.0.0");
    shell.run("muster robot new greeter").await.exits(1);
}

#[tokio::test]
async fn exec_ends_with_its_commands_status_and_abandons_what_it_held() {
    let shell = Shell::open().await;
    shell.run("muster item add q 1; muster item add q 1; muster item add q 1").await.ok();
    let robot = r#"
        muster item complete "$(muster item claim --field id)" --output '{"by": "bare id"}'
        muster item postpone "$(muster item claim)" +1h
        muster item progress "$(muster item claim)" 'Half done'
        exit 42"#;
    shell.exec(robot).await.exits(42);
    let after = shell.run("muster item list q --field status; muster run list --field exit_code");
    assert_eq!(after.await.ok(), "processed\nnew\nabandoned\n42");
    let retry =
        "muster item retry $(muster item list q --status abandoned --field id) --field status";
    assert_eq!(shell.run(retry).await.ok(), "new");
}

#[tokio::test]
async fn exec_gives_the_inputs_that_the_manifest_beside_it_declares() {
    let shell = Shell::open().await;
    let show = "-- sh -c 'echo $MUSTER_INPUTS'";
    let script = format!(
        r#"
        muster exec --input a=007 {show}
        muster robot new . --shell
        printf '[inputs.a]\ntype = "number"\n[inputs.b]\ntype = "string"\ndefault = "x"\n' >>robot.toml
        muster exec --input a=7 {show}"#
    );
    assert_eq!(shell.run(&script).await.ok(), "{\"a\":\"007\"}\n{\"a\":7,\"b\":\"x\"}");
    shell.run("muster exec --input a=seven -- true").await.exits(2);
}

#[tokio::test]
async fn lock_run_holds_its_lock_for_as_long_as_its_command_lives() {
    let shell = Shell::open().await;
    let hold = "exec muster lock run portal -- sh -c 'echo held; exec sleep 600'";
    let mut holder = Running::start(&mut shell.command(hold));
    holder.prints("held").await;
    let refused = shell.run("muster lock run portal --timeout 0 -- echo ran").await;
    assert_eq!(refused.exits(3), "");

    let mut next = Running::start(&mut shell.command("exec muster lock run portal -- echo next"));
    let locks = async || shell.server.admin.get("/locks").await.ok();
    eventually(locks, |locks| locks["items"][0]["waiters"] != json!([])).await;
    assert_eq!(holder.end(Signal::SIGTERM).await.0, Some(128 + Signal::SIGTERM as i32));
    next.prints("next").await;
    shell.run("muster lock run portal -- muster queue create 'as its caller'").await.ok();
    shell.exec("muster lock run portal -- muster queue create 'as a run'").await.exits(5);
    shell.run("muster lock run portal -- sh -c 'exit 9'").await.exits(9);
    assert_eq!(shell.run("muster lock list --json").await.ok(), "[]");
}

#[tokio::test]
async fn a_lock_with_an_owner_passes_between_commands() {
    let shell = Shell::open().await;
    let fence = shell.exec("muster lock acquire close --owner month").await.ok();
    shell.run("muster lock acquire close --owner other").await.exits(3);
    shell.run("muster lock release-all --owner ''").await.exits(2);
    let release = format!("muster lock release close --owner month --fence {fence}");
    shell.run(&release).await.ok();
    shell.run(&release).await.exits(3);
}

#[tokio::test]
async fn files_go_in_and_come_out() {
    let shell = Shell::open().await;
    let script = r"
        printf 'Reference,code\nA,000123\n' >rows.csv
        muster item import q rows.csv --preview >/dev/null
        muster item import q - <rows.csv >/dev/null
        muster item list q --field data.code
        muster item export q --reference A --output out.jsonl
        grep -c 000123 out.jsonl
        id=$(muster item list q --field id)
        muster item attach $id rows.csv
        muster item download $id rows.csv | cmp - rows.csv
        muster item files $id --field name";
    assert_eq!(shell.run(script).await.ok(), "000123\n1\nrows.csv");
    shell.run("muster item export missing --output out.jsonl").await.exits(4);
    shell.run("test -s out.jsonl").await.ok();
}

#[tokio::test]
async fn a_condition_is_changed_by_name_and_keeps_the_rest() {
    let shell = Shell::open().await;
    let script = r#"
        muster robot new r --shell
        printf '[inputs.a]\ntype = "number"\n[inputs.b]\ntype = "string"\n' >>r/robot.toml
        muster robot publish r
        muster host create-group g
        muster condition create 'My rule' --queue q --robot r --host-group g --input a=1 --input b=007
        muster condition change 'my rule' --robot R --input a=2 --max-instances -1 --additional-launch 5
        muster condition disable 'My rule' --field inputs
        muster condition delete 'My rule'
        muster condition list --json"#;
    assert_eq!(shell.run(script).await.ok(), "{\"a\":2,\"b\":\"007\"}\n[]");
}

#[tokio::test]
async fn completions_know_the_commands() {
    let script = finish(&mut muster(&["completions", "bash"]), "").await.ok();
    assert!(script.contains("--first-launch"));
}

#[tokio::test]
async fn changing_a_queue_offers_attempts_to_waiting_items_and_asks_before_it_deletes_any() {
    let shell = Shell::open().await;
    shell.run("muster item add q 1; muster item add q 2").await.ok();
    let raised = shell.run("muster queue change q --max-attempts 3").await;
    assert!(raised.stderr.contains("--apply-to-waiting"), "{raised:#?}");
    shell.run("muster queue change q --max-attempts 3 --apply-to-waiting").await.ok();
    assert_eq!(shell.server.admin.get("/items/1").await.ok()["max_attempts"], 3);

    shell.server.admin.post("/items/1/complete", json!({})).await.ok();
    let asked = shell.run("muster queue change q --retention 1ms").await;
    assert!(
        asked.stderr.contains("deletes 1 item") && asked.stderr.contains("--confirm"),
        "{asked:#?}"
    );
    asked.exits(6);
    shell.run("muster queue change q --retention 1ms --confirm").await.ok();
}

#[tokio::test]
async fn changing_a_condition_drops_an_input_that_its_robot_no_longer_takes() {
    let shell = Shell::open().await;
    let script = r#"
        muster robot new r --shell
        sed "s/^version.*/version = \"2\"/" r/robot.toml >second.toml
        echo "inputs.a.type = \"number\"" >>r/robot.toml
        muster robot publish r
        muster host create-group g
        muster condition create c --queue q --robot r --host-group g --input a=1
        mv second.toml r/robot.toml
        muster robot publish r
        muster condition change c --first-launch 2 --field inputs"#;
    assert_eq!(shell.run(script).await.ok(), "{}");
}

#[tokio::test]
async fn a_new_password_keeps_its_user_name_and_a_deletion_names_the_robots_first() {
    let shell = Shell::open().await;
    let script = "echo first | muster vault add erp --username clerk
        muster vault grant erp user admin
        echo second | muster vault set erp
        muster vault read erp";
    let login: serde_json::Value = serde_json::from_str(&shell.run(script).await.ok()).unwrap();
    assert_eq!(login, json!({ "username": "clerk", "password": "second" }));
    shell.run("echo | muster vault set erp").await.exits(1);
    let script = r#"mkdir payer
        printf 'name = "payer"\nversion = "1"\ncommand = ["true"]\nsecrets = ["erp"]' > payer/robot.toml
        muster robot publish payer
        muster vault delete erp"#;
    let refused = shell.run(script).await;
    assert!(refused.stderr.contains("The robot “payer” needs “erp”"), "{refused:?}");
    refused.exits(6);
    shell.run("muster vault delete erp --confirm").await.ok();
    shell.run("muster vault read erp").await.exits(4);
}

#[tokio::test]
async fn an_import_names_its_flags_and_an_export_is_what_its_ending_says() {
    let shell = Shell::open().await;
    let script = r"
        printf 'Order,Net\nB-7,20\nB-8,9\nTotal,29\n' >rows.csv
        muster item import q rows.csv 2>&1 | grep -o 'set --doubtful-rows'
        muster item import q rows.csv --doubtful-rows skip --reference-column Order 2>&1
        muster item export q --output out.xlsx
        head -c 2 out.xlsx
        muster item export q --output out.xls 2>&1 | grep -o 'cannot write .xls'
        muster item import q out.xlsx --preview --field sample.1.item.reference";
    assert_eq!(
        shell.run(script).await.ok(),
        "set --doubtful-rows\nPassed over row 4: It looks like a row of totals.\n\
         Added: 2. Duplicates: 0. Invalid: 0.\nPKcannot write .xls\nB-8"
    );
}
