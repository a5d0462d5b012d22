//! The struct or enum for one type.

use super::defaults::{self, Default};
use super::identifiers::{as_camel_case, as_screaming_snake_case, escape_keyword};
use super::mapping::{Mapping, Variant};
use super::text::comment;
use crate::schema::{Enum, Kind, LogicalType, NodeId, Record};

const INDENT: &str = "    ";

/// The declaration of `name`, the Rust type of `id`.
pub(super) fn declare(mapping: &Mapping<'_>, id: NodeId, name: &str) -> String {
    let node = &mapping.schema[id];
    let mut item = Item { name, derives: "Clone, Debug, PartialEq", serde: Vec::new() };
    item.serde.extend(node.name().filter(|it| it.simple() != name).map(|it| format!("rename = {:?}", it.simple())));
    let declaration = match (&node.kind, mapping.variants.get(&id)) {
        (Kind::Record(record), _) => item.record(mapping, id, record),
        (Kind::Enum(enumeration), _) => item.symbols(enumeration, &mapping.members[&id]),
        (_, Some(variants)) => item.union(mapping, id, variants),
        (kind, None) => {
            match kind {
                Kind::Fixed(_) => item.derives = "Clone, Debug, PartialEq, Eq, Hash",
                _ => item.serde.push("transparent".to_owned()),
            }
            format!("{}pub struct {name}(pub {});\n", item.attributes(), mapping.content(id))
        }
    };
    documentation(mapping, id, node.doc(), "") + &declaration
}

struct Item<'a> {
    name: &'a str,
    derives: &'static str,
    serde: Vec<String>,
}

impl Item<'_> {
    fn attributes(&self) -> String {
        format!("#[derive({}, Serialize, Deserialize)]\n{}", self.derives, serde_attribute(&self.serde, ""))
    }

    fn block(&self, keyword: &str, body: &str) -> String {
        let line_break = if body.is_empty() { "" } else { "\n" };
        format!("{}pub {keyword} {} {{{line_break}{body}}}\n", self.attributes(), self.name)
    }

    /// What serde calls each member with no attribute of its own: `rule` applies if it saves most of them one.
    fn rename_all(&mut self, rule: &str, apply: fn(&str) -> String, members: &[String], avro: &[&str]) -> Vec<String> {
        let renamed: Vec<String> = members.iter().map(|member| apply(member)).collect();
        let right = |names: &[String]| names.iter().zip(avro).filter(|(name, avro)| name == *avro).count();
        if right(&renamed) <= right(members) {
            return members.to_vec();
        }
        self.serde.push(format!("rename_all = {rule:?}"));
        renamed
    }

    fn record(&mut self, mapping: &Mapping<'_>, id: NodeId, record: &Record) -> String {
        let (name, members) = (self.name, &mapping.members[&id]);
        let avro: Vec<&str> = record.fields.iter().map(|field| field.name.as_str()).collect();
        let implied = self.rename_all("camelCase", as_camel_case, members, &avro);
        let (mut body, mut functions, mut initializers) = (String::new(), Vec::new(), Vec::new());
        for ((field, member), implied) in record.fields.iter().zip(members).zip(implied) {
            let (identifier, rust_type) = (escape_keyword(member), mapping.type_in(id, field.schema));
            let mut serde = Vec::from_iter(rename(&implied, &field.name));
            match defaults::of(mapping, id, field) {
                Some(Default::Empty(value)) => {
                    serde.push("default".to_owned());
                    initializers.push(format!("            {identifier}: {value},\n"));
                }
                Some(Default::Other(value)) => {
                    serde.push(format!("default = \"{name}::default_{member}\""));
                    functions
                        .push(format!("    pub fn default_{member}() -> {rust_type} {{\n        {value}\n    }}\n"));
                    initializers.push(format!("            {identifier}: Self::default_{member}(),\n"));
                }
                None => {}
            }
            body += &documentation(mapping, field.schema, field.doc.as_deref(), INDENT);
            body += &format!("{}{INDENT}pub {identifier}: {rust_type},\n", serde_attribute(&serde, INDENT));
        }

        let has_default = initializers.len() == record.fields.len();
        if functions.is_empty() {
            self.derives = if has_default { "Clone, Debug, Default, PartialEq" } else { self.derives };
            return self.block("struct", &body);
        }
        let mut code = format!("{}\nimpl {name} {{\n{}}}\n", self.block("struct", &body), functions.join("\n"));
        if has_default {
            code += &format!("\nimpl Default for {name} {{\n    fn default() -> Self {{\n");
            code += &format!("        Self {{\n{}        }}\n    }}\n}}\n", initializers.concat());
        }
        code
    }

    fn symbols(&mut self, enumeration: &Enum, members: &[String]) -> String {
        self.derives = match enumeration.default {
            Some(_) => "Clone, Copy, Debug, Default, PartialEq, Eq, Hash",
            None => "Clone, Copy, Debug, PartialEq, Eq, Hash",
        };
        let avro: Vec<&str> = enumeration.symbols.iter().map(String::as_str).collect();
        let implied = self.rename_all("SCREAMING_SNAKE_CASE", as_screaming_snake_case, members, &avro);
        let variant = |at: usize| {
            let default = if enumeration.default == Some(at) { "    #[default]\n" } else { "" };
            let serde = serde_attribute(rename(&implied[at], avro[at]).as_slice(), INDENT);
            format!("{default}{serde}{INDENT}{},\n", members[at])
        };
        self.block("enum", &(0..members.len()).map(variant).collect::<String>())
    }

    fn union(&self, mapping: &Mapping<'_>, id: NodeId, variants: &[Variant]) -> String {
        let variant = |Variant { branch, identifier, serde_name }: &Variant| {
            let doc = documentation(mapping, *branch, None, INDENT);
            let serde = serde_attribute(rename(identifier, serde_name).as_slice(), INDENT);
            let data =
                if mapping.is_null(*branch) { String::new() } else { format!("({})", mapping.type_in(id, *branch)) };
            format!("{doc}{serde}{INDENT}{identifier}{data},\n")
        };
        self.block("enum", &variants.iter().map(variant).collect::<String>())
    }
}

