//! The dialog that imports a file. It previews the file again at each change of an option.

use muster_model::items::BulkMode;
use muster_model::transfer::{Imported, Mapping};
use muster_model::{Error, QueueId};

use super::options::{self, OPTIONS, field_of_option, field_title, in_words};
use super::{address, preview};
use crate::calls::Failure;
use crate::pages::prelude::*;
use crate::pages::queues::card::served_queue;

/// Each preview sends the whole file, so it waits for a pause in the typing.
const PAUSE: std::time::Duration = std::time::Duration::from_millis(300);
const ACCEPTED: &str = ".csv,.tsv,.txt,.xlsx,.xlsm,.xlsb,.xls,.ods,.json,.jsonl,.ndjson";

type Target = (QueueId, String);

server_functions! { |engine, caller|
    "import_mapping" fn import_mapping(name: String) -> Mapping { engine.import_mapping(caller, &name).await? }
}

pub fn import(queue: Target) {
    act(async move {
        let mapping = import_mapping(queue.1.clone()).await?;
        let values = mapping.into_iter().map(|(field, column)| (field.option(), column)).collect();
        let previewed = queue.clone();
        let dialog = Dialog::new("Import items").wide().values(values);
        dialog.content(move |form| fields(form, previewed.clone())).ask("Import", queue, carry_out);
        Ok(())
    });
}

async fn carry_out(queue: Target, form: Form) -> Outcome {
    let mode = if form.flag("skip_invalid") { BulkMode::Each } else { BulkMode::AllOrNothing };
    let imported =
        send(form, &queue, ("mode", &mode.to_string())).await.map_err(|Failure(error)| {
            // The option's own field may not be on show.
            let field = error.field.clone().filter(|field| field == "file" || error.is_outdated());
            Failure(Error { detail: in_words(&error.detail), field, ..error })
        })?;
    let left_out = [
        (imported.duplicates, "duplicate"),
        (imported.invalid, "invalid row"),
        (imported.skipped, "other row"),
    ];
    let left_out = Vec::from_iter(
        left_out.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)),
    );
    let skipped = match &left_out[..] {
        [] => String::new(),
        [only] => format!(" Skipped {only}."),
        [others @ .., last] => format!(" Skipped {} and {last}.", others.join(", ")),
    };
    let outcome = format!("Imported {}.{skipped}", counted(imported.added, "item"));
    if imported.passed_over.is_empty() && imported.remarks.is_empty() {
        announce(outcome);
    } else {
        Dialog::new("The file is imported")
            .says(outcome)
            .warns(imported.remarks.clone())
            .content(move |_| preview::passed_over(&imported))
            .open();
    }
    Ok(())
}

async fn send(form: Form, (id, name): &Target, (option, value): (&str, &str)) -> Outcome<Imported> {
    let chosen = untrack(|| options::query(form));
    let first = Query::default().adding(option, value).adding("queue_id", &id.to_string());
    let query = chosen.pairs().iter().fold(first, |query, (name, value)| query.adding(name, value));
    let file = form.file("file")?;
    // The queue may have been renamed since the dialog opened.
    let name = served_queue(name.clone(), Some(*id)).await?.queue.name;
    form.upload("POST", &address(&name, "import", &query), &file).await
}

/// What the previews of the chosen file have brought to light.
#[derive(Clone, Copy, Default)]
struct Known {
    preview: RwSignal<Option<Outcome<Imported>>>,
    /// The options that a refusal has named.
    needs: RwSignal<Vec<&'static str>>,
    /// They outlast a preview, so that a list is not replaced while a person is using it.
    columns: RwSignal<Vec<String>>,
    warnings: RwSignal<Vec<String>>,
}

impl Known {
    fn learn(self, form: Form, answer: Outcome<Imported>) {
        let messages = match &answer {
            Ok(found) => {
                self.columns.set(found.columns.iter().map(|column| column.name.clone()).collect());
                found.problems.iter().map(|problem| problem.cause.as_str()).collect()
            }
            Err(Failure(error)) => match error.field.as_deref().and_then(field_of_option) {
                // The column was chosen for another file. Without it, the preview runs again.
                Some(field) => {
                    let (column, title) =
                        (untrack(|| form.get(&field.option())), field_title(field));
                    let warning = format!(
                        "This file has no column “{column}”, which was chosen for {title}. Check that choice."
                    );
                    self.warnings.update(|warnings| warnings.push(warning));
                    return form.set(&field.option(), "");
                }
                None => vec![error.detail.as_str()],
            },
        };
        let is_named =
            |name: &&str| messages.iter().any(|message| message.contains(&format!("`{name}`")));
        let named = OPTIONS.map(|(name, _)| name).into_iter().filter(is_named);
        self.needs.update(|needs| {
            needs.extend(named);
            needs.sort_unstable();
            needs.dedup();
        });
        self.preview.set(Some(answer));
    }
}

fn fields(form: Form, queue: Target) -> AnyView {
    let known = Known::default();
    let file = Memo::new(move |_| form.optional("file"));
    // What settled one file could misread the next.
    Effect::new(move |earlier: Option<Option<String>>| {
        if earlier.flatten().is_some() {
            OPTIONS
                .iter()
                .map(|(name, _)| *name)
                .chain(["skip_invalid"])
                .for_each(|name| form.set(name, ""));
        }
        file.get()
    });
    let asked = Memo::new(move |_| (file.get(), options::query(form)));
    Effect::new(move || {
        let (this, queue) = (asked.get(), queue.clone());
        let is_latest =
            move || this.0.is_some() && asked.try_get_untracked().as_ref() == Some(&this);
        known.preview.set(None);
        leptos::task::spawn_local(async move {
            crate::live::sleep(PAUSE).await;
            if is_latest() {
                let answer = send(form, &queue, ("preview", "true")).await;
                if is_latest() {
                    known.learn(form, answer);
                }
            }
        });
    });
    let found = move || known.preview.get().and_then(Result::ok);
    let columns = Memo::new(move |_| known.columns.get());
    let mapping = move || {
        let columns = Some(columns.get()).filter(|columns| !columns.is_empty());
        columns.map(|columns| untrack(|| options::mapping(form, columns)))
    };
    let warnings = move || {
        parts(known.warnings.get().into_iter().map(|text| paragraph("alert warning", text)))
    };
    let hint = "CSV, a workbook or JSON. Columns named Reference, Priority, Deadline, Postpone and Tags set \
                those fields, unless you choose others. The rest become data.";
    parts([
        form.field("file", "File").hint(hint).file(ACCEPTED),
        form.progress(),
        alert(Signal::derive(move || Some(in_words(&known.preview.get()?.err()?.0.detail)))),
        options::fields(form, known.needs),
        warnings.into_any(),
        mapping.into_any(),
        (move || found().map(|found| untrack(|| preview::findings(found)))).into_any(),
        only_if(
            move || found().is_some_and(|found| found.invalid > 0),
            move || {
                form.field("skip_invalid", "Skip the invalid rows")
                    .hint("Otherwise one invalid row imports nothing.")
                    .check()
            },
        ),
    ])
}
