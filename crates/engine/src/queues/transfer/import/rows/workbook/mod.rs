//! Workbooks. Calamine reads the values of Excel's three formats. What else decides what a person
//! sees, such as hidden rows and number formats, each format's module reads into a `Layout`.

mod formats;
mod grid;
mod ods;
mod ods_styles;
mod package;
mod record;
mod sheets;
mod xls;
mod xlsb;
mod xlsx;

use std::fs::File;
use std::io::{Read, Seek};

use muster_model::{Error, Result};

use self::package::{Package, broken};
use super::sink::Sink;

pub enum Container {
    Zip,
    /// That of .xls, and of any workbook with a password.
    Compound,
}

pub fn container_of(mut file: &File) -> Result<Option<Container>> {
    let mut magic = Vec::new();
    file.rewind().and_then(|()| file.take(4).read_to_end(&mut magic)).map_err(Error::internal)?;
    file.rewind().map_err(Error::internal)?;
    Ok(match &magic[..] {
        b"PK\x03\x04" => Some(Container::Zip),
        b"\xd0\xcf\x11\xe0" => Some(Container::Compound),
        _ => None,
    })
}

pub fn read(file: &File, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    let sheet = sheet.filter(|sheet| !sheet.is_empty());
    match container_of(file)?.ok_or_else(|| broken("it does not begin like one"))? {
        Container::Compound => xls::read(file, sheet, sink),
        Container::Zip => {
            let package = Package::open(file)?;
            if package.has("xl/workbook.bin") {
                xlsb::read(file, package, sheet, sink)
            } else if package.has(ods::CONTENT) {
                ods::read(package, sheet, sink)
            } else {
                xlsx::read(file, package, sheet, sink)
            }
        }
    }
}
