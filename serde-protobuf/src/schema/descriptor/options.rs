//! Options, between their text and their bytes in a descriptor.

use prost::Message as _;
use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor, Value as Dynamic};
use schemawire_registry_core::{Error, Result};

use crate::schema::ast::{Setting, Value};
use crate::schema::printer::print_value;

/// The message that holds the options of a `File`, a `Field` and so on.
fn holder(pool: &DescriptorPool, owner: &str) -> Option<MessageDescriptor> {
    pool.get_message_by_name(&format!("google.protobuf.{owner}Options"))
}

/// The bytes of one option, if `pool` defines it and the value fits. `key` is its name in the text format.
pub(super) fn encode(pool: &DescriptorPool, owner: &str, key: &str, option: &Setting) -> Option<Vec<u8>> {
    let text = format!("{key}: {}", print_value(&option.braced_value()));
    Some(DynamicMessage::parse_text_format(holder(pool, owner)?, &text).ok()?.encode_to_vec())
}

/// The options that `pool` defines: the standard ones in their declared order, then Confluent's, then the rest.
pub(super) fn decode(pool: &DescriptorPool, owner: &str, bytes: &[u8]) -> Result<Vec<Setting>> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let holder = holder(pool, owner).or_else(|| holder(&DescriptorPool::global(), owner));
    let holder = holder.ok_or_else(|| Error::schema(format_args!("{owner}Options is not defined")))?;
    let message = DynamicMessage::decode(holder.clone(), bytes).map_err(Error::schema)?;

    let declared = holder.descriptor_proto().field.iter().filter_map(|field| holder.get_field_by_name(field.name()));
    let standard = declared.filter(|field| message.has_field(field) && field.name() != "uninterpreted_option");
    let standard =
        standard.map(|field| (field.name().to_owned(), false, value(&message.get_field(&field), &field.kind())));
    let mut custom: Vec<_> = message
        .extensions()
        .map(|(field, set)| (field.full_name().to_owned(), true, value(set, &field.kind())))
        .collect();
    custom.sort_by_key(|(name, ..)| !name.starts_with("confluent."));

    let mut options = Vec::new();
    for (name, custom, values) in standard.chain(custom) {
        let setting = |value: &Value| Setting { name: name.clone(), custom, path: Vec::new(), value: value.clone() };
        options.extend(values.items().iter().map(setting));
    }
    Ok(options)
}

fn value(dynamic: &Dynamic, kind: &Kind) -> Value {
    let real = |digits: String| Value::Number(digits.replace("NaN", "nan"));
    match dynamic {
        Dynamic::Bool(flag) => Value::Word(flag.to_string()),
        Dynamic::I32(number) => Value::Number(number.to_string()),
        Dynamic::I64(number) => Value::Number(number.to_string()),
        Dynamic::U32(number) => Value::Number(number.to_string()),
        Dynamic::U64(number) => Value::Number(number.to_string()),
        Dynamic::F32(number) => real(format!("{number:?}")),
        Dynamic::F64(number) => real(format!("{number:?}")),
        Dynamic::String(text) => Value::Text(text.clone()),
        Dynamic::Bytes(bytes) => Value::Text(bytes.iter().copied().map(char::from).collect()),
        Dynamic::EnumNumber(number) => match kind.as_enum().and_then(|values| values.get_value(*number)) {
            Some(constant) => Value::Word(constant.name().to_owned()),
            None => Value::Number(number.to_string()),
        },
        Dynamic::List(items) => Value::List(items.iter().map(|item| value(item, kind)).collect()),
        Dynamic::Message(message) => braced(message),
        Dynamic::Map(map) => {
            let value_kind = kind.as_message().map_or(Kind::String, |entry| entry.map_entry_value_field().kind());
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_by_key(|&(key, _)| key);
            let entry = |(key, held): (&prost_reflect::MapKey, _)| {
                let (key, held) = (value(&key.clone().into(), kind), value(held, &value_kind));
                Value::Message([("key".to_owned(), key), ("value".to_owned(), held)].into())
            };
            Value::List(entries.into_iter().map(entry).collect())
        }
    }
}

fn braced(message: &DynamicMessage) -> Value {
    let fields = message.fields().map(|(field, set)| (field.name().to_owned(), value(set, &field.kind())));
    let extensions =
        message.extensions().map(|(field, set)| (format!("[{}]", field.full_name()), value(set, &field.kind())));
    Value::Message(fields.chain(extensions).collect())
}
