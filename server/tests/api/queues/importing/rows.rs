//! Which rows become items.

use super::*;

#[tokio::test]
async fn the_separator_is_chosen_on_evidence() {
    let scene = Scene::new().await;
    let cases = [
        ("Fee\n4,20\n7\n9,95\n", json!([{ "Fee": "4,20" }, { "Fee": "7" }, { "Fee": "9,95" }])),
        ("Fee\n4,20\n", json!([{ "Fee": "4,20" }])),
        (
            "Name\nAcme\nBolt, Inc\nCore\n",
            json!([{ "Name": "Acme" }, { "Name": "Bolt, Inc" }, { "Name": "Core" }]),
        ),
        ("Kunde;Preis, netto\nAcme;4,20\n", json!([{ "Kunde": "Acme", "Preis, netto": "4,20" }])),
        (
            "Net;Tax\n4,20;0,80\n1,00;0,19\n",
            json!([{ "Net": "4,20", "Tax": "0,80" }, { "Net": "1,00", "Tax": "0,19" }]),
        ),
        (
            "Name,Roles\nAcme,a;b\nBolt,c;d\n",
            json!([{ "Name": "Acme", "Roles": "a;b" }, { "Name": "Bolt", "Roles": "c;d" }]),
        ),
        (
            "Id,Text\n1,\"a;b\nc;d\ne;f\ng;h\ni;j\"\n",
            json!([{ "Id": "1", "Text": "a;b\nc;d\ne;f\ng;h\ni;j" }]),
        ),
        ("Report, March\nName;Fee\nAcme;4,20\n", json!([{ "Name": "Acme", "Fee": "4,20" }])),
        ("Fees\nName,Fee\nAcme,4\n", json!([{ "Name": "Acme", "Fee": "4" }])),
        (
            "Id, \"Name\", City\nB-7, \"Bolt, Inc\" , Ulm\n",
            json!([{ "Id": "B-7", "Name": "Bolt, Inc", "City": "Ulm" }]),
        ),
        ("[Id]|[Name]\r7|Acme\r", json!([{ "[Id]": "7", "[Name]": "Acme" }])),
        ("sep=;\nName\nBolt, Inc\n", json!([{ "Name": "Bolt, Inc" }])),
    ];
    for (file, expected) in cases {
        assert_eq!(data(&scene, "", file).await, expected, "{file}");
    }
    let undecided = [
        (
            "Name\nAcme, Bonn\nBolt, Ulm\n",
            "or be one value",
            "none",
            json!({ "Name": "Acme, Bonn" }),
        ),
        ("Fee, EUR\n4,20\n", "or be one value", "none", json!({ "Fee, EUR": "4,20" })),
        (
            "a,b;c\nd,e;f\n",
            "each comma or at each semicolon",
            "%3B",
            json!({ "a,b": "d,e", "c": "f" }),
        ),
    ];
    for (file, readings, separator, first) in undecided {
        let detail = refusal(&scene, "", file).await;
        assert!(detail.contains(readings) && detail.contains("`separator`"), "{detail}");
        assert_eq!(data(&scene, &format!("separator={separator}"), file).await[0], first);
    }
}

