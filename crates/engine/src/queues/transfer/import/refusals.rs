//! Why a whole file is refused, and the limits that keep its reading bounded.

use std::fmt::Display;

use muster_model::{Error, Result, limits};

/// Well above any row that could become an item.
pub const ROW_BYTES: usize = 8 * limits::DATA_BYTES;
/// As many as a spreadsheet has.
pub const COLUMNS: usize = 16_384;
/// A file may become this many times its size, or this many bytes if that is more.
const GROWTH: u64 = 200;
const ANY_FILE_BYTES: u64 = 256 << 20;

pub fn unreadable(detail: impl Display) -> Error {
    undecided("file", detail)
}

/// For what an `option` can settle.
pub fn undecided(option: &str, detail: impl Display) -> Error {
    Error::invalid(option, format!("{detail} Nothing was imported."))
}

pub fn row_too_long(row: u64) -> Error {
    unreadable(format!("Row {row} is longer than {} MiB.", ROW_BYTES >> 20))
}

/// A small file can repeat one long text, or one long name, in every row.
#[derive(Clone, Copy)]
pub struct GrowthLimit(u64);

impl GrowthLimit {
    pub fn of(file_bytes: u64) -> Self {
        Self((file_bytes * GROWTH).max(ANY_FILE_BYTES))
    }

    pub fn check(self, bytes: u64) -> Result<()> {
        if bytes <= self.0 {
            return Ok(());
        }
        let detail = format!(
            "The file's items would be over {GROWTH} times its size, and over {} MiB. Split it.",
            ANY_FILE_BYTES >> 20
        );
        Err(Error::too_large(self.0 as usize, detail))
    }
}
