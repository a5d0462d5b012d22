//! The table that a run prints.

use std::fmt::{self, Display};

/// A measurement. Its kind says how it prints and which way is better.
#[derive(Clone, Copy, Debug)]
pub enum Figure {
    /// A time in nanoseconds. Lower is better.
    Nanos(f64),
    /// A rate. Higher is better.
    PerSecond(f64),
    /// An amount of memory. Lower is better.
    Megabytes(f64),
}

/// What a row must reach. A ratio above 1 means that we are better than the peer.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// The row is only shown.
    None,
    /// At least this many times as good as the peer. 0.9 allows 10% less.
    Times(f64),
    /// At most this many times the peer's cost.
    Within(f64),
}

/// Prints rows as they come, and counts the targets.
#[derive(Default)]
pub struct Report {
    met: usize,
    missed: usize,
}

impl Report {
    pub fn heading(&self, part: &str) {
        println!("\n{}", line([&format!("== {part}"), "ours", "peer", "ratio", "target", ""]));
    }

    /// A row of two figures.
    pub fn compare(&mut self, measure: &str, ours: Figure, peer: Figure, target: Target) {
        let ratio = ours.times_as_good_as(peer);
        let (wanted, is_met) = match target {
            Target::None => (String::new(), None),
            Target::Times(times) => (format!("≥ {times}×"), Some(ratio >= times)),
            Target::Within(times) => (format!("≥ {:.2}×", 1.0 / times), Some(ratio * times >= 1.0)),
        };
        self.row([measure, &ours.to_string(), &peer.to_string(), &format!("{ratio:.2}×"), &wanted], is_met);
    }

    /// A row for the geometric mean of several inputs, then one for each. The times are ours and the peer's.
    pub fn mean(&mut self, measure: &str, inputs: &[(&str, [f64; 2])], target: Target, target_of_each: Target) {
        let mean = |side: usize| Figure::geometric_mean(inputs.iter().map(|(_, times)| times[side]));
        self.compare(measure, mean(0), mean(1), target);
        for &(input, [ours, peer]) in inputs {
            self.compare(&format!("    {input}"), Figure::Nanos(ours), Figure::Nanos(peer), target_of_each);
        }
    }

    /// A row for the nanoseconds of one operation at the usual size and at ten times that.
    pub fn growth(&mut self, measure: &str, times: [f64; 2]) {
        let [small, large] = times.map(Figure::Nanos);
        self.compare(&format!("10 times the {measure}"), large, small, Target::Within(12.0));
    }

    /// A row whose target is not a ratio.
    pub fn check(&mut self, measure: &str, ours: impl Display, peer: impl Display, target: &str, is_met: bool) {
        self.row([measure, &ours.to_string(), &peer.to_string(), "", target], Some(is_met));
    }

    /// A measure that could not be taken, which counts as missed.
    pub fn unmeasured(&mut self, measure: &str) {
        self.check(measure, "not run", "", "", false);
    }

    fn row(&mut self, [measure, ours, peer, ratio, target]: [&str; 5], is_met: Option<bool>) {
        self.met += usize::from(is_met == Some(true));
        self.missed += usize::from(is_met == Some(false));
        let verdict = is_met.map_or("", |is_met| if is_met { "met" } else { "MISSED" });
        println!("{}", line([measure, ours, peer, ratio, target, verdict]));
    }
}

fn line([measure, ours, peer, ratio, target, verdict]: [&str; 6]) -> String {
    format!("{measure:<66} {ours:>11} {peer:>11} {ratio:>8} {target:>9}  {verdict}").trim_end().to_owned()
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} met, {} missed", self.met, self.missed)
    }
}

impl Figure {
    pub fn geometric_mean(nanos: impl ExactSizeIterator<Item = f64>) -> Self {
        let count = nanos.len() as f64;
        Self::Nanos((nanos.map(f64::ln).sum::<f64>() / count).exp())
    }

    fn times_as_good_as(self, peer: Self) -> f64 {
        match (self, peer) {
            (Self::Nanos(ours), Self::Nanos(peer)) | (Self::Megabytes(ours), Self::Megabytes(peer)) => peer / ours,
            (Self::PerSecond(ours), Self::PerSecond(peer)) => ours / peer,
            _ => panic!("{self} and {peer} are in different units"),
        }
    }
}

impl Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Nanos(nanos @ ..1e4) => write!(f, "{nanos:.1} ns"),
            Self::Nanos(nanos @ ..1e7) => write!(f, "{:.1} µs", nanos / 1e3),
            Self::Nanos(nanos) => write!(f, "{:.1} ms", nanos / 1e6),
            Self::PerSecond(rate) => write!(f, "{rate:.0}/s"),
            Self::Megabytes(megabytes) => write!(f, "{megabytes:.1} MB"),
        }
    }
}
