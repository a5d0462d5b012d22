//! A type on its way to becoming schema text.

use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_registry_core::{Error, Result};

use super::Definitions;
use crate::schema::{LogicalType, MAX_SCHEMA_DEPTH, Name};

/// The Avro type of a Rust type, as [`AvroSchema::describe`](super::AvroSchema::describe) gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Description(pub(super) Outline);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outline {
    Primitive(&'static str, Option<LogicalType>),
    /// It takes its name from its size and meaning, and its namespace from where it is used.
    Fixed(usize, Option<LogicalType>),
    Array(Box<Outline>),
    Map(Box<Outline>),
    Union(Vec<Outline>),
    /// One of the [`Definitions`].
    Named(Name),
    Given(Value),
}

pub(super) const NULL: Outline = Outline::Primitive("null", None);

/// What a field's `#[avro(...)]` says about the type inside its options and collections.
pub struct Refinement {
    /// The `logicalType`.
    pub logical: Option<&'static str>,
    /// Of a decimal.
    pub precision: Option<u32>,
    /// Of a decimal.
    pub scale: Option<u32>,
    /// The size, to use `fixed`.
    pub fixed: Option<usize>,
}

impl Description {
    /// A type given as schema text.
    ///
    /// # Errors
    /// A `Schema` error if the text is not JSON. Whether it is a schema shows once it is part of one.
    pub fn parse(text: &str) -> Result<Self> {
        let outline = |value: Value| if value.as_str() == Some("null") { NULL } else { Outline::Given(value) };
        Ok(Self(match json::parse(text, Syntax { relaxed: true, max_depth: MAX_SCHEMA_DEPTH })? {
            Value::Array(branches) => Outline::Union(branches.into_iter().map(outline).collect()),
            value => outline(value),
        }))
    }

    pub(super) fn primitive(keyword: &'static str) -> Self {
        Self(Outline::Primitive(keyword, None))
    }

    pub(super) fn logical(logical: LogicalType) -> Self {
        Self(match logical {
            LogicalType::Decimal { .. } | LogicalType::BigDecimal => Outline::Primitive("bytes", Some(logical)),
            LogicalType::Uuid => Outline::Primitive("string", Some(logical)),
            LogicalType::Date | LogicalType::TimeMillis => Outline::Primitive("int", Some(logical)),
            LogicalType::Duration => Outline::Fixed(12, Some(logical)),
            _ => Outline::Primitive("long", Some(logical)),
        })
    }

    /// `null` comes first, so that it can be the default in every version of Avro.
    pub(super) fn nullable(self) -> Result<Self> {
        let branches = match self.0 {
            Outline::Union(branches) => branches,
            single => vec![single],
        };
        if branches.contains(&NULL) {
            return Err(Error::schema("an Option of something that can itself be null has no Avro type"));
        }
        Ok(Self(Outline::Union(std::iter::once(NULL).chain(branches).collect())))
    }

    /// The union of an enum's variants.
    #[doc(hidden)]
    pub fn union(variants: Vec<(&'static str, Self)>) -> Result<Self> {
        let mut taken = std::collections::HashMap::new();
        for (variant, Self(outline)) in &variants {
            if let Outline::Union(_) = outline {
                return Err(Error::schema("a union cannot hold a union or an Option directly").in_field(variant));
            }
            if let Some(first) = outline.branch_name().and_then(|name| taken.insert(name, *variant)) {
                return Err(Error::schema(format_args!(
                    "the variants {first} and {variant} hold the same Avro type, which a union can have only once; \
                     give one of them named fields"
                )));
            }
        }
        for (variant, _) in &variants {
            let spellings = [variant.to_string(), variant.to_lowercase()];
            if let Some(other) = spellings.iter().find_map(|name| taken.get(name)).filter(|other| *other != variant) {
                return Err(Error::schema(format_args!(
                    "the variant {variant} is named like the type that {other} holds"
                )));
            }
        }
        Ok(Self(Outline::Union(variants.into_iter().map(|(_, description)| description.0).collect())))
    }

    /// Applies a field's attributes.
    #[doc(hidden)]
    pub fn refined(self, refinement: &Refinement) -> Result<Self> {
        self.0.refined(refinement).map(Self)
    }
}

impl Outline {
    /// What tells it from the other branches of a union.
    fn branch_name(&self) -> Option<String> {
        match self {
            Self::Primitive(keyword, _) => Some((*keyword).to_owned()),
            Self::Fixed(size, logical) => Some(fixed_name(*size, *logical)),
            Self::Array(_) => Some("array".to_owned()),
            Self::Map(_) => Some("map".to_owned()),
            Self::Named(name) => Some(name.simple().to_owned()),
            Self::Union(_) | Self::Given(_) => None,
        }
    }

