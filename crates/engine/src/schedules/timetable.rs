//! When a cron expression fires, in its time zone.

use chrono::SubsecRound;
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use muster_model::{DateTime, Error, Result, check, limits};

pub(super) struct Timetable {
    cron: Cron,
    zone: Tz,
}

impl Timetable {
    pub fn parse(cron: &str, zone: &str) -> Result<Self> {
        check::filled("cron", cron.trim(), limits::KEY_CHARS)?;
        // So that `30 2,14 * * *` fires once when the clocks change, as `30 2 * * *` does.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(cron.trim()).map_err(|cause| {
            let cause = cause.to_string();
            let detail = format!(
                "Write a cron expression such as “30 2 * * MON-FRI”. {}.",
                cause.trim_end_matches('.')
            );
            Error::invalid("cron", detail)
        })?;
        let named = |known: &&Tz| known.name().eq_ignore_ascii_case(zone.trim());
        let zone = *chrono_tz::TZ_VARIANTS.iter().find(named).ok_or_else(|| {
            let detail = format!("“{zone}” is not a time zone. Name one such as Europe/Berlin.");
            Error::invalid("time_zone", detail)
        })?;
        Ok(Self { cron, zone })
    }

    pub fn zone(&self) -> &'static str {
        self.zone.name()
    }

    pub fn after(&self, time: DateTime) -> Option<DateTime> {
        let from = time.trunc_subsecs(0).with_timezone(&self.zone);
        Some(self.cron.find_next_occurrence(&from, false).ok()?.to_utc())
    }

    /// Like [`Self::after`], for an expression that is about to be saved.
    pub fn first_after(&self, time: DateTime) -> Result<DateTime> {
        self.after(time).ok_or_else(|| Error::invalid("cron", "This expression never fires."))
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
        let from = now.trunc_subsecs(0).with_timezone(&self.zone);
        self.cron.find_previous_occurrence(&from, true).map_or(due, |time| time.to_utc().max(due))
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    fn at(text: &str) -> DateTime {
        text.parse().unwrap()
    }

    /// Fires as the scheduler does, waking every `pace` minutes for two days.
    fn firings(cron: &str, from: &str, pace: usize) -> Vec<DateTime> {
        let timetable = Timetable::parse(cron, "europe/berlin").unwrap();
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
}
