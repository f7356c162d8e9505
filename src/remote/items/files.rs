//! Files: those that become items, those that items become, and those attached to one.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use indicatif::HumanBytes;
use muster_client::{Request, path};
use muster_model::items::AttachedFile;
use muster_model::transfer::ExportFormat;
use muster_model::{Error, Json};
use serde::de::DeserializeOwned;
use tokio_util::io::ReaderStream;

use super::Handle;
use super::find::Selection;
use super::import::Import;
use crate::remote::output::{Row, local_time, progress};
use crate::remote::session::Session;
use crate::values;

const PART_BYTES: usize = 256 << 10;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Add an item for each row of a CSV, TSV, xlsx, JSON or JSON Lines file
    Import(Import),
    /// Write the matching items as CSV or JSON Lines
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
                let format = format.or_else(|| format_by_ending(output.as_deref()?));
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

fn format_by_ending(file: &Path) -> Option<ExportFormat> {
    file.extension()?.to_str()?.to_lowercase().parse().ok()
}

pub async fn upload<T: DeserializeOwned>(request: Request, file: &Path) -> Result<T> {
    let name = file.display().to_string();
    let unreadable = move |cause| Error::invalid("file", format!("Cannot read {name}: {cause}."));
    // A pipe can be read only once, and a resend must read it again.
    let copy = (!file.is_file()).then(|| copy_of_pipe(file)).transpose().map_err(&unreadable)?;
    let source = copy.as_ref().map_or(file, |copy| copy.path()).to_owned();
    let bytes = source.metadata().map_err(&unreadable)?.len();
    let bar = progress(format!("Sending {}", file.display()), Some(bytes));
    let shown = bar.clone();
    let request = request.stream(move || {
        let open = tokio::fs::File::from_std(std::fs::File::open(&source).map_err(&unreadable)?);
        shown.set_position(0);
        let parts = ReaderStream::with_capacity(shown.wrap_async_read(open), PART_BYTES);
        Ok(muster_client::Body::wrap_stream(parts))
    });
    let answer = request.send().await;
    bar.finish_and_clear();
    Ok(answer?)
}

fn copy_of_pipe(pipe: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut copy = tempfile::NamedTempFile::new()?;
    if pipe == "-" {
        io::copy(&mut io::stdin(), &mut copy)?;
    } else {
        io::copy(&mut std::fs::File::open(pipe)?, &mut copy)?;
    }
    Ok(copy)
}

/// A file appears whole or not at all, so a failure leaves an older one as it was.
async fn download(request: Request, file: Option<&Path>) -> Result<()> {
    let mut answer = request.download_in_parts().await?;
    let Some(file) = file else {
        while let Some(part) = answer.part().await? {
            io::stdout().write_all(&part)?;
        }
        return Ok(io::stdout().flush()?);
    };
    let unwritable = |cause: io::Error| anyhow!("Cannot write {}: {cause}.", file.display());
    let file = file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(unwritable)?;
    // Renaming would replace a device, such as /dev/null, with a file.
    if file.exists() && !file.is_file() {
        return Err(unwritable(io::Error::other("it is not an ordinary file")));
    }
    let mut draft = tempfile::NamedTempFile::new_in(file.with_file_name("")).map_err(unwritable)?;
    let bar = progress("Receiving".to_owned(), None);
    while let Some(part) = answer.part().await? {
        draft.write_all(&part).map_err(unwritable)?;
        bar.inc(part.len() as u64);
        bar.set_message(format!("Receiving {}", HumanBytes(bar.position())));
    }
    draft.persist(&file).map(drop).map_err(|failure| unwritable(failure.error))
}

impl Row for AttachedFile {
    const COLUMNS: &[&str] = &["FILE", "SIZE", "ATTACHED"];

    fn cells(&self) -> Vec<String> {
        let size = HumanBytes(self.bytes.unsigned_abs()).to_string();
        vec![self.name.clone(), size, local_time(self.attached_at)]
    }
}
