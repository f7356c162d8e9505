//! `muster item import`. The server reads the file, as it does for the console.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use muster_client::path;
use muster_model::Error;
use muster_model::items::BulkMode;
use muster_model::transfer::{
    DateOrder, DecimalMark, ImportFormat, ImportOptions, Imported, RowChoice, with_option_names,
};

use super::transfer::upload;
use crate::remote::output::{line, local_time, printable};
use crate::remote::session::Session;
use crate::values;

#[derive(Args)]
pub struct Import {
    queue: String,
    /// Or - for standard input
    file: PathBuf,
    /// Add nothing, and count the new, duplicate and invalid rows
    #[arg(long)]
    preview: bool,
    /// Add the valid rows although others are invalid
    #[arg(long)]
    skip_invalid: bool,
    /// [default: told from the file's content]
    #[arg(long, value_parser = values::word::<ImportFormat>())]
    format: Option<ImportFormat>,
    /// How to read a date such as 01/02/2030
    #[arg(long, value_parser = values::word::<DateOrder>())]
    date_order: Option<DateOrder>,
    /// How to read a number such as 1,234
    #[arg(long, value_parser = values::word::<DecimalMark>())]
    decimal: Option<DecimalMark>,
    /// comma, semicolon, tab, pipe, the character itself, or none for one column
    #[arg(long)]
    separator: Option<String>,
    /// Such as windows-1252, for text that is neither UTF-8 nor marked as UTF-16
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The row that names the columns, counted from 1
    #[arg(long, value_name = "N")]
    header_row: Option<u64>,
    /// The worksheet, if several have content
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What to do with rows that the sheet hides, as a filter does
    #[arg(long, value_parser = values::word::<RowChoice>())]
    hidden_rows: Option<RowChoice>,
    /// What to do with rows that look like totals, notes, units or a second header
    #[arg(long, value_parser = values::word::<RowChoice>())]
    doubtful_rows: Option<RowChoice>,
    /// The column that sets the reference, or - for none
    #[arg(long, value_name = "NAME")]
    reference_column: Option<String>,
    /// Likewise for the priority
    #[arg(long, value_name = "NAME")]
    priority_column: Option<String>,
    /// Likewise for the deadline
    #[arg(long, value_name = "NAME")]
    deadline_column: Option<String>,
    /// Likewise for the time before which no robot gets the item
    #[arg(long, value_name = "NAME")]
    postpone_column: Option<String>,
    /// Likewise for the tags
    #[arg(long, value_name = "NAME")]
    tags_column: Option<String>,
    /// Likewise for the attempts allowed
    #[arg(long, value_name = "NAME")]
    max_attempts_column: Option<String>,
}

impl Import {
    pub async fn run(self, session: &Session) -> Result<()> {
        let options = ImportOptions {
            format: self.format,
            preview: self.preview,
            mode: if self.skip_invalid { BulkMode::Each } else { BulkMode::AllOrNothing },
            date_order: self.date_order,
            decimal: self.decimal,
            encoding: self.encoding,
            separator: self.separator,
            header_row: self.header_row,
            sheet: self.sheet,
            hidden_rows: self.hidden_rows,
            doubtful_rows: self.doubtful_rows,
            reference_column: self.reference_column,
            priority_column: self.priority_column,
            deadline_column: self.deadline_column,
            postpone_column: self.postpone_column,
            tags_column: self.tags_column,
            max_attempts_column: self.max_attempts_column,
            queue_id: None,
        };
        let request = session.client.post(path!["queues", self.queue, "import"]).query(&options);
        let imported: Imported = upload(request, &self.file).await.map_err(|mut failure| {
            if let Some(refusal) = failure.downcast_mut::<Error>() {
                refusal.detail = with_flags(&refusal.detail);
            }
            failure
        })?;
        if session.output.is_for_scripts() {
            return session.output.object(&imported);
        }
        for note in notes(&imported) {
            eprintln!("{}", printable(&note));
        }
        let Imported { added, duplicates, invalid, .. } = imported;
        let verb = if self.preview { "New" } else { "Added" };
        line(format_args!("{verb}: {added}. Duplicates: {duplicates}. Invalid: {invalid}."))
    }
}

fn with_flags(message: &str) -> String {
    let command = Import::augment_args(clap::Command::new("import"));
    with_option_names(message, |option| {
        let argument = command.get_arguments().find(|argument| argument.get_id() == option)?;
        Some(format!("--{}", argument.get_long()?))
    })
}

/// All that the counts do not say.
fn notes(imported: &Imported) -> Vec<String> {
    let columns = imported.columns.iter().map(|column| {
        let fields = column.fields.iter().map(|field| format!("sets {field}"));
        let uses = Vec::from_iter(fields.chain(column.types.iter().map(ToString::to_string)));
        format!(
            "Column {}: {}.",
            column.name,
            if uses.is_empty() { "no values".to_owned() } else { uses.join(", ") }
        )
    });
    let passed_over = imported.passed_over.iter().map(|rows| {
        let noun = if rows.row == rows.last_row { "row" } else { "rows" };
        format!("Passed over {noun} {}: {}", rows.rows(), rows.cause)
    });
    let unlisted =
        (imported.unlisted() > 0).then(|| format!("Passed over {} more.", imported.unlisted()));
    let problems = imported.problems.iter().map(|problem| with_flags(&problem.to_string()));
    let earlier = imported.imported_before.iter().map(|earlier| {
        format!("This file was imported before, by {} on {}.", earlier.by, local_time(earlier.at))
    });
    let notes = columns.chain(passed_over).chain(unlisted).chain(problems).chain(earlier);
    notes.chain(imported.remarks.iter().cloned()).collect()
}