fn rename(implied: &str, wanted: &str) -> Option<String> {
    (implied != wanted).then(|| format!("rename = {wanted:?}"))
}

fn serde_attribute(settings: &[String], indent: &str) -> String {
    if settings.is_empty() { String::new() } else { format!("{indent}#[serde({})]\n", settings.join(", ")) }
}

/// The schema's `doc`, then what the value means where its Rust type does not say.
fn documentation(mapping: &Mapping<'_>, id: NodeId, doc: Option<&str>, indent: &str) -> String {
    let paragraphs: Vec<String> = doc.map(str::to_owned).into_iter().chain(meaning(mapping, id)).collect();
    comment(&paragraphs.join("\n\n"), indent)
}

fn meaning(mapping: &Mapping<'_>, id: NodeId) -> Option<String> {
    let node = &mapping.schema[id];
    let Some(logical) = node.logical else {
        let is_transparent = node.name().is_none() && !mapping.variants.contains_key(&id);
        return node.kind.children().take_while(|_| is_transparent).find_map(|child| meaning(mapping, child));
    };
    let meaning = match logical {
        LogicalType::Decimal { precision, scale } => {
            return Some(format!("A decimal of up to {precision} digits, {scale} of them after the point."));
        }
        _ if mapping.library_type(id).is_some() => return None,
        LogicalType::BigDecimal => "A decimal.",
        LogicalType::Uuid => "A UUID.",
        LogicalType::Date => "Days since 1970.",
        LogicalType::TimeMillis => "Milliseconds since midnight.",
        LogicalType::TimeMicros => "Microseconds since midnight.",
        LogicalType::TimestampMillis => "Milliseconds since 1970, in UTC.",
        LogicalType::TimestampMicros => "Microseconds since 1970, in UTC.",
        LogicalType::TimestampNanos => "Nanoseconds since 1970, in UTC.",
        LogicalType::LocalTimestampMillis => "Milliseconds since 1970, in no time zone.",
        LogicalType::LocalTimestampMicros => "Microseconds since 1970, in no time zone.",
        LogicalType::LocalTimestampNanos => "Nanoseconds since 1970, in no time zone.",
        LogicalType::Duration => "Months, days and milliseconds, each as a little-endian `u32`.",
    };
    Some(meaning.to_owned())
}
