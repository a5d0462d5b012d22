//! Handing the parts of records, arrays and maps to a visitor.

use std::sync::atomic::{AtomicBool, Ordering};

use schemawire_registry_core::{Error, Result};
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::input::{Blocks, Input};
use super::key::KeyReader;
use super::owned_text::holds_owned_text;
use super::plan::{Field, Names, Node, Record};

impl<'p, 'de> Input<'p, 'de> {
    /// Gives a struct its values by position if its list of names is exactly the record's, and otherwise by name.
    ///
    /// The list also holds aliases, so it may equal the record's although the struct has fewer fields. Such a struct
    /// takes too few values, as does a visitor that accepts only maps, and [`ByPosition`] then voids the whole pass.
    #[inline]
    pub(super) fn visit_struct<V: Visitor<'de>>(
        &mut self,
        record: &'p Record,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let is_positional = record.positional.get(Names::of(names)).or_else(|| record.compare(names));
        match (is_positional, record.fields.get(..names.len())) {
            (Some(is_positional), Some(pending)) if is_positional.load(Ordering::Relaxed) && !self.by_name => {
                self.descend()?;
                visitor.visit_seq(ByPosition { input: self, record, pending, is_positional })
            }
            _ => self.visit_fields(record, visitor),
        }
    }

    #[inline(never)]
    pub(super) fn visit_fields<V: Visitor<'de>>(&mut self, record: &'p Record, visitor: V) -> Result<V::Value> {
        self.descend()?;
        let mut fields = Fields { input: self, pending: &record.fields };
        let result = visitor.visit_map(&mut fields);
        fields.close(record, result)
    }

    /// For a tuple, whose fields have no names.
    pub(super) fn visit_fields_in_order<V: Visitor<'de>>(
        &mut self,
        record: &'p Record,
        visitor: V,
    ) -> Result<V::Value> {
        if !record.fields.iter().map(|field| field.position).eq(0..record.fields.len()) {
            return Err(self.lose(Error::schema("a tuple cannot read a record whose fields have moved")));
        }
        self.descend()?;
        let mut fields = Fields { input: self, pending: &record.fields };
        let result = visitor.visit_seq(&mut fields);
        fields.close(record, result)
    }

    #[inline]
    pub(super) fn visit_items<V: Visitor<'de>>(&mut self, item: &'p Node, visitor: V) -> Result<V::Value> {
        let mut items = Items { blocks: Blocks::open(self)?, input: self, item, key: "" };
        match visitor.visit_seq(&mut items) {
            Ok(value) => items.blocks.close(items.input).map(|()| value),
            Err(error) => Err(items.input.lose(error.at_index(items.blocks.index))),
        }
    }

    #[inline]
    pub(super) fn visit_entries<V: Visitor<'de>>(&mut self, item: &'p Node, visitor: V) -> Result<V::Value> {
        let mut entries = Items { blocks: Blocks::open(self)?, input: self, item, key: "" };
        match visitor.visit_map(&mut entries) {
            Ok(value) => entries.blocks.close(entries.input).map(|()| value),
            Err(error) => Err(entries.input.lose(error)),
        }
    }
}

impl Record {
    #[cold]
    fn compare(&self, names: &'static [&'static str]) -> Option<&AtomicBool> {
        let are_equal = || self.fields.iter().map(|field| &*field.name).eq(names.iter().copied()).into();
        self.positional.get_or_insert(Names::of(names), are_equal)
    }
}

/// The fastest way into a struct. Its checks run on drop, so that the struct is built in its final place.
struct ByPosition<'a, 'p, 'de> {
    input: &'a mut Input<'p, 'de>,
    record: &'p Record,
    pending: &'p [Field],
    is_positional: &'p AtomicBool,
}

impl<'de> SeqAccess<'de> for ByPosition<'_, '_, 'de> {
    type Error = Error;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(field) = self.pending.split_off_first() else { return Ok(None) };
        seed.deserialize(self.input.reader(&field.node)).map(Some)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element<T: serde::Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        if let Some(field) = self.pending.first().filter(|field| holds_owned_text::<T>(&field.node)) {
            self.pending = &self.pending[1..];
            return self.input.owned_text(&field.node).map(Some);
        }
        self.next_element_seed(std::marker::PhantomData)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.pending.len())
    }
}

impl Drop for ByPosition<'_, '_, '_> {
    #[inline]
    fn drop(&mut self) {
        if !self.pending.is_empty() || self.input.close_record(self.record).is_err() {
            self.input.abandon(self.is_positional);
        }
    }
}

impl<'p> Input<'p, '_> {
    #[cold]
    fn abandon(&mut self, is_positional: &'p AtomicBool) {
        if !self.has_probed {
            self.suspect.get_or_insert(is_positional);
        }
        (self.is_lost, self.rest) = (true, &[]);
    }
}

struct Fields<'a, 'p, 'de> {
    input: &'a mut Input<'p, 'de>,
    pending: &'p [Field],
}

impl<'p, 'de> Fields<'_, 'p, 'de> {
    #[inline]
    fn close<T>(self, record: &'p Record, result: Result<T>) -> Result<T> {
        let closed = match (&result, self.pending) {
            (Err(_), _) => {
                self.input.is_lost = true;
                return result;
            }
            (_, [unread, ..]) => Err(self.input.fail("the Rust type did not read this field").in_field(&unread.name)),
            (_, []) => self.input.close_record(record),
        };
        closed.and(result)
    }
}

impl<'de> SeqAccess<'de> for Fields<'_, '_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.pending.is_empty() { Ok(None) } else { self.next_value_seed(seed).map(Some) }
    }
}

impl<'de> MapAccess<'de> for Fields<'_, '_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.pending.first().map(|field| seed.deserialize(StrDeserializer::new(&field.name))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let field = self.pending.split_off_first().ok_or_else(|| Error::data("the record has no more fields"))?;
        seed.deserialize(self.input.reader(&field.node)).map_err(|error| error.in_field(&field.name))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.pending.len())
    }
}

/// The items of an array, or the entries of a map.
struct Items<'a, 'p, 'de> {
    input: &'a mut Input<'p, 'de>,
    item: &'p Node,
    blocks: Blocks,
    key: &'de str,
}

impl<'de> SeqAccess<'de> for Items<'_, '_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.blocks.advance(self.input)? {
            return Ok(None);
        }
        seed.deserialize(self.input.reader(self.item)).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.blocks.size_hint(self.input))
    }
}

impl<'de> MapAccess<'de> for Items<'_, '_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.blocks.advance(self.input)? {
            return Ok(None);
        }
        self.key = self.input.text()?;
        // The entry's value is owed from here on, whether or not the visitor asks for it.
        self.input.unused_readers = self.input.unused_readers.wrapping_add(1);
        seed.deserialize(KeyReader(self.key)).map(Some).map_err(|error| error.at_key(self.key))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.input.unused_readers = self.input.unused_readers.wrapping_sub(1);
        seed.deserialize(self.input.reader(self.item)).map_err(|error| error.at_key(self.key))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.blocks.size_hint(self.input))
    }
}
