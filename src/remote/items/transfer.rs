//! Sending and receiving a file of any size, with a progress bar.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use indicatif::HumanBytes;
use muster_client::Request;
use muster_model::Error;
use serde::de::DeserializeOwned;
use tokio_util::io::ReaderStream;

use crate::remote::output::progress;

const PART_BYTES: usize = 256 << 10;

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
pub async fn download(request: Request, file: Option<&Path>) -> Result<()> {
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
