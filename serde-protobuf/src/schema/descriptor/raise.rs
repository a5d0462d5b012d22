//! From a descriptor to the syntax tree that Confluent's registry and its Java client make of it.
//!
//! Map entries stay as explicit messages, so every message keeps the position that compiled code gives it.

use std::collections::HashSet;

use indexmap::IndexMap;
use prost_reflect::DescriptorPool;
use schemawire_registry_core::{Error, Result};

use super::{options, proto};
use crate::schema::ast::*;
use crate::schema::scanner::{is_word_character, unescape};

pub(super) fn raise(file: &proto::File, pool: &DescriptorPool) -> Result<File> {
    let syntax = Syntax::parse(&file.syntax);
    if syntax.is_none() && !file.syntax.is_empty() {
        return Err(Error::schema(format_args!("the syntax {:?} is not supported; use proto2 or proto3", file.syntax)));
    }
    let raiser = Raiser { pool, proto3: syntax == Some(Syntax::Proto3) };
    let public: HashSet<_> = file.public_dependency.iter().copied().collect();
    let imports = |wanted: bool| {
        let paths = file.dependency.iter().zip(0..).filter(|(_, position)| public.contains(position) == wanted);
        paths.map(|(path, _)| path.clone()).collect()
    };
    Ok(File {
        syntax,
        package: (!file.package.is_empty()).then(|| word(&file.package)).transpose()?,
        imports: imports(false),
        public_imports: imports(true),
        options: raiser.options("File", &file.options)?,
        messages: each(&file.message_type, |message| raiser.message(message))?,
        enums: each(&file.enum_type, |enumeration| raiser.enumeration(enumeration))?,
        extends: raiser.extends(&file.extension)?,
        services: each(&file.service, |service| raiser.service(service))?,
    })
}

fn each<T, U>(items: &[T], raise: impl Fn(&T) -> Result<U>) -> Result<Vec<U>> {
    items.iter().map(raise).collect()
}

/// Text that is printed without quotes, and so must not be able to spell other declarations.
fn word(text: &str) -> Result<String> {
    match !text.is_empty() && text.chars().all(is_word_character) {
        true => Ok(text.to_owned()),
        false => Err(Error::schema(format_args!("{:?} is not a valid name or number", format!("{text:.80}")))),
    }
}

/// `past_end` is 1 where a range excludes its end, as those of messages do.
fn span(range: &proto::Range, past_end: i32) -> Span {
    Span::between(range.start(), range.end().saturating_sub(past_end))
}

fn reserved(ranges: &[proto::Range], past_end: i32, names: &[String]) -> Vec<Vec<Span>> {
    let spans = ranges.iter().map(|range| span(range, past_end)).chain(names.iter().cloned().map(Span::Name));
    spans.map(|span| vec![span]).collect()
}

struct Raiser<'a> {
    pool: &'a DescriptorPool,
    proto3: bool,
}

