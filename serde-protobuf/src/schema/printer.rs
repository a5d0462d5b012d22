//! From a syntax tree to the text that Confluent's registry stores, byte for byte.

use std::fmt::{Display, Write};

use super::ast::*;
use super::scanner::ESCAPES;

/// Whether to print `extend` blocks, `extensions` statements and custom options other than Confluent's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WithExtensions {
    Yes,
    No,
}

pub(super) fn print(file: &File, extensions: WithExtensions) -> String {
    let mut printer = Printer::new(extensions);
    printer.file(file);
    printer.out
}

/// A value in Protobuf's text format.
pub(super) fn print_value(value: &Value) -> String {
    let mut printer = Printer::new(WithExtensions::Yes);
    printer.value(value);
    printer.out
}

struct Printer {
    out: String,
    depth: usize,
    extensions: bool,
}

impl Printer {
    fn new(extensions: WithExtensions) -> Self {
        Self { out: String::new(), depth: 0, extensions: extensions == WithExtensions::Yes }
    }

    fn put(&mut self, text: impl Display) {
        if self.out.ends_with('\n') {
            self.out.extend(std::iter::repeat_n("  ", self.depth));
        }
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{text}");
    }

    fn indented<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        self.depth += 1;
        items.into_iter().for_each(|item| print(self, item));
        self.depth -= 1;
    }

    /// Ends the line of the opening brace for a block's first section, and is a blank line before each later one.
    fn section<T>(&mut self, items: impl IntoIterator<Item = T>, print: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        self.break_if(items.peek().is_some());
        self.indented(items, print);
    }

    fn break_if(&mut self, condition: bool) {
        if condition {
            self.put('\n');
        }
    }

    fn shown<'a>(&self, options: &'a [Setting]) -> Vec<&'a Setting> {
        options
            .iter()
            .filter(|option| self.extensions || !option.custom || option.name.starts_with("confluent."))
            .collect()
    }

    fn if_extensions<'a, T>(&self, items: &'a [T]) -> &'a [T] {
        if self.extensions { items } else { &[] }
    }

    fn file(&mut self, file: &File) {
        if let Some(syntax) = file.syntax {
            self.put(format_args!("syntax = \"{}\";\n", syntax.as_str()));
        }
        if let Some(package) = &file.package {
            self.put(format_args!("package {package};\n"));
        }
        self.break_if(file.all_imports().next().is_some());
        for (keyword, paths) in [("import", &file.imports), ("import public", &file.public_imports)] {
            paths.iter().for_each(|path| self.put(format_args!("{keyword} {};\n", Quoted(path))));
        }
        let options = self.shown(&file.options);
        self.break_if(!options.is_empty());
        options.into_iter().for_each(|option| self.option_statement(option));
        self.break_if(!file.messages.is_empty() || !file.enums.is_empty());
        file.messages.iter().for_each(|message| self.message(message));
        file.enums.iter().for_each(|enumeration| self.enumeration(enumeration));
        let extends = self.if_extensions(&file.extends);
        self.break_if(!extends.is_empty());
        extends.iter().for_each(|extend| self.extend(extend));
        self.break_if(!file.services.is_empty());
        file.services.iter().for_each(|service| self.service(service));
    }

    fn message(&mut self, message: &Message) {
        self.put(format_args!("message {} {{", message.name));
        self.section(&message.reserved, |printer, spans| printer.spans("reserved", spans, &[]));
        self.section(self.shown(&message.options), Self::option_statement);
        self.section(&message.fields, Self::field);
        self.section(&message.oneofs, Self::oneof);
        self.section(&message.groups, Self::group);
        self.section(self.if_extensions(&message.extensions), |printer, extensions| {
            printer.spans("extensions", &extensions.spans, &extensions.options);
        });
        self.section(self.if_extensions(&message.extends), Self::extend);
        self.break_if(!message.messages.is_empty() || !message.enums.is_empty());
        self.indented(&message.messages, Self::message);
        self.indented(&message.enums, Self::enumeration);
        self.put("}\n");
    }

    fn label(&mut self, label: Option<Label>) {
        if let Some(label) = label {
            self.put(format_args!("{} ", label_name(label)));
        }
    }

    fn field(&mut self, field: &Field) {
        self.label(field.label);
        self.put(format_args!("{} {} = {}", field.ty, field.name, field.number));
        self.final_options(&field.options);
    }

    fn oneof(&mut self, oneof: &Oneof) {
        self.put(format_args!("oneof {} {{", oneof.name));
        self.section(self.shown(&oneof.options), Self::option_statement);
        self.section(&oneof.fields, Self::field);
        self.section(&oneof.groups, Self::group);
        self.put("}\n");
    }

    fn group(&mut self, group: &Group) {
        self.label(group.label);
        self.put(format_args!("group {} = {} {{", group.body.name, group.number));
        self.section(&group.body.fields, Self::field);
        self.put("}\n");
    }

    fn extend(&mut self, extend: &Extend) {
        self.put(format_args!("extend {} {{", extend.target));
        self.section(&extend.fields, Self::field);
        self.put("}\n");
    }

    fn spans(&mut self, keyword: &str, spans: &[Span], options: &[Setting]) {
        self.put(keyword);
        for (position, span) in spans.iter().enumerate() {
            self.put(if position == 0 { " " } else { ", " });
            match span {
                Span::Number(number) => self.put(number),
                Span::Range(first, MAX_FIELD_NUMBER..) => self.put(format_args!("{first} to max")),
                Span::Range(first, last) => self.put(format_args!("{first} to {last}")),
                Span::Name(name) => self.put(Quoted(name)),
            }
        }
        self.final_options(options);
    }

    fn enumeration(&mut self, enumeration: &Enum) {
        let options = self.shown(&enumeration.options);
        self.put(format_args!("enum {} {{", enumeration.name));
        self.break_if(!(enumeration.reserved.is_empty() && options.is_empty() && enumeration.constants.is_empty()));
        self.indented(&enumeration.reserved, |printer, spans| printer.spans("reserved", spans, &[]));
        self.indented(options, Self::option_statement);
        self.indented(&enumeration.constants, |printer, constant| {
            printer.put(format_args!("{} = {}", constant.name, constant.number));
            printer.final_options(&constant.options);
        });
        self.put("}\n");
    }

    fn service(&mut self, service: &Service) {
        self.put(format_args!("service {} {{", service.name));
        self.section(self.shown(&service.options), Self::option_statement);
        self.section(&service.rpcs, Self::rpc);
        self.put("}\n");
    }

    fn rpc(&mut self, rpc: &Rpc) {
        let side = |side: &RpcType| format!("({}{})", if side.stream { "stream " } else { "" }, side.name);
        self.put(format_args!("rpc {} {} returns {}", rpc.name, side(&rpc.request), side(&rpc.response)));
        let options = self.shown(&rpc.options);
        if !options.is_empty() {
            self.put(" {");
            self.section(options, Self::option_statement);
            self.put('}');
        }
        self.put(";\n");
    }

    fn option_statement(&mut self, option: &Setting) {
        self.put("option ");
        self.option(option);
        self.put(";\n");
    }

    fn final_options(&mut self, options: &[Setting]) {
        match &self.shown(options)[..] {
            [] => {}
            [only] => {
                self.put(" [");
                self.option(only);
                self.put(']');
            }
            several => self.lines(" [", several.iter().copied(), Self::option, ']'),
        }
        self.put(";\n");
    }

    /// One item a line, separated by commas.
    fn lines<T>(&mut self, open: &str, items: impl ExactSizeIterator<Item = T>, print: fn(&mut Self, T), close: char) {
        self.put(format_args!("{open}\n"));
        let count = items.len();
        self.indented(items.enumerate(), |printer, (position, item)| {
            print(printer, item);
            printer.put(if position + 1 < count { ",\n" } else { "\n" });
        });
        self.put(close);
    }

    fn option(&mut self, option: &Setting) {
        match option.custom {
            true => self.put(format_args!("({})", option.name)),
            false => self.put(&option.name),
        }
        for key in &option.path {
            self.put(format_args!(".{}", key.replace('[', "(").replace(']', ")")));
        }
        self.put(" = ");
        self.value(&option.value);
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Text(text) => self.put(Quoted(text)),
            Value::Word(word) | Value::Number(word) => self.put(word),
            Value::List(items) => self.lines("[", items.iter(), Self::value, ']'),
            Value::Message(entries) => self.lines("{", entries.iter(), Self::entry, '}'),
        }
    }

    fn entry(&mut self, (key, value): (&String, &Value)) {
        self.put(format_args!("{key}: "));
        self.value(value);
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match ESCAPES.iter().find(|(raw, _)| *raw == character) {
                Some((_, letter)) => write!(f, "\\{letter}")?,
                None => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
