//! From a syntax tree to a descriptor with every type resolved.
//!
//! The messages that groups and `map<>` fields imply come after the declared ones, which so keep the positions that
//! message indexes count.

use std::collections::HashSet;

use indexmap::IndexSet;
use schemawire_registry_core::{Error, Result};

use super::{ROOT_NAME, options, proto, standard_pool};
use crate::schema::ast::*;
use crate::schema::normalize::decimal;
use crate::schema::symbols::{Symbol, Symbols};
use crate::schema::{Schema, Unit};

/// The encoded options `map_entry = true` of a message, `allow_alias = true` of an enum and `packed` of a field.
const MAP_ENTRY: [u8; 2] = [7 << 3, 1];
const ALLOW_ALIAS: [u8; 2] = [2 << 3, 1];
const PACKED_KEY: u8 = 2 << 3;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// Everything in this schema's own file, for other programs.
    Export(&'a Schema),
    /// Only what shapes messages. The rest may break rules that registries do not check and that a pool does.
    Messages,
}

pub(super) fn lower<'a>(unit: &'a Unit, symbols: &Symbols<'a>, purpose: Purpose<'_>) -> Result<proto::File> {
    let file = &unit.file;
    let scope = symbols.package(file);
    let imports = file.all_imports().filter(|path| symbols.imported(path).is_some()).collect();
    let mut lowering = Lowering { symbols, unit, purpose, imports, visible: symbols.visible_files(file) };
    let public = file.public_imports.iter().filter_map(|path| lowering.imports.get_index_of(path.as_str()));
    let public: IndexSet<_> = public.map(|position| position as i32).collect();
    Ok(proto::File {
        name: if unit.is_root { ROOT_NAME } else { &unit.name }.to_owned(),
        package: file.package().to_owned(),
        message_type: file.messages.iter().map(|message| lowering.message(scope, message)).collect::<Result<_>>()?,
        enum_type: file.enums.iter().map(|enumeration| lowering.enumeration(scope, enumeration)).collect(),
        service: lowering
            .exported(&file.services)
            .iter()
            .map(|service| lowering.service(scope, service))
            .collect::<Result<_>>()?,
        extension: lowering.extends(scope, &file.extends)?,
        options: lowering.options(scope, "File", &file.options),
        syntax: file.syntax.map(Syntax::as_str).unwrap_or_default().to_owned(),
        public_dependency: public.into_iter().collect(),
        dependency: lowering.imports.into_iter().map(str::to_owned).collect(),
    })
}

struct Lowering<'s, 'a> {
    symbols: &'s Symbols<'a>,
    unit: &'a Unit,
    purpose: Purpose<'s>,
    /// Those written, then those that a type needs and that the text forgot.
    imports: IndexSet<&'a str>,
    visible: HashSet<&'a str>,
}

