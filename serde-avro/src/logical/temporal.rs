//! Dates, times and timestamps, between counts of a unit and ISO 8601 text or the `time` crate's tuples.

use std::fmt::{self, Display};

use jiff::SignedDuration;
use jiff::civil::{self, Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use schemawire_registry_core::{Error, Result};

use super::{Parts, unreadable};
use crate::schema::LogicalType;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: i64 = 86_400;
const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// What a count measures.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Measure {
    Date,
    Time,
    Instant,
    Local,
}

/// A logical type that counts time.
#[derive(Clone, Copy)]
pub(crate) struct Temporal {
    logical: LogicalType,
    measure: Measure,
    /// The unit. A date counts days instead.
    per_second: i64,
}

/// A count placed on the calendar. It prints as ISO 8601.
pub(crate) struct Moment {
    measure: Measure,
    at: DateTime,
}

impl Temporal {
    pub(crate) fn of(logical: LogicalType) -> Option<Self> {
        let (measure, per_second) = match logical {
            LogicalType::Date => (Measure::Date, 1),
            LogicalType::TimeMillis => (Measure::Time, 1_000),
            LogicalType::TimeMicros => (Measure::Time, 1_000_000),
            LogicalType::TimestampMillis => (Measure::Instant, 1_000),
            LogicalType::TimestampMicros => (Measure::Instant, 1_000_000),
            LogicalType::TimestampNanos => (Measure::Instant, NANOS_PER_SECOND),
            LogicalType::LocalTimestampMillis => (Measure::Local, 1_000),
            LogicalType::LocalTimestampMicros => (Measure::Local, 1_000_000),
            LogicalType::LocalTimestampNanos => (Measure::Local, NANOS_PER_SECOND),
            _ => return None,
        };
        Some(Self { logical, measure, per_second })
    }

    /// Whether the two differ at most in their unit.
    pub(crate) fn measures_same(self, other: Self) -> bool {
        self.measure == other.measure
    }

    /// The same time in the unit of `wanted`, if that can hold it exactly.
    pub(crate) fn convert(self, count: i64, wanted: Self) -> Result<i64> {
        let (scaled, divisor) = (i128::from(count) * i128::from(wanted.per_second), i128::from(self.per_second));
        let exact = i64::try_from(scaled / divisor).ok().filter(|_| scaled % divisor == 0);
        exact.filter(|_| self.measures_same(wanted)).ok_or_else(|| {
            let (from, to) = (self.logical.keyword(), wanted.logical.keyword());
            Error::data(format_args!("the {from} {count} has no exact value as {to}"))
        })
    }

    /// The count for ISO 8601 text. Digits finer than the unit are dropped, towards the past.
    pub(crate) fn parse(self, text: &str) -> Result<i64> {
        let refuse = |cause: &dyn Display| unreadable(text, self.example(), cause);
        if self.measure == Measure::Time {
            if text.contains(['T', '+', '-']) {
                return Err(refuse(&"it has a date or an offset"));
            }
            return self.count(EPOCH.date().to_datetime(text.parse().map_err(|cause| refuse(&cause))?), 0);
        }
        // The `time` crate puts a space before the offset.
        let joined;
        let pieces = match Pieces::parse(text) {
            Err(_) if text.contains(" +") || text.contains(" -") => {
                joined = text.replace(" +", "+").replace(" -", "-");
                Pieces::parse(&joined)
            }
            pieces => pieces,
        }
        .map_err(|cause| refuse(&cause))?;
        match (self.measure, pieces.time(), pieces.to_numeric_offset()) {
            (Measure::Date, None, None) => self.count(pieces.date().into(), 0),
            (Measure::Local, Some(time), None) => self.count(pieces.date().to_datetime(time), 0),
            (Measure::Instant, Some(time), Some(offset)) => {
                self.count(pieces.date().to_datetime(time), offset.seconds().into())
            }
            (Measure::Date, ..) => Err(refuse(&"it has a time of day")),
            (_, None, _) => Err(refuse(&"it has no time of day")),
            (_, _, None) => Err(refuse(&"it has no offset from UTC")),
            (_, _, Some(_)) => Err(refuse(&"it has an offset from UTC")),
        }
    }

