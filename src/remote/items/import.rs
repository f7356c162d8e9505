//! `muster item import`. The server reads the file, as it does for the console.

use std::path::PathBuf;

use anyhow::Result;
use muster_client::path;
use muster_model::items::BulkMode;
use muster_model::transfer::{DateOrder, ImportFormat, ImportOptions, Imported};

use super::transfer::upload;
use crate::remote::output::{line, printable};
use crate::remote::session::Session;
use crate::values;

#[derive(clap::Args)]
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
    /// Such as windows-1252, for text that is neither UTF-8 nor marked as UTF-16
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The row that names the columns, counted from 1
    #[arg(long, value_name = "N")]
    header_row: Option<u64>,
    /// The worksheet, if several have content
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl Import {
    pub async fn run(self, session: &Session) -> Result<()> {
        let Self { preview, format, date_order, encoding, header_row, sheet, .. } = self;
        let mode = if self.skip_invalid { BulkMode::Each } else { BulkMode::AllOrNothing };
        let options =
            ImportOptions { format, preview, mode, date_order, encoding, header_row, sheet };
        let request = session.client.post(path!["queues", self.queue, "import"]).query(&options);
        let imported: Imported = upload(request, &self.file).await?;
        if session.output.is_for_scripts() {
            return session.output.object(&imported);
        }
        for problem in &imported.problems {
            eprintln!("{}", printable(&problem.to_string()));
        }
        let Imported { added, duplicates, invalid, .. } = imported;
        let verb = if preview { "New" } else { "Added" };
        line(format_args!("{verb}: {added}. Duplicates: {duplicates}. Invalid: {invalid}."))
    }
}
