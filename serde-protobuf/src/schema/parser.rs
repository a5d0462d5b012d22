//! From `.proto` text to its syntax tree, accepting what Confluent's registry accepts.

use indexmap::IndexMap;
use schemawire_registry_core::Result;

use super::MAX_NESTING;
use super::ast::*;
use super::scanner::Scanner;

pub(super) fn parse(text: &str) -> Result<File> {
    Parser { scan: Scanner::new(text), proto3: false }.file()
}

struct Parser<'a> {
    scan: Scanner<'a>,
    proto3: bool,
}

enum Member {
    Field(Field),
    Group(Group),
}

impl Member {
    fn add_to(self, fields: &mut Vec<Field>, groups: &mut Vec<Group>) {
        match self {
            Self::Field(field) => fields.push(field),
            Self::Group(group) => groups.push(group),
        }
    }
}

impl<'a> Parser<'a> {
    fn file(mut self) -> Result<File> {
        let mut file = File::default();
        if self.scan.eat_word("syntax") {
            self.scan.expect('=')?;
            let name = self.scan.string()?;
            let unknown = || self.scan.error("the syntax must be \"proto2\" or \"proto3\"");
            file.syntax = Some(Syntax::parse(&name).ok_or_else(unknown)?);
            self.proto3 = file.is_proto3();
            self.scan.expect(';')?;
        }
        while self.scan.peek().is_some() {
            if self.scan.eat(';') {
                continue;
            }
            match self.scan.word("a declaration")? {
                "package" if file.package.is_some() => return Err(self.scan.error("the file has two packages")),
                "package" => file.package = Some(self.package()?),
                "import" => self.import(&mut file)?,
                "option" => file.options.push(self.option_statement()?),
                "message" => file.messages.push(self.message()?),
                "enum" => file.enums.push(self.enumeration()?),
                "extend" => file.extends.push(self.extend()?),
                "service" => file.services.push(self.service()?),
                "syntax" => return Err(self.scan.error("`syntax` must come first, and only once")),
                "edition" => return Err(self.scan.error("editions are not supported; use proto2 or proto3")),
                other => return Err(self.scan.error(format_args!("expected a declaration, found `{other}`"))),
            }
        }
        Ok(file)
    }

    fn name(&mut self) -> Result<String> {
        self.scan.word("a name").map(str::to_owned)
    }

    fn package(&mut self) -> Result<String> {
        let name = self.name()?;
        if name.split('.').count() > MAX_NESTING {
            return Err(self.scan.error(format_args!("the package has more than {MAX_NESTING} parts")));
        }
        self.scan.expect(';')?;
        Ok(name)
    }

    fn import(&mut self, file: &mut File) -> Result<()> {
        if self.scan.eat_word("public") {
            file.public_imports.push(self.scan.string()?);
        } else if self.scan.eat_word("weak") {
            self.scan.string()?;
        } else {
            file.imports.push(self.scan.string()?);
        }
        self.scan.expect(';')
    }

    /// Reads braces, giving `statement` the first word of each statement between them.
    fn block(&mut self, mut statement: impl FnMut(&mut Self, &'a str) -> Result<()>) -> Result<()> {
        self.scan.expect('{')?;
        self.scan.enter(1)?;
        while !self.scan.eat('}') {
            if !self.scan.eat(';') {
                let word = self.scan.word("a declaration or `}`")?;
                statement(self, word)?;
            }
        }
        self.scan.leave(1);
        Ok(())
    }

    fn message(&mut self) -> Result<Message> {
        let mut message = Message { name: self.name()?, ..Message::default() };
        self.block(|parser, word| {
            match word {
                "option" => message.options.push(parser.option_statement()?),
                "reserved" => message.reserved.push(parser.reserved()?),
                "message" => message.messages.push(parser.message()?),
                "enum" => message.enums.push(parser.enumeration()?),
                "extend" => message.extends.push(parser.extend()?),
                "oneof" => message.oneofs.push(parser.oneof()?),
                "extensions" => message.extensions.push(parser.extensions()?),
                _ => parser.labelled_member(word)?.add_to(&mut message.fields, &mut message.groups),
            }
            Ok(())
        })?;
        Ok(message)
    }

    fn oneof(&mut self) -> Result<Oneof> {
        let mut oneof = Oneof { name: self.name()?, ..Oneof::default() };
        self.block(|parser, word| {
            match word {
                "option" => oneof.options.push(parser.option_statement()?),
                "optional" | "required" | "repeated" => {
                    return Err(parser.scan.error("a field of a oneof cannot have a label"));
                }
                _ => parser.member(None, word)?.add_to(&mut oneof.fields, &mut oneof.groups),
            }
            Ok(())
        })?;
        Ok(oneof)
    }

    fn extend(&mut self) -> Result<Extend> {
        Ok(Extend { target: self.name()?, fields: self.field_block()? })
    }

    fn field_block(&mut self) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        self.block(|parser, word| match parser.labelled_member(word)? {
            Member::Field(field) => {
                fields.push(field);
                Ok(())
            }
            Member::Group(_) => Err(parser.scan.error("a group or an `extend` block cannot hold a group")),
        })?;
        Ok(fields)
    }

