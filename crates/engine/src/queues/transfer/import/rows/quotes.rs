//! The csv crate is lenient where that loses rows, and strict where people are not. It lets a stray
//! quote swallow the lines up to the next one, it drops empty lines without counting them, and it
//! keeps the quotes of `a, "b"`. This reader stands before it, and hands it text with none of those.

use std::io::{self, BufRead, Read};

const UNCLOSED: &str = "opens a quote that is never closed";
const MISQUOTED: &str = "has a quote that is closed in the middle of a later value";

/// How the text uses the separator, which tells whether it is one.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// As in `Smith, John`.
    pub before_space: usize,
    /// As in `1,50`.
    pub between_digits: usize,
    /// As no sentence and no number would.
    pub tight: usize,
    /// Quotes that neither begin nor end a value.
    pub stray_quotes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// At the start of a value, or among spaces there.
    Before,
    Plain,
    Quoted,
    /// After a quote that ends the value, unless another follows at once.
    Closed,
}

pub struct Tidied<R> {
    source: R,
    tidier: Tidier,
    /// How much of the tidier's output was handed on.
    handed: usize,
    failure: Option<&'static str>,
    has_ended: bool,
}

impl<R: BufRead> Tidied<R> {
    /// With `trims`, the spaces before every value are dropped, and not only those before a quote.
    pub fn new(source: R, separator: u8, trims: bool) -> Self {
        let tidier = Tidier {
            separator,
            trims,
            state: State::Before,
            output: Vec::new(),
            value_start: 0,
            recent: [b'\n'; 2],
            usage: Usage::default(),
        };
        Self { source, tidier, handed: 0, failure: None, has_ended: false }
    }

    pub fn usage(&self) -> Usage {
        self.tidier.usage
    }
}

impl<R: BufRead> Read for Tidied<R> {
    /// The rows before a fault are all handed on first, so that the reader knows the fault's row.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.handed == self.tidier.value_start && !self.has_ended {
            if let Some(failure) = self.failure {
                return Err(io::Error::new(io::ErrorKind::InvalidData, failure));
            }
            self.tidier.output.drain(..self.handed);
            (self.handed, self.tidier.value_start) = (0, 0);
            let bytes = self.source.fill_buf()?;
            let count = bytes.len();
            self.failure = match count {
                0 => self.tidier.end(),
                _ => bytes.iter().try_for_each(|&byte| self.tidier.push(byte)),
            }
            .err();
            self.has_ended = count == 0 && self.failure.is_none();
            self.source.consume(count);
        }
        let read = (&self.tidier.output[self.handed..self.tidier.value_start]).read(buffer)?;
        self.handed += read;
        Ok(read)
    }
}

struct Tidier {
    separator: u8,
    trims: bool,
    state: State,
    output: Vec<u8>,
    /// Where in `output` the present value begins. What comes before it is final.
    value_start: usize,
    /// The last two bytes of the input.
    recent: [u8; 2],
    usage: Usage,
}

impl Tidier {
    #[inline]
    fn push(&mut self, byte: u8) -> Result<(), &'static str> {
        let [earlier, last] = self.recent;
        self.recent = [last, byte];
        let ends_line = matches!(byte, b'\n' | b'\r');
        if self.state == State::Before && last == self.separator && !ends_line {
            *match byte {
                b' ' => &mut self.usage.before_space,
                b'0'..=b'9' if earlier.is_ascii_digit() => &mut self.usage.between_digits,
                _ => &mut self.usage.tight,
            } += 1;
        }
        match self.state {
            State::Quoted if byte == b'"' => self.state = State::Closed,
            State::Quoted => {}
            State::Closed if byte == b'"' && last == b'"' => self.state = State::Quoted,
            State::Before if byte == b'\n' && last == b'\r' => return Ok(()),
            _ if ends_line || byte == self.separator => {
                let is_empty_line = ends_line && self.output.len() == self.value_start;
                self.end_value(is_empty_line, if ends_line { b'\n' } else { byte });
                return Ok(());
            }
            State::Before | State::Closed if byte == b' ' => {}
            State::Before => self.state = if byte == b'"' { State::Quoted } else { State::Plain },
            // Files that were joined have a byte-order mark where each began.
            State::Plain if byte == 0xbf && self.output[self.value_start..] == [0xef, 0xbb] => {
                self.output.truncate(self.value_start);
                self.state = State::Before;
                return Ok(());
            }
            State::Plain => self.usage.stray_quotes += usize::from(byte == b'"'),
            State::Closed => self.go_on_unquoted()?,
        }
        self.output.push(byte);
        Ok(())
    }

    /// Text follows the closing quote, as in `"Big" Corp`. So those quotes were part of the text.
    fn go_on_unquoted(&mut self) -> Result<(), &'static str> {
        self.usage.stray_quotes += 1;
        let value = &self.output[self.value_start..];
        if value.iter().any(|&byte| matches!(byte, b'\n' | b'\r') || byte == self.separator) {
            return Err(MISQUOTED);
        }
        self.state = State::Plain;
        Ok(())
    }

    fn end_value(&mut self, is_empty_line: bool, end: u8) {
        let start = self.value_start;
        if self.trims || self.state == State::Closed {
            let spaces = self.output[start..].iter().take_while(|&&byte| byte == b' ').count();
            self.output.drain(start..start + spaces);
        }
        if self.state == State::Closed {
            self.output.truncate(start + self.output[start..].trim_ascii_end().len());
        } else if self.output.get(start) == Some(&b'"') {
            let text = self.output.split_off(start);
            let doubled = text.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
            self.output.extend([&b"\""[..], &doubled, b"\""].concat());
        } else if is_empty_line || self.trims && self.output.len() == start {
            self.output.extend(b"\"\"");
        }
        self.output.push(end);
        (self.state, self.value_start) = (State::Before, self.output.len());
    }

    fn end(&mut self) -> Result<(), &'static str> {
        if self.state == State::Quoted {
            return Err(UNCLOSED);
        }
        self.end_value(self.output.len() == self.value_start, b'\n');
        Ok(())
    }
}

/// The records of `text`, with a record for each empty line too.
pub fn records<R: BufRead>(text: R, separator: u8, trims: bool) -> csv::Reader<Tidied<R>> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(Tidied::new(text, separator, trims))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tiny buffer puts every pair of bytes across a refill.
    fn read(text: &str, trims: bool) -> Vec<String> {
        let mut reader = records(io::BufReader::with_capacity(1, text.as_bytes()), b',', trims);
        let shown = |record: csv::Result<csv::StringRecord>| match record {
            Ok(record) => record.iter().collect::<Vec<_>>().join("|"),
            Err(failure) => failure.to_string(),
        };
        reader.records().take(9).map(shown).collect()
    }

    #[test]
    fn spaces_around_quotes_go_and_every_line_counts() {
        assert_eq!(
            read("a, \"b, \"\"c\"\"\" , d\r\n\r\n\"x\r\ny\",\re", false),
            ["a|b, \"c\"| d", "", "x\r\ny|", "e"]
        );
        assert_eq!(read("a,  b\n \nc", true), ["a|b", "", "c"]);
    }

    #[test]
    fn quotes_inside_a_text_stay_and_swallow_nothing() {
        assert_eq!(
            read("\"Big\" Corp, \"A\" B,5\" nail", false),
            ["\"Big\" Corp| \"A\" B|5\" nail"]
        );
        assert_eq!(read("a\n\"b,1\nc,2\n\"d,3\n", false)[..2], ["a", MISQUOTED]);
        assert_eq!(read("a\n\"b,1\nc,2\n", false)[..2], ["a", UNCLOSED]);
    }
}
