//! A tape as the validator sees it.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, JsonNumber, Node, NodeIdentity, Object, cmp};
use serde_json::{Number, Value};

use super::{Item, Items, Kind, Members, Tape, Token};

/// The representation of JSON whose values are [`Item`]s.
pub(crate) struct Instances;

impl Json for Instances {
    type Node<'a> = Item<'a, 'a>;
    type PreparedKey = Box<str>;
    type StringBuffer = ();

    // Finding a member walks the object, so one pass over all members is always cheaper than several searches.
    const KEYS_PER_LOOKUP: usize = u32::MAX as usize >> 12;
    const MEMBERS_PER_PROPERTY: usize = usize::MAX;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Box<str> {
        key.into()
    }

    fn with_string_node<T>(_: &mut (), text: &str, work: impl FnOnce(Self::Node<'_>) -> T) -> T {
        let token = Token { kind: Kind::Plain, start: 0, end: text.len() as u32, span: 1, data: 0 };
        work(Tape::new(text, &[token], "").root())
    }
}

impl<'a> Node<'a, Instances> for Item<'a, 'a> {
    type Object = Self;
    type Array = Self;
    type Number = Self;

    #[inline]
    fn as_object(&self) -> Option<Self> {
        (self.kind() == Kind::Object).then_some(*self)
    }

    #[inline]
    fn as_array(&self) -> Option<Self> {
        (self.kind() == Kind::Array).then_some(*self)
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| self.string().into())
    }

    #[inline]
    fn as_number(&self) -> Option<Self> {
        (self.json_type() == JsonType::Number).then_some(*self)
    }

    #[inline]
    fn as_boolean(&self) -> Option<bool> {
        (self.json_type() == JsonType::Boolean).then(|| self.kind() == Kind::True)
    }

    #[inline]
    fn is_null(&self) -> bool {
        self.kind() == Kind::Null
    }

    #[inline]
    fn json_type(&self) -> JsonType {
        match self.kind() {
            Kind::Null => JsonType::Null,
            Kind::False | Kind::True => JsonType::Boolean,
            Kind::Unsigned | Kind::Negative | Kind::Float => JsonType::Number,
            Kind::Plain | Kind::Escaped => JsonType::String,
            Kind::Array => JsonType::Array,
            Kind::Object => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.json_type(), expected) {
            (JsonType::String, Value::String(text)) => self.string() == text,
            (JsonType::Number, Value::Number(number)) => cmp::equal_numbers(self, number),
            (JsonType::Array, Value::Array(_)) | (JsonType::Object, Value::Object(_)) => {
                cmp::equal(&self.to_value(), expected)
            }
            (JsonType::Boolean, Value::Bool(value)) => self.as_boolean() == Some(*value),
            (found, expected) => found == JsonType::Null && expected.is_null(),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        let allowance = &self.tape.allowance;
        if allowance.get() != usize::MAX {
            allowance.set(allowance.get().saturating_sub(self.token().span as usize));
        }
        Cow::Owned(if allowance.get() == 0 { Value::Null } else { self.copy() })
    }

    #[inline]
    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(std::ptr::from_ref(self.token()).addr()))
    }
}

impl Item<'_, '_> {
    fn copy(self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::False | Kind::True => (self.kind() == Kind::True).into(),
            Kind::Unsigned | Kind::Negative | Kind::Float => self.to_number().into_owned().into(),
            Kind::Plain | Kind::Escaped => self.string().into(),
            Kind::Array => self.items().map(Item::copy).collect(),
            Kind::Object => self.members().map(|(key, value)| (key.string(), value.copy())).collect(),
        }
    }

    #[inline]
    fn is_visible(&self) -> bool {
        self.tape.allowance.get() > 0
    }
}

impl JsonNumber for Item<'_, '_> {
    #[inline]
    fn as_u64(&self) -> Option<u64> {
        (self.kind() == Kind::Unsigned).then(|| self.token().data)
    }

    #[inline]
    fn as_i64(&self) -> Option<i64> {
        match self.kind() {
            Kind::Negative => Some(self.token().data as i64),
            _ => self.as_u64()?.try_into().ok(),
        }
    }

    #[inline]
    fn as_f64(&self) -> Option<f64> {
        Some(match *self.token() {
            Token { kind: Kind::Unsigned, data, .. } => data as f64,
            Token { kind: Kind::Negative, data, .. } => data as i64 as f64,
            Token { data, .. } => f64::from_bits(data),
        })
    }

    fn as_str(&self) -> Cow<'_, str> {
        self.written().into()
    }

    fn to_number(&self) -> Cow<'_, Number> {
        let exact = self.as_u64().map(Number::from).or_else(|| self.as_i64().map(Number::from));
        Cow::Owned(exact.or_else(|| Number::from_f64(self.as_f64()?)).unwrap_or_else(|| 0.into()))
    }

    #[inline]
    fn is_integer(&self) -> bool {
        self.kind() != Kind::Float || f64::from_bits(self.token().data).fract() == 0.0
    }
}

impl<'a> Object<'a, Instances> for Item<'a, 'a> {
    type Node = Self;
    type MemberName = &'a str;
    type MembersIter = NamedMembers<'a>;

    #[inline]
    fn len(&self) -> usize {
        self.token().data as usize
    }

    #[inline]
    fn get(&self, key: &Box<str>) -> Option<Self> {
        Object::members(self).find(|(name, _)| *name == &**key).map(|(_, value)| value)
    }

    #[inline]
    fn members(&self) -> NamedMembers<'a> {
        NamedMembers(Item::members(*self))
    }
}

pub(crate) struct NamedMembers<'a>(Members<'a, 'a>);

impl<'a> Iterator for NamedMembers<'a> {
    type Item = (&'a str, Item<'a, 'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().filter(|(key, _)| key.is_visible()).map(|(key, value)| (key.string(), value))
    }
}

impl<'a> Array<'a, Instances> for Item<'a, 'a> {
    type Node = Self;
    type ElementsIter = Elements<'a>;

    #[inline]
    fn len(&self) -> usize {
        self.token().data as usize
    }

    #[inline]
    fn elements(&self) -> Elements<'a> {
        Elements(self.items())
    }
}

pub(crate) struct Elements<'a>(Items<'a, 'a>);

impl<'a> Iterator for Elements<'a> {
    type Item = Item<'a, 'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().filter(Item::is_visible)
    }
}
