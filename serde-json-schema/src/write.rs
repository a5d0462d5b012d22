//! From Rust values to compact JSON.
//!
//! The bytes are those that `serde_json` writes, and it writes the floats. It is not used for the
//! whole because it turns NaN into `null`, has no limit on depth, and gives no path in an error.

use schemawire_registry_core::{Error, Result};
use serde::ser::{self, Serialize, Serializer};

use crate::MAX_VALUE_DEPTH;
use crate::events::{EventType, EventTypes};
use crate::tape::{in_member, plain_length, too_deep};

/// How the names start under which `serde_json` passes raw values and numbers of any precision through serde.
pub(crate) const SERDE_JSON_PRIVATE: &str = "$serde_json::private::";

pub(crate) struct Writer<'o, 'a> {
    out: &'o mut Vec<u8>,
    depth: usize,
    omits_nulls: bool,
    events: &'a EventTypes,
    /// The event type that the top-level enum chose.
    pub(crate) event: Option<&'a EventType>,
}

impl<'o, 'a> Writer<'o, 'a> {
    #[inline]
    pub(crate) fn new(out: &'o mut Vec<u8>, events: &'a EventTypes, omits_nulls: bool) -> Self {
        Self { out, depth: 0, omits_nulls, events, event: None }
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<()> {
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    #[inline]
    fn by_serde_json(&mut self, value: impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut *self.out, &value).map_err(Error::data)
    }

    #[inline(always)]
    fn string(&mut self, text: &str) -> Result<()> {
        if plain_length(text.as_bytes()) < text.len() {
            return self.escaped_string(text);
        }
        self.out.push(b'"');
        self.out.extend_from_slice(text.as_bytes());
        self.out.push(b'"');
        Ok(())
    }

    #[inline(never)]
    fn escaped_string(&mut self, text: &str) -> Result<()> {
        let mut rest = text.as_bytes();
        self.out.reserve(rest.len() + 2);
        self.out.push(b'"');
        loop {
            let (plain, after) = rest.split_at(plain_length(rest));
            self.out.extend_from_slice(plain);
            let Some((&byte, after)) = after.split_first() else { return self.text("\"") };
            match b"\"\\\n\r\t\x08\x0c".iter().position(|&escaped| escaped == byte) {
                Some(place) => self.out.extend([b'\\', b"\"\\nrtbf"[place]]),
                None => self.text(&format!("\\u{byte:04x}"))?,
            }
            rest = after;
        }
    }

    #[inline]
    fn open(&mut self, bracket: u8) -> Result<()> {
        self.depth += 1;
        self.out.push(bracket);
        if self.depth > MAX_VALUE_DEPTH { Err(too_deep(MAX_VALUE_DEPTH)) } else { Ok(()) }
    }

    #[inline]
    fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        self.out.push(bracket);
    }

    /// Opens the object that names a variant, unless the variant is an event type, which the schema names instead.
    #[inline]
    fn open_variant(&mut self, name: &str, variant: &'static str) -> Result<Option<&'static str>> {
        if self.depth == 0 && self.event.is_none() {
            self.event = self.events.written_as(name, variant)?;
            if self.event.is_some() {
                return Ok(None);
            }
        }
        self.open(b'{')?;
        self.string(variant)?;
        self.out.push(b':');
        Ok(Some(variant))
    }

    #[inline]
    fn compound<'w>(&'w mut self, bracket: u8, variant: Option<&'static str>) -> Result<Compound<'w, 'o, 'a>> {
        self.open(bracket)?;
        Ok(Compound { writer: self, variant, count: 0, key: 0..0, is_raw: false })
    }
}

#[cold]
fn not_finite(value: f64) -> Error {
    Error::data(format_args!("{value} cannot be written, since JSON has only finite numbers"))
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.text(itoa::Buffer::new().format(value))
        }
    )*};
}

