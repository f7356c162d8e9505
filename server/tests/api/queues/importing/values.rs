//! What the cells become.

use super::*;

#[tokio::test]
async fn a_column_settles_its_own_dates_however_far_down_the_evidence_is() {
    let scene = Scene::new().await;
    let rows = "x;03/04/2027;03/04/2027\n".repeat(5_000);
    let items =
        previewed(&scene, "", format!("Name;Deadline;Postpone\n{rows}y;28/04/2027;04/28/2027\n"))
            .await;
    assert_eq!(
        [&items[0]["deadline"], &items[0]["not_before"]],
        ["2027-04-03T00:00:00Z", "2027-03-04T00:00:00Z"]
    );
    let json = r#"[{"n": 1, "deadline": "03/04/2027"}, {"n": 2, "deadline": "28/04/2027"}]"#;
    assert_eq!(previewed(&scene, "", json).await[0]["deadline"], "2027-04-03T00:00:00Z");
    let torn =
        refusal(&scene, "", "Name,Deadline\nx,28/04/2027\ny,04/28/2027\nz,03/04/2027\n").await;
    assert!(
        torn.starts_with("Row 4") && torn.contains("3 April or 4 March. Set `date_order`"),
        "{torn}"
    );
    let uipath = previewed(&scene, "", "Name,Deadline\nx,2031 07 09 08:05\n").await;
    assert_eq!(uipath[0]["deadline"], "2031-07-09T08:05:00Z");
}

fn typed_queue() -> Value {
    json!({ "schema": {
        "$defs": { "money": { "type": "number" } },
        "properties": {
            "Code": { "type": "string" },
            "Net": { "$ref": "#/$defs/money" },
            "Count": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
            "Paid": { "type": "boolean" },
            "Due": { "type": "string", "format": "date" },
            "At": { "type": "string", "format": "date-time" },
        },
    }})
}

#[tokio::test]
async fn with_a_schema_a_sheet_gives_the_same_items_as_csv_and_as_xlsx() {
    let scene = Scene::with(typed_queue()).await;
    scene.server.database.execute("UPDATE workspaces SET time_zone = 'Europe/Berlin'").await;
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let date = |text| ExcelDateTime::parse_from_str(text).unwrap();
    let as_date = Format::new().set_num_format("dd/mm/yyyy hh:mm");
    sheet.write_row(0, 0, ["Code", "Net", "Count", "Paid", "Due", "At"]).unwrap();
    sheet.write_row(1, 0, [77.0, 1234.5, 3.0]).unwrap().write(1, 3, true).unwrap();
    sheet.write_with_format(1, 4, date("2027-03-25"), &as_date).unwrap();
    sheet.write_with_format(1, 5, date("2027-03-25 17:30:00"), &as_date).unwrap();
    sheet.write_row(2, 0, [78.0, 2000.0]).unwrap().write(2, 3, false).unwrap();
    sheet.write_with_format(2, 4, date("2027-02-01"), &as_date).unwrap();
    let expected = json!([
        { "Code": "77", "Net": 1234.5, "Count": 3, "Paid": true, "Due": "2027-03-25", "At": "2027-03-25T16:30:00Z" },
        { "Code": "78", "Net": 2000, "Count": null, "Paid": false, "Due": "2027-02-01" },
    ]);
    let english = "Code,Net,Count,Paid,Due,At\n77,\"$1,234.50\",3,TRUE,3/25/2027,3/25/2027 5:30 PM\n78,\"$2,000\",,FALSE,2/1/2027,\n";
    let german = "CODE;net;Count;Paid;Due;At\n77;1.234,50 €;3,00;WAHR;25.03.2027;25.03.2027 17:30\n78;2.000 €;;FALSCH;01.02.2027;\n";
    for file in [workbook.save_to_buffer().unwrap(), english.into(), german.into()] {
        assert_eq!(data(&scene, "", file.clone()).await, expected);
        let columns = import(&scene, "preview=true", file).await.ok()["columns"].clone();
        let types = Vec::from_iter(
            columns.as_array().unwrap().iter().map(|column| column["types"].clone()),
        );
        assert_eq!(
            json!(types),
            json!([["text"], ["number"], ["number", "null"], ["boolean"], ["date"], ["date"]])
        );
    }
}

#[tokio::test]
async fn a_value_that_could_be_misread_is_refused() {
    let scene = Scene::with(typed_queue()).await;
    for (file, cause) in [
        (
            "Code;Net\na;1,234\nb;5\n",
            "Row 2, column Net: “1,234” is ambiguous: it could be 1234 or 1.234. Set `decimal`",
        ),
        ("Code;Net\na;1.5\nb;2,5\nc;1.234\n", "Row 4, column Net: “1.234” is ambiguous"),
        ("Code;Net\na;$5\nb;6 €\n", "Row 3, column Net: “6 €” is not in $"),
        ("Code;Net\na;5\nb;6 kg\n", "“6 kg” is not a number"),
        ("Code;Paid\na;maybe\n", "“maybe” is not true or false"),
        ("Code;Due\na;2027-03-25 17:30\n", "has a time of day"),
        ("Reference;Net\n1,23457E+15;5\n", "a spreadsheet has rounded"),
    ] {
        let detail = refusal(&scene, "", file).await;
        assert!(detail.contains(cause), "{file}: {detail}");
    }
    assert_eq!(data(&scene, "decimal=comma", "Code;Net\na;1,234\n").await[0]["Net"], 1.234);
}

#[tokio::test]
async fn robocorps_work_items_import_as_their_payloads() {
    let scene = Scene::new().await;
    let file = r#"[{"payload": {"Order": "B-7", "priority": "x"}, "files": {"a.pdf": "a.pdf"}}, {"payload": {"Order": "B-8"}}]"#;
    assert_eq!(
        previewed(&scene, "reference_column=Order", file).await,
        json!([{ "reference": "B-7", "data": { "Order": "B-7", "priority": "x" } }, { "reference": "B-8", "data": { "Order": "B-8" } }])
    );
    assert!(
        import(&scene, "", file).await.ok()["remarks"][0].as_str().unwrap().contains("name files")
    );
    assert_eq!(
        data(&scene, "", r#"[{"payload": 5, "n": 1}]"#).await,
        json!([{ "payload": 5, "n": 1 }])
    );
}
