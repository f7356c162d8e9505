//! The fields of a record in one of Excel's binary formats.

use muster_model::Result;

use super::package::broken;

#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    pub fn bytes(self, at: usize, count: usize) -> Result<&'a [u8]> {
        self.0
            .get(at..)
            .and_then(|rest| rest.get(..count))
            .ok_or_else(|| broken("a record is cut short"))
    }

    /// An unsigned number of up to four bytes, the least first.
    pub fn number(self, at: usize, bytes: usize) -> Result<u32> {
        Ok(self
            .bytes(at, bytes)?
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    pub fn utf16(self, at: usize, units: u32) -> Result<String> {
        let bytes = self.bytes(at, units as usize * 2)?;
        Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into_owned())
    }
}
