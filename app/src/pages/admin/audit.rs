//! The audit log.

use std::collections::BTreeSet;

use muster_model::Json;
use muster_model::people::AuditEntry;

use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "audit_log" fn audit_log(query: Query) -> Page<AuditEntry> {
        let Paging { limit, cursor } = query.paging();
        engine.audit_log(caller, muster_model::people::AuditQuery { search: query.text("search"), limit, cursor }).await?
    }
}

pub fn tab() -> AnyView {
    live(audit_log, |data| {
        let address = use_address();
        let row = |entry: &AuditEntry| {
            let changes = changes(entry);
            let topic = |[field, ..]: &[String; 3]| {
                field.split('.').next().unwrap_or_default().replace('_', " ")
            };
            let gist = Vec::from_iter(BTreeSet::from_iter(changes.iter().map(topic))).join(", ");
            let edited = entry.before.is_some() && entry.after.is_some();
            row![entry.id;
                [moment(entry.at)], [text(&entry.actor)], [text(sentence(&entry.action))],
                [stack([text(&entry.subject).strong(), muted(gist).when(edited), entry.reason.as_ref().map_or(Bit::Nothing, muted)])],
                [button("Details", on(entry, details)).when(!changes.is_empty())],
            ]
        };
        parts([
            arranged("filters", [search("search", "Search the log")]),
            Table::new(
                "Audit log",
                &[column("When"), column("Who"), column("Action"), wide("Subject"), ACTIONS],
            )
            .empty(
                "Nothing has changed yet",
                "Every change that a person or a service account makes will be here.",
            )
            .filtered(move || !address.value("search").is_empty())
            .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

/// Each field that differs, with its value before and after.
fn changes(entry: &AuditEntry) -> Vec<[String; 3]> {
    let fields = |json: &Option<Json>| json.as_ref().map(fields_of).unwrap_or_default();
    let (before, after) = (fields(&entry.before), fields(&entry.after));
    let value = |side: &[(String, String)], name: &str| {
        side.iter()
            .find(|(field, _)| field == name)
            .map(|(_, value)| value.clone())
            .unwrap_or_default()
    };
    let names: BTreeSet<_> = before.iter().chain(&after).map(|(name, _)| name).collect();
    let changes =
        names.into_iter().map(|name| [name.clone(), value(&before, name), value(&after, name)]);
    changes.filter(|[name, before, after]| before != after && name != "revision").collect()
}

fn details(entry: AuditEntry) {
    let row = |[field, before, after]: [String; 3]| row![field; [code(&field)], [text(before)], [text(after)]];
    let table = Table::new("Changes", &[column("Field"), column("Before"), column("After")]);
    Dialog::new(format!("{}: {}", sentence(&entry.action), entry.subject))
        .listing(table, changes(&entry).into_iter().map(row).collect())
        .open();
}
