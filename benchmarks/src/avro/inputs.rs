//! Inputs of unusual size or shape.

use chrono::{DateTime, Utc};
use fastrand::Rng;
use rust_decimal::Decimal;
use schemawire_serde_avro::{AvroDeserializer, AvroSchema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Bench;
use super::by_hand::{ByHand, by_hand, put_bytes, take_bytes};
use super::case::Case;
use crate::Result;
use crate::records::{Order, Record, any};

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
#[serde(rename = "Batch")]
pub struct Batch<S: Ord = String> {
    orders: Vec<Order<S>>,
}

by_hand!(Batch { orders });

impl Record for Batch {
    const NAME: &str = "1 MB of orders";
    const SAMPLES: usize = 1;
    type Borrowed<'a> = Batch<&'a str>;

    fn sample(random: &mut Rng) -> Self {
        Self { orders: (0..3600).map(|_| Order::sample(random)).collect() }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
pub struct Attachment {
    name: String,
    /// serde_avro_fast needs the attribute.
    #[serde(with = "serde_bytes")]
    content: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct BorrowedAttachment<'a> {
    name: &'a str,
    content: &'a [u8],
}

impl ByHand for Attachment {
    fn put(&self, out: &mut Vec<u8>) {
        self.name.put(out);
        put_bytes(&self.content, out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Self { name: String::take(input)?, content: take_bytes(input)?.to_vec() })
    }
}

impl Record for Attachment {
    const NAME: &str = "1 MB of bytes";
    const SAMPLES: usize = 1;
    type Borrowed<'a> = BorrowedAttachment<'a>;

    fn sample(random: &mut Rng) -> Self {
        Self { name: any(random), content: (0..1_000_000).map(|_| random.u8(..)).collect() }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
pub struct Series {
    times: Vec<i64>,
    readings: Vec<f64>,
}

by_hand!(Series { times, readings });

impl Record for Series {
    const NAME: &str = "arrays of 10,000";
    const SAMPLES: usize = 2;
    const BORROWS: bool = false;
    type Borrowed<'a> = Self;

    fn sample(random: &mut Rng) -> Self {
        let times = (0..10_000).map(|_| any(random)).collect();
        Self { times, readings: (0..10_000).map(|_| any(random)).collect() }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
#[serde(rename = "Reply")]
pub struct Reply<S = String> {
    id: i64,
    author: S,
    parent: Option<Box<Reply<S>>>,
}

by_hand!(Reply { id, author, parent });

impl Record for Reply {
    const NAME: &str = "nested 100 deep";
    type Borrowed<'a> = Reply<&'a str>;

    fn sample(random: &mut Rng) -> Self {
        let first = Self { id: any(random), author: any(random), parent: None };
        (1..100).fold(first, |parent, _| Self { id: any(random), author: any(random), parent: Some(parent.into()) })
    }
}

/// Orders whose strings are each in one of several scripts, with a note of a few sentences' length.
pub fn non_ascii_orders(bench: &Bench) -> Result<Case<'_, Order>> {
    let mut random = Rng::with_seed(7);
    let mut text = |letters: usize| -> String {
        let script = ['à'..='ö', 'а'..='я', '一'..='龥', '😀'..='🙏'][random.usize(..4)].clone();
        (1..=letters).map(|place| if place % 6 == 0 { ' ' } else { random.char(script.clone()) }).collect()
    };
    let mut orders = Order::samples();
    for Order { customer, lines, tags, note, .. } in &mut orders {
        let strings = [&mut customer.name, &mut customer.address.street, &mut customer.address.city];
        for string in strings.into_iter().chain(lines.iter_mut().map(|line| &mut line.sku)).chain(tags.values_mut()) {
            *string = text(string.len());
        }
        *note = Some(text(200));
    }
    Case::new(bench, "non-ASCII text", Order::<String>::schema_text()?, orders, AvroDeserializer::new(&bench.client)?)
}

pub fn orders_with_fields_reversed(bench: &Bench) -> Result<Case<'_, Order>> {
    fn reverse(schema: &mut Value) {
        if let Some(Value::Array(fields)) = schema.get_mut("fields") {
            fields.reverse();
        }
        match schema {
            Value::Array(items) => items.iter_mut().for_each(reverse),
            Value::Object(members) => members.values_mut().for_each(reverse),
            _ => {}
        }
    }
    let mut schema = Order::<String>::schema_text()?.parse()?;
    reverse(&mut schema);
    let deserializer = AvroDeserializer::new(&bench.client)?;
    let case = Case::new(bench, "fields out of schema order", schema.to_string(), Order::samples(), deserializer)?;
    Ok(Case { is_in_order: false, ..case })
}

/// Ten events, each of which is one of 32 records.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    events: Vec<Event>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Detail {
    id: i64,
    amount: f64,
}

by_hand!(Journal { events });
by_hand!(Detail { id, amount });

macro_rules! events {
    ($($name:ident)*) => {
        #[derive(Debug, PartialEq, Serialize, Deserialize)]
        enum Event {
            $($name(Detail),)*
        }

        enum Branch {
            $($name,)*
        }

        const EVENTS: &[(&str, fn(Detail) -> Event)] = &[$((stringify!($name), Event::$name)),*];

        impl ByHand for Event {
            fn put(&self, out: &mut Vec<u8>) {
                let (branch, detail) = match self {
                    $(Self::$name(detail) => (Branch::$name, detail),)*
                };
                (branch as i64).put(out);
                detail.put(out);
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                let (_, event) = EVENTS.get(i64::take(input)? as usize)?;
                Detail::take(input).map(event)
            }
        }
    };
}

events! {
    Opened Closed Credited Debited Frozen Thawed Reserved Released Charged Refunded Disputed Settled Invoiced Voided
    Adjusted Reversed Accrued Waived Pledged Redeemed Lent Repaid Converted Swept Taxed Rebated Tipped Donated Held
    Cleared Bounced Archived
}

impl Record for Journal {
    const NAME: &str = "union of 32 records";
    const BORROWS: bool = false;
    type Borrowed<'a> = Self;

    fn sample(r: &mut Rng) -> Self {
        let event = |_| EVENTS[r.usize(..EVENTS.len())].1(Detail { id: any(r), amount: any(r) });
        Self { events: (0..10).map(event).collect() }
    }
}

impl Journal {
    pub fn case(bench: &Bench) -> Result<Case<'_, Self>> {
        let fields = json!([{"name": "id", "type": "long"}, {"name": "amount", "type": "double"}]);
        let union: Value =
            EVENTS.iter().map(|(name, _)| json!({"type": "record", "name": name, "fields": fields})).collect();
        let events = json!({"name": "events", "type": {"type": "array", "items": union}});
        let schema = json!({"type": "record", "name": "Journal", "fields": [events]}).to_string();
        let deserializer = AvroDeserializer::with_schema(&bench.client, &schema)?;
        Case::new(bench, Self::NAME, schema, Self::samples(), deserializer)
    }
}

/// serde_avro_fast takes a timestamp only as a count, so these have the attribute that makes them one.
#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
pub struct Trade {
    id: i64,
    #[avro(precision = 18, scale = 4)]
    price: Decimal,
    #[avro(precision = 18, scale = 4)]
    quantity: Decimal,
    #[avro(precision = 18, scale = 4)]
    fee: Decimal,
    #[serde(with = "chrono::serde::ts_microseconds")]
    #[avro(logical = "timestamp-micros")]
    placed_at: DateTime<Utc>,
    #[serde(with = "chrono::serde::ts_microseconds")]
    #[avro(logical = "timestamp-micros")]
    filled_at: DateTime<Utc>,
}

const SCALE: u32 = 4;

by_hand!(Trade { id, price, quantity, fee, placed_at, filled_at });

impl ByHand for Decimal {
    fn put(&self, out: &mut Vec<u8>) {
        let mut scaled = *self;
        scaled.rescale(SCALE);
        let unscaled = scaled.mantissa();
        let spare_bits = (unscaled ^ (unscaled >> 127)).leading_zeros() as usize - 1;
        put_bytes(&unscaled.to_be_bytes()[spare_bits / 8..], out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let (first, rest) = take_bytes(input)?.split_first().filter(|(_, rest)| rest.len() < 16)?;
        let unscaled = rest.iter().fold(i128::from(*first as i8), |high, &low| high << 8 | i128::from(low));
        Self::try_from_i128_with_scale(unscaled, SCALE).ok()
    }
}

impl ByHand for DateTime<Utc> {
    fn put(&self, out: &mut Vec<u8>) {
        self.timestamp_micros().put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Self::from_timestamp_micros(i64::take(input)?)
    }
}

impl Record for Trade {
    const NAME: &str = "decimals and timestamps";
    const BORROWS: bool = false;
    type Borrowed<'a> = Self;

    fn sample(r: &mut Rng) -> Self {
        let [price, quantity, fee] = [100_000_000, 10_000_000, 50_000].map(|most| Decimal::new(r.i64(1..most), SCALE));
        let mut moment = || DateTime::from_timestamp_nanos(1000 * r.i64(1_700_000_000_000_000..1_800_000_000_000_000));
        Self { placed_at: moment(), filled_at: moment(), id: any(r), price, quantity, fee }
    }
}
