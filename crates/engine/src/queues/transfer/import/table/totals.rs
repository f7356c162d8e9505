//! The running sums of a table's columns, and the words that label a sum.

use muster_model::transfer::DecimalMark;

use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::import::numbers;

const LABELS: [&str; 36] = [
    "gesamtbetrag",
    "rechnungssumme",
    "endsumme",
    "eindtotaal",
    "yhteensä",
    "trailer",
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "average",
    "count",
    "summe",
    "gesamt",
    "gesamtsumme",
    "zwischensumme",
    "gesamtergebnis",
    "ergebnis",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
    "totaux",
    "somme",
    "suma",
    "summa",
    "razem",
    "celkem",
    "toplam",
    "итого",
    "всего",
    "合計",
    "合计",
    "总计",
    "小計",
];
const BALANCES: [&str; 10] = [
    "opening balance",
    "closing balance",
    "beginning balance",
    "ending balance",
    "brought forward",
    "carried forward",
    "anfangssaldo",
    "endsaldo",
    "schlusssaldo",
    "kontostand",
];
/// A longer text is a sentence that happens to have one of those words.
const LABEL_WORDS: usize = 6;
/// A sum of rounded amounts may be off by a cent or two.
const TOLERANCE: f64 = 0.025;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    None,
    /// As in "Acme Total", which may as well be a company.
    Among,
    Alone,
    Balance,
}

pub fn label(cell: &Cell) -> Label {
    let text = cell.text.to_lowercase();
    let words = text.split(|letter: char| !letter.is_alphabetic() && letter != '-');
    let words = Vec::from_iter(words.filter(|word| !matches!(*word, "" | "-" | "grand")));
    match words.iter().any(|word| LABELS.contains(word)) {
        _ if BALANCES.iter().any(|words| text.contains(words)) => Label::Balance,
        true if words.len() == 1 => Label::Alone,
        true if words.len() <= LABEL_WORDS => Label::Among,
        _ => Label::None,
    }
}

/// A cell's number with a decimal point and with a decimal comma. It is NaN where it is none.
#[derive(Clone, Copy, Default)]
pub struct Amount([f64; 2]);

impl Amount {
    pub fn of(cell: &Cell) -> Option<Self> {
        let text = cell.text.trim();
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit());
        if cell.kind == Kind::Number || is_plain {
            return text.parse().ok().map(|number| Self([number; 2]));
        }
        // A currency's code is in capitals, or is as short as kr.
        if text.bytes().filter(u8::is_ascii_lowercase).count() > 2 {
            return None;
        }
        let readings = [DecimalMark::Point, DecimalMark::Comma]
            .map(|mark| numbers::read(text, mark)?.parse().ok());
        (readings != [None, None]).then(|| Self(readings.map(|number| number.unwrap_or(f64::NAN))))
    }

    pub fn is(self, number: f64) -> bool {
        self.0.contains(&number)
    }

    fn add(&mut self, other: Self) {
        self.0 = [self.0[0] + other.0[0], self.0[1] + other.0[1]];
    }

    fn is_about(self, other: Self) -> bool {
        let is_near = |(one, other): (f64, f64)| {
            one != 0.0 && (one - other).abs() <= TOLERANCE + one.abs() * 1e-12
        };
        self.0.into_iter().zip(other.0).any(is_near)
    }
}

#[derive(Clone, Default)]
pub struct Sums {
    since_subtotal: Amount,
    visible: Amount,
    /// A spreadsheet's SUM counts the hidden rows, and its SUBTOTAL does not.
    with_hidden: Amount,
    last: Amount,
}

impl Sums {
    pub fn add(&mut self, amount: Amount, is_hidden: bool) {
        self.with_hidden.add(amount);
        if !is_hidden {
            self.since_subtotal.add(amount);
            self.visible.add(amount);
            self.last = amount;
        }
    }

    /// Each level of subtotals among the rows counts every amount once more.
    pub fn are_a_multiple_of(&self, total: Amount) -> bool {
        [2.0, 3.0]
            .iter()
            .any(|times| self.visible.is_about(Amount(total.0.map(|total| total * times))))
    }

    pub fn start_group(&mut self) {
        self.since_subtotal = Amount::default();
    }

    /// In a column that counts 1, 2, 3, the third row is the sum of the others by chance.
    pub fn come_to(&self, amount: Amount) -> bool {
        let counts_on = self.last.0[0] == 2.0 && amount.0[0] == 3.0;
        !counts_on
            && [self.since_subtotal, self.visible, self.with_hidden]
                .iter()
                .any(|sum| sum.is_about(amount))
    }
}
