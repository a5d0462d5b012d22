//! The `AvroSchema` derive macro of Schemawire. Use it through `schemawire::avro` or `schemawire-serde-avro`.

mod attributes;
mod expand;
mod field;

use proc_macro::TokenStream;

/// Derives a type's Avro schema from its shape and its `#[serde(...)]` attributes.
///
/// | On | Attribute | Effect |
/// |---|---|---|
/// | type | `namespace = "shop"` | The namespace, also of the types inside that have none |
/// | type, variant, field | `alias = "Old"` | A former name; may be repeated |
/// | type, variant, field | `doc = "..."` | The `doc`. Comments are left out, so editing one makes no new version |
/// | field | `logical = "timestamp-millis"` | The logical type |
/// | field | `precision = 12, scale = 2` | A decimal |
/// | field | `fixed = 16` | `fixed` in place of `bytes` or `string` |
/// | field | `as = Type` | The schema of another Rust type |
/// | field | `schema = "..."` | The schema as text |
/// | field | `default = "..."` | The default as JSON, in place of serde's |
/// | field | `no_default` | No default, though serde has one |
/// | type | `crate = path` | Where `AvroSchema` is, if it is re-exported |
#[proc_macro_derive(AvroSchema, attributes(avro, serde))]
pub fn derive_avro_schema(input: TokenStream) -> TokenStream {
    expand::derive(&syn::parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[cfg(test)]
mod tests;
