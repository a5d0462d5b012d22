//! Validating payloads against a schema.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Registry, ValidationError};
use schemawire_registry_core::{Error, ErrorKind, ParsedSchema, Result};

use crate::events::{EventType, EventTypes};
use crate::schema::bundle::{Bundle, Scope, bundle};
use crate::tape::{Instances, Item};
use crate::{Draft, MAX_VALUE_DEPTH, Schema};

/// The most subschemas that validation may be inside at once, which bounds its use of the stack.
const MAX_NESTED_SUBSCHEMAS: usize = 1_024;
/// The most subschemas of one value whose errors are collected. Shared ones can multiply beyond any bound.
const MAX_EXPLAINED_SUBSCHEMAS: usize = 10_000;
/// Compiling recurses once for each level of a schema, with large frames.
const COMPILER_STACK_BYTES: usize = 64 << 20;
/// The most characters of the validator's message that an error repeats.
const MAX_MESSAGE_LENGTH: usize = 500;

pub(crate) struct Validator {
    rules: jsonschema::Validator<Instances>,
    can_explain: bool,
}

/// What reading or writing needs of one schema.
pub(crate) struct Compiled {
    pub(crate) validator: Option<Validator>,
    pub(crate) events: EventTypes,
    /// How deep a value may nest. It is below the usual limit only if each level passes through many subschemas.
    pub(crate) max_depth: usize,
}

impl Compiled {
    pub(crate) fn new(schema: &Schema, scope: Scope, validates: bool) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| Error::schema(format_args!("cannot compile the schema: {cause}"));
        std::thread::scope(|threads| {
            let thread = std::thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
            let compiling = thread.spawn_scoped(threads, || Self::compile(schema, scope, validates));
            compiling.map_err(|error| failed(&error))?.join().map_err(|_| failed(&"the validator panicked"))?
        })
    }

    fn compile(schema: &Schema, scope: Scope, validates: bool) -> Result<Self> {
        let Bundle { draft, documents, members, reach } = bundle(schema, scope)?;
        let mut compiled = Self { validator: None, events: EventTypes::None, max_depth: MAX_VALUE_DEPTH };
        if let Some(title) = schema.name() {
            compiled.events =
                EventTypes::One { event: EventType { title, member: None }, is_record: schema.is_record() };
        }
        if !validates && members.is_empty() {
            return Ok(compiled);
        }
        let Some(max_depth @ 1..) = (MAX_NESTED_SUBSCHEMAS / reach.depth).checked_sub(1) else {
            return Err(Error::schema(format_args!(
                "the schema applies a chain of {} subschemas to one value",
                reach.depth
            )));
        };
        compiled.max_depth = max_depth.min(MAX_VALUE_DEPTH);

        let invalid =
            |cause: &dyn std::fmt::Display| Error::schema(format_args!("cannot validate with the schema: {cause}"));
        let resources = documents.iter().map(|(address, document)| (address, document));
        let registry = Registry::new().retriever(Nowhere).extend(resources).and_then(|registry| registry.prepare());
        let registry = registry.map_err(|error| invalid(&error))?;
        // Entering by a `$ref` spares the schema the meta-schema, which is stricter than a registry.
        let build = |address: &str| {
            let options = jsonschema::options_for::<Instances>().offline().with_registry(&registry);
            let entry = serde_json::json!({ "$schema": Draft::uri(draft), "$ref": address });
            let rules = options.build(&entry).map_err(|error| invalid(&error))?;
            Ok::<_, Error>(Validator { rules, can_explain: reach.total <= MAX_EXPLAINED_SUBSCHEMAS })
        };
        compiled.validator = validates.then(|| build(&documents[0].0)).transpose()?;
        if !members.is_empty() {
            let event = |(title, address): (String, String)| Ok(EventType { title, member: Some(build(&address)?) });
            compiled.events = EventTypes::Union(members.into_iter().map(event).collect::<Result<_>>()?);
        }
        Ok(compiled)
    }
}

/// Retrieves nothing, even where a user's program has turned on the validator's own retrievers.
struct Nowhere;

impl jsonschema::Retrieve for Nowhere {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<serde_json::Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("it is not a declared reference".into())
    }
}

impl Validator {
    #[inline]
    pub(crate) fn accepts(&self, value: Item<'_, '_>) -> bool {
        self.rules.is_valid(value)
    }

    #[inline]
    pub(crate) fn check(&self, value: Item<'_, '_>) -> Result<()> {
        if self.accepts(value) { Ok(()) } else { Err(self.explain(value, ErrorKind::Data)) }
    }

    /// For a value that the writer's schema accepts. A missing property or another type is then no fault of the record.
    #[inline]
    pub(crate) fn check_as_reader(&self, value: Item<'_, '_>) -> Result<()> {
        if self.accepts(value) {
            return Ok(());
        }
        Err(self.explain(value, ErrorKind::Schema).context("by the reader's schema"))
    }

    /// The error names the place and the rule, but not the value, which may be private or large.
    #[cold]
    fn explain(&self, value: Item<'_, '_>, for_shape: ErrorKind) -> Error {
        let unexplained = || Error::data("the value does not fit the schema");
        let Some((Err(error), is_whole)) =
            self.can_explain.then(|| value.with_allowance(|| self.rules.validate(value)))
        else {
            return unexplained();
        };
        let cause = match (is_whole, choices(&error)) {
            (true, _) => nearest_cause(&error),
            // The choice had failed before the search for reasons was cut short.
            (false, Some(_)) => &error,
            (false, None) => return unexplained(),
        };
        let kind = match cause.kind() {
            Kind::Required { .. } => for_shape,
            // Null and a fraction are single values of a type whose others may fit.
            Kind::Type { .. } if !cause.instance().is_null() && !cause.instance().is_f64() => for_shape,
            _ => ErrorKind::Data,
        };
        let message = cause.masked_with("the value").to_string();
        value.locate(cause.instance_path().as_str(), Error::new(kind, format_args!("{message:.MAX_MESSAGE_LENGTH$}")))
    }
}

/// The errors of each choice, if `error` says that a value fits none.
fn choices<'e>(error: &'e ValidationError<'_>) -> Option<&'e [Vec<ValidationError<'static>>]> {
    match error.kind() {
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => Some(context),
        _ => None,
    }
}

/// Where a value fits no choice, the error of the one choice that it was evidently meant for, if there is one.
fn nearest_cause<'e, 'v>(error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    let depth = |error: &ValidationError<'_>| error.instance_path().as_str().matches('/').count();
    // Another type is the surest sign that a choice was not meant, then another tag, then other names.
    let distance = |inner: &ValidationError<'_>| match (inner.kind(), depth(inner).saturating_sub(depth(error))) {
        (Kind::Type { .. }, 0) => 3,
        (Kind::Constant { .. }, 0 | 1) => 2,
        (Kind::AdditionalProperties { .. }, 0) => 1,
        _ => 0,
    };
    let distance = |errors: &&Vec<ValidationError<'_>>| errors.iter().map(distance).max();
    let choices = choices(error).unwrap_or_default();
    let least = choices.iter().map(|errors| distance(&errors)).min();
    match choices.iter().filter(|errors| Some(distance(errors)) == least).collect::<Vec<_>>()[..] {
        [meant] => meant.first().map_or(error, nearest_cause),
        _ => error,
    }
}
