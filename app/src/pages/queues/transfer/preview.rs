//! What an import would do.

use muster_model::transfer::{Column, Imported, PassedOver, SampleRow, ValueType};

use super::options::{field_title, in_words};
use crate::pages::prelude::*;

const PROBLEMS_SHOWN: usize = 20;

pub fn findings(found: Imported) -> AnyView {
    let counts =
        [("New", found.added), ("Duplicate", found.duplicates), ("Invalid", found.invalid)];
    let counts = Vec::from_iter(
        counts.into_iter().chain((found.skipped > 0).then_some(("Skipped", found.skipped))),
    );
    let earlier = found.imported_before.iter().map(|earlier| {
        let when = time_text(earlier.at, TimeStyle::Moment);
        format!("This file was imported before, by {} on {when}.", earlier.by)
    });
    let warnings =
        earlier.chain(found.remarks.clone()).map(|text| paragraph("alert warning", text));
    parts([
        parts(warnings),
        tiles(move || {
            counts.iter().map(|&(name, count)| (name, text(figure(count as i64)))).collect()
        }),
        rows(&found),
        passed_over(&found),
        columns(&found.columns),
    ])
}

fn rows(found: &Imported) -> AnyView {
    let problems = found.problems.iter().take(PROBLEMS_SHOWN).enumerate().map(|(index, problem)| {
        let cause = in_words(&problem.cause);
        let cause = problem.column.as_ref().map_or(cause.clone(), |column| format!("{column}: {cause}"));
        row![format!("problem {index}"); [text(problem.row)], [badge(Tone::Bad, "Invalid")], [], [text(cause)]]
    });
    let sample = found.sample.iter().map(|SampleRow { row, duplicate, item }| {
        let state =
            if *duplicate { badge(Tone::Warning, "Duplicate") } else { badge(Tone::Good, "New") };
        let times = [("Due", item.not_before), ("Deadline", item.deadline)];
        let times = times.into_iter().filter_map(|(name, at)| {
            Some(line([muted(name), moment(at?)]).class("words item-time"))
        });
        let data = stack([text(summary(&item.data))].into_iter().chain(times));
        row![row; [text(row)], [state], [or_dash(item.reference.as_ref().map(text))], [data]]
    });
    let table =
        Table::new("Preview", &[numbers("Row"), column("Is"), column("Reference"), wide("Data")])
            .empty("The file has no rows to import", "");
    let rows = Vec::from_iter(problems.chain(sample));
    let all = found.added + found.duplicates + found.invalid;
    let cut = muted(format!("Only {} of its {} are shown.", rows.len(), counted(all, "row")));
    let cut = cut.when((rows.len() as u64) < all);
    parts([arranged("short", [table.fixed(rows)]), cut.view()])
}

pub fn passed_over(found: &Imported) -> AnyView {
    if found.passed_over.is_empty() {
        return parts([]);
    }
    let row = |rows: &PassedOver| row![rows.row; [text(rows.rows())], [text(&rows.cause)]];
    let table = Table::new("Passed over", &[column("Rows passed over"), wide("Why")]);
    let cut = muted(format!("The list leaves out {} more.", counted(found.unlisted(), "row")));
    parts([
        arranged("short", [table.fixed(found.passed_over.iter().map(row).collect())]),
        cut.when(found.unlisted() > 0).view(),
    ])
}

fn columns(columns: &[Column]) -> AnyView {
    if columns.is_empty() {
        return parts([]);
    }
    let type_title = |kind: &ValueType| match kind {
        ValueType::Boolean => "True or false".to_owned(),
        ValueType::Json => "List or object".to_owned(),
        kind => sentence(kind),
    };
    let joined = |words: Vec<String>| or_dash((!words.is_empty()).then(|| text(words.join(", "))));
    let row = |Column { name, fields, types }: &Column| {
        let (fields, types) =
            (fields.iter().copied().map(field_title), types.iter().map(type_title));
        row![name; [text(name)], [joined(fields.collect())], [joined(types.collect())]]
    };
    let table =
        Table::new("Columns", &[column("Column"), column("Sets"), wide("Type in the data")]);
    arranged("short", [table.fixed(columns.iter().map(row).collect())])
}
