//! Reading the attributes of one type or field.

use std::collections::HashSet;
use std::fmt::Display;

use indexmap::IndexSet;
use schemawire_registry_core::json::{Object, Value};
use schemawire_registry_core::{Error, Result};

use super::name::is_identifier;
use super::{Enum, Field, Fixed, Kind, Name, NodeId, Order, Record};

/// How deep a default or a custom property may nest.
pub(super) const MAX_VALUE_DEPTH: usize = 128;
/// The longest namespace. Every type inside it repeats it, in memory and in resolved text.
const MAX_NAMESPACE_LENGTH: usize = 1_024;

const TYPE_KEYS: [&str; 10] =
    ["type", "name", "namespace", "doc", "aliases", "fields", "symbols", "items", "values", "size"];
const FIELD_KEYS: [&str; 6] = ["name", "type", "doc", "default", "order", "aliases"];

/// The JSON object of a type or a field.
#[derive(Clone, Copy)]
pub(super) struct Attributes<'a> {
    pub(super) members: &'a Object,
    /// Whether names must be as the specification has them.
    pub(super) strict: bool,
}

impl<'a> Attributes<'a> {
    pub(super) fn required(self, key: &str) -> Result<&'a Value> {
        self.members.get(key).ok_or_else(|| Error::schema(format_args!("`{key}` is missing")))
    }

    pub(super) fn text(self, key: &str) -> Result<&'a str> {
        let value = self.required(key)?;
        value.as_str().ok_or_else(|| wrong(format_args!("`{key}`"), "a string", value))
    }

    pub(super) fn array(self, key: &str) -> Result<&'a [Value]> {
        let value = self.required(key)?;
        value.as_array().ok_or_else(|| wrong(format_args!("`{key}`"), "an array", value))
    }

    fn texts(self, key: &str) -> Result<Vec<&'a str>> {
        let text =
            |item: &'a Value| item.as_str().ok_or_else(|| wrong(format_args!("each of `{key}`"), "a string", item));
        self.array(key)?.iter().map(text).collect()
    }

    /// Like Java, takes a value of any other type for an absent one.
    fn optional_text(self, key: &str) -> Option<&'a str> {
        self.members.get(key)?.as_str()
    }

    fn doc(self) -> Option<String> {
        self.optional_text("doc").map(str::to_owned)
    }

    fn aliases<T: std::hash::Hash + Eq>(self, read: impl Fn(&str) -> T) -> Result<Vec<T>> {
        if !self.members.contains_key("aliases") {
            return Ok(Vec::new());
        }
        Ok(self.texts("aliases")?.into_iter().map(read).collect::<IndexSet<_>>().into_iter().collect())
    }

    fn type_aliases(self, name: &Name) -> Result<Vec<Name>> {
        self.aliases(|alias| Name::new(alias, name.namespace()))
    }

    fn check_identifier(self, word: &str, role: &str) -> Result<()> {
        if is_identifier(word, self.strict) {
            return Ok(());
        }
        Err(Error::schema(format_args!(
            "{word:?} is not a valid {role}: use the letters A-Z and a-z, digits and `_`, and do not start with a digit"
        )))
    }

    pub(super) fn name(self, enclosing: &str) -> Result<Name> {
        let name = Name::new(self.text("name")?, self.optional_text("namespace").unwrap_or(enclosing));
        self.check_identifier(name.simple(), "name")?;
        if name.namespace().len() > MAX_NAMESPACE_LENGTH {
            return Err(Error::schema(format_args!("the namespace is longer than {MAX_NAMESPACE_LENGTH} bytes")));
        }
        if self.strict && !name.namespace().is_empty() {
            name.namespace().split('.').try_for_each(|part| self.check_identifier(part, "part of a namespace"))?;
        }
        if Kind::primitive(name.full()).is_some() {
            return Err(Error::schema(format_args!("`{name}` is a primitive type, and cannot name another")));
        }
        Ok(name)
    }

    pub(super) fn record(self, name: Name, fields: Vec<Field>) -> Result<Kind> {
        if let Some(repeated) = first_repeated(fields.iter().map(|field| field.name.as_str())) {
            return Err(Error::schema(format_args!("two fields are named `{repeated}`")));
        }
        let is_error = self.optional_text("type") == Some("error");
        Ok(Kind::Record(Record { aliases: self.type_aliases(&name)?, name, doc: self.doc(), fields, is_error }))
    }

    pub(super) fn enumeration(self, name: Name) -> Result<Kind> {
        let symbols = self.texts("symbols")?;
        symbols.iter().try_for_each(|symbol| self.check_identifier(symbol, "symbol"))?;
        if let Some(repeated) = first_repeated(symbols.iter().copied()) {
            return Err(Error::schema(format_args!("the symbol `{repeated}` appears twice")));
        }
        let position = |default| {
            let position = symbols.iter().position(|&symbol| symbol == default);
            position.ok_or_else(|| Error::schema(format_args!("the default {default:?} is not one of the symbols")))
        };
        let default = self.optional_text("default").map(position).transpose()?;
        let symbols = symbols.into_iter().map(str::to_owned).collect();
        Ok(Kind::Enum(Enum { aliases: self.type_aliases(&name)?, name, doc: self.doc(), symbols, default }))
    }

    pub(super) fn fixed(self, name: Name) -> Result<Kind> {
        let size = self.required("size")?.as_i64().and_then(|size| usize::try_from(i32::try_from(size).ok()?).ok());
        let size = size.ok_or_else(|| Error::schema("`size` must be a whole number from 0 to 2147483647"))?;
        Ok(Kind::Fixed(Fixed { aliases: self.type_aliases(&name)?, name, doc: self.doc(), size }))
    }

    pub(super) fn field(self, name: &str, schema: NodeId, is_floating: bool) -> Result<Field> {
        self.check_identifier(name, "field name")?;
        let mut default = self.members.get("default").map(java_value).transpose()?;
        if is_floating && let Some(number) = default.as_ref().and_then(quoted_double) {
            default = Some(number.into());
        }
        let order = match self.members.get("order").map(|order| order.as_str().map(str::to_ascii_lowercase)) {
            None => Order::Ascending,
            Some(order) => match order.as_deref() {
                Some("ascending") => Order::Ascending,
                Some("descending") => Order::Descending,
                Some("ignore") => Order::Ignore,
                _ => return Err(Error::schema("`order` must be \"ascending\", \"descending\" or \"ignore\"")),
            },
        };
        let (aliases, properties) = (self.aliases(str::to_owned)?, self.custom(|key| FIELD_KEYS.contains(&key))?);
        Ok(Field { name: name.to_owned(), aliases, doc: self.doc(), schema, default, order, properties })
    }

    pub(super) fn type_properties(self, kind: &Kind) -> Result<Object> {
        self.custom(|key| TYPE_KEYS.contains(&key) || key == "default" && matches!(kind, Kind::Enum(_)))
    }

    fn custom(self, is_reserved: impl Fn(&str) -> bool) -> Result<Object> {
        let custom = self.members.iter().filter(|(key, _)| !is_reserved(key));
        custom.map(|(key, value)| Ok((key.clone(), java_value(value)?))).collect()
    }
}

/// The value with its numbers as Java holds them, so that `1.50` equals `1.5`.
fn java_value(value: &Value) -> Result<Value> {
    if value.depth() > MAX_VALUE_DEPTH {
        return Err(Error::schema(format_args!("a default or property nests more than {MAX_VALUE_DEPTH} deep")));
    }
    let mut value = value.clone();
    value.for_each_mut(|part| {
        if let Value::Number(number) = part {
            *number = number.through_java_double();
        }
    });
    Ok(value)
}

/// The number in a string, which Java takes as the default of a float or double.
fn quoted_double(default: &Value) -> Option<f64> {
    let text = default.as_str()?.trim();
    default.as_f64().or_else(|| text.parse().ok().filter(|number: &f64| number.is_finite()))
}

pub(super) fn first_repeated<T: std::hash::Hash + Eq + Copy>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    items.find(|&item| !seen.insert(item))
}

pub(super) fn wrong(what: impl Display, expected: &str, found: &Value) -> Error {
    Error::schema(format_args!("{what} must be {expected}, not {}", found.describe()))
}
