//! The type and the default of one field.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use serde_derive_internals::ast::Field;
use serde_derive_internals::attr;
use syn::spanned::Spanned;
use syn::{Error, ExprPath, Member, Result};

use crate::attributes::{Attributes, ON_FIELDS, check_name, optional, serde_name};

/// The statement that adds the field to `__fields`.
pub(crate) fn add(field: &Field<'_>, struct_default: &attr::Default) -> Result<TokenStream> {
    let description = describe(field)?;
    let name = match &field.member {
        Member::Named(ident) => serde_name(field.attrs.name(), ident)?.to_owned(),
        Member::Unnamed(position) => format!("field_{}", position.index),
    };
    if field.attrs.flatten() {
        return Ok(quote!(__fields.flatten(#name, |__definitions| #description)?;));
    }
    check_name(&name, &field.member)?;
    let attributes = Attributes::parse(&field.original.attrs, ON_FIELDS)?;
    let rest = attributes.aliases_and_doc(&name, field.attrs.aliases().iter().map(|alias| &alias.value));
    let default = default(field, &attributes, struct_default);
    Ok(quote! {
        __fields.add(
            __avro::__private::FieldSpec { name: #name, #rest, default: __avro::__private::FieldDefault::#default },
            |__definitions| #description,
        )?;
    })
}

/// The expression that describes the field's type with `__definitions`.
pub(crate) fn describe(field: &Field<'_>) -> Result<TokenStream> {
    let attributes = Attributes::parse(&field.original.attrs, ON_FIELDS)?;
    if let Some(text) = &attributes.schema {
        return Ok(quote!(__avro::Description::parse(#text)));
    }
    let with = field.attrs.serialize_with().filter(|with| !keeps_schema(with));
    if let Some(with) = with.filter(|_| attributes.stand_in.is_none() && !attributes.is_refined()) {
        let problem = "`with` hides how this field is written; add `#[avro(as = Type)]`, `logical` or `schema`";
        return Err(Error::new_spanned(with, problem));
    }
    let described = attributes.stand_in.as_ref().unwrap_or(field.ty);
    // Under the type's span, a local name would be looked up where the type was written, outside any macro around it.
    let definitions = quote!(__definitions);
    let description = quote_spanned!(described.span()=> <#described as __avro::AvroSchema>::describe(#definitions));
    if !attributes.is_refined() {
        return Ok(description);
    }
    let logical = optional(&attributes.logical);
    let [precision, scale, fixed] = [&attributes.precision, &attributes.scale, &attributes.fixed].map(optional);
    let refinement = quote!(logical: #logical, precision: #precision, scale: #scale, fixed: #fixed);
    Ok(quote!(#description.and_then(|it| it.refined(&__avro::__private::Refinement { #refinement }))))
}

fn keeps_schema(with: &ExprPath) -> bool {
    with.path.segments.iter().any(|segment| segment.ident == "serde_bytes")
}

/// A variant of `FieldDefault`.
fn default(field: &Field<'_>, attributes: &Attributes, struct_default: &attr::Default) -> TokenStream {
    let (ty, member) = (field.ty, &field.member);
    let value = match (field.attrs.default(), struct_default) {
        _ if attributes.no_default => return quote!(Absent),
        _ if attributes.default.is_some() => {
            let text = &attributes.default;
            return quote!(Json(#text));
        }
        (attr::Default::Default, _) => quote!(<#ty as ::core::default::Default>::default()),
        (attr::Default::Path(path), _) => quote!(#path()),
        (_, attr::Default::Default) => quote!(<Self as ::core::default::Default>::default().#member),
        (_, attr::Default::Path(path)) => quote!(({ let __all: Self = #path(); __all }).#member),
        (attr::Default::None, attr::Default::None) => return quote!(Implied),
    };
    let serialize = field
        .attrs
        .serialize_with()
        .map_or_else(|| quote_spanned!(ty.span()=> __avro::__private::Serialize::serialize), ToTokens::to_token_stream);
    quote!(Serde(|__writer| {
        let __value: &#ty = &#value;
        #serialize(__value, __writer)
    }))
}
