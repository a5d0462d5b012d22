//! A payload, parsed once into a flat list of tokens that both the validator and serde then walk.

mod instance;
mod read;
mod scan;

use std::cell::Cell;

pub(crate) use instance::Instances;
pub(crate) use read::forward_deserialize;
pub(crate) use scan::plain_length;
use schemawire_registry_core::{Error, Result};

/// The most bytes of buffers that a thread keeps between payloads.
const MAX_KEPT_BYTES: usize = 1 << 20;
/// The tokens that the errors of one validation may hold, beyond a few copies of the payload.
const BASE_ALLOWANCE: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Null,
    False,
    True,
    /// The data is the value.
    Unsigned,
    /// The data is the value as an `i64`.
    Negative,
    /// Any other number. The data is the bits of the nearest double.
    Float,
    /// A string without escapes.
    Plain,
    /// The data is the string's start and end in the unescaped text.
    Escaped,
    /// The data is the number of items.
    Array,
    /// The data is the number of members. Each is a key's token and then its value's.
    Object,
}

#[derive(Clone, Copy)]
struct Token {
    kind: Kind,
    /// The place in the text, without the quotes of a string.
    start: u32,
    end: u32,
    /// The number of tokens in the value, this one included.
    span: u32,
    data: u64,
}

#[derive(Default)]
struct Buffers {
    tokens: Vec<Token>,
    unescaped: String,
}

thread_local! {
    static BUFFERS: Cell<Buffers> = const { Cell::new(Buffers { tokens: Vec::new(), unescaped: String::new() }) };
}

/// The tokens of a text that lives for `'de`.
pub(crate) struct Tape<'t, 'de> {
    text: &'de str,
    tokens: &'t [Token],
    unescaped: &'t str,
    /// Whether a property that the Rust type would skip is an error.
    pub(crate) refuses_unknown: bool,
    /// How many more tokens the validator may copy into errors. At zero, every array and object looks empty to it.
    allowance: Cell<usize>,
}

/// One value on a tape.
#[derive(Clone, Copy)]
pub(crate) struct Item<'t, 'de> {
    tape: &'t Tape<'t, 'de>,
    index: usize,
}

/// Parses `body` for `work`. Of members with one name only the last is kept, as in Java and Python.
#[inline]
pub(crate) fn with_tape<'de, T>(
    body: &'de [u8],
    max_depth: usize,
    work: impl FnOnce(&mut Tape<'_, 'de>) -> Result<T>,
) -> Result<T> {
    let mut buffers = BUFFERS.try_with(Cell::take).unwrap_or_default();
    let result = scan::scan(body, max_depth, &mut buffers)
        .and_then(|text| work(&mut Tape::new(text, &buffers.tokens, &buffers.unescaped)));
    if buffers.tokens.capacity() * size_of::<Token>() + buffers.unescaped.capacity() <= MAX_KEPT_BYTES {
        // This fails only while the thread ends, when there is nothing to keep them for.
        let _ = BUFFERS.try_with(|kept| kept.set(buffers));
    }
    result
}

pub(crate) fn too_deep(max_depth: usize) -> Error {
    Error::data(format_args!("the value nests more than {max_depth} deep"))
}

impl Token {
    #[inline]
    fn string<'s>(&self, text: &'s str, unescaped: &'s str) -> &'s str {
        match self.kind {
            Kind::Escaped => &unescaped[(self.data >> 32) as usize..self.data as u32 as usize],
            _ => &text[self.start as usize..self.end as usize],
        }
    }
}

impl<'t, 'de> Tape<'t, 'de> {
    #[inline]
    fn new(text: &'de str, tokens: &'t [Token], unescaped: &'t str) -> Self {
        Self { text, tokens, unescaped, refuses_unknown: false, allowance: Cell::new(usize::MAX) }
    }

    #[inline]
    pub(crate) fn root(&self) -> Item<'_, 'de> {
        Item { tape: self, index: 0 }
    }
}

impl<'t, 'de> Item<'t, 'de> {
    #[inline]
    fn token(self) -> &'t Token {
        &self.tape.tokens[self.index]
    }

    #[inline]
    fn kind(self) -> Kind {
        self.token().kind
    }

    #[inline]
    pub(crate) fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    /// The text as written, without the quotes of a string.
    #[inline]
    fn written(self) -> &'de str {
        &self.tape.text[self.token().start as usize..self.token().end as usize]
    }

    /// The text as written.
    fn json(self) -> &'de str {
        let quote = usize::from(matches!(self.kind(), Kind::Plain | Kind::Escaped));
        &self.tape.text[self.token().start as usize - quote..self.token().end as usize + quote]
    }

    /// The value of a string.
    #[inline]
    fn string(self) -> &'t str {
        self.token().string(self.tape.text, self.tape.unescaped)
    }

    #[inline]
    fn items(self) -> Items<'t, 'de> {
        Items { next: Item { index: self.index + 1, ..self }, left: self.token().data as usize }
    }

    #[inline]
    fn members(self) -> Members<'t, 'de> {
        Members(self.items())
    }

    /// Runs a validation that collects errors, and says whether it saw the whole value.
    ///
    /// The validator collects those of every choice of an `anyOf`, which under recursion takes exponential time.
    pub(crate) fn with_allowance<T>(self, validate: impl FnOnce() -> T) -> (T, bool) {
        self.tape.allowance.set(BASE_ALLOWANCE + 4 * self.tape.tokens.len());
        let result = validate();
        (result, self.tape.allowance.replace(usize::MAX) > 0)
    }

    /// Puts the place that a JSON Pointer names below this value into the path of `error`.
    pub(crate) fn locate(self, pointer: &str, error: Error) -> Error {
        let Some(rest) = pointer.strip_prefix('/') else { return error };
        let (step, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let name = crate::schema::walk::step_name(step);
        let position = name.parse().ok().filter(|_| self.kind() == Kind::Array);
        let inner = match (self.kind(), position) {
            (_, Some(position)) => self.items().nth(position),
            (Kind::Object, _) => self.members().find(|(key, _)| key.string() == name).map(|(_, value)| value),
            _ => None,
        };
        let error = match inner {
            Some(inner) => inner.locate(rest, error),
            None => error,
        };
        match position {
            Some(position) => error.at_index(position),
            None => in_member(error, &name),
        }
    }
}

/// Puts a member's name in front of the path, in brackets unless it is a plain word.
#[cold]
pub(crate) fn in_member(error: Error, name: &str) -> Error {
    let is_word = !name.is_empty() && name.chars().all(|c| c == '_' || c.is_alphanumeric());
    if is_word { error.in_field(name) } else { error.at_key(name) }
}

/// The items of an array.
struct Items<'t, 'de> {
    next: Item<'t, 'de>,
    left: usize,
}

impl<'t, 'de> Iterator for Items<'t, 'de> {
    type Item = Item<'t, 'de>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let item = self.next;
        self.next.index += item.token().span as usize;
        Some(item)
    }
}

/// The keys and values of an object.
struct Members<'t, 'de>(Items<'t, 'de>);

impl<'t, 'de> Iterator for Members<'t, 'de> {
    type Item = (Item<'t, 'de>, Item<'t, 'de>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let key = self.0.next;
        self.0.next.index += 1;
        Some((key, self.0.next()?))
    }
}
