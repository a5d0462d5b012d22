//! Avro's `duration`, between its twelve bytes and ISO 8601 text or a count of seconds and nanoseconds.

use std::fmt::{self, Display};

use jiff::Span;
use schemawire_registry_core::{Error, Result};

use super::{Parts, unreadable};

const MILLIS_PER_DAY: i128 = 86_400_000;

/// It prints as ISO 8601.
pub(crate) struct Duration {
    months: u32,
    days: u32,
    millis: u32,
}

impl Duration {
    pub(crate) fn from_bytes(bytes: &[u8; 12]) -> Self {
        let (words, _) = bytes.as_chunks();
        let [months, days, millis] = [0, 1, 2].map(|index| u32::from_le_bytes(words[index]));
        Self { months, days, millis }
    }

    pub(crate) fn append(&self, out: &mut Vec<u8>) {
        out.extend([self.months, self.days, self.millis].into_iter().flat_map(u32::to_le_bytes));
    }

    /// Reads ISO 8601, or the seconds that the `time` crate writes. Digits finer than a millisecond are dropped.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let parsed = text.parse().or_else(|cause| format!("PT{text}S").parse().map_err(|_| cause));
        let span: Span = parsed.map_err(|cause| unreadable(text, "a duration such as P1M2DT3.5S", cause))?;
        let minutes = i128::from(span.get_hours()) * 60 + i128::from(span.get_minutes());
        let millis = (minutes * 60 + i128::from(span.get_seconds())) * 1000 + i128::from(span.get_milliseconds());
        let nanos = (millis * 1000 + i128::from(span.get_microseconds())) * 1000 + i128::from(span.get_nanoseconds());
        let months = i128::from(span.get_years()) * 12 + i128::from(span.get_months());
        Self::new(months, i128::from(span.get_weeks()) * 7 + i128::from(span.get_days()), nanos)
    }

    /// From seconds and nanoseconds.
    pub(crate) fn assemble(parts: &[i64]) -> Result<Self> {
        match *parts {
            [seconds, nanos] => Self::new(0, 0, i128::from(seconds) * 1_000_000_000 + i128::from(nanos)),
            _ => Err(Error::data(format_args!("expected duration, found the tuple {parts:?}"))),
        }
    }

    /// Elapsed time becomes days only when the milliseconds cannot hold it.
    fn new(months: i128, days: i128, nanos: i128) -> Result<Self> {
        let millis = nanos.div_euclid(1_000_000);
        let carried = if millis > u32::MAX.into() { millis / MILLIS_PER_DAY } else { 0 };
        match [months, days + carried, millis - carried * MILLIS_PER_DAY].map(u32::try_from) {
            [Ok(months), Ok(days), Ok(millis)] => Ok(Self { months, days, millis }),
            _ => Err(Error::data("a duration can be neither negative nor longer than 4,294,967,295 days")),
        }
    }

    /// Seconds and nanoseconds, with days of 24 hours.
    pub(crate) fn parts(&self) -> Result<Parts> {
        if self.months != 0 {
            return Err(Error::data(format_args!("the duration {self} has months, which have no fixed length")));
        }
        let seconds = i64::from(self.days) * 86_400 + i64::from(self.millis / 1000);
        Ok([seconds, i64::from(self.millis % 1000) * 1_000_000].into_iter().collect())
    }
}

impl Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("P")?;
        for (count, unit) in [(self.months, 'M'), (self.days, 'D')] {
            if count != 0 {
                write!(f, "{count}{unit}")?;
            }
        }
        match (self.millis / 1000, self.millis % 1000) {
            (0, 0) if self.months != 0 || self.days != 0 => Ok(()),
            (seconds, 0) => write!(f, "T{seconds}S"),
            (seconds, millis) => write!(f, "T{seconds}.{millis:03}S"),
        }
    }
}
