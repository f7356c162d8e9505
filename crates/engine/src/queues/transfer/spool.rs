//! Rows kept in an unnamed temporary file, so that a step can read them as often as it needs
//! while memory holds only a few.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use aws_lc_rs::digest;
use borsh::{BorshDeserialize, BorshSerialize};
use muster_model::{Error, Result};

use super::cell::Cell;

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Row {
    /// As a spreadsheet numbers it, from 1.
    pub number: u64,
    pub is_hidden: bool,
    /// The row above it is empty.
    pub is_after_gap: bool,
    pub cells: Vec<Cell>,
}

impl Row {
    /// The cells that are not blank, each with its column.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &Cell)> {
        self.cells.iter().enumerate().filter(|(_, cell)| !cell.is_blank())
    }

    pub fn width(&self) -> usize {
        self.filled().count()
    }

    /// None if it is blank.
    pub fn get(&self, column: usize) -> Option<&Cell> {
        self.cells.get(column).filter(|cell| !cell.is_blank())
    }
}

pub struct SpoolWriter {
    file: BufWriter<File>,
    encoded: Vec<u8>,
    digest: digest::Context,
    pub rows: u64,
    pub bytes: u64,
}

impl SpoolWriter {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().map_err(Error::internal)?;
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            encoded: Vec::new(),
            digest: digest::Context::new(&digest::SHA256),
            rows: 0,
            bytes: 0,
        })
    }

    pub fn push(&mut self, row: &Row) -> Result<()> {
        self.encoded.clear();
        row.serialize(&mut self.encoded).map_err(Error::internal)?;
        self.digest.update(&self.encoded);
        self.rows += 1;
        self.bytes += self.encoded.len() as u64;
        self.file.write_all(&self.encoded).map_err(Error::internal)
    }

    pub fn finish(self) -> Result<Spool> {
        let file = self.file.into_inner().map_err(Error::internal)?;
        Ok(Spool { file, rows: self.rows, digest: self.digest.finish() })
    }
}

pub struct Spool {
    file: File,
    rows: u64,
    /// Of the rows, so a workbook that was only saved again has the same one.
    pub digest: digest::Digest,
}

impl Spool {
    /// Each call starts from the first row, and leaves other readers where they are.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row>> + use<'_> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, Place { file: &self.file, at: 0 });
        (0..self.rows).map(move |_| Row::deserialize_reader(&mut file).map_err(Error::internal))
    }
}

struct Place<'a> {
    file: &'a File,
    at: u64,
}

impl Read for Place<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.at))?;
        self.file.read(buffer).inspect(|&read| self.at += read as u64)
    }
}