    fn at_map(&self, word: &str) -> bool {
        word == "map" && self.scan.peek() == Some('<')
    }

    fn labelled_member(&mut self, word: &str) -> Result<Member> {
        let label = match word {
            "required" if self.proto3 => return Err(self.scan.error("proto3 has no `required` fields")),
            "required" => Label::Required,
            "optional" => Label::Optional,
            "repeated" => Label::Repeated,
            _ if self.proto3 || self.at_map(word) => return self.member(None, word),
            _ => {
                let hint = "add one, or start the file with `syntax = \"proto3\";`";
                return Err(self.scan.error(format_args!("a proto2 field needs a label before `{word}`; {hint}")));
            }
        };
        let type_word = self.scan.word("a type")?;
        if self.at_map(type_word) {
            return Err(self.scan.error("a map cannot have a label"));
        }
        self.member(Some(label), type_word)
    }

    fn member(&mut self, label: Option<Label>, type_word: &str) -> Result<Member> {
        let ty = if self.at_map(type_word) { self.map_type()? } else { Type::from_word(type_word) };
        let name = self.name()?;
        self.scan.expect('=')?;
        let number = self.scan.integer()?;
        if type_word == "group" && self.scan.peek() == Some('{') {
            let body = Message { name, fields: self.field_block()?, ..Message::default() };
            return Ok(Member::Group(Group { label, number, body }));
        }
        let mut options = self.final_options()?;
        options.sort_by_key(|option| (option.is_standard("json_name"), option.is_standard("default")));
        Ok(Member::Field(Field { label, ty, name, number, options }))
    }

    fn map_type(&mut self) -> Result<Type> {
        self.scan.expect('<')?;
        let key = match Type::from_word(self.scan.word("a type")?) {
            Type::Scalar(key) if is_map_key(key) => key,
            other => return Err(self.scan.error(format_args!("`{other}` cannot be the key of a map"))),
        };
        self.scan.expect(',')?;
        let value = Type::from_word(self.scan.word("a type")?);
        self.scan.expect('>')?;
        Ok(Type::Map(key, Box::new(value)))
    }

    fn reserved(&mut self) -> Result<Vec<Span>> {
        let spans = self.separated(|parser| match parser.scan.at_string() {
            true => parser.scan.string().map(Span::Name),
            false => parser.numbers(),
        })?;
        self.scan.expect(';')?;
        Ok(spans)
    }

    fn extensions(&mut self) -> Result<Extensions> {
        Ok(Extensions { spans: self.separated(Self::numbers)?, options: self.final_options()? })
    }

