//! A workbook that is a zip file of parts, most of them XML.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use muster_model::{Error, Result, limits};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::queues::transfer::import::refusals::unreadable;

/// Of a part that a reader keeps in memory, such as the shared texts.
pub const KEPT_BYTES: u64 = 128 << 20;

pub fn broken(cause: impl Display) -> Error {
    unreadable(format!(
        "This cannot be read as a workbook ({cause}). Save it as .xlsx, without a password."
    ))
}

pub fn too_large() -> Error {
    let detail = format!(
        "Unpacked, a workbook may be {} MiB, and its texts {} MiB. Save it as CSV.",
        limits::IMPORT_BYTES >> 20,
        KEPT_BYTES >> 20
    );
    Error::too_large(limits::IMPORT_BYTES, detail)
}

pub struct Package<'a>(ZipArchive<&'a File>);

/// Where a relationship leads.
pub struct Target {
    /// The last word of its type, such as `worksheet`.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    /// Unpacks it once into nothing, since the sizes that a zip file declares may be false.
    pub fn open(file: &'a File) -> Result<Self> {
        let mut archive = ZipArchive::new(file).map_err(broken)?;
        let mut left = limits::IMPORT_BYTES as u64;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(broken)?;
            let name = part.name_raw();
            let is_streamed = name.starts_with(b"xl/worksheets/") || name == b"content.xml";
            let most = if is_streamed { left } else { left.min(KEPT_BYTES) };
            let bytes = io::copy(&mut part.take(most + 1), &mut io::sink()).map_err(broken)?;
            left = left.checked_sub(bytes).filter(|_| bytes <= most).ok_or_else(too_large)?;
        }
        Ok(Self(archive))
    }

    /// Some programs write the names in another letter case, or with backslashes.
    fn index_of(&self, name: &str) -> Option<usize> {
        let is_it = |own: &str| own.replace('\\', "/").eq_ignore_ascii_case(name);
        self.0
            .index_for_name(name)
            .or_else(|| self.0.file_names().position(|own| own.is_ok_and(|own| is_it(&own))))
    }

    pub fn has(&self, name: &str) -> bool {
        self.index_of(name).is_some()
    }

    pub fn part(&mut self, name: &str) -> Result<impl BufRead + use<'_, 'a>> {
        let index = self.index_of(name).ok_or_else(|| broken(format!("it lacks {name}")))?;
        Ok(BufReader::with_capacity(64 << 10, self.0.by_index(index).map_err(broken)?))
    }

    /// An empty element comes as a start and an end.
    pub fn walk(&mut self, name: &str, mut visit: impl FnMut(Event) -> Result<()>) -> Result<()> {
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(self.part(name)?), Vec::new());
        xml.config_mut().expand_empty_elements = true;
        xml.config_mut().check_end_names = false;
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer).map_err(broken)? {
                Event::Eof => return Ok(()),
                event => visit(event)?,
            }
        }
    }

    /// Those of a part, by their ids. The package's own are those of the part "".
    pub fn relationships(&mut self, of: &str) -> Result<HashMap<String, Target>> {
        let (folder, name) = of.split_at(of.rfind('/').map_or(0, |slash| slash + 1));
        let mut targets = HashMap::new();
        self.walk(&format!("{folder}_rels/{name}.rels"), |event| {
            if let Event::Start(element) = event
                && let [Some(id), Some(kind), Some(target)] =
                    attributes(&element, ["Id", "Type", "Target"])
            {
                let part =
                    target.strip_prefix('/').map_or(format!("{folder}{target}"), str::to_owned);
                let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
                targets.insert(id.into_owned(), Target { kind, part });
            }
            Ok(())
        })?;
        Ok(targets)
    }
}

/// The values of these attributes, whatever their prefixes. Where two have a name, the last counts.
pub fn attributes<'a, const N: usize>(
    element: &'a BytesStart,
    names: [&str; N],
) -> [Option<std::borrow::Cow<'a, str>>; N] {
    let mut values = [const { None }; N];
    for attribute in element.attributes().with_checks(false).flatten() {
        let own = attribute.key.local_name();
        if let Some(index) = names.iter().position(|&name| name == own.as_ref()) {
            values[index] = attribute.normalized_value(XmlVersion::Implicit1_0).ok();
        }
    }
    values
}

pub fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true"))
}