    fn refined(self, refinement: &Refinement) -> Result<Self> {
        let (keyword, logical) = match self {
            Self::Primitive("null", _) => return Ok(self),
            Self::Array(item) => return Ok(Self::Array(item.refined(refinement)?.into())),
            Self::Map(value) => return Ok(Self::Map(value.refined(refinement)?.into())),
            Self::Union(branches) if branches.len() == 2 && branches.contains(&NULL) => {
                return branches
                    .into_iter()
                    .map(|branch| branch.refined(refinement))
                    .collect::<Result<_>>()
                    .map(Self::Union);
            }
            Self::Primitive(keyword, logical) => (keyword, logical),
            Self::Fixed(size, logical) if refinement.fixed.is_none() => {
                return Self::Fixed(size, logical).refined(&Refinement { fixed: Some(size), ..*refinement });
            }
            Self::Fixed(_, logical) => ("bytes", logical),
            _ => return Err(Error::schema("logical, precision, scale and fixed apply to no record, enum or union")),
        };
        let logical = refinement.logical_type(logical)?;
        match (refinement.fixed, logical) {
            (None, Some(logical)) => Ok(Description::logical(logical).0),
            (Some(size), None) if keyword == "bytes" => Ok(Self::Fixed(size, None)),
            (Some(size), Some(logical)) if fits_fixed(logical, size) => Ok(Self::Fixed(size, Some(logical))),
            (size, _) => {
                let what = logical.map_or(keyword, LogicalType::keyword);
                Err(Error::schema(format_args!("this {what} does not fit a fixed of {} bytes", size.unwrap_or(0))))
            }
        }
    }
}

fn fits_fixed(logical: LogicalType, size: usize) -> bool {
    match logical {
        LogicalType::Decimal { precision, .. } => {
            f64::from(precision) <= (8.0 * size as f64 - 1.0) * std::f64::consts::LOG10_2
        }
        LogicalType::Uuid => size == 16,
        LogicalType::Duration => size == 12,
        _ => false,
    }
}

impl Refinement {
    fn logical_type(&self, own: Option<LogicalType>) -> Result<Option<LogicalType>> {
        use LogicalType as L;
        if let Some(precision) = self.precision {
            return Ok(Some(L::Decimal { precision, scale: self.scale.unwrap_or(0) }));
        }
        let Some(keyword) = self.logical else { return Ok(own) };
        let known = [
            L::BigDecimal,
            L::Uuid,
            L::Date,
            L::TimeMillis,
            L::TimeMicros,
            L::TimestampMillis,
            L::TimestampMicros,
            L::TimestampNanos,
            L::LocalTimestampMillis,
            L::LocalTimestampMicros,
            L::LocalTimestampNanos,
            L::Duration,
        ];
        let found = known.into_iter().find(|logical| logical.keyword() == keyword);
        found.map(Some).ok_or_else(|| {
            let known = known.map(LogicalType::keyword).join(", ");
            Error::schema(format_args!("{keyword:?} is no logical type; use {known}, or precision for a decimal"))
        })
    }
}

fn fixed_name(size: usize, logical: Option<LogicalType>) -> String {
    match logical {
        Some(LogicalType::Decimal { precision, scale }) => format!("Decimal{size}_{precision}_{scale}"),
        Some(LogicalType::Uuid) => "Uuid".to_owned(),
        Some(_) => "Duration".to_owned(),
        None => format!("Fixed{size}"),
    }
}

/// Prints types as JSON, with each definition at its first use.
pub(super) struct Printer<'d> {
    pub(super) definitions: &'d Definitions,
    pub(super) printed: std::collections::HashSet<Name>,
}

impl Printer<'_> {
    pub(super) fn print(&mut self, outline: &Outline, namespace: &str) -> Value {
        match outline {
            Outline::Primitive(keyword, None) => (*keyword).into(),
            Outline::Primitive(keyword, Some(logical)) => {
                Value::object([("type", (*keyword).into())].into_iter().chain(attributes(*logical)))
            }
            Outline::Fixed(size, logical) => {
                let name = Name::new(&fixed_name(*size, *logical), namespace);
                if !self.printed.insert(name.clone()) {
                    return name.full().into();
                }
                let head = [("type", "fixed".into()), ("name", name.simple().into()), ("size", (*size as i64).into())];
                Value::object(head.into_iter().chain(logical.iter().copied().flat_map(attributes)))
            }
            Outline::Array(item) => Value::object([("type", "array".into()), ("items", self.print(item, namespace))]),
            Outline::Map(value) => Value::object([("type", "map".into()), ("values", self.print(value, namespace))]),
            Outline::Union(branches) => branches.iter().map(|branch| self.print(branch, namespace)).collect(),
            Outline::Named(name) if self.printed.insert(name.clone()) => self.definition(name, namespace),
            Outline::Named(name) => name.full().into(),
            Outline::Given(value) => value.clone(),
        }
    }
}

fn attributes(logical: LogicalType) -> Vec<(&'static str, Value)> {
    let mut attributes = vec![("logicalType", logical.keyword().into())];
    if let LogicalType::Decimal { precision, scale } = logical {
        attributes.extend([("precision", i64::from(precision).into()), ("scale", i64::from(scale).into())]);
    }
    attributes
}
