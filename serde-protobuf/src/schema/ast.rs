//! A `.proto` file as Confluent's stored text sees it.
//!
//! A descriptor cannot serve here: it forgets how names, numbers and options were written, which the stored text keeps,
//! and descriptor compilers refuse files that registries hold.

use indexmap::IndexMap;
pub(super) use prost_types::field_descriptor_proto::{Label, Type as Scalar};

/// The highest field number, which `max` stands for.
pub(super) const MAX_FIELD_NUMBER: i32 = (1 << 29) - 1;

const SCALARS: [(&str, Scalar); 15] = [
    ("double", Scalar::Double),
    ("float", Scalar::Float),
    ("int64", Scalar::Int64),
    ("uint64", Scalar::Uint64),
    ("int32", Scalar::Int32),
    ("fixed64", Scalar::Fixed64),
    ("fixed32", Scalar::Fixed32),
    ("bool", Scalar::Bool),
    ("string", Scalar::String),
    ("bytes", Scalar::Bytes),
    ("uint32", Scalar::Uint32),
    ("sfixed32", Scalar::Sfixed32),
    ("sfixed64", Scalar::Sfixed64),
    ("sint32", Scalar::Sint32),
    ("sint64", Scalar::Sint64),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Proto2,
    Proto3,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct File {
    pub syntax: Option<Syntax>,
    pub package: Option<String>,
    pub imports: Vec<String>,
    pub public_imports: Vec<String>,
    pub options: Vec<Setting>,
    pub messages: Vec<Message>,
    pub enums: Vec<Enum>,
    pub extends: Vec<Extend>,
    pub services: Vec<Service>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Message {
    pub name: String,
    /// One list for each `reserved` statement.
    pub reserved: Vec<Vec<Span>>,
    pub options: Vec<Setting>,
    pub fields: Vec<Field>,
    pub oneofs: Vec<Oneof>,
    pub groups: Vec<Group>,
    pub extensions: Vec<Extensions>,
    pub extends: Vec<Extend>,
    pub messages: Vec<Message>,
    pub enums: Vec<Enum>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    /// As written, so `None` for a plain proto3 field.
    pub label: Option<Label>,
    pub ty: Type,
    pub name: String,
    pub number: i32,
    /// `default` and `json_name` are among them.
    pub options: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Scalar(Scalar),
    /// A message or an enum, as written.
    Named(String),
    Map(Scalar, Box<Type>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Oneof {
    pub name: String,
    pub options: Vec<Setting>,
    pub fields: Vec<Field>,
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Group {
    pub label: Option<Label>,
    pub number: i32,
    /// Has only a name and fields.
    pub body: Message,
}

/// One item of a `reserved` or `extensions` statement.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Span {
    Number(i32),
    /// Both ends are included.
    Range(i32, i32),
    Name(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Extensions {
    pub spans: Vec<Span>,
    pub options: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Extend {
    pub target: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Enum {
    pub name: String,
    pub reserved: Vec<Vec<Span>>,
    pub options: Vec<Setting>,
    pub constants: Vec<Constant>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Constant {
    pub name: String,
    pub number: i32,
    pub options: Vec<Setting>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Service {
    pub name: String,
    pub options: Vec<Setting>,
    pub rpcs: Vec<Rpc>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rpc {
    pub name: String,
    pub request: RpcType,
    pub response: RpcType,
    pub options: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct RpcType {
    pub stream: bool,
    pub name: String,
}

/// One option: `name = value`, or `(name).path = value` if it is a custom one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Setting {
    pub name: String,
    pub custom: bool,
    /// Keys within the option's value. That of an extension is in square brackets, as it is inside braces.
    pub path: Vec<String>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Text(String),
    /// A boolean or an enum constant.
    Word(String),
    /// As written.
    Number(String),
    Message(IndexMap<String, Value>),
    List(Vec<Value>),
}

impl Syntax {
    pub fn parse(name: &str) -> Option<Self> {
        [Self::Proto2, Self::Proto3].into_iter().find(|syntax| syntax.as_str() == name)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proto2 => "proto2",
            Self::Proto3 => "proto3",
        }
    }
}

impl File {
    pub fn package(&self) -> &str {
        self.package.as_deref().unwrap_or_default()
    }

    pub fn is_proto3(&self) -> bool {
        self.syntax == Some(Syntax::Proto3)
    }

    pub fn all_imports(&self) -> impl Iterator<Item = &str> {
        self.imports.iter().chain(&self.public_imports).map(String::as_str)
    }
}

impl Message {
    /// The plain fields, then those of the oneofs.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().chain(self.oneofs.iter().flat_map(|oneof| &oneof.fields))
    }

    pub fn all_fields_mut(&mut self) -> impl Iterator<Item = &mut Field> {
        self.fields.iter_mut().chain(self.oneofs.iter_mut().flat_map(|oneof| &mut oneof.fields))
    }

    pub fn all_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().chain(self.oneofs.iter().flat_map(|oneof| &oneof.groups))
    }

    /// The nested messages, then the bodies of the groups.
    pub fn inner_messages(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().chain(self.all_groups().map(|group| &group.body))
    }

    /// The types of key and value, if this is the explicit entry message of a map.
    pub fn as_map_entry(&self) -> Option<(Scalar, &Type)> {
        let [first, second] = &self.fields[..] else { return None };
        let (key, value) = if first.number == 1 { (first, second) } else { (second, first) };
        let Type::Scalar(key_type) = key.ty else { return None };
        let well_formed = (key.number, value.number) == (1, 2) && is_map_key(key_type);
        let marked =
            || matches!(standard_option(&self.options, "map_entry"), Some(Value::Word(word)) if word == "true");
        (well_formed && !matches!(value.ty, Type::Map(..)) && marked()).then_some((key_type, &value.ty))
    }
}

impl Type {
    pub fn from_word(word: &str) -> Self {
        let scalar = SCALARS.iter().find(|(name, _)| *name == word);
        scalar.map_or_else(|| Self::Named(word.to_owned()), |&(_, scalar)| Self::Scalar(scalar))
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar_name(*scalar)),
            Self::Named(name) => f.write_str(name),
            Self::Map(key, value) => write!(f, "map<{}, {value}>", scalar_name(*key)),
        }
    }
}

impl Span {
    pub fn between(first: i32, last: i32) -> Self {
        if first == last { Self::Number(first) } else { Self::Range(first, last) }
    }

    /// The first and last number.
    pub fn bounds(&self) -> Option<(i32, i32)> {
        match *self {
            Self::Number(number) => Some((number, number)),
            Self::Range(first, last) => Some((first, last)),
            Self::Name(_) => None,
        }
    }
}

impl Setting {
    pub fn standard(name: &str, value: Value) -> Self {
        Self { name: name.to_owned(), custom: false, path: Vec::new(), value }
    }

    pub fn is_standard(&self, name: &str) -> bool {
        !self.custom && self.name == name
    }

    /// The value with the dotted path turned into braces.
    pub fn braced_value(&self) -> Value {
        self.value.clone().under(&self.path)
    }
}

impl Value {
    /// This value nested in one message for each key of `path`.
    pub fn under(self, path: &[String]) -> Self {
        path.iter().rev().fold(self, |value, key| Self::Message(IndexMap::from([(key.clone(), value)])))
    }

    /// The items of a list, or else the value alone.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// Makes this a list, and adds the items of `more`.
    pub fn append(&mut self, more: Value) {
        let into_items = |value| match value {
            Self::List(items) => items,
            single => vec![single],
        };
        let mut items = into_items(std::mem::replace(self, Self::List(Vec::new())));
        items.extend(into_items(more));
        *self = Self::List(items);
    }

    /// Merges two messages key by key. Any other values become one list.
    pub fn merge(&mut self, other: Value) {
        match (self, other) {
            (Self::Message(entries), Self::Message(more)) => {
                more.into_iter().for_each(|(key, value)| put(entries, key, value, Self::merge));
            }
            (this, other) => this.append(other),
        }
    }
}

/// Inserts `value`, or combines it with the one that `key` already has.
pub(super) fn put(entries: &mut IndexMap<String, Value>, key: String, value: Value, combine: fn(&mut Value, Value)) {
    match entries.get_mut(&key) {
        Some(earlier) => combine(earlier, value),
        None => drop(entries.insert(key, value)),
    }
}

pub(super) fn standard_option<'a>(options: &'a [Setting], name: &str) -> Option<&'a Value> {
    options.iter().rfind(|option| option.is_standard(name)).map(|option| &option.value)
}

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    SCALARS.iter().find(|(_, known)| *known == scalar).map_or("message", |(name, _)| name)
}

pub(super) fn label_name(label: Label) -> &'static str {
    match label {
        Label::Optional => "optional",
        Label::Required => "required",
        Label::Repeated => "repeated",
    }
}

pub(super) fn is_map_key(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::Double | Scalar::Float | Scalar::Bytes)
}

/// The name that a field has in JSON unless `json_name` says otherwise.
pub(super) fn default_json_name(field_name: &str) -> String {
    let mut words = field_name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &capitalized(word))
}

pub(super) fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
