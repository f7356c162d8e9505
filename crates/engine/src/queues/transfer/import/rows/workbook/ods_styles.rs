//! The styles of an .ods file, as far as they decide what is imported.

use std::collections::{HashMap, HashSet};

use quick_xml::events::BytesStart;

use super::package::{attributes, is_true};

/// A style has a parent, which may have one too. A file could make a circle of them.
const ANCESTORS: usize = 8;

#[derive(Default)]
pub struct Styles {
    /// The name of the style or number format that is being read.
    present: String,
    is_in_number_format: bool,
    /// The number formats that make a code of a number, as those of `formats` do.
    codes: HashSet<String>,
    number_formats: HashMap<String, String>,
    parents: HashMap<String, String>,
    hidden_sheets: HashSet<String>,
}

impl Styles {
    pub fn take(&mut self, element: &BytesStart) {
        match element.local_name().as_ref() {
            kind if kind == "style" || kind.ends_with("-style") => {
                let [name, format, parent] =
                    attributes(element, ["name", "data-style-name", "parent-style-name"]);
                self.present = name.unwrap_or_default().into_owned();
                self.is_in_number_format = kind == "number-style";
                self.number_formats
                    .extend(format.map(|format| (self.present.clone(), format.into_owned())));
                self.parents
                    .extend(parent.map(|parent| (self.present.clone(), parent.into_owned())));
            }
            "number" if self.is_in_number_format => {
                let [digits, places, grouping] =
                    attributes(element, ["min-integer-digits", "decimal-places", "grouping"]);
                let pads =
                    digits.is_some_and(|digits| digits.parse().is_ok_and(|digits: u32| digits > 1));
                self.is_in_number_format =
                    places.as_deref() == Some("0") && !is_true(grouping.as_deref());
                if pads && self.is_in_number_format {
                    self.codes.insert(self.present.clone());
                }
            }
            "table-properties"
                if attributes(element, ["display"])[0].as_deref() == Some("false") =>
            {
                self.hidden_sheets.insert(self.present.clone());
            }
            _ => {}
        }
    }

    /// For the text that a number format puts between digits.
    pub fn take_embedded(&mut self, text: &str) {
        if self.is_in_number_format && text.contains('-') {
            self.codes.insert(self.present.clone());
        }
    }

    pub fn shows_code(&self, style: &str) -> bool {
        let line = std::iter::successors(Some(style), |&style| {
            self.parents.get(style).map(String::as_str)
        });
        let format = line.take(ANCESTORS).find_map(|style| self.number_formats.get(style));
        format.is_some_and(|format| self.codes.contains(format))
    }

    pub fn hides_sheet(&self, style: &str) -> bool {
        self.hidden_sheets.contains(style)
    }
}
