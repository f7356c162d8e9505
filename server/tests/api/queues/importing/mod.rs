mod mapping;
mod rows;
mod values;
mod workbooks;

use reqwest::Method;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;

pub const CLEAN: &str = "Reference,Priority,Deadline,Tags,Customer,Note\n\
                     000123,high,2027-03-15 17:30,\"eu, big\",Müller,\"two\nlines\"\n\
                     000124,,,,Ørsted,\"say \"\"hi\"\"; ok\"\n";

pub(super) async fn import(scene: &Scene, options: &str, file: impl Into<Vec<u8>>) -> Reply {
    scene.admin.send_bytes(Method::POST, &format!("/queues/q/import?{options}"), file.into()).await
}

async fn previewed(scene: &Scene, options: &str, file: impl Into<Vec<u8>>) -> Value {
    let report = import(scene, &format!("preview=true&{options}"), file).await.ok();
    assert_eq!(report["problems"], json!([]));
    report["sample"].as_array().unwrap().iter().map(|row| row["item"].clone()).collect()
}

async fn data(scene: &Scene, options: &str, file: impl Into<Vec<u8>>) -> Value {
    let items = previewed(scene, options, file).await;
    items.as_array().unwrap().iter().map(|item| item["data"].clone()).collect()
}

async fn refusal(scene: &Scene, options: &str, file: impl Into<Vec<u8>>) -> String {
    import(scene, options, file).await.refused("invalid")["detail"].as_str().unwrap().to_owned()
}

pub fn workbook(title: bool) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let (sheet, top) = (workbook.add_worksheet(), if title { 2 } else { 0 });
    sheet.write(0, 0, "Open invoices").unwrap();
    sheet
        .write_row(top, 0, ["Reference", "Priority", "Deadline", "Tags", "Customer", "Note"])
        .unwrap();
    sheet.write_row(top + 1, 0, ["000123", "", "", "eu, big", "Müller", "two\nlines"]).unwrap();
    sheet.write(top + 1, 1, 3).unwrap();
    let deadline = ExcelDateTime::parse_from_str("2027-03-15 17:30:00").unwrap();
    sheet
        .write_with_format(top + 1, 2, &deadline, &Format::new().set_num_format("dd/mm/yy hh:mm"))
        .unwrap();
    sheet.write_row(top + 2, 0, ["000124", "", "", "", "Ørsted", "say \"hi\"; ok"]).unwrap();
    workbook.add_worksheet();
    workbook.save_to_buffer().unwrap()
}

#[tokio::test]
async fn files_as_people_save_them_give_the_same_items() {
    let scene = Scene::new().await;
    scene.server.database.execute("UPDATE workspaces SET time_zone = 'Europe/Berlin'").await;
    let expected = json!([
        { "reference": "000123", "priority": 3, "deadline": "2027-03-15T16:30:00Z", "tags": ["eu", "big"], "data": { "Customer": "Müller", "Note": "two\nlines" } },
        { "reference": "000124", "data": { "Customer": "Ørsted", "Note": "say \"hi\"; ok" } },
    ]);
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("eu{by}"), "eu,");
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let objects = [
        r#"{"reference": "000123", "PRIORITY": 3, "deadline": "2027-03-15T17:30", "tags": ["eu", "big"], "Customer": "Müller", "Note": "two\nlines"}"#,
        r#"{"reference": "000124", "deadline": null, "data": {"Customer": "Ørsted", "Note": "say \"hi\"; ok"}}"#,
    ];
    let files: [(&str, Vec<u8>); 14] = [
        ("clean", CLEAN.into()),
        ("no last line break", CLEAN.trim_end().into()),
        ("semicolons", separated(";").into()),
        ("Excel's Unicode text", utf16(&separated("\t"))),
        ("a byte-order mark", format!("\u{feff}{CLEAN}").into()),
        ("Windows line ends", CLEAN.replace("\n0", "\r\n0").into()),
        ("other letter case", CLEAN.replace("Reference,Priority", " REFERENCE ,priority").into()),
        (
            "empty rows",
            format!("\n{}\n,,,,,\n\n", CLEAN.replace("\n000124", "\n,,,,,\n\n000124")).into(),
        ),
        ("a title", format!("Open invoices,,,,,\nAs of,today\n{CLEAN}").into()),
        ("a separator line", format!("sep=;\n{}", separated(";")).into()),
        ("xlsx", workbook(false)),
        ("xlsx with a title", workbook(true)),
        ("JSON", format!("[{}]", objects.join(",\n")).into()),
        ("JSON Lines", utf16(&objects.join("\r\n\r\n"))),
    ];
    for (name, file) in files {
        assert_eq!(previewed(&scene, "", file).await, expected, "{name}");
    }
    assert_eq!(
        previewed(&scene, "", "```\nA, B\nTotal, y\n```\n").await[0]["data"],
        json!({ "A": "Total", "B": "y" })
    );
    let latin1: Vec<_> = CLEAN.chars().map(|letter| letter as u8).collect();
    assert_eq!(previewed(&scene, "encoding=windows-1252", latin1).await, expected);
    assert_eq!(scene.counts().await["new"], 0);
}

