//! Times as people and spreadsheets write them.

use chrono::{Datelike, Duration, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use muster_model::DateTime;

use crate::zones::Zone;

/// Dates with dots are written day first wherever they are in use.
const DATES: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d. %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
/// Excel's numbers for the days from 1982 to 2118. No year, and no date written as digits, is among them.
const SERIALS: std::ops::Range<f64> = 30_000.0..80_000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Zoned(chrono::DateTime<FixedOffset>),
    /// A date alone means the start of that day.
    Local(NaiveDateTime),
}

impl Time {
    /// What the clocks showed where it was written.
    pub fn local(self) -> NaiveDateTime {
        match self {
            Self::Zoned(time) => time.naive_local(),
            Self::Local(time) => time,
        }
    }

    /// `zone` is for a time that names none.
    pub fn moment(self, zone: &Zone) -> Result<DateTime, String> {
        match self {
            Self::Zoned(time) => Ok(time.to_utc()),
            Self::Local(time) => zone.moment(time).ok_or_else(|| {
                let (time, zone) = (time.format("%F %R"), zone.name());
                format!("The clocks change at {time} in {zone}, so it is not one moment. Add its offset from UTC.")
            }),
        }
    }
}

/// What `text` is if the day comes first, and what if the month does. Most spellings have one reading.
pub fn readings(text: &str) -> [Option<Time>; 2] {
    let zoned =
        text.parse().or_else(|_| chrono::DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M%#z"));
    let local = || from_serial(text).or_else(|| parse(text, &DATES)).or_else(|| from_digits(text));
    match zoned.map(Time::Zoned).ok().or_else(|| local().map(Time::Local)) {
        Some(time) => [Some(time); 2],
        None => [DAY_FIRST, MONTH_FIRST].map(|formats| parse(text, &formats).map(Time::Local)),
    }
}

/// UiPath's `2030 03 15`, or `20300315`. With fewer digits the month could end in two places.
fn from_digits(text: &str) -> Option<NaiveDateTime> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    matches!(digits, 4 | 8).then(|| parse(text, &["%Y %m %d"]))?
}

fn parse(text: &str, formats: &[&str]) -> Option<NaiveDateTime> {
    formats.iter().find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format)
            .ok()
            .filter(|(date, _)| date.year() >= 1000)?;
        match rest.trim_start_matches([',', 'T']).trim() {
            "" => Some(date.into()),
            rest => TIMES
                .iter()
                .find_map(|format| NaiveTime::parse_from_str(rest, format).ok())
                .map(|time| date.and_time(time)),
        }
    })
}

fn from_serial(text: &str) -> Option<NaiveDateTime> {
    let days = text.replace(',', ".").parse().ok().filter(|days| SERIALS.contains(days))?;
    Some(
        NaiveDateTime::from(NaiveDate::from_ymd_opt(1899, 12, 30)?)
            + Duration::seconds((days * 86_400_f64).round() as i64),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(text: &str, zone: &str) -> [Option<String>; 2] {
        let zone = Zone::named(zone).unwrap();
        readings(text).map(|time| Some(time?.moment(&zone).ok()?.format("%F %R").to_string()))
    }

    #[test]
    fn a_time_follows_its_zones_latest_rules() {
        // Vancouver no longer sets its clocks back in winter.
        let [time, _] = moments("2027-01-15 09:00", "America/Vancouver");
        assert_eq!(time.unwrap(), "2027-01-15 16:00");
    }

    #[test]
    fn the_usual_spellings_of_one_moment_agree() {
        let spellings = [
            "2027-03-15T16:30:00Z",
            "2027-03-15T18:30+02:00",
            "2027-03-15 17:30",
            "2027-03-15T17:30:00.000",
            "15.03.2027 17:30",
            "15/03/2027 17:30:00",
            "3/15/2027 5:30 PM",
            "15 Mar 2027 17:30",
            "March 15, 2027, 5:30 pm",
            "2027 03 15 17:30",
            "20270315T17:30",
            "46461.7291666667",
        ];
        for text in spellings {
            let mut found = Vec::from_iter(moments(text, "Europe/Berlin").into_iter().flatten());
            found.dedup();
            assert_eq!(found, ["2027-03-15 16:30"], "{text}");
        }
    }

    #[test]
    fn what_could_mean_two_moments_has_two_readings_or_none() {
        let both = moments("01/02/2027 12:00", "Europe/Berlin").map(Option::unwrap);
        assert_eq!(both, ["2027-02-01 11:00", "2027-01-02 11:00"]);
        for text in [
            "15/03/27",
            "27-03-15",
            "2027",
            "2027111",
            "2027-02-30",
            "2027-10-31 02:30",
            "2027-03-28 02:30",
        ] {
            assert_eq!(moments(text, "Europe/Berlin"), [None, None], "{text}");
        }
    }
}
