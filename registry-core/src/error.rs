//! The one error type of the SDK.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::de::{Expected, Unexpected};

use crate::model::ErrorCode;

/// The result of every fallible call in the SDK.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in classes that call for different reactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes do not start with a schema id. The source is a [`FramingError`](crate::FramingError).
    Framing,
    /// A value or a payload does not fit its schema or a limit, or the reader cannot hold this one value.
    Data,
    /// The registry knows no schema with the id that a record names.
    UnknownSchema,
    /// A schema is invalid or asks for something that we cannot do, or the reader's schema or type does not fit the
    /// writer's schema.
    Schema,
    /// A setting is invalid, or contradicts another.
    Config,
    /// The registry understood a request and refused it. [`Error::code`] says why.
    Rejected,
    /// The registry gave no usable answer. The same call may succeed later.
    Unavailable,
    /// The Kafka client failed. The source is its error.
    Kafka,
}

/// A failure with its class, its cause and the place in the value where it happened.
///
/// It prints as `Order.lines[2].price: expected decimal, found string`.
#[derive(Clone)]
pub struct Error(Box<Detail>);

#[derive(Clone)]
struct Detail {
    kind: ErrorKind,
    message: String,
    /// Whether a Rust type refused the shape of a value, whatever it held.
    is_about_shape: bool,
    /// Innermost first, the order in which an error meets them on its way up.
    steps: Vec<Step>,
    status: Option<u16>,
    code: Option<ErrorCode>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone)]
enum Step {
    Field(String),
    Index(usize),
    Key(String),
}

/// A path longer than twice this many steps prints only its two ends.
const PATH_END_STEPS: usize = 12;

impl Error {
    /// An error of any kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Detail {
            kind,
            message,
            is_about_shape: false,
            steps: Vec::new(),
            status: None,
            code: None,
            source: None,
        }))
    }

    /// An [`ErrorKind::Data`] error.
    #[cold]
    pub fn data(message: impl Display) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// An [`ErrorKind::Schema`] error.
    #[cold]
    pub fn schema(message: impl Display) -> Self {
        Self::new(ErrorKind::Schema, message)
    }

    /// An [`ErrorKind::Config`] error.
    #[cold]
    pub fn config(message: impl Display) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// Records the lower-level error behind this one.
    #[cold]
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Puts what was being done in front of the message.
    #[cold]
    #[must_use]
    pub fn context(mut self, doing: impl Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    /// Puts a field, or the name of the outermost record, in front of the path.
    #[cold]
    #[must_use]
    #[doc(hidden)]
    pub fn in_field(self, name: &str) -> Self {
        self.inside(Step::Field(name.to_owned()))
    }

    /// Puts a position in an array in front of the path.
    #[cold]
    #[must_use]
    #[doc(hidden)]
    pub fn at_index(self, index: usize) -> Self {
        self.inside(Step::Index(index))
    }

    /// Puts the key of a map entry in front of the path.
    #[cold]
    #[must_use]
    #[doc(hidden)]
    pub fn at_key(self, key: &str) -> Self {
        self.inside(Step::Key(key.to_owned()))
    }

    fn inside(mut self, step: Step) -> Self {
        self.0.steps.push(step);
        self
    }

    pub(crate) fn followed_by(mut self, details: &str) -> Self {
        self.0.message.push_str(details);
        self
    }

    /// Settles the class of failure.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        (self.0.kind, self.0.is_about_shape) = (kind, false);
        self
    }

    /// For a payload that fits its schema: a Rust type that misses a field in it, or wants another type, is at fault.
    #[doc(hidden)]
    #[cold]
    #[must_use]
    pub fn for_valid_payload(self) -> Self {
        if self.0.is_about_shape { self.with_kind(ErrorKind::Schema) } else { self }
    }

    fn about_shape(mut self, is_about_shape: bool) -> Self {
        self.0.is_about_shape = is_about_shape;
        self
    }

    pub(crate) fn with_reply(mut self, status: u16, code: Option<ErrorCode>) -> Self {
        self.0.status = Some(status);
        self.0.code = code;
        self
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the path.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the value it happened, such as `Order.lines[2].price`. Empty for the value as a whole.
    pub fn path(&self) -> String {
        let steps = &self.0.steps;
        let hidden = PATH_END_STEPS..steps.len().saturating_sub(PATH_END_STEPS);
        let mut path = String::new();
        for (position, step) in steps.iter().rev().enumerate() {
            match step {
                _ if position == hidden.start && !hidden.is_empty() => path.push_str(".…"),
                _ if hidden.contains(&position) => {}
                Step::Field(name) if position == 0 => path.extend(name.escape_debug()),
                Step::Field(name) => path += &format!(".{}", name.escape_debug()),
                Step::Index(index) => path += &format!("[{index}]"),
                Step::Key(key) => path += &format!("[{key:?}]"),
            }
        }
        path
    }

    /// The HTTP status, if the registry answered.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The registry's `error_code`, if it gave one.
    pub fn code(&self) -> Option<ErrorCode> {
        self.0.code
    }

    /// Whether the fault lies in this one record, so that skipping or dead-lettering it loses nothing readable.
    pub fn is_bad_record(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Framing | ErrorKind::Data | ErrorKind::UnknownSchema)
    }

    /// Whether the registry gave no usable answer, so that the same call should be made again later.
    pub fn is_outage(&self) -> bool {
        self.0.kind == ErrorKind::Unavailable
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.steps.is_empty() {
            write!(f, "{}: ", self.path())?;
        }
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` print this form, so it reads as a sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl serde::ser::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self::data(message)
    }
}

impl serde::de::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self::data(message)
    }

    #[cold]
    fn missing_field(field: &'static str) -> Self {
        Self::data(format_args!("missing field `{field}`")).about_shape(true)
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        // Null is one value among those of an optional type.
        Self::data(format_args!("invalid type: {found}, expected {expected}")).about_shape(found != Unexpected::Unit)
    }
}