    fn numbers(&mut self) -> Result<Span> {
        let first = self.scan.integer()?;
        if !self.scan.eat_word("to") {
            return Ok(Span::Number(first));
        }
        Ok(Span::Range(first, if self.scan.eat_word("max") { MAX_FIELD_NUMBER } else { self.scan.integer()? }))
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.scan.eat(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn enumeration(&mut self) -> Result<Enum> {
        let mut enumeration = Enum { name: self.name()?, ..Enum::default() };
        self.block(|parser, word| {
            if parser.scan.eat('=') {
                let (number, options) = (parser.scan.integer()?, parser.final_options()?);
                enumeration.constants.push(Constant { name: word.to_owned(), number, options });
                return Ok(());
            }
            match word {
                "option" => enumeration.options.push(parser.option_statement()?),
                "reserved" => enumeration.reserved.push(parser.reserved()?),
                _ => return Err(parser.scan.expected("`=`")),
            }
            Ok(())
        })?;
        Ok(enumeration)
    }

    fn service(&mut self) -> Result<Service> {
        let mut service = Service { name: self.name()?, ..Service::default() };
        self.block(|parser, word| match word {
            "option" => parser.option_statement().map(|option| service.options.push(option)),
            "rpc" => parser.rpc().map(|rpc| service.rpcs.push(rpc)),
            _ => Err(parser.scan.error(format_args!("expected `rpc` or `option`, found `{word}`"))),
        })?;
        Ok(service)
    }

    fn rpc(&mut self) -> Result<Rpc> {
        let (name, request) = (self.name()?, self.rpc_type()?);
        if !self.scan.eat_word("returns") {
            return Err(self.scan.expected("`returns`"));
        }
        let mut rpc = Rpc { name, request, response: self.rpc_type()?, options: Vec::new() };
        if !self.scan.eat(';') {
            self.block(|parser, word| match word {
                "option" => parser.option_statement().map(|option| rpc.options.push(option)),
                _ => Err(parser.scan.error(format_args!("expected `option`, found `{word}`"))),
            })?;
        }
        Ok(rpc)
    }

    fn rpc_type(&mut self) -> Result<RpcType> {
        self.scan.expect('(')?;
        let rpc_type = RpcType { stream: self.scan.eat_word("stream"), name: self.name()? };
        self.scan.expect(')')?;
        Ok(rpc_type)
    }

    /// The options in square brackets, if any, and the semicolon.
    fn final_options(&mut self) -> Result<Vec<Setting>> {
        let options = if self.scan.eat('[') { self.list(Self::option)? } else { Vec::new() };
        self.scan.expect(';')?;
        Ok(options)
    }

    /// The items up to a closing square bracket.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.scan.eat(']') {
            items.push(item(self)?);
            if !self.scan.eat(',') && self.scan.peek() != Some(']') {
                return Err(self.scan.expected("`,` or `]`"));
            }
        }
        Ok(items)
    }

    fn option_statement(&mut self) -> Result<Setting> {
        let option = self.option()?;
        self.scan.expect(';')?;
        Ok(option)
    }

    fn option(&mut self) -> Result<Setting> {
        let custom = self.scan.eat('(');
        let name = if custom { self.name_before(')')? } else { self.name()? };
        let path = self.option_path()?;
        self.scan.expect('=')?;
        Ok(Setting { name, custom, value: self.value_at(&path)?, path })
    }

    fn name_before(&mut self, closing: char) -> Result<String> {
        let mut name = self.name()?;
        // The key of an expanded `Any` is a URL.
        while closing == ']' && self.scan.eat('/') {
            name.push('/');
            name += self.scan.word("a name")?;
        }
        self.scan.expect(closing)?;
        Ok(name)
    }

    fn option_path(&mut self) -> Result<Vec<String>> {
        let mut path = Vec::new();
        while self.scan.peek() == Some('.') {
            let word = self.scan.word("a name")?;
            path.extend(word.split('.').filter(|key| !key.is_empty()).map(str::to_owned));
            if word.ends_with('.') {
                self.scan.expect('(')?;
                path.push(format!("[{}]", self.name_before(')')?));
            }
        }
        Ok(path)
    }

    /// Each key of the path counts as a level, since normalizing turns it into braces.
    fn value_at(&mut self, path: &[String]) -> Result<Value> {
        self.scan.enter(path.len())?;
        let value = self.value()?;
        self.scan.leave(path.len());
        Ok(value)
    }

    fn value(&mut self) -> Result<Value> {
        if self.scan.at_string() {
            return self.scan.string().map(Value::Text);
        }
        let braced = self.scan.eat('{');
        if braced || self.scan.eat('[') {
            self.scan.enter(1)?;
            let value = if braced { Value::Message(self.entries()?) } else { Value::List(self.list(Self::value)?) };
            self.scan.leave(1);
            return Ok(value);
        }
        let word = self.scan.word("a value")?.to_owned();
        let is_number = word.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '.'));
        Ok(if is_number { Value::Number(word) } else { Value::Word(word) })
    }

    /// The keys and values up to a closing brace. The values of a repeated key become one list.
    fn entries(&mut self) -> Result<IndexMap<String, Value>> {
        let mut entries = IndexMap::new();
        while !self.scan.eat('}') {
            let key = if self.scan.eat('[') { format!("[{}]", self.name_before(']')?) } else { self.name()? };
            let path = self.option_path()?;
            if !self.scan.eat(':') && !matches!(self.scan.peek(), Some('{' | '[')) {
                return Err(self.scan.expected("`:`"));
            }
            let combine = if path.is_empty() { Value::append } else { Value::merge };
            put(&mut entries, key, self.value_at(&path)?.under(&path), combine);
            let _ = self.scan.eat(',') || self.scan.eat(';');
        }
        Ok(entries)
    }
}
