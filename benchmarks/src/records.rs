//! The three records that every format is measured on.
//!
//! Each is generic over its strings, so that `String` gives the owned form and `&str` the borrowed one.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;
use schemawire_serde_avro::AvroSchema;
use schemawire_serde_json_schema::{JsonSchema, schemars};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A record to measure.
pub trait Record: Serialize + DeserializeOwned + PartialEq + Debug + Send + Sync + 'static {
    /// How rows call it, and its topic.
    const NAME: &str;

    /// Values differ in their lengths and options, as real ones do, so that no branch is always the same.
    const SAMPLES: usize = 16;

    /// Whether it has anything to borrow.
    const BORROWS: bool = true;

    /// The form that borrows its strings.
    type Borrowed<'a>: Serialize + Deserialize<'a>;

    fn sample(random: &mut Rng) -> Self;

    /// The same values on every run.
    fn samples() -> Vec<Self> {
        let mut random = Rng::with_seed(7);
        (0..Self::SAMPLES).map(|_| Self::sample(&mut random)).collect()
    }
}

/// Six scalar fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Payment")]
pub struct Payment<S = String> {
    pub id: i64,
    pub account: S,
    pub amount: f64,
    pub created_at: i64,
    pub is_settled: bool,
    #[serde(default)]
    pub attempts: i32,
}

/// Nested records, five line items, an enum, options and a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Order")]
pub struct Order<S: Ord = String> {
    pub id: i64,
    pub customer: Customer<S>,
    pub lines: Vec<Line<S>>,
    pub status: Status,
    pub created_at: i64,
    pub shipped_at: Option<i64>,
    pub tags: BTreeMap<S, S>,
    pub note: Option<S>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Customer")]
pub struct Customer<S = String> {
    pub id: i64,
    pub name: S,
    pub address: Address<S>,
    pub email: Option<S>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Address")]
pub struct Address<S = String> {
    pub street: S,
    pub city: S,
    pub postal_code: S,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Line")]
pub struct Line<S = String> {
    pub sku: S,
    pub quantity: i32,
    pub unit_price: f64,
    pub discount: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
pub enum Status {
    Placed,
    Paid,
    Shipped,
    Cancelled,
}

/// A change event with two rows of 40 nullable columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
#[serde(rename = "Change")]
pub struct Change<S = String> {
    pub before: Option<Row<S>>,
    pub after: Option<Row<S>>,
    pub op: S,
    pub ts_ms: Option<i64>,
}

/// Calls a macro with the names and types of a row's columns.
macro_rules! with_columns {
    ($callback:ident) => {
        $callback! {
            id: i64, first_name: S, age: i32, balance: f64, last_name: S, created_at: i64, is_active: bool, email: S,
            account_id: i64, phone: S, login_count: i32, credit_limit: f64, street: S, updated_at: i64, is_verified: bool, city: S,
            parent_id: i64, region: S, postal_code: i32, discount: f64, country: S, last_login_at: i64, wants_mail: bool, language: S,
            referrer_id: i64, time_zone: S, order_count: i32, lifetime_value: f64, currency: S, last_order_at: i64, is_business: bool, company: S,
            manager_id: i64, tax_number: S, loyalty_level: i32, risk_score: f64, segment: S, deleted_at: i64, is_locked: bool, notes: S,
        }
    };
}

macro_rules! define_row {
    ($($column:ident: $type:ty,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, AvroSchema, JsonSchema)]
        #[serde(rename = "Row")]
        pub struct Row<S = String> {
            $(pub $column: Option<$type>,)*
        }

        impl Random for Row {
            fn random(random: &mut Rng) -> Self {
                Self { $($column: Random::random(random),)* }
            }
        }
    };
}

pub(crate) use with_columns;

with_columns!(define_row);

/// A value of the size that such a column usually has.
pub trait Random {
    fn random(random: &mut Rng) -> Self;
}

impl Random for bool {
    fn random(random: &mut Rng) -> Self {
        random.bool()
    }
}

impl Random for i32 {
    fn random(random: &mut Rng) -> Self {
        random.i32(0..200)
    }
}

/// An id or a time in milliseconds.
impl Random for i64 {
    fn random(random: &mut Rng) -> Self {
        if random.bool() { random.i64(0..50_000_000) } else { random.i64(1_700_000_000_000..1_800_000_000_000) }
    }
}

impl Random for f64 {
    fn random(random: &mut Rng) -> Self {
        f64::from(random.u32(0..100_000)) / 100.0
    }
}

impl Random for String {
    fn random(random: &mut Rng) -> Self {
        (0..random.usize(4..=20)).map(|_| random.alphanumeric()).collect()
    }
}

/// One in four is null.
impl<T: Random> Random for Option<T> {
    fn random(random: &mut Rng) -> Self {
        (random.u8(0..4) != 0).then(|| T::random(random))
    }
}

/// The next value of whatever type is wanted.
#[inline(never)]
pub fn any<T: Random>(random: &mut Rng) -> T {
    T::random(random)
}

impl Record for Payment {
    const NAME: &str = "payment";
    type Borrowed<'a> = Payment<&'a str>;

    fn sample(r: &mut Rng) -> Self {
        Self { id: any(r), account: any(r), amount: any(r), created_at: any(r), is_settled: any(r), attempts: any(r) }
    }
}

impl Record for Order {
    const NAME: &str = "order";
    type Borrowed<'a> = Order<&'a str>;

    fn sample(r: &mut Rng) -> Self {
        let address = Address { street: any(r), city: any(r), postal_code: any(r) };
        Self {
            id: any(r),
            customer: Customer { id: any(r), name: any(r), address, email: any(r) },
            lines: (0..5).map(|_| any(r)).collect(),
            status: [Status::Placed, Status::Paid, Status::Shipped, Status::Cancelled][r.usize(..4)],
            created_at: any(r),
            shipped_at: any(r),
            tags: ["channel", "campaign"].into_iter().map(|key| (key.to_owned(), any(r))).collect(),
            note: any(r),
        }
    }
}

impl Random for Line {
    fn random(r: &mut Rng) -> Self {
        Self { sku: any(r), quantity: any(r), unit_price: any(r), discount: any(r) }
    }
}

impl Record for Change {
    const NAME: &str = "change";
    type Borrowed<'a> = Change<&'a str>;

    fn sample(r: &mut Rng) -> Self {
        Self { before: Some(any(r)), after: Some(any(r)), op: "u".to_owned(), ts_ms: any(r) }
    }
}
