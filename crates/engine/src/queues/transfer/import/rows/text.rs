//! Text files, and their encoding.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::rc::Rc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use muster_model::transfer::ImportOptions;
use muster_model::{Error, Result};

use crate::queues::transfer::import::refusals::{ROW_BYTES, undecided};

const SAMPLE_BYTES: u64 = 256 * 1024;

/// A file's text as UTF-8. It fails if one row goes on for too long, so memory stays bounded.
pub struct Text<'a> {
    bytes: Box<dyn Read + 'a>,
    /// Bytes read since the reader of rows last set this to zero.
    pub in_row: Rc<Cell<usize>>,
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_row.get() > ROW_BYTES {
            return Err(io::Error::other(format!(
                "it is longer than {} MiB; is a quote left open?",
                ROW_BYTES >> 20
            )));
        }
        self.bytes.read(buffer).inspect(|read| self.in_row.set(self.in_row.get() + read))
    }
}

pub fn open<'a>(mut file: &'a File, options: &ImportOptions) -> Result<Text<'a>> {
    let encoding = options.encoding.as_ref().filter(|label| !label.is_empty()).map(|label| {
        let unknown = || {
            Error::invalid(
                "encoding",
                format!("“{label}” is not an encoding that Muster knows. It knows those of web browsers, such as windows-1252."),
            )
        };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
    });
    // UTF-8 passes through unchanged, so that a fault in it is reported and not papered over.
    let encoding = encoding.transpose()?.filter(|&encoding| encoding != encoding_rs::UTF_8);
    file.rewind().map_err(Error::internal)?;
    let bytes = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    Ok(Text { bytes: Box::new(bytes), in_row: Rc::default() })
}

pub fn start(file: &File, options: &ImportOptions) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    open(file, options)?.take(SAMPLE_BYTES).read_to_end(&mut start).map_err(Error::internal)?;
    Ok(start)
}

pub fn decode(bytes: &[u8], row: u64) -> Result<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        undecided("encoding", format!(
            "Row {row} is not UTF-8 text, or holds a NUL. Save the file as UTF-8, or set `encoding`, such as to windows-1252 or utf-16le."
        ))
    })
}