#[tokio::test]
async fn one_bad_row_imports_nothing_and_is_named() {
    let scene = Scene::new().await;
    let good = "x,2\n".repeat(2_500);
    let cases: [(Vec<u8>, &str); 12] = [
        (
            format!("Name,Priority\n{good}\ny,urgent\n").into(),
            "Row 2503, column Priority: “urgent” is not a priority",
        ),
        ("Name,Priority\r\n\"a\r\nb\",1\r\n\r\ny,urgent\r\n".into(), "Row 4, column Priority"),
        (
            "Name,Deadline\nx,01/02/2027\n".into(),
            "Row 2, column Deadline: “01/02/2027” is ambiguous",
        ),
        (b"Name,City\nx,Z\xfcrich\n".into(), "Row 2 is not UTF-8"),
        ("Name,Note\nx,\"open\ny,z\n".into(), "Row 2 opens a quote"),
        ("Name,Total\nx,1\ny,1,50\nz,2\n".into(), "Row 3, column 3: It has a value, but no name"),
        ("Name,Date,Amount\nx,today,1\nTotal:,,1\n".into(), "Row 3: It looks like a row of totals"),
        ("// Invoices\n{\"a\": 1, \"b\": 2}\n".into(), "Row 1: It is not valid JSON"),
        ("Name,Name\nx,y\n".into(), "names the column “Name” twice"),
        ("{\"a\": 1}\n{oops\n".into(), "Row 2: It is not valid JSON"),
        ("[{\"a\": 1},".into(), "not a JSON array"),
        (b"PK\x03\x04junk".into(), "cannot be read as a workbook"),
    ];
    for (file, cause) in cases {
        let problem = import(&scene, "", file).await.refused("invalid");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(scene.counts().await["new"], 0);
    let dated = previewed(&scene, "date_order=day_first", "Name,Deadline\nx,01/02/2027\n").await;
    assert_eq!(dated[0]["deadline"], "2027-02-01T00:00:00Z");
}

#[tokio::test]
async fn duplicates_are_skipped_and_a_preview_counts_as_the_import_will() {
    let scene = Scene::with(json!({ "unique_references": true, "schema": { "properties": { "Name": { "minLength": 1 } } } })).await;
    scene.add(json!({ "reference": "7" })).await;
    let rows: String = (0..5_000).map(|n| format!("{},x\n", n % 4_500)).collect();
    let file = format!("Reference,Name\n{rows}a,\n");
    let counts = |report: Value| {
        ["added", "duplicates", "invalid"].map(|count| report[count].as_u64().unwrap())
    };
    assert_eq!(counts(import(&scene, "preview=true", file.clone()).await.ok()), [4_499, 501, 1]);
    import(&scene, "", file.clone()).await.refused("invalid");
    for _ in 0..2 {
        let reply = scene
            .admin
            .keyed("k")
            .send_bytes(Method::POST, "/queues/q/import?mode=each", file.clone())
            .await;
        assert_eq!(counts(reply.ok()), [4_499, 501, 1]);
    }
    assert_eq!(scene.counts().await["new"], 4_500);
}
