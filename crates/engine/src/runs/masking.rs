//! Hides vault values in logs.

use muster_model::Result;
use sea_orm::ConnectionTrait;

use super::tables::runs;
use crate::{Engine, vault};

const MASK: &str = "•••";
/// A shorter line of a longer secret, such as a lone brace, gives nothing away.
const SHORTEST_LINE: usize = 4;

/// The texts that must not show in one run's log.
pub(super) struct Mask(Vec<String>);

impl Mask {
    pub async fn of(db: &impl ConnectionTrait, engine: &Engine, run: &runs::Model) -> Result<Self> {
        Ok(Self::new(vault::known_to(db, engine, run.id).await?))
    }

    /// A log is masked line by line, and robots often print a secret as the JSON that it came in.
    fn new(values: Vec<String>) -> Self {
        let mut forms = Vec::new();
        for value in values.iter().filter(|value| !value.trim().is_empty()) {
            let quoted = serde_json::json!(value).to_string();
            let quoted = &quoted[1..quoted.len() - 1];
            // Python writes JSON in ASCII.
            let escape = |unit: u16| match u8::try_from(unit) {
                Ok(ascii @ ..0x80) => char::from(ascii).to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            forms.extend([
                value.trim().to_owned(),
                quoted.to_owned(),
                quoted.encode_utf16().map(escape).collect(),
            ]);
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
            forms.extend(lines.map(String::from));
        }
        forms.sort();
        forms.dedup();
        Self(forms)
    }

    /// All are found before any is replaced, so that of two which overlap neither shows in part.
    pub fn apply(&self, text: &str) -> String {
        let found = self.0.iter().flat_map(|form| text.match_indices(form.as_str()));
        let mut spans: Vec<_> = found.map(|(start, form)| (start, start + form.len())).collect();
        spans.sort_unstable();
        let (mut masked, mut done) = (String::new(), 0);
        for (start, end) in spans {
            if start >= done {
                masked.extend([&text[done..start], MASK]);
            }
            done = done.max(end);
        }
        masked + &text[done..]
    }
}

#[cfg(test)]
mod tests {
    use super::Mask;

    #[test]
    fn overlapping_quoted_and_multi_line_secrets_are_hidden_whole() {
        let mask = Mask::new(
            ["abcd", "cdef", "hü😀", "p\"w", "{\nkey-line\n}", ""].map(String::from).into(),
        );
        assert_eq!(mask.apply("x abcdef y"), "x ••• y");
        assert_eq!(mask.apply(r#"{"password": "p\"w"}"#), r#"{"password": "•••"}"#);
        assert_eq!(mask.apply(r"h\u00fc\ud83d\ude00"), "•••");
        assert_eq!(mask.apply("  key-line"), "  •••");
    }
}
