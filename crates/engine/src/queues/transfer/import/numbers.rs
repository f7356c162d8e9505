//! Numbers as people and spreadsheets write them. No digit passes through a float, so none is lost.

use muster_model::transfer::DecimalMark;

use crate::queues::transfer::cell::{Cell, Kind};

/// Not every word of three letters will do, since MIO or TSD would change the number.
const CURRENCIES: [&str; 44] = [
    "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₽", "₩", "₺", "₪", "₴", "zł", "Kč", "kr.",
    "kr", "Fr.", "EUR", "USD", "GBP", "CHF", "JPY", "CNY", "CAD", "AUD", "NZD", "SEK", "NOK",
    "DKK", "PLN", "CZK", "HUF", "RON", "INR", "BRL", "MXN", "ZAR", "SGD", "HKD", "AED", "TRY",
    "RUB",
];
/// These set thousands apart, whichever the decimal mark is.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The JSON number that `text` is, if `mark` is its decimal mark. 19% is 0.19, and (5) is -5.
pub fn read(text: &str, mark: DecimalMark) -> Option<String> {
    let (is_negative, text) = unsigned(text)?;
    let (text, is_percent) =
        text.strip_suffix('%').map_or((text, false), |text| (text.trim_end(), true));
    let (point, spacer) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (text, exponent) = text.split_once(['e', 'E']).map_or((text, None), |(a, b)| (a, Some(b)));
    let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
    let mut whole = ungrouped(whole, spacer)?;
    if !are_digits(fraction) || whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut fraction = fraction.to_owned();
    if is_percent {
        whole.insert_str(0, "00");
        fraction.insert_str(0, &whole.split_off(whole.len() - 2));
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let sign = if is_negative && whole.len() + fraction.len() > 0 { "-" } else { "" };
    let whole = if whole.is_empty() { "0" } else { whole };
    let number = [sign, whole, if fraction.is_empty() { "" } else { "." }, fraction].concat();
    let Some(exponent) = exponent else { return Some(number) };
    let cell = Cell::number(format!("{number}e{exponent}").parse().ok()?);
    (cell.kind == Kind::Number).then_some(cell.text)
}

pub fn currency(text: &str) -> Option<&'static str> {
    let word =
        text.trim_matches(|letter: char| !letter.is_alphabetic() && !is_currency_sign(letter));
    let is_it = |currency: &&str| {
        currency.strip_suffix('.').unwrap_or(currency) == word && text.contains(currency)
    };
    if word.is_empty() { None } else { CURRENCIES.into_iter().find(is_it) }
}

/// Unicode has most of them in one block.
fn is_currency_sign(letter: char) -> bool {
    matches!(letter, '$' | '£' | '¥' | '\u{20a0}'..='\u{20cf}')
}

/// Whether it is negative, and what is left without its sign and its currency.
fn unsigned(text: &str) -> Option<(bool, &str)> {
    let currency = currency(text);
    let bare = |text| -> &str {
        let text = str::trim(text);
        let without =
            currency.and_then(|it| text.strip_prefix(it).or_else(|| text.strip_suffix(it)));
        without.map_or(text, str::trim)
    };
    let text = bare(text);
    // An accounting format shows zero as a dash beside the currency.
    if currency.is_some() && text == "-" {
        return Some((false, "0"));
    }
    // In `50,-` the dash stands for no cents, and is no minus.
    let text = match text.strip_suffix(['-', '–']).map(|text| text.trim_end_matches('-')) {
        Some(whole) if whole.ends_with([',', '.']) => whole,
        _ => text,
    };
    // Accountants write a loss in brackets, and SAP puts the minus last.
    let negative = (text.strip_prefix(['-', '−']))
        .or_else(|| text.strip_suffix('-'))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let rest = bare(negative.or(text.strip_prefix('+')).unwrap_or(text));
    rest.starts_with(|letter: char| letter.is_ascii_digit() || matches!(letter, '.' | ','))
        .then_some((negative.is_some(), rest))
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits alone. Groups have three digits, or in India two before the last.
fn ungrouped(text: &str, spacer: char) -> Option<String> {
    if are_digits(text) {
        return Some(text.to_owned());
    }
    let groups = Vec::from_iter(text.split(|letter| letter == spacer || SPACERS.contains(&letter)));
    let [first, middle @ .., last] = &groups[..] else { return None };
    let is_regular = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && [3, 2]
            .iter()
            .any(|&size| first.len() <= size && middle.iter().all(|group| group.len() == size));
    Some(groups.concat()).filter(|digits| is_regular && are_digits(digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_only_in_the_ways_that_fit_it() {
        let cases = [
            ("120.50", Some("120.5"), None),
            ("1,50", None, Some("1.5")),
            ("1,234", Some("1234"), Some("1.234")),
            ("0.125", Some("0.125"), None),
            ("1.234.567", None, Some("1234567")),
            ("-1.234,50 €", None, Some("-1234.5")),
            ("($1,234.50)", Some("-1234.5"), None),
            ("CHF 100.00", Some("100"), None),
            ("R$ 200,50", None, Some("200.5")),
            ("$ -", Some("0"), Some("0")),
            ("€ 50,-", None, Some("50")),
            ("-1'200.--", Some("-1200"), None),
            ("1.234,–", None, Some("1234")),
            ("-$5", Some("-5"), Some("-5")),
            ("12,50-", None, Some("-12.5")),
            ("1\u{202f}234,5", None, Some("1234.5")),
            ("1'234.5", Some("1234.5"), None),
            ("12,34,567.8", Some("1234567.8"), None),
            ("7,5 %", None, Some("0.075")),
            ("150%", Some("1.5"), Some("1.5")),
            (".5", Some("0.5"), None),
            ("-0.00", Some("0"), None),
            ("007", Some("7"), Some("7")),
            ("1.5E+03", Some("1500"), None),
            (
                "12345678901234567890123",
                Some("12345678901234567890123"),
                Some("12345678901234567890123"),
            ),
        ];
        for (text, with_point, with_comma) in cases {
            assert_eq!(read(text, DecimalMark::Point).as_deref(), with_point, "{text}");
            assert_eq!(read(text, DecimalMark::Comma).as_deref(), with_comma, "{text}");
        }
        for text in [
            "",
            "-",
            ".",
            "25.03.2027",
            "1-2",
            "--5",
            "5 kg",
            "5 MIO",
            "1,2,3",
            "12 34",
            "1e",
            "1e999",
            "NaN",
        ] {
            assert_eq!(
                read(text, DecimalMark::Point).or(read(text, DecimalMark::Comma)),
                None,
                "{text}"
            );
        }
    }
}
