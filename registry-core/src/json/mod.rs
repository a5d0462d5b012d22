//! JSON as schema texts need it: keys stay in order and numbers keep their spelling.
//!
//! Both decide a schema's id. `serde_json` offers them only through features that would change it for the whole of a
//! user's program.

mod number;
mod parse;
mod print;
mod tags;

pub use number::Number;
pub use parse::{Syntax, parse};
pub use tags::{retag, tags};

/// The members of an object, in the order written. Equality ignores that order.
pub type Object = indexmap::IndexMap<String, Value>;

/// A JSON value. It prints compactly, with the escapes that Confluent's registry writes.
#[derive(Clone, Debug, PartialEq, Eq, Default)]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Value>),
    /// An object.
    Object(Object),
}

impl Value {
    /// An object with these members.
    pub fn object<K: Into<String>>(members: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// The member called `key`, if this is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key)
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The exact value of a number that is written as an integer and fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// The nearest double to a number, or the one that the string `NaN`, `Infinity` or `-Infinity` stands for.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.as_f64()),
            Self::String(word) => Number::non_finite(word).map(|number| number.as_f64()),
            _ => None,
        }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Value]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// What this is, for messages: `a string`, `an array`.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }

    /// The number of arrays and objects around the innermost value.
    pub fn depth(&self) -> usize {
        let mut deepest = 0;
        let mut pending = vec![(self, 1)];
        while let Some((value, depth)) = pending.pop() {
            match value {
                Self::Array(items) => pending.extend(items.iter().map(|item| (item, depth + 1))),
                Self::Object(members) => pending.extend(members.values().map(|member| (member, depth + 1))),
                _ => continue,
            }
            deepest = deepest.max(depth);
        }
        deepest
    }

    /// Calls `visit` on this value and on each inside it, a container before its contents.
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        let mut pending = vec![self];
        while let Some(value) = pending.pop() {
            visit(value);
            match value {
                Self::Array(items) => pending.extend(items),
                Self::Object(members) => pending.extend(members.values_mut()),
                _ => {}
            }
        }
    }

    /// Sorts the keys of every object as Java sorts strings.
    pub fn sort_keys(&mut self) {
        self.for_each_mut(|value| {
            if let Self::Object(members) = value {
                members.sort_by(|left, _, right, _| java_order(left, right));
            }
        });
    }

    /// The same value for `serde_json`. Numbers beyond 64-bit integers become doubles, and infinite ones strings.
    pub fn to_serde(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(number) => number.to_serde(),
            Self::String(text) => text.as_str().into(),
            Self::Array(items) => items.iter().map(Self::to_serde).collect(),
            Self::Object(members) => members.iter().map(|(key, value)| (key.as_str(), value.to_serde())).collect(),
        }
    }
}

/// Java's order of strings, by UTF-16 code unit.
pub fn java_order(left: &str, right: &str) -> std::cmp::Ordering {
    left.encode_utf16().cmp(right.encode_utf16())
}

impl From<&serde_json::Value> for Value {
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value as Serde;
        match value {
            Serde::Null => Self::Null,
            Serde::Bool(value) => Self::Bool(*value),
            Serde::Number(number) => Self::Number(Number::spelled(number.to_string())),
            Serde::String(text) => text.as_str().into(),
            Serde::Array(items) => items.iter().collect(),
            Serde::Object(members) => Self::object(members.iter().map(|(key, value)| (key, value.into()))),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Number(Number::spelled(value.to_string()))
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Number(Number::java_double(value))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}
