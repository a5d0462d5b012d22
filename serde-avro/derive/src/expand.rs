//! The implementation for a struct or an enum.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::{self, TagType};
use serde_derive_internals::{Ctxt, Derive};
use syn::{DeriveInput, Error, Ident, Result, parse_quote};

use crate::attributes::{Attributes, ON_TYPES, ON_VARIANTS, check_name, optional, serde_name};
use crate::field;

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let errors = Ctxt::new();
    let container = Container::from_ast(&errors, input, Derive::Serialize, &format_ident!("__private"));
    errors.check()?;
    let container =
        container.ok_or_else(|| Error::new_spanned(&input.ident, "only structs and enums have a schema"))?;
    let attributes = Attributes::parse(&input.attrs, ON_TYPES)?;
    let body = describe(&container, &attributes)?;

    let mut generics = input.generics.clone();
    let has_defaults = !container.attrs.default().is_none();
    let needs_values = has_defaults || container.data.all_fields().any(|field| !field.attrs.default().is_none());
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#parameter: __avro::AvroSchema));
        if needs_values {
            predicates.push(parse_quote!(#parameter: __avro::__private::Serialize));
        }
    }
    if input.generics.type_params().next().is_some() {
        let predicates = &mut generics.make_where_clause().predicates;
        let defaulted =
            container.data.all_fields().filter(|field| matches!(field.attrs.default(), attr::Default::Default));
        for Field { ty, .. } in defaulted.filter(|field| !field.attrs.skip_deserializing()) {
            predicates.push(parse_quote!(#ty: ::core::default::Default));
        }
        if matches!(container.attrs.default(), attr::Default::Default) {
            predicates.push(parse_quote!(Self: ::core::default::Default));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (ident, namespace) = (&input.ident, optional(&attributes.namespace));
    let library = attributes.crate_path.as_ref().map_or_else(library_path, |path| quote!(#path));
    Ok(quote! {
        const _: () = {
            use #library as __avro;

            #[automatically_derived]
            impl #parameters __avro::AvroSchema for #ident #arguments #bounds {
                fn describe(__definitions: &mut __avro::Definitions) -> __avro::__private::Result<__avro::Description> {
                    __definitions.within(#namespace, |__definitions| #body)
                }
            }
        };
    })
}

/// The path of the Avro crate, under whatever name the user's manifest gives it or `schemawire`.
fn library_path() -> TokenStream {
    let find = |package: &str| match crate_name(package).ok()? {
        FoundCrate::Name(name) => Some(Ident::new(&name, Span::call_site())),
        // The package's own examples and tests know it by its plain name.
        FoundCrate::Itself => Some(Ident::new(&package.replace('-', "_"), Span::call_site())),
    };
    match (find("schemawire"), find("schemawire-serde-avro")) {
        (Some(name), None) => quote!(::#name::avro),
        (Some(name), Some(_)) if std::env::var("CARGO_PKG_NAME").as_deref() == Ok("schemawire") => {
            quote!(::#name::avro)
        }
        (_, Some(name)) => quote!(::#name),
        (None, None) => quote!(::schemawire::avro),
    }
}

fn describe(container: &Container<'_>, attributes: &Attributes) -> Result<TokenStream> {
    let serde = &container.attrs;
    if let Some(stand_in) = serde.type_into().or(serde.type_from()).or(serde.type_try_from()) {
        return Ok(quote!(<#stand_in as __avro::AvroSchema>::describe(__definitions)));
    }
    if let TagType::Internal { .. } | TagType::Adjacent { .. } = serde.tag() {
        let problem = "`#[serde(tag)]` has no Avro form, since a union carries its own tag; remove it";
        return Err(Error::new_spanned(&container.ident, problem));
    }
    let name = serde_name(serde.name(), &container.ident)?;
    let named = || {
        name.split('.').try_for_each(|part| check_name(part, &container.ident))?;
        // Each instance of a generic type is another Avro type, so it needs a name of its own.
        let parameters = container.generics.type_params().filter(|_| !is_renamed(container)).map(|it| &it.ident);
        let rest = attributes.aliases_and_doc(name, std::iter::empty());
        let name = quote!(::std::string::String::from(#name) #(+ __definitions.suffix::<#parameters>()?.as_str())*);
        Ok::<_, Error>(quote!(__avro::__private::Named { name: #name, #rest }))
    };
    match &container.data {
        Data::Struct(style, fields) if serde.transparent() || matches!(style, Style::Newtype) => {
            field::describe(fields.iter().find(|field| field.attrs.transparent()).unwrap_or(&fields[0]))
        }
        Data::Struct(_, fields) => record(&named()?, fields, serde.default()),
        Data::Enum(variants) => {
            let is_used =
                |variant: &&Variant<'_>| !(variant.attrs.skip_serializing() && variant.attrs.skip_deserializing());
            let variants: Vec<_> = variants.iter().filter(is_used).collect();
            let is_untagged = |variant: &Variant<'_>| matches!(serde.tag(), TagType::None) || variant.attrs.untagged();
            if variants.iter().all(|variant| matches!(variant.style, Style::Unit) && !is_untagged(variant)) {
                return symbols(&named()?, &variants);
            }
            let branches = variants.iter().map(|variant| branch(variant, is_untagged(variant)));
            let branches = branches.collect::<Result<Vec<_>>>()?;
            let untagged = variants.iter().filter(|variant| is_untagged(variant)).map(|variant| variant_name(variant));
            let untagged = untagged.collect::<Result<Vec<_>>>()?;
            Ok(quote!({
                let __variants = ::std::vec![#(#branches),*];
                __definitions.check_untagged(&__variants, &[#(#untagged),*])?;
                __avro::Description::union(__variants)
            }))
        }
    }
}

/// Serde's parser does not tell a type renamed to its own name from one left alone.
fn is_renamed(container: &Container<'_>) -> bool {
    let lists = container.original.attrs.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    let mut tokens = lists.filter(|list| list.path.is_ident("serde")).flat_map(|list| list.tokens.clone());
    tokens.any(|token| matches!(token, TokenTree::Ident(word) if word == "rename"))
}

fn record(named: &TokenStream, fields: &[Field<'_>], default: &attr::Default) -> Result<TokenStream> {
    let is_used = |field: &&Field<'_>| !(field.attrs.skip_serializing() && field.attrs.skip_deserializing());
    let additions =
        fields.iter().filter(is_used).map(|field| field::add(field, default)).collect::<Result<Vec<_>>>()?;
    Ok(quote!({
        let __named = #named;
        __definitions.record::<Self>(__named, |__fields| {
            #(#additions)*
            ::core::result::Result::Ok(())
        })
    }))
}

fn variant_name<'a>(variant: &'a Variant<'_>) -> Result<&'a str> {
    serde_name(variant.attrs.name(), &variant.ident)
}

fn symbols(named: &TokenStream, variants: &[&Variant<'_>]) -> Result<TokenStream> {
    let mut symbols = Vec::new();
    let mut default = None;
    for variant in variants {
        if let Some(attribute) = variant.original.attrs.iter().find(|attribute| attribute.path().is_ident("avro")) {
            return Err(Error::new_spanned(attribute, "the symbols of an Avro enum have no attributes"));
        }
        let symbol = variant_name(variant)?;
        check_name(symbol, &variant.ident)?;
        symbols.push(symbol);
        default = default.or(variant.attrs.other().then_some(symbol));
    }
    let default = optional(&default);
    Ok(quote!({
        let __named = #named;
        __definitions.symbols::<Self>(__named, &[#(#symbols),*], #default)
    }))
}

/// A variant's name and description. One that holds a single value is that value's type, and any other is a record.
fn branch(variant: &Variant<'_>, is_untagged: bool) -> Result<TokenStream> {
    let name = variant_name(variant)?;
    let attributes = Attributes::parse(&variant.original.attrs, ON_VARIANTS)?;
    let description = match variant.style {
        _ if variant.attrs.serialize_with().is_some() || variant.attrs.deserialize_with().is_some() => {
            return Err(Error::new_spanned(
                &variant.ident,
                "put `with` on the variant's fields, where it can have a schema",
            ));
        }
        Style::Newtype => field::describe(&variant.fields[0])?,
        Style::Unit if is_untagged || name.eq_ignore_ascii_case("null") => {
            quote!(<() as __avro::AvroSchema>::describe(__definitions))
        }
        _ if is_untagged => {
            return Err(Error::new_spanned(
                &variant.ident,
                "an untagged variant has no name for a record; make it hold a struct",
            ));
        }
        _ => {
            name.split('.').try_for_each(|part| check_name(part, &variant.ident))?;
            let rest = attributes.aliases_and_doc(name, variant.attrs.aliases().iter().map(|alias| &alias.value));
            let named = quote!(__avro::__private::Named { name: ::std::string::String::from(#name), #rest });
            record(&named, &variant.fields, &attr::Default::None)?
        }
    };
    Ok(quote!((#name, #description?)))
}
