//! Hides vault values and tokens in the text that a run sends, however its program wrote them.

mod decoding;
mod pieces;

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine as _;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use muster_model::{Error, Result};

use self::pieces::Pieces;
use crate::access::tokens;

const MASK: &str = "•••";
/// A shorter line of a longer secret, such as a lone brace, gives nothing away.
const SHORTEST_LINE: usize = 4;
/// Base64 is often wrapped into lines, so it is looked for in pieces of this length.
const BASE64_PIECE: usize = 12;
/// A shorter piece would be found in innocent words.
const SHORTEST_BASE64_PIECE: usize = 5;

/// One value of the vault.
pub(super) struct Hidden {
    pub secret: String,
    /// That of a login. It is no secret by itself, but a Basic header encodes the two together.
    pub username: Option<String>,
}

/// What must not show in one run's texts. The default knows no vault value. Cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct Mask(Option<Arc<Patterns>>);

struct Patterns {
    finder: AhoCorasick,
    /// The patterns from this index on are pieces of base64.
    first_base64: usize,
    pieces: Pieces,
}

impl Mask {
    pub(super) fn new(values: &[Hidden]) -> Result<Self> {
        let (mut plain, mut encoded) = (Vec::new(), Vec::new());
        for Hidden { secret, username } in values {
            let trimmed = secret.trim();
            if trimmed.is_empty() {
                continue;
            }
            // A log is masked line by line.
            let lines = secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
            plain.extend(lines.chain([trimmed]).flat_map(spellings));
            plain.extend(as_words(trimmed));
            encoded.extend(base64_pieces(trimmed));
            // These also cover a secret that is too short to have pieces.
            encoded.push(BASE64_STANDARD.encode(secret));
            encoded.extend(
                username.iter().map(|name| BASE64_STANDARD.encode(format!("{name}:{secret}"))),
            );
        }
        if plain.is_empty() {
            return Ok(Self::default());
        }
        let patterns = plain.iter().map(Vec::as_slice).chain(encoded.iter().map(String::as_bytes));
        // Left to choose, it builds a DFA, in a time that grows with the square of a repetitive secret.
        let finder =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns);
        let finder = finder.map_err(Error::internal)?;
        let pieces = Pieces::new(values.iter().map(|value| value.secret.trim()));
        Ok(Self(Some(Arc::new(Patterns { finder, first_base64: plain.len(), pieces }))))
    }

    /// All are found before any is replaced, so that of two which overlap neither shows in part.
    pub fn apply(&self, text: &str) -> String {
        let mut spans: Vec<_> = tokens::find_in(text).collect();
        if let Some(patterns) = &self.0 {
            spans.extend(decoding::search(text.as_bytes(), &|bytes| patterns.find_in(bytes)));
        }
        spans.sort_unstable_by_key(|span| span.start);
        let (mut masked, mut done) = (String::new(), 0);
        for span in spans {
            let start = text.floor_char_boundary(span.start);
            if start >= done {
                masked.extend([&text[done..start], MASK]);
            }
            done = done.max(text.ceil_char_boundary(span.end));
        }
        masked + &text[done..]
    }
}

impl Patterns {
    fn find_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (mut spans, mut last_word) = (self.pieces.find_in(text), 0..0);
        for found in self.finder.find_overlapping_iter(text) {
            if found.pattern().as_usize() < self.first_base64 {
                spans.push(found.range());
            } else if found.end() > last_word.end {
                last_word = base64_word_around(text, found.range());
                spans.push(last_word.clone());
            }
        }
        spans
    }
}

/// The secret itself, and the forms of it that no decoder leads back from: as an argument on
/// Windows's command line, and in Latin-1, which some URLs escape in place of UTF-8.
fn spellings(secret: &str) -> Vec<Vec<u8>> {
    let mut spellings = vec![secret.as_bytes().to_vec(), windows_argument(secret).into_bytes()];
    let latin1: Option<Vec<u8>> = secret.chars().map(|one| u8::try_from(one).ok()).collect();
    spellings.extend(latin1);
    spellings.dedup();
    spellings
}

/// How a list of the secret's words reads once it is decoded, which also takes the secret's own
/// quotes and commas.
fn as_words(secret: &str) -> Option<Vec<u8>> {
    let words =
        Vec::from_iter(secret.split(decoding::is_between_words).filter(|it| !it.is_empty()));
    let joined = words.join(" ");
    (words.len() > 1 && joined.len() >= SHORTEST_LINE).then(|| joined.into_bytes())
}

/// A quote gets a backslash. Other backslashes are doubled only where they come just before one.
fn windows_argument(secret: &str) -> String {
    let escape = |part: &str| match part.strip_suffix('"') {
        Some(before) => {
            let backslashes = &before[before.trim_end_matches('\\').len()..];
            format!("{before}{backslashes}\\\"")
        }
        None => part.to_owned(),
    };
    secret.split_inclusive('"').map(escape).collect()
}