impl Lowering<'_, '_> {
    fn exported<'t, T>(&self, items: &'t [T]) -> &'t [T] {
        if matches!(self.purpose, Purpose::Export(_)) { items } else { &[] }
    }

    /// An option that nothing defines has no number, so it is left out.
    fn options(&self, scope: Symbol, owner: &str, options: &[Setting]) -> Vec<u8> {
        let Purpose::Export(schema) = self.purpose else { return Vec::new() };
        let encode = |option: &Setting| {
            if !option.custom {
                return options::encode(standard_pool(), owner, &option.name, option);
            }
            let key = format!("[{}]", self.symbols.full_name(self.symbols.find_extension(scope, &option.name)?.0));
            options::encode(standard_pool(), owner, &key, option)
                .or_else(|| options::encode(schema.descriptor().ok()?.parent_pool(), owner, &key, option))
        };
        options.iter().filter_map(encode).flatten().collect()
    }

    /// The name with a leading dot, and whether it is a message or an enum.
    fn resolve(&mut self, scope: Symbol, name: &str) -> Result<(String, Scalar)> {
        let (symbol, message) = self.symbols.find_type(scope, name).ok_or_else(|| {
            Error::schema(format_args!("`{}` uses `{name}`, which is not defined", self.symbols.full_name(scope)))
        })?;
        let home = self.symbols.unit(symbol);
        if !std::ptr::eq(home, self.unit) && !self.visible.contains(home.name.as_str()) {
            self.imports.insert(&home.name);
        }
        let kind = if message.is_some() { Scalar::Message } else { Scalar::Enum };
        Ok((format!(".{}", self.symbols.full_name(symbol)), kind))
    }

    fn message(&mut self, outer: Symbol, message: &Message) -> Result<proto::Message> {
        let scope = self.symbols.inside(outer, &message.name);
        let (reserved_range, reserved_name) = reserved(self.exported(&message.reserved), message_range);
        let mut lowered = proto::Message {
            name: message.name.clone(),
            nested_type: message.inner_messages().map(|inner| self.message(scope, inner)).collect::<Result<_>>()?,
            enum_type: message.enums.iter().map(|enumeration| self.enumeration(scope, enumeration)).collect(),
            extension: self.extends(scope, &message.extends)?,
            options: match self.purpose {
                Purpose::Messages if message.as_map_entry().is_some() => MAP_ENTRY.to_vec(),
                _ => self.options(scope, "Message", &message.options),
            },
            reserved_range,
            reserved_name,
            ..proto::Message::default()
        };
        for extensions in &message.extensions {
            // The options go on the first range alone, or a long list would multiply a large value.
            let mut options = self.options(scope, "ExtensionRange", &extensions.options);
            for bounds in extensions.spans.iter().filter_map(Span::bounds) {
                lowered
                    .extension_range
                    .push(proto::Range { options: std::mem::take(&mut options), ..message_range(bounds) });
            }
        }
        self.members(scope, &message.fields, &message.groups, None, &mut lowered)?;
        for oneof in message.oneofs.iter().filter(|oneof| !oneof.fields.is_empty() || !oneof.groups.is_empty()) {
            let index = lowered.oneof_decl.len() as i32;
            let options = self.options(scope, "Oneof", &oneof.options);
            lowered.oneof_decl.push(proto::Oneof { name: oneof.name.clone(), options });
            self.members(scope, &oneof.fields, &oneof.groups, Some(index), &mut lowered)?;
        }
        add_synthetic_oneofs(&mut lowered);
        Ok(lowered)
    }

    fn members(
        &mut self,
        scope: Symbol,
        fields: &[Field],
        groups: &[Group],
        oneof_index: Option<i32>,
        message: &mut proto::Message,
    ) -> Result<()> {
        let nested_name = |symbols: &Symbols<'_>, name: &str| format!(".{}.{name}", symbols.full_name(scope));
        for field in fields {
            let mut lowered = proto::Field { oneof_index, ..self.field(scope, field)? };
            if let Type::Map(key, value) = &field.ty {
                let entry = self.map_entry(scope, &field.name, *key, value)?;
                (lowered.label, lowered.type_name) = (Label::Repeated as i32, nested_name(self.symbols, &entry.name));
                message.nested_type.push(entry);
            }
            message.field.push(lowered);
        }
        message.field.extend(groups.iter().map(|group| proto::Field {
            name: group.body.name.to_ascii_lowercase(),
            number: Some(group.number),
            label: group.label.unwrap_or(Label::Optional) as i32,
            r#type: Scalar::Group as i32,
            type_name: nested_name(self.symbols, &group.body.name),
            oneof_index,
            ..proto::Field::default()
        }));
        Ok(())
    }

    fn map_entry(&mut self, scope: Symbol, field_name: &str, key: Scalar, value: &Type) -> Result<proto::Message> {
        let mut part = |name: &str, number, ty| {
            self.field(scope, &Field { label: None, ty, name: name.to_owned(), number, options: Vec::new() })
        };
        Ok(proto::Message {
            name: capitalized(&default_json_name(field_name)) + "Entry",
            field: vec![part("key", 1, Type::Scalar(key))?, part("value", 2, value.clone())?],
            options: MAP_ENTRY.to_vec(),
            ..proto::Message::default()
        })
    }

    fn field(&mut self, scope: Symbol, field: &Field) -> Result<proto::Field> {
        let (type_name, kind) = match &field.ty {
            Type::Scalar(scalar) => (String::new(), *scalar),
            Type::Named(name) => self.resolve(scope, name)?,
            Type::Map(..) => (String::new(), Scalar::Message),
        };
        let proto3 = self.unit.file.is_proto3();
        let option = |name| standard_option(&field.options, name);
        Ok(proto::Field {
            name: field.name.clone(),
            number: Some(field.number),
            label: field.label.unwrap_or(Label::Optional) as i32,
            r#type: kind as i32,
            type_name,
            // No runtime loads a proto3 file that has a default.
            default_value: option("default").filter(|_| !proto3).and_then(|value| default_text(value, kind)),
            json_name: option("json_name").and_then(|value| default_text(value, Scalar::String)),
            options: match (self.purpose, option("packed")) {
                (Purpose::Messages, Some(Value::Word(flag))) => vec![PACKED_KEY, u8::from(flag == "true")],
                _ => self.options(scope, "Field", &field.options),
            },
            proto3_optional: proto3 && field.label == Some(Label::Optional),
            ..proto::Field::default()
        })
    }

    fn extends(&mut self, scope: Symbol, extends: &[Extend]) -> Result<Vec<proto::Field>> {
        let mut fields = Vec::new();
        for extend in extends {
            let (extendee, _) = self.resolve(scope, &extend.target)?;
            for field in &extend.fields {
                fields.push(proto::Field { extendee: extendee.clone(), ..self.field(scope, field)? });
            }
        }
        Ok(fields)
    }

    fn enumeration(&self, scope: Symbol, enumeration: &Enum) -> proto::Enum {
        let (reserved_range, reserved_name) = reserved(self.exported(&enumeration.reserved), enum_range);
        let constant = |constant: &Constant| proto::Constant {
            name: constant.name.clone(),
            number: Some(constant.number),
            options: self.options(scope, "EnumValue", &constant.options),
        };
        let mut value: Vec<_> = enumeration.constants.iter().map(constant).collect();
        // Normalizing sorts negative constants first, and a proto3 enum loads only if it starts with zero.
        if self.unit.file.is_proto3() {
            value.sort_by_key(|constant| constant.number() != 0);
        }
        let options = match self.purpose {
            Purpose::Export(_) => self.options(scope, "Enum", &enumeration.options),
            Purpose::Messages => ALLOW_ALIAS.to_vec(),
        };
        proto::Enum { name: enumeration.name.clone(), value, options, reserved_range, reserved_name }
    }

    fn service(&mut self, scope: Symbol, service: &Service) -> Result<proto::Service> {
        let mut method = Vec::new();
        for rpc in &service.rpcs {
            method.push(proto::Method {
                name: rpc.name.clone(),
                input_type: self.resolve(scope, &rpc.request.name)?.0,
                output_type: self.resolve(scope, &rpc.response.name)?.0,
                options: self.options(scope, "Method", &rpc.options),
                client_streaming: rpc.request.stream,
                server_streaming: rpc.response.stream,
            });
        }
        Ok(proto::Service {
            name: service.name.clone(),
            method,
            options: self.options(scope, "Service", &service.options),
        })
    }
}