#[tokio::test]
async fn rows_above_the_header_are_passed_over_only_on_evidence() {
    let scene = Scene::new().await;
    let table = "Order,Shop,Net,Tax\nB-7,Acme,20,4\n";
    for (above, last) in [
        ("Orders,,,\nWeek,12,shop,\n", 2),
        ("Account,4711\nPeriod,March\nCurrency,EUR\n\n", 3),
        ("Made,by,the,sales,team\n\n", 1),
    ] {
        let report = import(&scene, "preview=true", format!("{above}{table}")).await.ok();
        assert_eq!(report["sample"][0]["item"]["data"]["Order"], "B-7", "{above}");
        assert_eq!(
            report["passed_over"],
            json!([{ "row": 1, "last_row": last, "cause": "It is above the header." }])
        );
    }
    let refused = [
        (
            "Id;Shop\n7;Acme\n8;Acme\n\n9;Acme;late\n10;Bolt\n",
            "Row 5, column 3: It has a value, but no name",
        ),
        ("Name;City\nAcme;Ulm\n\nBolt;Ulm;late\n", "Row 4, column 3"),
        ("Name;City\nAcme;Ulm;new\nBolt;Ulm;late\n", "could be row 1 or row 2. Set `header_row`"),
        (
            "From,May,to,June\nOrder,Shop,Net,Tax\nB-7,Acme,20,4\n",
            "Row 2: It looks like a row of units or a second header",
        ),
        ("Shop,Sum\nAcme,20\nBolt,9\n\nOrder,Shop,Net\nB-7,Acme,20\n", "could be row 1 or row 5"),
        ("B-7,Acme,20\nB-8,Bolt,9\n", "may have no header"),
        (
            "Name,Note\nAcme,\"late\nBolt,fine\nCore,\"early\n",
            "Row 2 has a quote that is closed in the middle",
        ),
        (
            "Account,12345678\nCurrency,EUR\n\nShop,Net\nAcme,20\nBolt,9\n",
            "could be row 1 or row 4",
        ),
        ("MIME-Version: 1.0\nContent-Type: multipart/related\n", "HTML or XML"),
        ("Acme,DE02120300000000202051\nBolt,GB33BUKB20201555555555\n", "may have no header"),
        ("a@example.com\nb@example.org\n", "may have no header"),
        ("Orders to pay\n\nOrder\nB1\nB2\n", "could be row 1 or row 3"),
        ("<html><table><tr><td>1", "HTML or XML"),
    ];
    for (file, cause) in refused {
        let detail = refusal(&scene, "", file).await;
        assert!(detail.contains(cause), "{file}: {detail}");
    }
    assert_eq!(scene.counts().await["new"], 0);
}

#[tokio::test]
async fn totals_notes_and_units_are_refused_until_an_option_settles_them() {
    let scene = Scene::new().await;
    let top = "Order,Shop,Net\nB-7,Acme,20\nB-8,Bolt,9\n";
    let cases = [
        ("Order,Net\nB-7,20\nB-8,9\nTotal,29\n".to_owned(), 4, "totals"),
        ("Shop;Net\nAcme;1.000,50\nBolt;9,25\nSumme;1.009,75\n".to_owned(), 4, "totals"),
        ("Order,Net\nB-7,20\nB-8,9\nKokku,29\n".to_owned(), 4, "totals"),
        (format!("{top},,29\n"), 4, "totals"),
        ("Shop,Net\nAcme,20\nBolt,9\nTotal,99\n".to_owned(), 4, "totals"),
        (
            "Shop,Net\nAcme,20.00 EUR\nBolt,9.00 EUR\nCore,1.00 EUR\nPayable,30.00 EUR\n"
                .to_owned(),
            5,
            "totals",
        ),
        ("Shop,Debit,Credit\nAcme,20,\nBolt,,9\nNet total,,11\n".to_owned(), 4, "totals"),
        ("Kind,Id,Net\nD,71,20\nD,72,9\nD,73,4\nT,3,33\n".to_owned(), 5, "totals"),
        (
            "Shop,Order,Net\nAcme,P1,10\nBolt,P2,10\nCore,,20\nDash,P4,7\nTotal,,47\n".to_owned(),
            6,
            "totals",
        ),
        (
            "Shop,Order,Net\nAcme,B-1,10\nBolt,B-2,20\nTotal Energies,B-3,30\nTotal,,60\n"
                .to_owned(),
            5,
            "totals",
        ),
        (format!("{top}B-9,Core,1\nOpen items,EUR,30\n"), 5, "totals"),
        (format!("{top}Closing balance,,135\n"), 4, "a balance"),
        (
            "Day,Text,Net,Left\n2027-01-01,Opening balance,,100\n2027-01-02,Acme,-10,90\n"
                .to_owned(),
            2,
            "a balance",
        ),
        (format!("{top}Core Ltd,,\nB-9,Core,5\n"), 4, "a heading"),
        ("Order,Shop,Net\nAcme Ltd,,\nB-7,Acme,20\nB-8,Acme,9\n".to_owned(), 2, "a heading"),
        (format!("\u{feff}{top}\u{feff}\"Order\",Shop,Net\nB-9,Core,5\n"), 4, "repeats the header"),
        (format!("{top},Grand total,31\n"), 4, "totals"),
        (format!("{top}Bolt total,,29\nB-9,Core,5\n"), 4, "totals"),
        (format!("{top}\nPrinted on 4 January 2027\n"), 5, "a note"),
        (format!("{top}\nChecked by,Accounts,today\n"), 5, "a note"),
        (format!("{top}End of the report\n"), 4, "a note"),
        (format!("{top}Order,Shop,Net\nB-9,Core,5\n"), 4, "repeats the header"),
        ("Order,Area,Net\n,m2,EUR\nB-7,3,20\nB-8,4,9\n".to_owned(), 2, "units"),
        ("Order,Due\nAuftrag,Fällig\nB-7,2027-03-01\n".to_owned(), 2, "second header"),
    ];
    for (file, row, cause) in cases {
        let detail = refusal(&scene, "header_row=1", file.clone()).await;
        assert!(
            detail.starts_with(&format!("Row {row}:")) && detail.contains(cause),
            "{file}: {detail}"
        );
        assert!(detail.contains("`doubtful_rows`"));
        let all = file.lines().filter(|line| !line.is_empty()).count() - 1;
        let skipped = import(&scene, "doubtful_rows=skip", file.clone()).await.ok();
        assert_eq!(
            (&skipped["added"], &skipped["skipped"]),
            (&json!(all - 1), &json!(1)),
            "{file}"
        );
        assert_eq!(skipped["passed_over"][0]["row"], row);
        assert_eq!(import(&scene, "doubtful_rows=import", file).await.ok()["added"], all);
    }
}

