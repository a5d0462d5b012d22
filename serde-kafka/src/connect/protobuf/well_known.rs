//! The messages that stand for times and decimals.

use jiff::civil::Date;
use schemawire_registry_core::{Error, Result};
use schemawire_serde_protobuf::DynamicMessage;
use schemawire_serde_protobuf::prost_reflect::{MessageDescriptor, Value as Proto};

use crate::connect::TimeUnit::Nanos;
use crate::connect::schema::Id;
use crate::connect::value::narrow;
use crate::connect::view::View;
use crate::connect::{Type, Value, decimal};

const EPOCH: Date = Date::constant(1970, 1, 1);
const SECOND: i128 = 1_000_000_000;
const SECONDS_IN_A_DAY: i64 = 86_400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WellKnown {
    Timestamp,
    Date,
    TimeOfDay,
    Decimal,
}

impl WellKnown {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Timestamp, Self::Date, Self::TimeOfDay, Self::Decimal].into_iter().find(|known| known.name() == name)
    }

    pub fn of(kind: &Type<Id>) -> Option<Self> {
        match kind {
            Type::Timestamp(_) => Some(Self::Timestamp),
            Type::Date => Some(Self::Date),
            Type::Time(_) => Some(Self::TimeOfDay),
            Type::Decimal { .. } | Type::VariableDecimal => Some(Self::Decimal),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Timestamp => "google.protobuf.Timestamp",
            Self::Date => "google.type.Date",
            Self::TimeOfDay => "google.type.TimeOfDay",
            Self::Decimal => "confluent.type.Decimal",
        }
    }

    pub fn file(self) -> String {
        format!("{}.proto", self.name().replace('.', "/").to_lowercase())
    }

    /// The type that holds all its values.
    pub fn widest(self) -> Type<Id> {
        match self {
            Self::Timestamp => Type::Timestamp(Nanos),
            Self::Date => Type::Date,
            Self::TimeOfDay => Type::Time(Nanos),
            Self::Decimal => Type::VariableDecimal,
        }
    }

    pub fn read(self, message: &DynamicMessage) -> Result<Value> {
        let part = |number| match message.get_field_by_number(number).as_deref() {
            Some(Proto::I32(part)) => i128::from(*part),
            Some(Proto::I64(part)) => i128::from(*part),
            _ => 0,
        };
        Ok(match self {
            Self::Timestamp => Value::Timestamp(part(1) * SECOND + part(2)),
            Self::TimeOfDay => Value::Time(((part(1) * 60 + part(2)) * 60 + part(3)) * SECOND + part(4)),
            Self::Date => {
                let (year, month, day) = (narrow(part(1))?, narrow(part(2))?, narrow(part(3))?);
                // A zero leaves that part open, as in an anniversary.
                let date = Date::new(year, month, day).ok().filter(|_| year > 0);
                let date = date.ok_or_else(|| Error::data(format_args!("{year}-{month}-{day} is no full date")))?;
                Value::Date(narrow((date.duration_since(EPOCH).as_secs() / SECONDS_IN_A_DAY).into())?)
            }
            Self::Decimal => {
                let unscaled = message.get_field_by_number(1);
                let unscaled = unscaled.as_deref().and_then(Proto::as_bytes).filter(|bytes| !bytes.is_empty());
                decimal::from_unscaled(unscaled.map_or(&[0], |bytes| bytes), narrow(part(3))?)?.into()
            }
        })
    }

    pub fn write(self, descriptor: &MessageDescriptor, kind: &Type<Id>, view: View<'_>) -> Result<DynamicMessage> {
        let small = |part| narrow(part).map(Proto::I32);
        let parts = match (view, kind) {
            (View::Integer(count), Type::Timestamp(unit)) => {
                let nanos = count * unit.nanos();
                vec![Proto::I64(narrow(nanos.div_euclid(SECOND))?), small(nanos.rem_euclid(SECOND))?]
            }
            (View::Integer(count), Type::Time(unit)) => {
                let (seconds, nanos) = (count * unit.nanos() / SECOND, count * unit.nanos() % SECOND);
                vec![small(seconds / 3600)?, small(seconds / 60 % 60)?, small(seconds % 60)?, small(nanos)?]
            }
            (View::Integer(days), _) => {
                let since = jiff::SignedDuration::from_secs(narrow::<i64>(days)? * SECONDS_IN_A_DAY);
                let date = EPOCH.checked_add(since).ok().filter(|date| date.year() > 0);
                let date = date.ok_or_else(|| Error::data("a google.type.Date lies in the years 1 to 9999"))?;
                vec![small(date.year().into())?, small(date.month().into())?, small(date.day().into())?]
            }
            (View::Decimal(number), _) => {
                let (unscaled, scale) = decimal::to_unscaled(&number)?;
                // Java rounds to the precision given here, so it is the number's own.
                vec![Proto::Bytes(unscaled.into()), Proto::U32(narrow(number.digits().into())?), Proto::I32(scale)]
            }
            _ => return Err(Error::data(format_args!("expected a {}", self.name()))),
        };
        let mut message = DynamicMessage::new(descriptor.clone());
        for (number, part) in (1..).zip(parts) {
            message.try_set_field_by_number(number, part).map_err(Error::schema)?;
        }
        Ok(message)
    }
}
