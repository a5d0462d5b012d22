//! The measures, their targets, and the times gathered for them.

use std::collections::BTreeMap;

use super::Times;
use crate::report::{Figure, Report, Target};

/// A path through our code, paired with a peer. Rows print in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Encode,
    Owned,
    Older,
    Borrowed,
    EncodeByHand,
    DecodeByHand,
    Serialize,
    Deserialize,
    BlockingSerialize,
    BlockingDeserialize,
    FromDynamic,
    ToDynamic,
    FromJson,
    ToJson,
}

impl Measure {
    fn title(self) -> &'static str {
        match self {
            Self::Encode => "encode into a reused buffer / serde_avro_fast",
            Self::Owned => "decode, owned / serde_avro_fast",
            Self::Older => "decode, owned, from an older schema / serde_avro_fast",
            Self::Borrowed => "decode, borrowed / serde_avro_fast",
            Self::EncodeByHand => "encode into a reused buffer / hand-written",
            Self::DecodeByHand => "decode, owned / hand-written",
            Self::Serialize => "async serialize / schema_registry_converter",
            Self::Deserialize => "async deserialize / schema_registry_converter",
            Self::BlockingSerialize => "blocking serialize / our async call",
            Self::BlockingDeserialize => "blocking deserialize / our async call",
            Self::FromDynamic => "dynamic value to Avro / schema_registry_converter",
            Self::ToDynamic => "Avro to dynamic value / schema_registry_converter",
            Self::FromJson => "JSON text to Avro / schema_registry_converter",
            Self::ToJson => "Avro to JSON text / schema_registry_converter",
        }
    }

    fn is_beside_the_fastest_codec(self) -> bool {
        matches!(self, Self::Encode | Self::Owned | Self::Older | Self::Borrowed)
    }

    /// For the geometric mean over the three usual records.
    pub fn usual_target(self) -> Target {
        match self {
            Self::Encode => Target::Times(4.0),
            Self::Owned => Target::Times(2.0),
            Self::Older => Target::Times(1.7),
            Self::Borrowed => Target::Times(2.5),
            Self::Serialize | Self::Deserialize => Target::Times(6.0),
            _ => self.unusual_target(),
        }
    }

    /// For the geometric mean over the other inputs.
    pub fn unusual_target(self) -> Target {
        match self {
            Self::EncodeByHand => Target::Within(2.0),
            Self::DecodeByHand => Target::Within(1.3),
            Self::FromDynamic | Self::ToDynamic | Self::ToJson => Target::Times(3.0),
            _ => Target::None,
        }
    }
}

/// For each measure, the times on each input.
#[derive(Default)]
pub struct Table(BTreeMap<Measure, Vec<(&'static str, Times)>>);

impl Table {
    pub fn add(&mut self, measure: Measure, input: &'static str, times: Times) {
        self.0.entry(measure).or_default().push((input, times));
    }

    pub fn print(&self, report: &mut Report, target: fn(Measure) -> Target) {
        for (&measure, inputs) in &self.0 {
            let of_each = if measure.is_beside_the_fastest_codec() { Target::Times(1.0) } else { Target::None };
            report.mean(measure.title(), inputs, target(measure), of_each);
        }
    }

    /// The geometric mean of every row beside serde_avro_fast.
    pub fn print_overall(report: &mut Report, tables: [&Self; 2]) {
        let rows =
            tables.iter().flat_map(|table| &table.0).filter(|(measure, _)| measure.is_beside_the_fastest_codec());
        let times: Vec<Times> = rows.flat_map(|(_, inputs)| inputs).map(|(_, times)| *times).collect();
        let [ours, peer] = [0, 1].map(|side| Figure::geometric_mean(times.iter().map(|times| times[side])));
        report.compare("all rows, usual and unusual / serde_avro_fast", ours, peer, Target::Times(2.5));
    }
}
