//! How each column writes its dates and numbers. A value with two readings is settled by an option,
//! or by the values of its column that have only one. Otherwise it is refused.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use muster_model::transfer::{DateOrder, DecimalMark, ImportOptions};

use super::times::{self, Time};
use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::import::numbers;

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

/// Shows every cell of the file, with its column's name, to a function.
pub type Survey<'a> = &'a dyn Fn(&mut dyn FnMut(&str, &Cell));

/// For each of the two readings, whether some value of a column has that one alone.
#[derive(Clone, Copy, Default)]
struct Evidence {
    dates: [bool; 2],
    numbers: [bool; 2],
}

pub struct Notation<'a> {
    options: &'a ImportOptions,
    survey: Survey<'a>,
    /// It takes a pass through the file, so it is gathered only once a value needs it.
    evidence: OnceCell<HashMap<String, Evidence>>,
    currencies: RefCell<HashMap<String, &'static str>>,
}

impl<'a> Notation<'a> {
    pub fn new(options: &'a ImportOptions, survey: Survey<'a>) -> Self {
        Self { options, survey, evidence: OnceCell::new(), currencies: RefCell::default() }
    }

    pub fn time(&self, column: &str, text: &str) -> Result<Time, String> {
        let chosen =
            self.options.date_order.map(|order| usize::from(order == DateOrder::MonthFirst));
        match settle(times::readings(text), chosen, || self.evidence(column).dates) {
            Ok(Some(time)) => Ok(time),
            Ok(None) if chosen.is_some() && times::readings(text).iter().any(Option::is_some) => {
                Err(format!("“{text}” is no date in the order that `date_order` gives."))
            }
            Ok(None) => Err(format!(
                "“{text}” cannot be read as a date. Write it with a four-digit year, such as 2027-03-31 or 2027-03-31 17:00."
            )),
            Err(both) => {
                let [one, other] = both.map(|time| time.local().format("%-d %B"));
                Err(format!(
                    "“{text}” is ambiguous: it could be {one} or {other}. Set `date_order` to say whether the day \
                     or the month comes first."
                ))
            }
        }
    }

    /// As JSON spells it. None if the text is no number.
    pub fn number(&self, column: &str, text: &str) -> Result<Option<String>, String> {
        let chosen = self.options.decimal.map(|mark| usize::from(mark == DecimalMark::Comma));
        let readings = MARKS.map(|mark| numbers::read(text, mark));
        let number = settle(readings, chosen, || self.evidence(column).numbers).map_err(|[one, other]| {
            format!("“{text}” is ambiguous: it could be {one} or {other}. Set `decimal` to point or comma.")
        })?;
        // The number alone would hide that the column mixes currencies.
        if let Some(own) = numbers::currency(text).filter(|_| number.is_some()) {
            let usual = *self.currencies.borrow_mut().entry(column.to_owned()).or_insert(own);
            if own != usual {
                return Err(format!("“{text}” is not in {usual}, as the amounts above it are."));
            }
        }
        Ok(number)
    }

    fn evidence(&self, column: &str) -> Evidence {
        let all = self.evidence.get_or_init(|| {
            let mut all = HashMap::<String, Evidence>::new();
            (self.survey)(&mut |column, cell| {
                let text = cell.text.trim();
                if cell.kind != Kind::Text || !text.contains(['/', '-', '.', ',']) {
                    return;
                }
                // Only a date that begins with its day or its month says anything of their order.
                let has_order = matches!(
                    text.as_bytes(),
                    [b'0'..=b'9', b'/' | b'-', ..] | [b'0'..=b'9', b'0'..=b'9', b'/' | b'-', ..]
                );
                let date = has_order.then(|| only(&times::readings(text))).flatten();
                let number = only(&MARKS.map(|mark| numbers::read(text, mark)));
                if date.is_some() || number.is_some() {
                    let evidence = all.entry(column.to_owned()).or_default();
                    date.into_iter().for_each(|reading| evidence.dates[reading] = true);
                    number.into_iter().for_each(|reading| evidence.numbers[reading] = true);
                }
            });
            all
        });
        all.get(column).copied().unwrap_or_default()
    }
}

/// Which of the readings there is, if there is exactly one.
fn only<T>(readings: &[Option<T>; 2]) -> Option<usize> {
    (readings[0].is_some() != readings[1].is_some()).then(|| usize::from(readings[1].is_some()))
}

/// Fails with both readings if nothing decides between them.
fn settle<T: PartialEq>(
    mut readings: [Option<T>; 2],
    chosen: Option<usize>,
    evidence: impl FnOnce() -> [bool; 2],
) -> Result<Option<T>, [T; 2]> {
    if let Some(chosen) = chosen {
        return Ok(readings[chosen].take());
    }
    match readings {
        [Some(one), Some(other)] if one != other => match evidence() {
            [true, false] => Ok(Some(one)),
            [false, true] => Ok(Some(other)),
            _ => Err([one, other]),
        },
        [one, other] => Ok(one.or(other)),
    }
}
