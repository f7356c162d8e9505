//! The first step: a file of any format becomes numbered rows of cells.

mod damage;
mod delimited;
mod json;
mod quotes;
mod separator;
mod sink;
mod text;
mod workbook;

use std::fs::File;

use muster_model::transfer::{ImportFormat, ImportOptions};
use muster_model::{Error, Result};

pub use self::json::is_json;
pub use self::sink::Rows;
use self::sink::Sink;
use super::refusals::{GrowthLimit, undecided};

pub fn read(file: &File, options: &ImportOptions) -> Result<Rows> {
    let limit = GrowthLimit::of(file.metadata().map_err(Error::internal)?.len());
    let mut sink = Sink::new(limit)?;
    let format = options.format.map_or_else(|| format_of(file, options), Ok)?;
    match format {
        ImportFormat::Csv => delimited::read(file, options, None, &mut sink)?,
        ImportFormat::Tsv => delimited::read(file, options, Some(b'\t'), &mut sink)?,
        ImportFormat::Json => json::read_array(text::open(file, options)?, &mut sink)?,
        ImportFormat::Jsonl => json::read_lines(text::open(file, options)?, &mut sink)?,
        _ => workbook::read(file, options.sheet.as_deref(), &mut sink)?,
    }
    sink.finish(format)
}

/// Every workbook counts as xlsx here, since its reader tells them apart.
fn format_of(file: &File, options: &ImportOptions) -> Result<ImportFormat> {
    if workbook::container_of(file)?.is_some() {
        return Ok(ImportFormat::Xlsx);
    }
    let start = text::start(file, options)?;
    // JSON under a comment is still JSON, whose reader refuses the comment. As CSV it would pass.
    let is_remark = |line: &[u8]| {
        line.is_empty()
            || [&b"#"[..], b"//", b"/*", b"```"].iter().any(|mark| line.starts_with(mark))
    };
    let first_line =
        start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).find(|line| !is_remark(line));
    Ok(match first_line.unwrap_or_default() {
        // Databases write a column's name as [Invoice].
        [b'[', b'A'..=b'Z', ..] => ImportFormat::Csv,
        [b'{'] | [b'[', ..] => ImportFormat::Json,
        [b'{', ..] => ImportFormat::Jsonl,
        // Many systems save a web page and call it .xls.
        line if matches!(line, [b'<', b'?' | b'!' | b'a'..=b'z' | b'A'..=b'Z', ..])
            || line.starts_with(b"MIME-Version:") =>
        {
            let detail = "This looks like HTML or XML. Open it in a spreadsheet and save it as .xlsx, \
                          or set `format` to csv if it is that.";
            return Err(undecided("format", detail));
        }
        _ => ImportFormat::Csv,
    })
}
