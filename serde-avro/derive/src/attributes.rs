//! `#[avro(...)]`, and the checks on names.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use serde_derive_internals::name::MultiName;
use syn::parse::Parse;
use syn::{Attribute, Error, LitInt, LitStr, Path, Result, Type};

pub(crate) const ON_TYPES: &[&str] = &["namespace", "alias", "doc", "crate"];
pub(crate) const ON_VARIANTS: &[&str] = &["alias", "doc"];
pub(crate) const ON_FIELDS: &[&str] =
    &["alias", "doc", "logical", "precision", "scale", "fixed", "as", "schema", "default", "no_default"];

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) namespace: Option<LitStr>,
    pub(crate) aliases: Vec<String>,
    pub(crate) doc: Option<LitStr>,
    pub(crate) crate_path: Option<Path>,
    pub(crate) logical: Option<LitStr>,
    pub(crate) precision: Option<LitInt>,
    pub(crate) scale: Option<LitInt>,
    pub(crate) fixed: Option<LitInt>,
    pub(crate) stand_in: Option<Type>,
    pub(crate) schema: Option<LitStr>,
    pub(crate) default: Option<LitStr>,
    pub(crate) no_default: bool,
}

impl Attributes {
    pub(crate) fn parse(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("avro")) {
            attribute.parse_nested_meta(|meta| {
                let key = meta.path.to_token_stream().to_string();
                match key.as_str() {
                    key if !allowed.contains(&key) => {
                        return Err(
                            meta.error(format!("`{key}` is not an avro attribute here; use {}", allowed.join(", ")))
                        );
                    }
                    "namespace" => parsed.namespace = Some(meta.value()?.parse()?),
                    "alias" => parsed.aliases.push(meta.value()?.parse::<LitStr>()?.value()),
                    "doc" => parsed.doc = Some(meta.value()?.parse()?),
                    "crate" => parsed.crate_path = Some(bare_or_quoted(meta.value()?)?),
                    "logical" => parsed.logical = Some(meta.value()?.parse()?),
                    "precision" => parsed.precision = Some(meta.value()?.parse()?),
                    "scale" => parsed.scale = Some(meta.value()?.parse()?),
                    "fixed" => parsed.fixed = Some(meta.value()?.parse()?),
                    "as" => parsed.stand_in = Some(bare_or_quoted(meta.value()?)?),
                    "schema" => parsed.schema = Some(meta.value()?.parse()?),
                    "default" => parsed.default = Some(meta.value()?.parse()?),
                    _ => parsed.no_default = true,
                }
                Ok(())
            })?;
        }
        parsed.check()?;
        Ok(parsed)
    }

    fn check(&self) -> Result<()> {
        if let Some(namespace) = self.namespace.as_ref().filter(|namespace| !namespace.value().is_empty()) {
            namespace.value().split('.').try_for_each(|part| check_name(part, namespace))?;
        }
        let number = |literal: &Option<LitInt>| literal.as_ref().map(LitInt::base10_parse::<u32>).transpose();
        let logical = self.logical.as_ref().map(LitStr::value);
        let (culprit, problem): (&dyn ToTokens, _) = match (number(&self.precision)?, number(&self.scale)?) {
            (None, Some(_)) => (&self.scale, "a scale needs a `precision`"),
            (None, None) if logical.as_deref() == Some("decimal") => (&self.logical, "a decimal needs a `precision`"),
            (Some(0), _) => (&self.precision, "the precision must be at least 1"),
            (Some(precision), Some(scale)) if scale > precision => (&self.scale, "the scale exceeds the precision"),
            (Some(_), _) if logical.is_some_and(|logical| logical != "decimal") => {
                (&self.precision, "only a decimal has a precision")
            }
            _ if self.schema.is_some() && (self.stand_in.is_some() || self.is_refined()) => {
                (&self.schema, "`schema` gives the whole type, so it goes with no other attribute about the type")
            }
            _ if self.default.is_some() && self.no_default => (&self.default, "`default` contradicts `no_default`"),
            _ => return Ok(()),
        };
        Err(Error::new_spanned(culprit, problem))
    }

    pub(crate) fn is_refined(&self) -> bool {
        self.logical.is_some() || self.precision.is_some() || self.fixed.is_some()
    }

    /// The `aliases` and `doc` members of a `Named` or a `FieldSpec`. Serde's aliases that Avro cannot spell are for
    /// other formats, and are left out.
    pub(crate) fn aliases_and_doc<'a>(&'a self, name: &str, serde: impl Iterator<Item = &'a String>) -> TokenStream {
        let aliases = serde.filter(|alias| *alias != name && is_name(alias)).chain(&self.aliases);
        let doc = optional(&self.doc);
        quote!(aliases: &[#(#aliases),*], doc: #doc)
    }
}

/// Serde's attributes take types and paths in quotes, so ours do too.
fn bare_or_quoted<T: Parse>(input: syn::parse::ParseStream<'_>) -> Result<T> {
    if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
}

pub(crate) fn optional(value: &Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// The one name under which serde writes and reads something.
pub(crate) fn serde_name(name: &MultiName, place: impl ToTokens) -> Result<&str> {
    if name.serialize_name().value != name.deserialize_name().value {
        return Err(Error::new_spanned(place, "an Avro schema needs the same name for serializing and deserializing"));
    }
    Ok(&name.serialize_name().value)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
}

pub(crate) fn check_name(name: &str, place: impl ToTokens) -> Result<()> {
    if is_name(name) {
        return Ok(());
    }
    let rule = "which has only ASCII letters, digits and `_`, and starts with no digit";
    Err(Error::new_spanned(place, format!("`{name}` is not an Avro name, {rule}")))
}
