//! Number formats that make a code of a number, such as `000000` or `000-00-0000`.
//!
//! Any other format only decorates or rounds an amount, and the robot gets the number itself.

use std::collections::HashMap;
use std::rc::Rc;

use ssfmt::ast::{DigitPlaceholder, FormatPart};
use ssfmt::{FormatOptions, NumberFormat};

use crate::queues::transfer::cell::{Cell, Kind};

/// Excel's own limit. It also bounds the text that a format can make.
const CODE_BYTES: usize = 255;

#[derive(Clone)]
pub struct CodeFormat(Rc<NumberFormat>);

impl CodeFormat {
    pub fn new(code: &str) -> Option<Self> {
        let format =
            NumberFormat::parse(Some(code).filter(|code| code.len() <= CODE_BYTES)?).ok()?;
        let parts = &format.sections().first()?.parts;
        let is_digit = |part: &FormatPart| matches!(part, FormatPart::Digit(_));
        let digits = &parts[parts.iter().position(is_digit)?..=parts.iter().rposition(is_digit)?];
        let zeros =
            digits.iter().filter(|part| **part == FormatPart::Digit(DigitPlaceholder::Zero));
        let has_dash = digits.iter().any(|part| {
            matches!(part, FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) if text.contains('-'))
        });
        let is_amount = parts.iter().any(|part| {
            use FormatPart::{DecimalPoint, Fraction, Percent, Scientific, ThousandsSeparator};
            matches!(
                part,
                DecimalPoint | ThousandsSeparator | Percent | Scientific { .. } | Fraction { .. }
            )
        });
        let is_code = (zeros.count() > 1 || has_dash) && !is_amount && !format.is_date_format();
        is_code.then(|| Self(Rc::new(format)))
    }

    pub fn apply(&self, cell: Cell) -> Cell {
        match cell.text.parse() {
            Ok(number) if cell.kind == Kind::Number => {
                as_code(self.0.format(number, &FormatOptions::default()).trim(), cell)
            }
            _ => cell,
        }
    }
}

/// The `shown` text, unless it lacks some of the number, which a format may round.
pub fn as_code(shown: &str, number: Cell) -> Cell {
    let digits = String::from_iter(shown.chars().filter(char::is_ascii_digit));
    if digits.contains(&number.text) { Cell::text(shown) } else { number }
}

/// The binary formats list their number formats, and then the number format of each style.
#[derive(Default)]
pub struct Styles {
    formats: HashMap<u16, CodeFormat>,
    styles: Vec<u16>,
}

impl Styles {
    pub fn add_format(&mut self, id: u16, code: &str) {
        self.formats.extend(CodeFormat::new(code).map(|format| (id, format)));
    }

    pub fn add_style(&mut self, format: u16) {
        self.styles.push(format);
    }

    pub fn format_of(&self, style: usize) -> Option<CodeFormat> {
        self.formats.get(self.styles.get(style)?).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(code: &str, number: f64) -> Option<String> {
        let cell = CodeFormat::new(code)?.apply(Cell::number(number));
        (cell.kind == Kind::Text).then_some(cell.text)
    }

    #[test]
    fn only_a_code_becomes_text() {
        assert_eq!(shown("000000", 123.0).unwrap(), "000123");
        assert_eq!(shown("00000", 10115.0).unwrap(), "10115");
        assert_eq!(shown("\"INV-\"0000", 7.0).unwrap(), "INV-0007");
        assert_eq!(shown("000\\-00\\-0000", 12345678.0).unwrap(), "012-34-5678");
        for code in
            ["General", "0", "0.00", "#,##0", "#\\ ##0", "00.00", "00%", "0 \"EUR\"", "@", "dd-mm"]
        {
            assert_eq!(shown(code, 1234.0), None, "{code}");
        }
        assert_eq!(shown("000000", 12.5), None);
        assert_eq!(shown("000000", -12.0), None);
    }
}
