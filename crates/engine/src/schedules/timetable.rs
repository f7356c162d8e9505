//! When a cron expression fires, in its time zone.

use chrono::TimeDelta;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use muster_model::schedules::Dialect;
use muster_model::{DateTime, Error, Result, check, limits};

use super::{quartz, words};
use crate::zones::Zone;

/// How far a change to a zone's rules moves a firing.
pub(super) const SHIFT: TimeDelta = TimeDelta::hours(1);
const SECOND: TimeDelta = TimeDelta::seconds(1);

pub(super) struct Timetable {
    cron: Cron,
    /// It fires only on the day that is this many before the last of its month.
    days_before_last: Option<i8>,
    pub dialect: Dialect,
    pub zone: Zone,
}

#[derive(Clone, Copy)]
enum Search {
    After,
    AtOrBefore,
}

impl Timetable {
    pub fn parse(cron: &str, dialect: Dialect, zone: &str) -> Result<Self> {
        check::filled("cron", cron.trim(), limits::KEY_CHARS)?;
        let advice = match dialect {
            Dialect::Unix => "Write a cron expression such as “30 2 * * MON-FRI”.",
            Dialect::Quartz => "With a ? or a year, this is a Quartz expression.",
        };
        let refuse = |cause: String| {
            Error::invalid("cron", format!("{advice} {}.", cause.trim_end_matches('.')))
        };
        let quartz::Translation { unix, days_before_last } = match dialect {
            Dialect::Unix => quartz::Translation { unix: cron.to_owned(), days_before_last: None },
            Dialect::Quartz => quartz::translate(cron).map_err(refuse)?,
        };
        // So that `30 2,14 * * *` fires once when the clocks change, as `30 2 * * *` does.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(unix.trim()).map_err(|cause| refuse(in_plain_words(cause)))?;
        Ok(Self { cron, days_before_last, dialect, zone: Zone::named(zone)? })
    }

    pub fn description(&self) -> String {
        words::describe(&self.cron, self.days_before_last)
    }

    pub fn after(&self, time: DateTime) -> Option<DateTime> {
        self.find(Search::After, time)
    }

    /// Like [`Self::after`], for an expression that is about to be saved or enabled.
    pub fn first_after(&self, time: DateTime) -> Result<DateTime> {
        let never = || Error::invalid("cron", "This expression has no time left at which to fire.");
        self.after(time).ok_or_else(never)
    }

    /// The five firings that begin with `first`.
    pub fn upcoming(&self, first: Option<DateTime>) -> Vec<DateTime> {
        std::iter::successors(first, |time| self.after(*time)).take(5).collect()
    }

    /// The last of the firings from `due` up to `now`.
    pub fn last_due(&self, due: DateTime, now: DateTime) -> DateTime {
        if self.after(due).is_none_or(|next| next > now) {
            return due;
        }
        self.find(Search::AtOrBefore, now).map_or(due, |time| time.max(due))
    }

    /// Where the firing that was stored as the first after `since` lies now. The zone's rules may
    /// have changed, and then it is not the first even if it still is a firing: 09:00 by the old
    /// rules may be 10:00 by the new ones.
    pub fn corrected(&self, stored: DateTime, since: DateTime) -> DateTime {
        let earliest = stored - SHIFT - SECOND;
        let near = |from| self.after(from).filter(|time| *time <= stored + SHIFT);
        near(earliest.max(since)).or_else(|| near(earliest)).unwrap_or(stored)
    }

    fn find(&self, search: Search, mut from: DateTime) -> Option<DateTime> {
        let in_utc =
            |time: &jiff::ZonedDateTime| DateTime::from_timestamp(time.timestamp().as_second(), 0);
        loop {
            let local = self.zone.at(from)?;
            let found = match search {
                Search::After => self.cron.find_next_occurrence(&local, false).ok()?,
                Search::AtOrBefore => self.cron.find_previous_occurrence(&local, true).ok()?,
            };
            if self.days_before_last.is_none_or(|days| found.day() + days == found.days_in_month())
            {
                return in_utc(&found);
            }
            from = match search {
                Search::After => in_utc(&found.end_of_day().ok()?)?,
                Search::AtOrBefore => in_utc(&found.start_of_day().ok()?)? - SECOND,
            };
        }
    }
}

/// `croner` speaks of components, positions and patterns.
fn in_plain_words(cause: croner::CronError) -> String {
    match cause {
        croner::CronError::InvalidPattern(_) => {
            "It has five fields, or six with the seconds first".to_owned()
        }
        croner::CronError::ComponentError(detail) => detail.replace("Position", "The value"),
        croner::CronError::IllegalCharacters(detail) => detail.replace("CronPattern", "It"),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> DateTime {
        text.parse().unwrap()
    }

    /// Fires as the scheduler does, waking every `pace` minutes for two days.
    fn firings(cron: &str, from: &str, pace: usize) -> Vec<DateTime> {
        let timetable = Timetable::parse(cron, Dialect::of(cron), "europe/berlin").unwrap();
        let (mut due, mut fired) = (timetable.after(at(from)).unwrap(), Vec::new());
        for minutes in (0..48 * 60).step_by(pace) {
            let now = at(from) + TimeDelta::minutes(minutes) + TimeDelta::milliseconds(7);
            if due <= now {
                fired.push(timetable.last_due(due, now));
                due = timetable.after(now).unwrap();
            }
        }
        fired
    }

    #[test]
    fn half_past_two_fires_once_on_both_nights_when_the_clocks_change() {
        for pace in [1, 7, 45, 70] {
            assert_eq!(
                firings("30 2 * * *", "2027-03-27T12:00:00Z", pace),
                [at("2027-03-28T01:00:00Z"), at("2027-03-29T00:30:00Z")]
            );
            assert_eq!(
                firings("30 2 * * *", "2027-10-30T12:00:00Z", pace),
                [at("2027-10-31T00:30:00Z"), at("2027-11-01T01:30:00Z")]
            );
        }
        assert_eq!(firings("30 2,14 * * *", "2027-10-30T13:00:00Z", 1).len(), 3);
        assert_eq!(firings("30 * * * *", "2027-10-30T12:00:00Z", 1).len(), 48);
    }

    #[test]
    fn quartz_expressions_meet_a_clock_change_as_the_others_do() {
        for (quartz, unix) in [
            ("0 30 2 ? * *", "30 2 * * *"),
            ("0 30 1-3 1/1 * ? *", "30 1-3 * * *"),
            ("0 30 0/1 * * ?", "30 * * * *"),
            ("0 0/20 2 * * ?", "*/20 2 * * *"),
        ] {
            for from in ["2027-03-27T12:00:00Z", "2027-10-30T12:00:00Z"] {
                assert_eq!(firings(quartz, from, 1), firings(unix, from, 1), "{quartz}");
            }
        }
    }

    #[test]
    fn the_last_missed_firing_is_found_for_a_day_counted_from_the_months_end() {
        let timetable = Timetable::parse("0 0 9 L-3 * ?", Dialect::Quartz, "UTC").unwrap();
        let last = timetable.last_due(at("2027-01-28T09:00:00Z"), at("2027-03-27T12:00:00Z"));
        assert_eq!(last, at("2027-02-25T09:00:00Z"));
    }
}
