//! The values of the REST API. Client and server share these definitions.
//!
//! The structs gain fields as the REST API does. Build them with `..Default::default()`, and match them with `..`.

mod admin;
mod codes;
mod config;
mod contract;
mod guid;
mod ids;
mod schema;
mod subject;

pub use admin::{
    CleanupReport, CleanupRule, ClusterScope, ContextId, KeepReason, KeptVersion, ScopeSettings, ServerId,
    ServerVersion, Usage, VersionEntry,
};
pub use codes::{ErrorBody, ErrorCode};
pub use config::{CompatibilityLevel, CompatibilityPolicy, Config, Mode};
pub use contract::{Metadata, Rule, RuleKind, RuleMode, RuleSet};
pub use ids::{Guid, SchemaId, Version, VersionRef};
pub use schema::{
    EntityType, Reference, RegisteredSchema, SchemaEntity, SchemaRequest, SchemaTags, SchemaType, SubjectVersion,
    TagsRequest, Verdict,
};
pub use subject::{DEFAULT_CONTEXT, QualifiedSubject};

/// Declares an enum that is spelt as the given words in JSON and in print, and parsed from them in any letter case.
macro_rules! word_enum {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The spelling in the REST API.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(text: &str) -> crate::Result<Self> {
                Self::ALL.iter().copied().find(|value| value.as_str().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    crate::Error::config(format_args!("{text:?} is not {}; use one of {}", $what, [$($word),+].join(", ")))
                })
            }
        }
    };
}
use word_enum;

/// Java clients write an absent collection or flag as `null`.
fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    <Option<T> as serde::Deserialize>::deserialize(deserializer).map(Option::unwrap_or_default)
}
