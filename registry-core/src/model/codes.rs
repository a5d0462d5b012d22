//! The registry's error replies.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The `error_code` of a refusal. A code without a name here survives the trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(transparent)]
pub struct ErrorCode(pub u32);

impl ErrorCode {
    /// The subject has no visible version.
    pub const SUBJECT_NOT_FOUND: Self = Self(40401);
    /// The version is absent or hidden.
    pub const VERSION_NOT_FOUND: Self = Self(40402);
    /// The id or GUID is unknown, or the subject holds no such schema.
    pub const SCHEMA_NOT_FOUND: Self = Self(40403);
    /// The subject is soft-deleted already.
    pub const SUBJECT_SOFT_DELETED: Self = Self(40404);
    /// A subject must be soft-deleted before it is deleted for good.
    pub const SUBJECT_NOT_SOFT_DELETED: Self = Self(40405);
    /// The version is soft-deleted already.
    pub const VERSION_SOFT_DELETED: Self = Self(40406);
    /// A version must be soft-deleted before it is deleted for good.
    pub const VERSION_NOT_SOFT_DELETED: Self = Self(40407);
    /// The subject or context has no config of its own.
    pub const CONFIG_NOT_SET: Self = Self(40408);
    /// The subject or context has no mode of its own.
    pub const MODE_NOT_SET: Self = Self(40409);
    /// The schema breaks the subject's compatibility level.
    pub const INCOMPATIBLE_SCHEMA: Self = Self(40901);
    /// The schema, its type, a reference or its explicit version is invalid.
    pub const INVALID_SCHEMA: Self = Self(42201);
    /// The version is neither a positive number nor `latest`.
    pub const INVALID_VERSION: Self = Self(42202);
    /// The compatibility level is unknown.
    pub const INVALID_COMPATIBILITY_LEVEL: Self = Self(42203);
    /// The mode is unknown.
    pub const INVALID_MODE: Self = Self(42204);
    /// The mode forbids the operation, or the id or version holds other content.
    pub const OPERATION_NOT_PERMITTED: Self = Self(42205);
    /// Another schema references the target.
    pub const REFERENCE_EXISTS: Self = Self(42206);
    /// The subject's name is not allowed.
    pub const INVALID_SUBJECT: Self = Self(42208);
    /// The schema does not fit in a record of the log.
    pub const SCHEMA_TOO_LARGE: Self = Self(42209);
    /// The rule set is invalid.
    pub const INVALID_RULE_SET: Self = Self(42210);
    /// The context still holds a version.
    pub const CONTEXT_NOT_EMPTY: Self = Self(42211);
    /// The log failed.
    pub const STORE_FAILED: Self = Self(50001);
    /// The log did not answer in time.
    pub const STORE_TIMEOUT: Self = Self(50002);
    /// The leader could not be reached.
    pub const FORWARDING_FAILED: Self = Self(50003);
    /// No node leads.
    pub const NO_LEADER: Self = Self(50004);

    /// The HTTP status that goes with the code: its first three digits.
    pub fn status(self) -> u16 {
        let mut digits = self.0;
        while digits > 999 {
            digits /= 10;
        }
        digits as u16
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The body of a refusal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[doc(hidden)]
pub struct ErrorBody {
    /// What clients branch on.
    pub error_code: ErrorCode,
    /// The cause, for people.
    #[serde(default, deserialize_with = "super::null_as_default")]
    pub message: String,
}
