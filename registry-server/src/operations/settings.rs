//! The server settings that shape one registry's answers.

use std::num::NonZeroUsize;

use schemawire_registry_core::{Properties, Result};

use crate::state::Defaults;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RegistrySettings {
    pub defaults: Defaults,
    pub modes_are_mutable: bool,
    pub rejects_empty_subject: bool,
    /// The most versions, live or soft-deleted, that the registry holds.
    pub quota: Option<u64>,
    pub schema_pages: PageLimits,
    pub subject_pages: PageLimits,
    pub version_pages: PageLimits,
    pub context_pages: PageLimits,
}

/// How long a page of one kind of list is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PageLimits {
    pub default: usize,
    pub max: usize,
}

impl PageLimits {
    const NONE: Self = Self { default: usize::MAX, max: usize::MAX };

    fn overridden(self, properties: &Properties, kind: &str) -> Result<Self> {
        let limit = |which| properties.parsed::<NonZeroUsize>(&format!("{kind}.search.{which}.limit"));
        let max = limit("max")?.map_or(self.max, NonZeroUsize::get);
        Ok(Self { default: limit("default")?.map_or(self.default.min(max), NonZeroUsize::get), max })
    }
}

impl Default for RegistrySettings {
    fn default() -> Self {
        Self {
            defaults: Defaults::default(),
            modes_are_mutable: true,
            rejects_empty_subject: false,
            quota: None,
            schema_pages: PageLimits { default: 1000, max: 1000 },
            subject_pages: PageLimits::NONE,
            version_pages: PageLimits::NONE,
            context_pages: PageLimits::NONE,
        }
    }
}

impl RegistrySettings {
    /// The keys that [`Self::from_properties`] reads.
    pub const KEYS: &[&str] = &[
        "avro.compatibility.level",
        "context.search.default.limit",
        "context.search.max.limit",
        "max.schemas",
        "mode.mutability",
        "schema.compatibility.level",
        "schema.reject.empty.subject",
        "schema.search.default.limit",
        "schema.search.max.limit",
        "schema.validate.fields",
        "schema.validate.new.schemas",
        "subject.search.default.limit",
        "subject.search.max.limit",
        "subject.version.search.default.limit",
        "subject.version.search.max.limit",
    ];

    pub fn from_properties(properties: &Properties) -> Result<Self> {
        let usual = Self::default();
        let flag = |key, usual| properties.flag(key).map(|flag| flag.unwrap_or(usual));
        let level = properties.parsed("avro.compatibility.level")?.or(properties.parsed("schema.compatibility.level")?);
        Ok(Self {
            defaults: Defaults {
                level: level.unwrap_or(usual.defaults.level),
                validate_fields: flag("schema.validate.fields", usual.defaults.validate_fields)?,
                validate_new_schemas: flag("schema.validate.new.schemas", usual.defaults.validate_new_schemas)?,
            },
            modes_are_mutable: flag("mode.mutability", usual.modes_are_mutable)?,
            rejects_empty_subject: flag("schema.reject.empty.subject", usual.rejects_empty_subject)?,
            quota: properties.parsed("max.schemas")?,
            schema_pages: usual.schema_pages.overridden(properties, "schema")?,
            subject_pages: usual.subject_pages.overridden(properties, "subject")?,
            version_pages: usual.version_pages.overridden(properties, "subject.version")?,
            context_pages: usual.context_pages.overridden(properties, "context")?,
        })
    }
}
