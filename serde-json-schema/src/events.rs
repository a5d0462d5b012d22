//! Several event types on one topic, as the variants of a Rust enum.
//!
//! The payload is the event alone. Its variant is the one named as the `title` of its schema: the writer's schema, or
//! the member that it fits of a `oneOf` of references.

use schemawire_registry_core::{Error, ErrorKind, Result};
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use crate::tape::{Item, forward_deserialize};
use crate::validator::Validator;

/// The event types that a schema describes.
pub(crate) enum EventTypes {
    None,
    /// A schema with a title.
    One {
        event: EventType,
        /// Whether it describes an object and offers no choices, so that it cannot be a Rust enum's own schema.
        is_record: bool,
    },
    /// A choice of references.
    Union(Vec<EventType>),
}

pub(crate) struct EventType {
    pub(crate) title: String,
    /// For a member of a union, its own schema.
    pub(crate) member: Option<Validator>,
}

impl EventTypes {
    /// The event type that `variant` of the enum `name` stands for, or `None` if the enum is an ordinary value.
    #[inline(never)]
    pub(crate) fn written_as(&self, name: &str, variant: &str) -> Result<Option<&EventType>> {
        let candidates = self.candidates(name, &[variant]);
        let found = candidates.iter().find(|event| event.title == variant);
        if found.is_none() && !candidates.is_empty() {
            return Err(Error::data(format_args!("the schema is for {}, not for `{variant}`", titles(candidates))));
        }
        Ok(found)
    }

    fn candidates(&self, name: &str, variants: &[&str]) -> &[EventType] {
        match self {
            Self::Union(events) => events,
            Self::One { event, is_record }
                if event.title != name && (*is_record || variants.contains(&&*event.title)) =>
            {
                std::slice::from_ref(event)
            }
            _ => &[],
        }
    }
}

fn titles<'e>(events: impl IntoIterator<Item = &'e EventType>) -> String {
    events.into_iter().map(|event| format!("`{}`", event.title)).collect::<Vec<_>>().join(", ")
}

/// The whole of a payload, which may be an event.
pub(crate) struct Payload<'t, 'de> {
    pub(crate) value: Item<'t, 'de>,
    pub(crate) events: &'t EventTypes,
}

impl<'de> Deserializer<'de> for Payload<'_, 'de> {
    type Error = Error;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let candidates = self.events.candidates(name, variants);
        if candidates.is_empty() {
            return self.value.deserialize_enum(name, variants, visitor);
        }
        let fits = |event: &&EventType| event.member.as_ref().is_none_or(|member| member.accepts(self.value));
        let mut fitting = candidates.iter().filter(fits);
        match (fitting.next(), fitting.next()) {
            (Some(event), None) => {
                visitor.visit_enum(Event { title: &event.title, value: self.value, is_only: candidates.len() == 1 })
            }
            (Some(first), Some(second)) => {
                Err(Error::data(format_args!("the value fits more than one event type: {}", titles([first, second]))))
            }
            (None, _) => {
                Err(Error::data(format_args!("the value fits none of the event types {}", titles(candidates))))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    forward_deserialize! { |self| self.value =>
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str) deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(length: usize) deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }
}

struct Event<'t, 'de> {
    title: &'t str,
    /// Whether every record of the writer's schema is of this type.
    is_only: bool,
    value: Item<'t, 'de>,
}

impl<'de> EnumAccess<'de> for Event<'_, 'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let kind = if self.is_only { ErrorKind::Schema } else { ErrorKind::Data };
        let variant = seed.deserialize(StrDeserializer::<Error>::new(self.title));
        Ok((variant.map_err(|error| error.with_kind(kind))?, self))
    }
}

impl<'de> VariantAccess<'de> for Event<'_, 'de> {
    type Error = Error;

    /// The program wants nothing of the event but its type, as with `#[serde(other)]`.
    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.value)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.value.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.value.deserialize_map(visitor)
    }
}
