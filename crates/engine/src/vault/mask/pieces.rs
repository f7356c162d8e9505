//! Finds the pieces of a secret that a library has split or cut.
//!
//! Secrets are often made of words, and those words also stand in innocent text. So the more a
//! piece reads like ordinary text, the longer it must be.

use std::ops::Range;

use foldhash::HashSet;

/// No piece has fewer bytes.
const SHORTEST: usize = 4;
// From how many characters on a piece is masked: if it is not made of words and numbers, if it is
// several of those, and whatever it is.
const ODD_CHARS: usize = 6;
const PHRASE_CHARS: usize = 12;
const ANY_CHARS: usize = 16;
/// A comparison ends after this many bytes, so that a repetitive secret costs no more than another.
/// A longer piece is found as several that overlap.
const COMPARED: usize = ANY_CHARS * 4;
/// What stands between ordinary words.
const PUNCTUATION: &str = r#".,:;-_/\='"()[]{}"#;
/// Follows each secret. No text in UTF-8 has this byte.
const END: u8 = 0xff;

/// A suffix array of the secrets. Its size is in proportion to theirs.
pub(super) struct Pieces {
    secrets: Vec<u8>,
    /// Every place in `secrets`, in the order of what begins there.
    places: Vec<u32>,
    /// How pieces begin. Nearly all of a text is ruled out by this alone.
    beginnings: HashSet<[u8; SHORTEST]>,
}

impl Pieces {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        let secrets = Vec::from_iter(secrets.flat_map(|secret| secret.bytes().chain([END])));
        let mut places = Vec::from_iter(0..secrets.len() as u32);
        places.sort_unstable_by_key(|&place| compared(&secrets, place as usize));
        let beginnings = secrets.windows(SHORTEST).filter_map(<[u8]>::first_chunk).copied();
        Self { beginnings: beginnings.collect(), places, secrets }
    }

    pub fn find_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (mut spans, mut reached) = (Vec::<Range<usize>>::new(), 0);
        for start in 0..text.len() {
            if !text[start..].first_chunk().is_some_and(|first| self.beginnings.contains(first)) {
                continue;
            }
            let piece = start..start + self.shared_length(compared(text, start));
            // It lies inside the piece before.
            if piece.end <= reached {
                continue;
            }
            reached = piece.end;
            if is_telling(text, piece.clone()) || self.was_split_off(text, piece.clone()) {
                let piece = without_spaces(text, piece);
                match spans.last_mut().filter(|last| last.end >= piece.start) {
                    Some(last) => last.end = last.end.max(piece.end),
                    None => spans.push(piece),
                }
            }
        }
        spans
    }

    /// How many of these first bytes stand together in a secret.
    fn shared_length(&self, wanted: &[u8]) -> usize {
        let at = |&place: &u32| compared(&self.secrets, place as usize);
        let next = self.places.partition_point(|place| at(place) < wanted);
        let neighbours = self.places[next.saturating_sub(1)..].iter().take(2);
        let shared = |place| at(place).iter().zip(wanted).take_while(|(a, b)| a == b).count();
        neighbours.map(shared).max().unwrap_or(0)
    }

    /// Whether its place shows that even a plain word was split off a secret. `pprint` may quote
    /// each word of a passphrase on a line of its own, and `http.client` quotes a URL from its last
    /// colon on.
    fn was_split_off(&self, text: &[u8], piece: Range<usize>) -> bool {
        let [before @ .., quote @ (b'\'' | b'"')] = &text[..piece.start] else { return false };
        let (next, piece) = (text.get(piece.end), &text[piece]);
        let ends_a_secret = || self.shared_length(&[piece, &[END]].concat()) > piece.len();
        if next != Some(quote) {
            return next == Some(&b'@') && ends_a_secret();
        }
        let starts_a_line =
            before.iter().rfind(|&&byte| byte != b' ').is_none_or(|&it| it == b'\n');
        !piece.trim_ascii().is_empty()
            && (piece.ends_with(b" ") || starts_a_line && ends_a_secret())
    }
}

fn compared(bytes: &[u8], start: usize) -> &[u8] {
    &bytes[start..bytes.len().min(start + COMPARED)]
}

fn without_spaces(text: &[u8], piece: Range<usize>) -> Range<usize> {
    let start = piece.end - text[piece.clone()].trim_ascii_start().len();
    start..start + text[piece].trim_ascii().len()
}

fn is_telling(text: &[u8], piece: Range<usize>) -> bool {
    let is_letter = |at: Option<usize>| text.get(at?).map(u8::is_ascii_alphanumeric);
    let is_mid_word =
        |at: usize| is_letter(at.checked_sub(1)) == Some(true) && is_letter(Some(at)) == Some(true);
    let is_between = |one: char| one.is_whitespace() || PUNCTUATION.contains(one);
    let length = |piece: &str| piece.trim_matches(is_between).chars().count();
    let found = String::from_utf8_lossy(&text[piece.clone()]);
    // Many letters share their first byte, so a piece can begin or end inside one.
    let mut found = found.trim_matches(char::REPLACEMENT_CHARACTER);
    if !found.split(is_between).all(is_word_or_number) {
        return length(found) >= ODD_CHARS;
    }
    if length(found) >= ANY_CHARS {
        return true;
    }
    // A word that goes on in the text agrees with the secret only by chance.
    if is_mid_word(piece.start) {
        found = found.trim_start_matches(char::is_alphanumeric);
    }
    if is_mid_word(piece.end) {
        found = found.trim_end_matches(char::is_alphanumeric);
    }
    length(found) >= PHRASE_CHARS && found.trim_matches(is_between).contains(is_between)
}

/// Such as "invoice", "Invoice", "INVOICE" or "2027".
fn is_word_or_number(word: &str) -> bool {
    let is_cased_plainly =
        !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    word.chars().all(char::is_numeric) || word.chars().all(char::is_alphabetic) && is_cased_plainly
}