fn message_range((first, last): (i32, i32)) -> proto::Range {
    proto::Range { start: Some(first), end: Some(last.saturating_add(1)), options: Vec::new() }
}

fn enum_range((first, last): (i32, i32)) -> proto::Range {
    let last = if last == MAX_FIELD_NUMBER { i32::MAX } else { last };
    proto::Range { start: Some(first), end: Some(last), options: Vec::new() }
}

fn reserved(statements: &[Vec<Span>], range: fn((i32, i32)) -> proto::Range) -> (Vec<proto::Range>, Vec<String>) {
    let spans = || statements.iter().flatten();
    let names = spans().filter_map(|span| if let Span::Name(name) = span { Some(name.clone()) } else { None });
    (spans().filter_map(Span::bounds).map(range).collect(), names.collect())
}

/// A descriptor gives each proto3 `optional` field a oneof of its own, after the real ones.
fn add_synthetic_oneofs(message: &mut proto::Message) {
    let names = message.field.iter().map(|field| &field.name).chain(message.oneof_decl.iter().map(|oneof| &oneof.name));
    let mut taken: HashSet<_> = names.cloned().collect();
    for (position, field) in message.field.iter_mut().enumerate().filter(|(_, field)| field.proto3_optional) {
        let mut name = format!("_{}", field.name);
        while !taken.insert(name.clone()) {
            name = format!("X{position}{name}");
        }
        field.oneof_index = Some(message.oneof_decl.len() as i32);
        message.oneof_decl.push(proto::Oneof { name, options: Vec::new() });
    }
}

fn default_text(value: &Value, kind: Scalar) -> Option<String> {
    match value {
        Value::Text(text) if kind == Scalar::Bytes => {
            // An escape such as `\377` was read as the character with that code.
            let codes: Option<Vec<_>> = text.chars().map(|character| u8::try_from(character).ok()).collect();
            let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() {
                true => char::from(byte).to_string(),
                false => format!("\\{byte:03o}"),
            };
            Some(codes.as_deref().unwrap_or(text.as_bytes()).iter().map(escape).collect())
        }
        Value::Text(text) | Value::Word(text) => Some(text.clone()),
        Value::Number(number) => Some(decimal(number)),
        Value::Message(_) | Value::List(_) => None,
    }
}
