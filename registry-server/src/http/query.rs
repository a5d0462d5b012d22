//! Query parameters: what each means, and how Confluent reads their values.

use axum::http::StatusCode;

use crate::error::ApiError;
use crate::operations::{PageLimits, Result};

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub description: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Flag,
    Number,
    Text,
    Texts,
}

macro_rules! parameters {
    ($($constant:ident: $kind:ident = $name:literal, $description:literal;)+) => {
        $(pub(super) const $constant: Parameter = Parameter { name: $name, kind: Kind::$kind, description: $description };)+
    };
}

parameters! {
    ALIASES: Flag = "aliases", "Add the aliases of each subject.";
    CONTEXT_PREFIX: Text = "contextPrefix", "Only contexts that start with this.";
    DEFAULT_TO_GLOBAL: Flag = "defaultToGlobal", "Answer with what is inherited, too.";
    DELETED: Flag = "deleted", "Include what is soft-deleted.";
    DELETED_AS_NEGATIVE: Flag = "deletedAsNegative", "Include soft-deleted versions, as negative numbers.";
    DELETED_ONLY: Flag = "deletedOnly", "Only what is soft-deleted.";
    DRY_RUN: Flag = "dryRun", "Report what would go, and change nothing.";
    FETCH_MAX_ID: Flag = "fetchMaxId", "Add the highest id issued in the context.";
    FIND_TAGS: Texts = "findTags", "Add these tags from the text; `*` stands for all.";
    FORCE: Flag = "force", "Enter IMPORT although versions exist.";
    FORMAT: Text = "format", "`resolved` for Avro; `serialized` or `ignore_extensions` for Protobuf.";
    KEY: Texts = "key", "The name of a metadata property.";
    LATEST_ONLY: Flag = "latestOnly", "Only the highest version of each subject.";
    LIMIT: Number = "limit", "The most items to return.";
    NORMALIZE: Flag = "normalize", "Normalize the submitted schema first.";
    OFFSET: Number = "offset", "How many items to skip.";
    PERMANENT: Flag = "permanent", "Delete for good what is already soft-deleted.";
    RECURSIVE: Flag = "recursive", "On a context, also clear the modes of its subjects.";
    REFERENCE_FORMAT: Text = "referenceFormat", "`qualified` adds the context to the subjects of references.";
    REGISTERED_AT: Flag = "registeredAt", "Add the time of registration.";
    RULE_TYPE: Text = "ruleType", "Only schemas with a rule of this type.";
    SUBJECT: Text = "subject", "A subject that holds the id, or a context such as `:.eu:`.";
    SUBJECT_PREFIX: Text = "subjectPrefix", "Only subjects that start with this; `:*:` in front spans contexts.";
    VALUE: Texts = "value", "The value that the `key` in the same position must have.";
    VERBOSE: Flag = "verbose", "List each difference.";
}

pub(super) struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(query: Option<&str>) -> Self {
        Self(url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn all(&self, parameter: Parameter) -> impl Iterator<Item = &str> {
        self.pairs().filter(move |(name, _)| *name == parameter.name).map(|(_, value)| value)
    }

    pub fn text(&self, parameter: Parameter) -> Option<&str> {
        self.all(parameter).next()
    }

    pub fn non_empty(&self, parameter: Parameter) -> Option<&str> {
        self.text(parameter).filter(|value| !value.is_empty())
    }

    /// As in Java, anything but `true` in some letter case is false.
    pub fn flag(&self, parameter: Parameter) -> bool {
        self.text(parameter).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The items that `offset` and `limit` select.
    pub fn page<I: IntoIterator>(
        &self,
        limits: PageLimits,
        items: I,
    ) -> Result<impl Iterator<Item = I::Item> + use<I>> {
        let number =
            |parameter: Parameter| self.non_empty(parameter).map(|text| integer(parameter.name, text)).transpose();
        let offset = usize::try_from(number(OFFSET)?.unwrap_or(0))
            .map_err(|_| ApiError::http(StatusCode::BAD_REQUEST, "The offset cannot be negative"))?;
        let limit = number(LIMIT)?.and_then(|limit| usize::try_from(limit).ok());
        let limit = limit.filter(|limit| (1..=limits.max).contains(limit)).unwrap_or(limits.default);
        Ok(items.into_iter().skip(offset).take(limit))
    }
}

/// Confluent answers 404 to a number in a URL that it cannot read.
pub(super) fn integer(what: &str, text: &str) -> Result<i32> {
    text.parse()
        .map_err(|_| ApiError::http(StatusCode::NOT_FOUND, format_args!("The {what} {text:?} is not a 32-bit integer")))
}
