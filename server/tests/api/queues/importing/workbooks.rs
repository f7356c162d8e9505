//! Workbooks give what a person sees in them.

use rust_xlsxwriter::Formula;

use super::*;
use crate::operating::hostile::altered_workbook;

macro_rules! samples {
    ($($name:literal),*) => { [$(($name, &include_bytes!(concat!("samples/", $name))[..])),*] };
}

#[tokio::test]
async fn every_format_of_one_workbook_gives_the_same_items() {
    let scene = Scene::new().await;
    let item = |reference, vendor, zip, net: Value, gross, due, paid, note| {
        let data = json!({ "Vendor": vendor, "Zip": zip, "Net": net, "Gross": gross, "Due": due, "Paid": paid, "Note": note });
        json!({ "reference": reference, "data": data })
    };
    let expected = json!([
        item(
            "000123",
            "Acme",
            "01067",
            json!(100.5),
            120.6,
            "2027-03-25",
            true,
            "two  spaces &\nlines"
        ),
        item("1234567890123", "Acme", "10115", json!(0.1), 0.3, "2027-02-01T17:30:00", false, ""),
        item("000126", "Ørsted", "80331", json!(-2), -2.4, "09:15:00", false, "請求書"),
    ]);
    for (name, file) in
        samples!["invoices.xlsx", "invoices.xlsm", "invoices.xls", "invoices.xlsb", "invoices.ods"]
    {
        let hidden = refusal(&scene, "", file).await;
        assert!(
            hidden.starts_with("Row 6 is hidden") && hidden.contains("`hidden_rows`"),
            "{name}: {hidden}"
        );
        let total = refusal(&scene, "hidden_rows=skip", file).await;
        assert!(total.starts_with("Row 8: It looks like a row of totals"), "{name}: {total}");
        let options = "hidden_rows=skip&doubtful_rows=skip";
        assert_eq!(previewed(&scene, options, file).await, expected, "{name}");
        let passed_over = import(&scene, options, file).await.ok()["passed_over"].clone();
        let rows =
            Vec::from_iter(passed_over.as_array().unwrap().iter().map(|rows| rows["row"].clone()));
        assert_eq!(rows, [1, 6, 8], "{name}");
        let with_hidden = refusal(&scene, "hidden_rows=import", file).await;
        assert!(with_hidden.starts_with("Row 8:"), "{name}: {with_hidden}");
        let all = previewed(&scene, "hidden_rows=import&doubtful_rows=skip", file).await;
        assert_eq!(all[2]["reference"], "000125", "{name}");
        assert_eq!(data(&scene, "sheet=lists", file).await, json!([{ "Code": "x" }]), "{name}");
    }
}

fn with_rows(rows: &str) -> Vec<u8> {
    altered_workbook(|name, content| match name {
        "xl/worksheets/sheet1.xml" => {
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>").into()
        }
        _ => content,
    })
}

#[tokio::test]
async fn no_whole_number_is_rounded() {
    let scene = Scene::with(json!({ "unique_references": true })).await;
    let numbers =
        ["4000123412341234", "4000123412341235", "89490200001234567891", "89490200001234567892"];
    let rows =
        String::from_iter(numbers.map(|number| format!("<row><c><v>{number}</v></c></row>")));
    let file =
        with_rows(&format!("<row><c t=\"inlineStr\"><is><t>Reference</t></is></c></row>{rows}"));
    assert_eq!(
        previewed(&scene, "", file.clone()).await,
        json!(numbers.map(|number| json!({ "reference": number, "data": {} })))
    );
    assert_eq!(import(&scene, "", file).await.ok()["added"], 4);
}

#[tokio::test]
async fn a_formula_that_was_never_calculated_is_refused_by_its_cell() {
    let scene = Scene::new().await;
    let header = "<row><c t=\"str\"><v>Net</v></c><c t=\"str\"><v>Gross</v></c></row>";
    let empty = with_rows(&format!("{header}<row><c><v>100</v></c><c><f>A2*1.2</f><v/></c></row>"));
    // This library stores 0 as the value of a formula.
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["Net", "Gross"]).unwrap();
    sheet.write(1, 0, 100).unwrap().write(1, 1, Formula::new("=A2*1.2")).unwrap();
    let [(_, old)] = samples!["uncalculated.xls"];
    for file in [empty, workbook.save_to_buffer().unwrap(), old.into()] {
        let detail = refusal(&scene, "", file).await;
        assert!(
            detail.starts_with(
                "Row 2, column Gross: The cell B2 holds a formula without a stored value"
            ),
            "{detail}"
        );
    }
}

#[tokio::test]
async fn a_record_that_is_two_rows_high_is_one_item() {
    let scene = Scene::new().await;
    let (mut workbook, plain) = (Workbook::new(), Format::new());
    let sheet = workbook.add_worksheet();
    sheet
        .merge_range(0, 0, 1, 0, "Order", &plain)
        .unwrap()
        .merge_range(0, 1, 0, 2, "Amount", &plain)
        .unwrap();
    sheet.write_row(1, 1, ["Net", "Tax"]).unwrap();
    sheet.merge_range(2, 0, 3, 0, "B-7", &plain).unwrap().write_row(2, 1, [20, 4]).unwrap();
    sheet.write(4, 0, "B-8").unwrap().merge_range(4, 1, 4, 2, "waived", &plain).unwrap();
    assert_eq!(
        data(&scene, "", workbook.save_to_buffer().unwrap()).await,
        json!([{ "Order": "B-7", "Net": 20, "Tax": 4 }, { "Order": "B-8", "Net": "waived", "Tax": "" }])
    );
}