#[tokio::test]
async fn rows_that_are_odd_in_only_one_way_are_items() {
    let scene = Scene::new().await;
    for file in [
        "Order,Net\nB-7,20\nB-8,9\nB-9,29\n",
        "Shop,Net\nAcme,20\nTotal,7\nBolt,9\nTotal Energies,4\n",
        "Order,Shop,Net\nB-7,Acme,20\nB-8,Bolt,9\n,,30\n",
        "Order,Shop,Net\nB-7,Acme,20\n\nB-8,,\n",
        "Order,Shop,Net\r\r\nB-7,Acme,20\r\r\nB-8,Bolt,\r\r\n",
        "Id,Name\n1,Acme\n2,Bolt\n3,\n",
        "Order,Net\nB-7,open\nB-8,9\nB-9,4\n",
        "Shop,Net\nAcme,n/a\nBolt,9\n",
        "Shop,Net\nAcme,100 DR\nBolt,9\n",
        "Shop,Net\nAcme,$-\nBolt,$9\n",
        "Order,Shop,Note\nB-7,Acme,late\nB-8,Bolt\nB-9,Core\n",
        "Shop,2026,2027\nAcme,20,9\n",
        "col1,col2\nval1,val2\n",
        "Name,Kind\nAcme,Priority\nBolt,Standard\n",
        "Name,Priority\nAcme,high\nBolt,2\nCore,1\n",
    ] {
        let report = import(&scene, "", file).await.ok();
        let all = file.lines().filter(|line| !line.trim().is_empty()).count() - 1;
        assert_eq!((&report["added"], &report["passed_over"]), (&json!(all), &json!([])), "{file}");
    }
}

#[tokio::test]
async fn a_file_whose_other_rows_are_in_doubt_is_refused_even_when_told_to_skip() {
    let scene = Scene::new().await;
    let top = "Order,Shop,Net,Tax\nB-7,Acme,20,4\n";
    for (file, cause) in [
        (
            "Labels,Sum\nAcme,30\nA1,10\nA2,20\nBolt,5\nB1,5\nGrand Total,35\n".to_owned(),
            "Row 7: The rows above add up to a multiple",
        ),
        (
            "Order,Net\nB-7,20\nB-8,9\n\nCredit note,Refund\nC-1,5\n".to_owned(),
            "Row 5: It looks like the header of a second table",
        ),
        (format!("{top}B-8,Bolt,9"), "Row 3 has too few cells and no line break"),
        (format!("{top}B-8,Bolt\nLtd,9,1\n"), "Row 4 and the row above it together"),
        (format!("{top}B-8,\",9,1\nB-9,\",5,1\n"), "Row 3 has quotes around lines"),
    ] {
        let detail = refusal(&scene, "doubtful_rows=skip&mode=each", file.clone()).await;
        assert!(detail.starts_with(cause), "{file}: {detail}");
        assert_eq!(
            import(&scene, "doubtful_rows=import&preview=true", file).await.ok()["invalid"],
            0
        );
    }
    assert_eq!(scene.counts().await["new"], 0);
    let taxed = "Item,Qty,Sum\nA,1,100\nB,2,250\nC,4,50\n,Net,400\n,VAT 19%,76\n,Gross,476\n";
    assert_eq!(import(&scene, "doubtful_rows=skip", taxed).await.ok()["added"], 3);
    assert_eq!(data(&scene, "", "Zip,Net\n=\"01067\",5\n").await[0]["Zip"], "01067");
}
