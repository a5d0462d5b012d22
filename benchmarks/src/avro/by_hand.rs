//! The floor: code for one struct and one schema, with no serde and no plan. It checks bounds and UTF-8 as we do.

use std::collections::BTreeMap;

use crate::records::{Address, Change, Customer, Line, Order, Payment, Row, Status, with_columns};

pub trait ByHand: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// Writes and reads the fields of a struct in the order given.
macro_rules! by_hand {
    ($type:ty { $($field:ident),* $(,)? }) => {
        impl $crate::avro::by_hand::ByHand for $type {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::avro::by_hand::ByHand::put(&self.$field, out);)*
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::avro::by_hand::ByHand::take(input)?),* })
            }
        }
    };
}

pub(super) use by_hand;

macro_rules! row_by_hand {
    ($($column:ident: $type:ty,)*) => {
        by_hand!(Row { $($column),* });
    };
}

by_hand!(Payment { id, account, amount, created_at, is_settled, attempts });
by_hand!(Order { id, customer, lines, status, created_at, shipped_at, tags, note });
by_hand!(Customer { id, name, address, email });
by_hand!(Address { street, city, postal_code });
by_hand!(Line { sku, quantity, unit_price, discount });
by_hand!(Change { before, after, op, ts_ms });
with_columns!(row_by_hand);

#[inline]
pub fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as i64).put(out);
    out.extend_from_slice(bytes);
}

#[inline]
pub fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = i64::take(input)?.try_into().ok()?;
    input.split_off(..length)
}

impl ByHand for i64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        let mut zigzag = ((self << 1) ^ (self >> 63)) as u64;
        while zigzag >= 0x80 {
            out.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        out.push(zigzag as u8);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        let mut zigzag = 0;
        for shift in (0..64).step_by(7) {
            let byte = *input.split_off_first()?;
            zigzag |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
        }
        None
    }
}

impl ByHand for i32 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        i64::from(*self).put(out);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        i64::take(input)?.try_into().ok()
    }
}

impl ByHand for bool {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        (*input.split_off_first()?).try_into().ok()
    }
}

impl ByHand for f64 {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Self::from_le_bytes(input.split_off(..8)?.try_into().ok()?))
    }
}

impl ByHand for String {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), out);
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        smoothutf8::from_utf8(take_bytes(input)?).map(str::to_owned)
    }
}

impl ByHand for Status {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as i64).put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        [Self::Placed, Self::Paid, Self::Shipped, Self::Cancelled].get(i64::take(input)? as usize).copied()
    }
}

impl<T: ByHand> ByHand for Option<T> {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        out.push(if self.is_some() { 2 } else { 0 });
        self.iter().for_each(|value| value.put(out));
    }

    #[inline]
    fn take(input: &mut &[u8]) -> Option<Self> {
        match input.split_off_first()? {
            0 => Some(None),
            2 => T::take(input).map(Some),
            _ => None,
        }
    }
}

impl<T: ByHand> ByHand for Box<T> {
    fn put(&self, out: &mut Vec<u8>) {
        T::put(self, out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        T::take(input).map(Self::new)
    }
}

#[inline]
fn put_block<T>(items: impl ExactSizeIterator<Item = T>, out: &mut Vec<u8>, put: impl Fn(T, &mut Vec<u8>)) {
    if items.len() > 0 {
        (items.len() as i64).put(out);
    }
    items.for_each(|item| put(item, out));
    out.push(0);
}

/// The count of the next block, which is never one with a size here.
#[inline]
fn take_count(input: &mut &[u8]) -> Option<usize> {
    i64::take(input)?.try_into().ok().filter(|count| *count <= input.len())
}

impl<T: ByHand> ByHand for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        put_block(self.iter(), out, T::put);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let mut items = Self::new();
        while let count @ 1.. = take_count(input)? {
            items.reserve(count);
            for _ in 0..count {
                items.push(T::take(input)?);
            }
        }
        Some(items)
    }
}

impl<T: ByHand> ByHand for BTreeMap<String, T> {
    fn put(&self, out: &mut Vec<u8>) {
        put_block(self.iter(), out, |(key, value), out| {
            key.put(out);
            value.put(out);
        });
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let mut entries = Self::new();
        while let count @ 1.. = take_count(input)? {
            for _ in 0..count {
                entries.insert(String::take(input)?, T::take(input)?);
            }
        }
        Some(entries)
    }
}
