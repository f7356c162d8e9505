//! Where every reader puts its rows.

use muster_model::Result;
use muster_model::transfer::ImportFormat;

use crate::queues::transfer::cell::Cell;
use crate::queues::transfer::import::refusals::GrowthLimit;
use crate::queues::transfer::spool::{Row, Spool, SpoolWriter};

/// A file's rows, without the empty ones.
pub struct Rows {
    pub spool: Spool,
    pub format: ImportFormat,
    pub limit: GrowthLimit,
    pub remark: Option<&'static str>,
}

pub struct Sink {
    spool: SpoolWriter,
    limit: GrowthLimit,
    /// The number of the last row that was not empty.
    last: u64,
    /// The cells that were left out for being empty. They cost time too.
    empty_cells: u64,
    /// What a person should know of how the rows were read.
    pub remark: Option<&'static str>,
}

impl Sink {
    pub fn new(limit: GrowthLimit) -> Result<Self> {
        Ok(Self { spool: SpoolWriter::new()?, limit, last: 0, empty_cells: 0, remark: None })
    }

    pub fn push(&mut self, number: u64, is_hidden: bool, cells: Vec<Cell>) -> Result<()> {
        if cells.iter().all(Cell::is_blank) {
            self.empty_cells += cells.iter().map(|cell| 1 + cell.text.len() as u64).sum::<u64>();
        } else {
            let is_after_gap = number > std::mem::replace(&mut self.last, number) + 1;
            self.spool.push(&Row { number, is_hidden, is_after_gap, cells })?;
        }
        self.limit.check(self.spool.bytes + self.empty_cells)
    }

    pub fn finish(self, format: ImportFormat) -> Result<Rows> {
        Ok(Rows { spool: self.spool.finish()?, format, limit: self.limit, remark: self.remark })
    }
}
