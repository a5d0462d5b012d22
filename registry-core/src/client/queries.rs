//! The query parameters of the typed calls. Each struct's default asks for nothing special.

use super::request::Request;
use crate::model::CleanupRule;

/// Whether a list shows what is soft-deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deleted {
    /// Only live entries.
    #[default]
    Exclude,
    /// Both.
    Include,
    /// Only soft-deleted entries.
    Only,
}

/// Which part of a list to return.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Only subjects or contexts that start with this. `:*:` spans all contexts.
    pub prefix: Option<String>,
    /// Whether soft-deleted entries appear.
    pub deleted: Deleted,
    /// How many entries to pass over.
    pub offset: Option<u32>,
    /// The most entries to return. The registry cuts some lists at 1,000 without saying so.
    pub limit: Option<u32>,
}

/// Which schemas `GET /schemas` lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchemaSearch {
    /// The subjects and the page. Without a prefix, only the default context is searched.
    pub listing: Listing,
    /// Only each subject's latest version.
    pub latest_only: bool,
    /// Adds each subject's aliases.
    pub aliases: bool,
    /// Only schemas with a rule of this type.
    pub rule_type: Option<String>,
    /// Adds when each version was registered. Only Schemawire's server has this.
    pub registered_at: bool,
}

/// How to fetch a schema.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Also finds a soft-deleted version.
    pub deleted: bool,
    /// Another rendering of the text: `resolved` for Avro, `serialized` or `ignore_extensions` for Protobuf.
    pub format: Option<String>,
    /// Qualifies the subjects of references with their context.
    pub qualified_references: bool,
    /// Reports where these tags occur. `*` means all.
    pub find_tags: Vec<String>,
    /// Reports the highest id of the context, on a fetch by id.
    pub fetch_max_id: bool,
}

/// How to register, look up or check a schema.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    /// Normalizes the text first.
    pub normalize: bool,
    /// Lets a look-up find a soft-deleted version.
    pub deleted: bool,
    /// Another rendering of the text in the reply.
    pub format: Option<String>,
}

/// A cleanup to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cleanup {
    /// Which versions go.
    pub rule: CleanupRule,
    /// Only subjects that start with this, in place of all subjects in all contexts.
    pub subject_prefix: Option<String>,
    /// Reports what would go, and changes nothing.
    pub dry_run: bool,
}

impl Cleanup {
    /// A real run over all subjects.
    pub fn new(rule: CleanupRule) -> Self {
        Self { rule, subject_prefix: None, dry_run: false }
    }
}

impl Request {
    pub(super) fn page(self, listing: &Listing) -> Self {
        self.flag("deleted", listing.deleted != Deleted::Exclude)
            .flag("deletedOnly", listing.deleted == Deleted::Only)
            .queries("offset", listing.offset)
            .queries("limit", listing.limit)
    }

    pub(super) fn reading(self, options: &ReadOptions) -> Self {
        self.flag("deleted", options.deleted)
            .queries("format", &options.format)
            .queries("referenceFormat", options.qualified_references.then_some("qualified"))
            .queries("findTags", &options.find_tags)
            .flag("fetchMaxId", options.fetch_max_id)
    }

    pub(super) fn writing(self, options: &WriteOptions) -> Self {
        self.flag("normalize", options.normalize).flag("deleted", options.deleted).queries("format", &options.format)
    }
}
