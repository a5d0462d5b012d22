//! The rewriting that `normalize` asks for. It never reorders messages, since payloads name them by position.

use indexmap::IndexMap;

use super::ast::*;
use super::symbols::{Shape, Symbol, Symbols};

pub(super) fn normalize(original: &File, symbols: &Symbols<'_>) -> File {
    let mut file = original.clone();
    let top = Normalizer { symbols, scope: symbols.package(original) };
    file.syntax.take_if(|syntax| *syntax == Syntax::Proto2);
    for imports in [&mut file.imports, &mut file.public_imports] {
        imports.sort();
        imports.dedup();
    }
    top.options(&mut file.options);
    top.types(&mut file.messages, &mut file.enums);
    top.extends(&mut file.extends);
    for service in &mut file.services {
        top.options(&mut service.options);
        for rpc in &mut service.rpcs {
            rpc.request.name = top.qualified(&rpc.request.name);
            rpc.response.name = top.qualified(&rpc.response.name);
            top.options(&mut rpc.options);
        }
    }
    file
}

#[derive(Clone, Copy)]
struct Normalizer<'s, 'a> {
    symbols: &'s Symbols<'a>,
    scope: Symbol,
}

impl Normalizer<'_, '_> {
    fn qualified(self, name: &str) -> String {
        let found = self.symbols.find_type(self.scope, name);
        found.map_or_else(|| name.to_owned(), |(symbol, _)| format!(".{}", self.symbols.full_name(symbol)))
    }

    fn types(self, messages: &mut Vec<Message>, enums: &mut [Enum]) {
        messages.retain(|message| message.as_map_entry().is_none());
        messages.iter_mut().for_each(|message| self.message(message));
        for enumeration in enums {
            split_reserved(&mut enumeration.reserved);
            self.options(&mut enumeration.options);
            enumeration.constants.sort_by(|a, b| (a.number, &a.name).cmp(&(b.number, &b.name)));
            enumeration.constants.iter_mut().for_each(|constant| self.options(&mut constant.options));
        }
    }

    fn message(self, message: &mut Message) {
        let inner = Self { scope: self.symbols.inside(self.scope, &message.name), ..self };
        split_reserved(&mut message.reserved);
        inner.options(&mut message.options);
        inner.members(&mut message.fields, &mut message.groups);
        message.oneofs.retain(|oneof| !oneof.fields.is_empty() || !oneof.groups.is_empty());
        for oneof in &mut message.oneofs {
            inner.options(&mut oneof.options);
            inner.members(&mut oneof.fields, &mut oneof.groups);
        }
        message.oneofs.sort_by_key(|oneof| oneof.fields.first().map_or(i32::MAX, |field| field.number));
        for Extensions { spans, mut options } in std::mem::take(&mut message.extensions) {
            inner.options(&mut options);
            // Splitting copies the options, so it must not multiply a long list by a large value.
            let size = if options.is_empty() || spans.len() <= MOST_COPIED_OPTIONS { 1 } else { spans.len() };
            let statements =
                spans.chunks(size).map(|spans| Extensions { spans: spans.to_vec(), options: options.clone() });
            message.extensions.extend(statements);
        }
        message.extensions.sort_by_key(|extensions| extensions.spans.first().and_then(Span::bounds));
        inner.extends(&mut message.extends);
        inner.types(&mut message.messages, &mut message.enums);
    }

    fn members(self, fields: &mut [Field], groups: &mut [Group]) {
        fields.sort_by_key(|field| field.number);
        fields.iter_mut().for_each(|field| self.field(field));
        groups.sort_by_key(|group| group.number);
        groups.iter_mut().for_each(|group| self.message(&mut group.body));
    }

    fn field(self, field: &mut Field) {
        field.ty = match self.symbols.shape(self.scope, &field.ty) {
            Shape::Map(key, value, scope) => {
                field.label = None;
                Type::Map(key, Box::new(Self { scope, ..self }.element(value)))
            }
            _ => self.element(&field.ty),
        };
        self.options(&mut field.options);
    }

    fn element(self, ty: &Type) -> Type {
        if let Type::Named(name) = ty { Type::Named(self.qualified(name)) } else { ty.clone() }
    }

    fn extends(self, extends: &mut Vec<Extend>) {
        let mut by_target = IndexMap::<_, Vec<_>>::new();
        for extend in extends.drain(..).filter(|extend| !extend.fields.is_empty()) {
            by_target.entry(self.qualified(&extend.target)).or_default().extend(extend.fields);
        }
        for (target, mut fields) in by_target {
            self.members(&mut fields, &mut []);
            extends.push(Extend { target, fields });
        }
    }

    fn options(self, options: &mut Vec<Setting>) {
        let mut sorted: Vec<_> = options.drain(..).map(|option| self.option(option)).collect();
        sorted.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        for (option, merges) in sorted {
            match options.last_mut() {
                Some(last) if merges && last.custom && last.name == option.name => match option.value {
                    braced @ Value::Message(_) if matches!(last.value, Value::Message(_)) => last.value.merge(braced),
                    later => last.value = later,
                },
                _ => options.push(option),
            }
        }
        options.iter_mut().for_each(|option| normalize_value(&mut option.value));
    }

    /// The option under its full name, and whether its settings make up one value.
    fn option(self, Setting { name, custom, path, value }: Setting) -> (Setting, bool) {
        let extension = self.symbols.find_extension(self.scope, &name).filter(|_| custom);
        let name = extension.map_or(name, |(symbol, _)| self.symbols.full_name(symbol));
        let merges = extension.is_some_and(|(_, field)| field.label != Some(Label::Repeated));
        (Setting { name, custom, path: Vec::new(), value: value.under(&path) }, merges)
    }
}

const MOST_COPIED_OPTIONS: usize = 16;

fn split_reserved(statements: &mut Vec<Vec<Span>>) {
    let mut spans: Vec<_> = statements.drain(..).flatten().collect();
    spans.sort_by_cached_key(|span| match span {
        Span::Name(name) => (Some(name.clone()), None),
        numbers => (None, numbers.bounds()),
    });
    statements.extend(spans.into_iter().map(|span| vec![span]));
}

fn normalize_value(value: &mut Value) {
    match value {
        Value::Text(_) | Value::Word(_) => {}
        Value::Number(number) => *number = decimal(number),
        Value::List(items) => items.iter_mut().for_each(normalize_value),
        Value::Message(entries) => {
            entries.retain(|_, value| !value.items().is_empty());
            entries.sort_keys();
            for value in entries.values_mut() {
                normalize_value(value);
                if let Value::List(items) = value
                    && items.len() == 1
                {
                    *value = items.remove(0);
                }
            }
        }
    }
}

/// A number in plain decimal digits, without rounding. Anything else, such as `-inf`, stays as it is.
pub(super) fn decimal(number: &str) -> String {
    let (sign, magnitude) = number.strip_prefix('-').map_or((1, number), |magnitude| (-1, magnitude));
    let integer = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&magnitude[2..], 16),
        [b'0', ..] => u64::from_str_radix(magnitude, 8),
        _ => magnitude.parse(),
    };
    match (integer, number.parse::<f64>()) {
        (Ok(integer), _) => (sign * i128::from(integer)).to_string(),
        (_, Ok(real)) if real.is_finite() => real.to_string(),
        _ => number.to_owned(),
    }
}