impl Raiser<'_> {
    fn options(&self, owner: &str, bytes: &[u8]) -> Result<Vec<Setting>> {
        options::decode(self.pool, owner, bytes)
    }

    fn message(&self, message: &proto::Message) -> Result<Message> {
        let mut fields = Vec::new();
        let mut oneofs = each(&message.oneof_decl, |oneof| {
            Ok(Oneof { name: word(&oneof.name)?, options: self.options("Oneof", &oneof.options)?, ..Oneof::default() })
        })?;
        for encoded in &message.field {
            let field = self.field(encoded)?;
            match encoded.oneof_index.filter(|_| !encoded.proto3_optional) {
                None => fields.push(field),
                Some(index) => {
                    let missing = || Error::schema(format_args!("the oneof of `{}` is not declared", field.name));
                    oneofs.get_mut(index as usize).ok_or_else(missing)?.fields.push(Field { label: None, ..field });
                }
            }
        }
        oneofs.retain(|oneof| !oneof.fields.is_empty());
        Ok(Message {
            name: word(&message.name)?,
            reserved: reserved(&message.reserved_range, 1, &message.reserved_name),
            options: self.options("Message", &message.options)?,
            fields,
            oneofs,
            groups: Vec::new(),
            extensions: each(&message.extension_range, |range| {
                Ok(Extensions { spans: vec![span(range, 1)], options: self.options("ExtensionRange", &range.options)? })
            })?,
            extends: self.extends(&message.extension)?,
            messages: each(&message.nested_type, |nested| self.message(nested))?,
            enums: each(&message.enum_type, |enumeration| self.enumeration(enumeration))?,
        })
    }

    fn field(&self, field: &proto::Field) -> Result<Field> {
        let name = word(&field.name)?;
        let ty = match Scalar::try_from(field.r#type) {
            _ if !field.type_name.is_empty() => Type::Named(word(&field.type_name)?),
            Ok(Scalar::Message | Scalar::Enum | Scalar::Group) | Err(_) => {
                return Err(Error::schema(format_args!("the field `{name}` has no type")));
            }
            Ok(scalar) => Type::Scalar(scalar),
        };
        let label = Label::try_from(field.label).unwrap_or(Label::Optional);
        let implied = self.proto3 && label == Label::Optional && !field.proto3_optional;
        let mut options = self.options("Field", &field.options)?;
        if let Some(default) = &field.default_value {
            options.push(Setting::standard("default", default_value(default, &ty)?));
        }
        options.extend(field.json_name.clone().map(|name| Setting::standard("json_name", Value::Text(name))));
        Ok(Field { label: (!implied).then_some(label), ty, name, number: field.number(), options })
    }

    fn extends(&self, fields: &[proto::Field]) -> Result<Vec<Extend>> {
        let mut by_target = IndexMap::<_, Vec<_>>::new();
        for encoded in fields {
            let mut field = self.field(encoded)?;
            // Compilers fill it in, and refuse it in the text of an extension.
            field.options.retain(|option| !option.is_standard("json_name"));
            by_target.entry(word(&encoded.extendee)?).or_default().push(field);
        }
        Ok(by_target.into_iter().map(|(target, fields)| Extend { target, fields }).collect())
    }

    fn enumeration(&self, enumeration: &proto::Enum) -> Result<Enum> {
        Ok(Enum {
            name: word(&enumeration.name)?,
            reserved: reserved(&enumeration.reserved_range, 0, &enumeration.reserved_name),
            options: self.options("Enum", &enumeration.options)?,
            constants: each(&enumeration.value, |constant| {
                let options = self.options("EnumValue", &constant.options)?;
                Ok(Constant { name: word(&constant.name)?, number: constant.number(), options })
            })?,
        })
    }

    fn service(&self, service: &proto::Service) -> Result<Service> {
        let rpcs = each(&service.method, |method| {
            Ok(Rpc {
                name: word(&method.name)?,
                request: RpcType { stream: method.client_streaming, name: word(&method.input_type)? },
                response: RpcType { stream: method.server_streaming, name: word(&method.output_type)? },
                options: self.options("Method", &method.options)?,
            })
        })?;
        Ok(Service { name: word(&service.name)?, options: self.options("Service", &service.options)?, rpcs })
    }
}

fn default_value(default: &str, ty: &Type) -> Result<Value> {
    Ok(match ty {
        Type::Scalar(Scalar::String) => Value::Text(default.to_owned()),
        Type::Scalar(Scalar::Bytes) => {
            let mut text = String::new();
            unescape(default, None, &mut text).ok_or_else(|| Error::schema("a default has a bad escape"))?;
            Value::Text(text)
        }
        Type::Scalar(Scalar::Double | Scalar::Float) if default.parse::<f64>().is_ok() => {
            Value::Number(default.to_owned())
        }
        _ => Value::Word(word(default)?),
    })
}