impl<'w, 'o, 'a> Serializer for &'w mut Writer<'o, 'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'w, 'o, 'a>;
    type SerializeTuple = Compound<'w, 'o, 'a>;
    type SerializeTupleStruct = Compound<'w, 'o, 'a>;
    type SerializeTupleVariant = Compound<'w, 'o, 'a>;
    type SerializeMap = Compound<'w, 'o, 'a>;
    type SerializeStruct = Compound<'w, 'o, 'a>;
    type SerializeStructVariant = Compound<'w, 'o, 'a>;

    integers!(serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128));
    integers!(serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128));

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        if value { self.text("true") } else { self.text("false") }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<()> {
        if value.is_finite() { self.by_serde_json(value) } else { Err(not_finite(value.into())) }
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        if value.is_finite() { self.by_serde_json(value) } else { Err(not_finite(value)) }
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.by_serde_json(value)
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        self.string(value)
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.collect_seq(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.text("null")
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.text("null")
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.text("null")
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.string(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T>(self, name: &'static str, _: u32, variant: &'static str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        let Some(variant) = self.open_variant(name, variant)? else { return value.serialize(self) };
        value.serialize(&mut *self).map(|()| self.close(b'}')).map_err(|error| in_member(error, variant))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'w, 'o, 'a>> {
        self.compound(b'[', None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Compound<'w, 'o, 'a>> {
        self.compound(b'[', None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'w, 'o, 'a>> {
        self.compound(b'[', None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'w, 'o, 'a>> {
        let variant = self.open_variant(name, variant)?;
        self.compound(b'[', variant)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'w, 'o, 'a>> {
        self.compound(b'{', None)
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Compound<'w, 'o, 'a>> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            return Ok(Compound { writer: self, variant: None, count: 0, key: 0..0, is_raw: true });
        }
        self.compound(b'{', None)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'w, 'o, 'a>> {
        let variant = self.open_variant(name, variant)?;
        self.compound(b'{', variant)
    }
}

/// An array or object being written.
pub(crate) struct Compound<'w, 'o, 'a> {
    writer: &'w mut Writer<'o, 'a>,
    /// The variant whose object encloses it.
    variant: Option<&'static str>,
    count: usize,
    /// Where the last key of a map was written.
    key: std::ops::Range<usize>,
    /// Whether it only carries a string of JSON text.
    is_raw: bool,
}

impl Compound<'_, '_, '_> {
    #[inline]
    fn separate(&mut self) {
        if self.count > 0 {
            self.writer.out.push(b',');
        }
        self.count += 1;
    }

    #[cold]
    fn in_variant(&self, error: Error) -> Error {
        self.variant.into_iter().fold(error, in_member)
    }

    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.separate();
        value.serialize(&mut *self.writer).map_err(|error| self.in_variant(error.at_index(self.count - 1)))
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        if self.is_raw {
            return self.raw(value);
        }
        self.separate();
        let start = self.writer.out.len();
        self.writer.string(name)?;
        self.member_value(start, value).map_err(|error| self.in_variant(in_member(error, name)))
    }

    /// Writes the value of the member whose key was written at `start`.
    #[inline]
    fn member_value<T: Serialize + ?Sized>(&mut self, start: usize, value: &T) -> Result<()> {
        self.writer.out.push(b':');
        value.serialize(&mut *self.writer)?;
        if self.writer.omits_nulls {
            self.omit_null(start);
        }
        Ok(())
    }

    #[inline(never)]
    fn omit_null(&mut self, start: usize) {
        if self.writer.out.ends_with(b":null") {
            self.count -= 1;
            self.writer.out.truncate(start - usize::from(self.count > 0));
        }
    }

    #[inline(never)]
    fn raw<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        match serde_json::to_value(value) {
            Ok(serde_json::Value::String(json)) => self.writer.text(&json),
            _ => Err(Error::data("expected raw JSON text")),
        }
    }

    /// A key that is a number or a boolean becomes the string that spells it.
    fn quote_key(&mut self, start: usize) -> Result<()> {
        if !matches!(self.writer.out.get(start), Some(b'-' | b'0'..=b'9' | b't' | b'f')) {
            return Err(Error::data("the key of a map must be a string, a number or a boolean"));
        }
        self.writer.out.insert(start, b'"');
        self.writer.text("\"")
    }

    #[inline]
    fn finish(self, bracket: u8) -> Result<()> {
        if !self.is_raw {
            self.writer.close(bracket);
        }
        if self.variant.is_some() {
            self.writer.close(b'}');
        }
        Ok(())
    }
}

macro_rules! compounds {
    ($($trait:ident::$method:ident($($name:ident)?) => $inner:ident, $bracket:literal;)*) => {$(
        impl ser::$trait for Compound<'_, '_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                self.$inner($($name,)? value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.finish($bracket)
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element() => element, b']';
    SerializeTuple::serialize_element() => element, b']';
    SerializeTupleStruct::serialize_field() => element, b']';
    SerializeTupleVariant::serialize_field() => element, b']';
    SerializeStruct::serialize_field(name) => field, b'}';
    SerializeStructVariant::serialize_field(name) => field, b'}';
}

impl ser::SerializeMap for Compound<'_, '_, '_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.separate();
        let start = self.writer.out.len();
        key.serialize(&mut *self.writer)?;
        if self.writer.out.get(start) != Some(&b'"') {
            self.quote_key(start)?;
        }
        self.key = start..self.writer.out.len();
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.member_value(self.key.start, value).map_err(|error| {
            in_member(error, &serde_json::from_slice::<String>(&self.writer.out[self.key.clone()]).unwrap_or_default())
        })
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.finish(b'}')
    }
}

/// Lays out the JSON at the end of `out`, from `start` on, with a line for each item and member.
pub(crate) fn indent(out: &mut Vec<u8>, start: usize) {
    let compact = out.split_off(start);
    let new_line = |out: &mut Vec<u8>, depth: usize| out.extend([b'\n'].into_iter().chain([b' '; 2].repeat(depth)));
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (position, &byte) in compact.iter().enumerate() {
        if !in_string && matches!(byte, b']' | b'}') {
            depth -= 1;
            if !matches!(compact[position - 1], b'[' | b'{') {
                new_line(out, depth);
            }
        }
        out.push(byte);
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => in_string = !in_string,
            _ if in_string => is_escaped = byte == b'\\',
            b':' => out.push(b' '),
            b',' => new_line(out, depth),
            b'[' | b'{' => {
                depth += 1;
                if !matches!(compact.get(position + 1), Some(b']' | b'}')) {
                    new_line(out, depth);
                }
            }
            _ => {}
        }
    }
}