/// Base64 encodes three bytes at a time, so inside a longer text a secret has one of three
/// encodings. The characters at both ends of each also depend on its neighbours, and are left off.
fn base64_pieces(secret: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    for alphabet in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
        for before in 0..3 {
            let encoded = alphabet.encode(" ".repeat(before) + secret);
            let own = &encoded[(before * 4).div_ceil(3)..(before + secret.len()) * 4 / 3];
            let last = own.len().saturating_sub(SHORTEST_BASE64_PIECE);
            let starts = (0..own.len()).step_by(BASE64_PIECE).chain([last]);
            let cut = starts.map(|start| &own[start..own.len().min(start + BASE64_PIECE)]);
            pieces.extend(cut.filter(|cut| cut.len() >= SHORTEST_BASE64_PIECE).map(String::from));
        }
    }
    pieces.sort_unstable();
    pieces.dedup();
    pieces
}

/// The whole word goes, since the characters beside a piece hold the rest of the secret.
fn base64_word_around(text: &[u8], piece: Range<usize>) -> Range<usize> {
    let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let start = piece.start - text[..piece.start].iter().rev().take_while(is_digit).count();
    let end = piece.end + text[piece.end..].iter().take_while(is_digit).count();
    start..end + text[end..].iter().take_while(|&&byte| byte == b'=').count()
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};

    use super::*;

    fn mask(secrets: &[&str]) -> Mask {
        let login = |secret: &&str| Hidden { secret: (*secret).into(), username: Some("k".into()) };
        Mask::new(&secrets.iter().map(login).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn overlapping_quoted_and_multi_line_secrets_are_hidden_whole() {
        let mask = mask(&["abcd", "cdef", "hü😀", "p\"w", "{\nkey-line\n}", ""]);
        assert_eq!(mask.apply("x abcdef y"), "x ••• y");
        assert_eq!(mask.apply(r#"{"password": "p\"w"}"#), r#"{"password": "•••"}"#);
        assert_eq!(mask.apply(r"h\u00fc\ud83d\ude00"), "•••");
        assert_eq!(mask.apply("  key-line"), "  •••");
    }

    #[test]
    fn a_secret_is_hidden_however_it_was_escaped() {
        let mask = mask(&["a'b \"c\\d/+&ü\u{a0}z"]);
        for written in [
            // URLs: with and without the slash, as a form, in lower case, and twice.
            "a%27b%20%22c%5Cd/%2B%26%C3%BC%C2%A0z",
            "a'b%20%22c%5Cd%2F+&%C3%BC%C2%A0z",
            "a%27b+%22c%5Cd%2F%2B%26%C3%BC%C2%A0z",
            "a%27b%20%22c%5cd%2f%2b%26%c3%bc%c2%a0z",
            "a%2527b%2520%2522c%255Cd%252F%252B%2526%25C3%25BC%25C2%25A0z",
            // Python: a text, bytes, and the repr of a repr.
            r#"a\'b "c\\d/+&ü\xa0z"#,
            r#"a\'b "c\\d/+&\xc3\xbc\xc2\xa0z"#,
            r#"a\\\'b "c\\\\d/+&ü\\xa0z"#,
            // Shells: shlex.quote, set -x, printf %q, and the repr of a quoted command.
            "a'\"'\"'b \"c\\d/+&ü\u{a0}z",
            "a'\\''b \"c\\d/+&ü\u{a0}z",
            r#"a\'b\ \"c\\d/+\&\303\274\302\240z"#,
            r#"a\'"\'"\'b "c\\d/+&ü\xa0z"#,
            // JSON as .NET writes it, XML, and colours in the middle.
            r"a\u0027b \u0022c\\d/\u002B\u0026\u00FC\u00A0z",
            "a&#x27;b &quot;c\\d/+&amp;ü\u{a0}z",
            "a'b \x1b[1;31m\"c\x1b[0m\\d/+&ü\u{a0}z",
        ] {
            assert_eq!(mask.apply(&format!("é <{written}> 5%")), "é <•••> 5%", "{written}");
        }
    }

    #[test]
    fn a_secret_is_hidden_on_a_command_line_of_windows_and_in_latin1() {
        let mask = mask(&[r#"ZQa'p@ss "w/rd\&<ZQend"#, r#"x\y\"z"#, "grün &é"]);
        for written in [
            // Python's list2cmdline, and the repr of that.
            r#"ZQa'p@ss \"w/rd\&<ZQend"#,
            r#"ZQa\'p@ss \\"w/rd\\&<ZQend"#,
            r#"x\y\\\"z"#,
            "gr%FCn%20%26%E9",
            "gr%fcn+%26%e9",
        ] {
            assert_eq!(mask.apply(&format!("é <{written}> 5%")), "é <•••> 5%", "{written}");
        }
    }

    #[test]
    fn base64_is_hidden_at_every_alignment_in_both_alphabets() {
        let secret = "s3cr???>>>et";
        let mask = mask(&[secret, "pw"]);
        for (before, after) in [("", ""), ("a", "z"), ("ab", "yz"), ("someone:", "\n")] {
            for alphabet in [BASE64_STANDARD, BASE64_URL_SAFE] {
                let encoded = alphabet.encode(format!("{before}{secret}{after}"));
                assert_eq!(mask.apply(&format!("auth={encoded}, next")), "auth=•••, next");
            }
        }
        assert_eq!(mask.apply("Authorization: Basic azpwdw=="), "Authorization: Basic •••");
        assert_eq!(mask.apply("?auth=azpwdw%3D%3D&x"), "?auth=•••&x");
    }

    #[test]
    fn each_line_of_wrapped_base64_is_hidden() {
        let secret: String = (0..40).map(|number| format!("{number}-")).collect();
        let (mask, encoded) = (mask(&[&secret]), BASE64_STANDARD.encode(&secret));
        for line in encoded.as_bytes().chunks(64) {
            assert_eq!(mask.apply(str::from_utf8(line).unwrap()), "•••");
        }
    }

    #[test]
    fn the_pieces_of_a_split_or_cut_secret_are_hidden() {
        let mask = mask(&["Tr0ub4dor&3:xK9#mQ2v", "correct horse battery staple", "Winter:garden"]);
        for (written, stored) in [
            ("password=Tr0ub4...", "password=•••..."),
            ("mysql -pTr0ub4dor&3:x", "mysql -p•••"),
            ("?next=dor%263%3AxK9&x", "?next=•••&x"),
            ("got correct horse, then horse battery staple.", "got •••, then •••."),
            // http.client.
            ("nonnumeric port: 'xK9#mQ2v@erp'", "nonnumeric port: '•••@erp'"),
            ("nonnumeric port: 'garden@erp'", "nonnumeric port: '•••@erp'"),
            // pprint, where it has little room.
            ("{'password': 'correct '", "{'password': '••• '"),
            ("             'horse '", "             '••• '"),
            ("             'staple'}", "             '•••'}"),
        ] {
            assert_eq!(mask.apply(written), stored);
        }
    }

    #[test]
    fn a_passphrase_that_was_split_into_a_list_is_hidden() {
        let mask = mask(&["correct horse battery staple", "it's  me, Al\u{a0}B"]);
        for (written, stored) in [
            ("['-p', 'correct', 'horse', 'battery', 'staple']", "['-p', '•••']"),
            ("[b'correct', b'horse', b'battery', b'staple']", "[b'•••']"),
            (r#"["correct","horse","battery","staple"]"#, r#"["•••"]"#),
            (r#"[\"correct\",\n \"horse\", \"battery\", \"staple\"]"#, r#"[\"•••\"]"#),
            ("('correct', 'horse', 'battery', ...)", "('•••', ...)"),
            (r#"["it's", 'me,', 'Al', 'B']"#, r#"["•••']"#),
            ("['staple', 'horse', 'correct']", "['staple', 'horse', 'correct']"),
        ] {
            assert_eq!(mask.apply(written), stored);
        }
    }

    #[test]
    fn ordinary_text_stays_although_a_secret_has_its_words() {
        let mask = mask(&[
            "Invoices2027!",
            "international bank of invoices",
            "https://www.example.com/authentication?key=xK9mQ2v",
            "Бухгалтерия и склад",
            "{\n                    \"----------------\": 1\n}",
        ]);
        for text in [
            "Invoices: 2027 were paid from the queue 'invoices' by invoices@erp",
            "international business, authentication failed",
            "GET https://www.elsewhere.org and example.com",
            "Бухгалтерия работает",
            "                    ---------------- '    '",
        ] {
            assert_eq!(mask.apply(text), text);
        }
    }

    #[test]
    fn a_long_piece_of_a_long_or_repetitive_secret_is_one_mask() {
        let varied = String::from_iter((0..9_000).map(|number| format!("ü{number}x")));
        for secret in [varied, "a".repeat(muster_model::limits::SECRET_BYTES)] {
            let piece = String::from_iter(secret.chars().skip(1_001).take(10_000));
            assert_eq!(mask(&[&secret]).apply(&format!("<{piece}>")), "<•••>");
        }
    }

    #[test]
    fn tokens_are_hidden_and_other_text_stays_as_it_is() {
        let token = format!("mst_{}", "a-_Z9".repeat(9).split_at(43).0);
        assert_eq!(Mask::default().apply(&format!("Bearer {token}.")), "Bearer •••.");
        let text = r"mst_short 100% C:\new\x \u12 \ud83d %zz a+b '' &amp; aGVsbG8= ü\";
        assert_eq!(mask(&["hunter2"]).apply(text), text);
    }
}
