//! Files: those that become items, those that items become, and those attached to one.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::HumanBytes;
use muster_client::path;
use muster_model::Json;
use muster_model::items::AttachedFile;
use muster_model::transfer::ExportFormat;

use super::Handle;
use super::find::Selection;
use super::import::Import;
use super::transfer::{download, upload};
use crate::remote::output::{Row, local_time};
use crate::remote::session::Session;
use crate::values;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Add an item for each row of a CSV or TSV file, a workbook, JSON or JSON Lines
    Import(Import),
    /// Write the matching items as CSV, xlsx or JSON Lines
    Export {
        /// [default: by the ending of --output, else csv]
        #[arg(long, value_parser = values::word::<ExportFormat>())]
        format: Option<ExportFormat>,
        /// [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        selection: Selection,
    },
    /// List an item's attached files
    Files { item: Handle },
    /// Attach a file to an item, replacing any of the same name
    Attach {
        item: Handle,
        /// Or - for standard input
        file: PathBuf,
        /// [default: the file's own]
        #[arg(long, required_if_eq("file", "-"))]
        name: Option<String>,
    },
    /// Write one of an item's attached files
    Download {
        item: Handle,
        name: String,
        /// [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Remove one of an item's attached files
    Detach { item: Handle, name: String },
}

impl Action {
    pub async fn run(self, session: &Session) -> Result<()> {
        let client = &session.client;
        match self {
            Self::Import(import) => import.run(session).await,
            Self::Export { format, output, selection } => {
                let format = match (format, &output) {
                    (None, Some(file)) => format_by_ending(file)?,
                    _ => format.unwrap_or_default(),
                };
                if format == ExportFormat::Xlsx && output.is_none() && stdout().is_terminal() {
                    bail!("A workbook cannot be shown in a terminal. Name a file with --output.");
                }
                let request = client.get(path!["queues", selection.queue, "export"]);
                let request = request.query(&selection.query()).query(&[("format", format)]);
                download(request, output.as_deref()).await
            }
            Self::Files { item } => {
                let files = client.get(path!["items", item.id, "files"]).all().await?;
                session.output.rows::<AttachedFile>(&files)
            }
            Self::Attach { item, file, name } => {
                let own = || file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let request =
                    client.put(path!["items", item.id, "files", name.unwrap_or_else(own)]);
                session.output.result(&upload::<Json>(request, &file).await?, "")
            }
            Self::Download { item, name, output } => {
                download(client.get(path!["items", item.id, "files", name]), output.as_deref())
                    .await
            }
            Self::Detach { item, name } => {
                session.change(client.delete(path!["items", item.id, "files", name]), "").await
            }
        }
    }
}

fn format_by_ending(file: &Path) -> Result<ExportFormat> {
    let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match ending.as_str() {
        // CSV under such a name would look like a damaged workbook.
        "xls" | "xlsb" | "xlsm" | "ods" => {
            bail!("Muster cannot write .{ending}. End the name with .xlsx.")
        }
        "ndjson" => Ok(ExportFormat::Jsonl),
        _ => Ok(ending.parse().unwrap_or_default()),
    }
}

impl Row for AttachedFile {
    const COLUMNS: &[&str] = &["FILE", "SIZE", "ATTACHED"];

    fn cells(&self) -> Vec<String> {
        let size = HumanBytes(self.bytes.unsigned_abs()).to_string();
        vec![self.name.clone(), size, local_time(self.attached_at)]
    }
}
