//! Finds secrets in text that escapes them.
//!
//! Each library escapes its own choice of characters, so the ways to write a secret cannot be
//! listed. The text is decoded instead, and what is found there is traced back to its place.

use std::ops::Range;

/// Escapes nest, as in Python's repr of a command that was quoted for a shell.
const DEEPEST: usize = 3;

/// If the text starts with an escape: its length, and the bytes that it stands for.
type Decoder = fn(&[u8]) -> Option<(usize, Vec<u8>)>;
type Find<'a> = &'a dyn Fn(&[u8]) -> Vec<Range<usize>>;

const DECODERS: [Decoder; 5] = [percent, form, backslash, quoting, colour];

/// Where `find` finds something, in the text itself or in any decoding of it.
pub(super) fn search(text: &[u8], find: Find<'_>) -> Vec<Range<usize>> {
    // Splitting is no escape and does not nest, so it is undone last, at every depth.
    let also_in_lists = |text: &[u8]| {
        let mut spans = find(text);
        spans.extend(search_decoded(text, between_words, find));
        spans
    };
    search_to(DEEPEST, text, &also_in_lists)
}

fn search_to(depth: usize, text: &[u8], find: Find<'_>) -> Vec<Range<usize>> {
    let mut spans = find(text);
    if depth == 0 {
        return spans;
    }
    for decoder in DECODERS {
        spans.extend(search_decoded(text, decoder, &|decoded| search_to(depth - 1, decoded, find)));
    }
    spans
}

/// Finds nothing if the decoder leaves the text as it is.
fn search_decoded(text: &[u8], decoder: Decoder, find: Find<'_>) -> Vec<Range<usize>> {
    let (decoded, origins) = decode(text, decoder);
    if decoded == text {
        return Vec::new();
    }
    find(&decoded).into_iter().map(|span| origins[span.start]..origins[span.end]).collect()
}

/// Also returns where in `text` each decoded byte came from, and lastly the end of `text`.
fn decode(text: &[u8], decoder: Decoder) -> (Vec<u8>, Vec<usize>) {
    let (mut decoded, mut origins, mut at) = (Vec::new(), Vec::new(), 0);
    while at < text.len() {
        let start = at;
        match decoder(&text[at..]) {
            Some((length, bytes)) => {
                decoded.extend(bytes);
                at += length;
            }
            None => {
                decoded.push(text[at]);
                at += 1;
            }
        }
        origins.resize(decoded.len(), start);
    }
    origins.push(at);
    (decoded, origins)
}

/// The number that the first `digits` bytes write.
fn number(text: &[u8], digits: usize, radix: u32) -> Option<u32> {
    let add = |sum: u32, &digit: &u8| Some(sum * radix + char::from(digit).to_digit(radix)?);
    text.get(..digits)?.iter().try_fold(0, add)
}

fn percent(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some((3, vec![number(text.strip_prefix(b"%")?, 2, 16)? as u8]))
}

/// A form, unlike the rest of a URL, writes a space as a plus.
fn form(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    text.starts_with(b"+").then(|| (1, vec![b' '])).or_else(|| percent(text))
}

/// The escapes of JSON, Python and shells.
fn backslash(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let next = *text.strip_prefix(b"\\")?.first().filter(|next| next.is_ascii())?;
    let simple = match next {
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        other => other.into(),
    };
    let (length, character) = by_bytes(text).or_else(|| by_code_point(text)).unwrap_or((2, simple));
    Some((length, character.to_string().into_bytes()))
}

/// `\xc3\xbc` and `\303\274` are one character in UTF-8. A byte that starts none is a code point,
/// as in Python's repr of a text.
fn by_bytes(text: &[u8]) -> Option<(usize, char)> {
    const LENGTH: usize = 4;
    let byte = |escape: &[u8]| match escape {
        [b'\\', b'x', digits @ ..] => number(digits, 2, 16),
        [b'\\', digits @ ..] => number(digits, 3, 8),
        _ => None,
    };
    let bytes = text.chunks(LENGTH).take(4).map_while(|escape| u8::try_from(byte(escape)?).ok());
    let bytes: Vec<u8> = bytes.collect();
    Some(match bytes.utf8_chunks().next()?.valid().chars().next() {
        Some(character) => (character.len_utf8() * LENGTH, character),
        None => (LENGTH, bytes[0].into()),
    })
}

/// `\U0001f600`, `\u00fc`, or a pair of UTF-16 units such as `\ud83d\ude00`.
fn by_code_point(text: &[u8]) -> Option<(usize, char)> {
    const LENGTH: usize = 6;
    if let Some(digits) = text.strip_prefix(b"\\U") {
        return Some((10, char::from_u32(number(digits, 8, 16)?)?));
    }
    let unit = |escape: &[u8]| Some(number(escape.strip_prefix(b"\\u")?, 4, 16)? as u16);
    let character = char::decode_utf16(text.chunks(LENGTH).map_while(unit)).next()?.ok()?;
    Some((character.len_utf16() * LENGTH, character))
}

/// How shells, SQL, CSV and XML write the characters that would end their quotes.
fn quoting(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    const ESCAPES: [(&[u8], u8); 12] = [
        (br#"'"'"'"#, b'\''),
        (br"'\''", b'\''),
        (b"''", b'\''),
        (b"\"\"", b'"'),
        (b"&amp;", b'&'),
        (b"&lt;", b'<'),
        (b"&gt;", b'>'),
        (b"&quot;", b'"'),
        (b"&#34;", b'"'),
        (b"&apos;", b'\''),
        (b"&#39;", b'\''),
        (b"&#x27;", b'\''),
    ];
    let (escape, byte) = ESCAPES.iter().find(|(escape, _)| text.starts_with(escape))?;
    Some((escape.len(), vec![*byte]))
}

/// The console renders a terminal's colour codes, so a secret with one inside would show whole.
fn colour(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let parameters = text.strip_prefix(b"\x1b[")?;
    let length = parameters.iter().position(|byte| !(0x20..0x40).contains(byte))?;
    Some((length + 3, Vec::new()))
}

/// What stands between the words of a list, such as `['correct', 'horse']`.
pub(super) fn is_between_words(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\'' | '"' | ',')
}

/// Any run of those stands for one space. In Python's list of bytes, each word also has a `b`.
fn between_words(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let mut rest = text;
    while let [b',', b' ', b'b', b'\'' | b'"', after @ ..] | [_, after @ ..] = rest {
        if !rest[0].is_ascii() || !is_between_words(rest[0].into()) {
            break;
        }
        rest = after;
    }
    (rest.len() < text.len()).then(|| (text.len() - rest.len(), vec![b' ']))
}