    fn example(self) -> &'static str {
        match self.measure {
            Measure::Date => "a date such as 2024-02-29",
            Measure::Time => "a time such as 13:45:00",
            Measure::Instant => "a timestamp such as 2024-02-29T13:45:00Z",
            Measure::Local => "a local timestamp such as 2024-02-29T13:45:00",
        }
    }

    /// The count for one of the `time` crate's tuples.
    pub(crate) fn assemble(self, parts: &[i64]) -> Result<i64> {
        let at = || match (self.measure, parts) {
            (Measure::Date, &[year, day]) => Some((date(year, day)?.into(), 0)),
            (Measure::Time, clock) => Some((EPOCH.date().to_datetime(time(clock)?), 0)),
            (Measure::Instant, &[year, day, ref clock @ .., hours, minutes, seconds]) if clock.len() == 4 => {
                let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| i8::try_from(part).map(i64::from));
                let offset = hours.ok()? * 3600 + minutes.ok()? * 60 + seconds.ok()?;
                Some((date(year, day)?.to_datetime(time(clock)?), offset))
            }
            (Measure::Instant | Measure::Local, &[year, day, ref clock @ ..]) => {
                Some((date(year, day)?.to_datetime(time(clock)?), 0))
            }
            _ => None,
        };
        let wrong = || Error::data(format_args!("expected {}, found the tuple {parts:?}", self.logical.keyword()));
        let (at, offset) = at().ok_or_else(wrong)?;
        self.count(at, offset)
    }

    fn count(self, at: DateTime, offset_seconds: i64) -> Result<i64> {
        let midnight = at.date().duration_since(EPOCH.date()).as_secs();
        if self.measure == Measure::Date {
            return Ok(midnight / SECONDS_PER_DAY);
        }
        let seconds = midnight + at.time().duration_since(Time::midnight()).as_secs() - offset_seconds;
        let fraction = i64::from(at.subsec_nanosecond()) * self.per_second / NANOS_PER_SECOND;
        i64::try_from(i128::from(seconds) * i128::from(self.per_second) + i128::from(fraction))
            .map_err(|_| Error::data(format_args!("{at} is out of range for {}", self.logical.keyword())))
    }

    /// The moment that a count stands for, if it lies within the years -9999 to 9999 or, for a time, within a day.
    pub(crate) fn moment(self, count: i64) -> Option<Moment> {
        let seconds = match self.measure {
            Measure::Date => count.checked_mul(SECONDS_PER_DAY)?,
            _ => count.div_euclid(self.per_second),
        };
        if self.measure == Measure::Time && !(0..SECONDS_PER_DAY).contains(&seconds) {
            return None;
        }
        let nanos = count.rem_euclid(self.per_second) * (NANOS_PER_SECOND / self.per_second);
        let clock = seconds.rem_euclid(SECONDS_PER_DAY);
        let date = EPOCH.date().checked_add(SignedDuration::from_secs(seconds.checked_sub(clock)?)).ok()?;
        let at = date.to_datetime(time(&[clock / 3600, clock / 60 % 60, clock % 60, nanos])?);
        Some(Moment { measure: self.measure, at })
    }
}

impl Moment {
    /// The `time` crate's tuple. `length` tells its two kinds of timestamp in UTC apart.
    pub(crate) fn parts(&self, length: Option<usize>) -> Parts {
        let at = self.at;
        let [hour, minute, second] = [at.hour(), at.minute(), at.second()].map(i64::from);
        let all =
            [at.year().into(), at.day_of_year().into(), hour, minute, second, at.subsec_nanosecond().into(), 0, 0, 0];
        let range = match self.measure {
            Measure::Date => 0..2,
            Measure::Time => 2..6,
            Measure::Instant if length != Some(6) => 0..9,
            Measure::Instant | Measure::Local => 0..6,
        };
        all[range].iter().copied().collect()
    }
}

impl Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.measure {
            Measure::Date => self.at.date().fmt(f),
            Measure::Time => self.at.time().fmt(f),
            Measure::Local => self.at.fmt(f),
            Measure::Instant => self.at.fmt(f).and_then(|()| f.write_str("Z")),
        }
    }
}

fn date(year: i64, day_of_year: i64) -> Option<Date> {
    Date::new(year.try_into().ok()?, 1, 1).ok()?.with().day_of_year(day_of_year.try_into().ok()?).build().ok()
}

fn time(clock: &[i64]) -> Option<Time> {
    let &[hour, minute, second, nanos] = clock else { return None };
    Time::new(hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?, nanos.try_into().ok()?).ok()
}
