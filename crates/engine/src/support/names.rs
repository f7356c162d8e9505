//! Names are unique, and found, without regard to letter case.

use unicode_normalization::UnicodeNormalization;

/// What a `name_key` column holds.
pub(crate) fn key(name: &str) -> String {
    // Going through capitals makes ß equal ss, and both Greek small sigmas one letter.
    name.trim().to_uppercase().to_lowercase().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::key;

    #[test]
    fn case_and_composition_do_not_matter_in_any_script() {
        for (one, other) in [(" Счета ", "СЧЕТА"), ("Straße", "STRASSE"), ("e\u{301}", "É")]
        {
            assert_eq!(key(one), key(other));
        }
        assert_ne!(key("é"), key("e"));
    }
}
