//! Reading the keywords of one schema object, with an error for each that has the wrong form.

use bigdecimal::{BigDecimal, Signed};
use indexmap::IndexSet;
use schemawire_registry_core::json::{Object, Value};
use schemawire_registry_core::{Error, Result};

use super::Draft;
use super::node::{Bound, Limits};
use super::resolve::{Located, Resolver};

/// The largest power of ten in a limit. Dividing by one takes time that grows with it.
const MAX_EXPONENT: i64 = 2_000;

#[derive(Clone, Copy)]
pub(super) struct Keywords<'r, 'a> {
    pub(super) resolver: &'r Resolver<'a>,
    pub(super) at: Located<'a>,
    pub(super) draft: Draft,
}

impl<'a> Keywords<'_, 'a> {
    /// The keyword's value, unless the schema's draft lacks the keyword.
    pub(super) fn get(self, keyword: &str) -> Option<&'a Value> {
        let value = self.at.value.get(keyword)?;
        let is_known = match keyword {
            "const" | "contains" | "propertyNames" => self.draft >= Draft::Draft6,
            "if" | "then" | "else" => self.draft >= Draft::Draft7,
            "unevaluatedProperties"
            | "unevaluatedItems"
            | "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains" => self.draft.is_modern(),
            "$recursiveRef" => self.draft == Draft::Draft2019_09,
            "prefixItems" | "$dynamicRef" => self.draft == Draft::Draft2020_12,
            "dependencies" => self.draft < Draft::Draft2020_12,
            _ => true,
        };
        is_known.then_some(value)
    }

    pub(super) fn has_any(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.get(keyword).is_some())
    }

    pub(super) fn error(self, cause: impl std::fmt::Display) -> Error {
        self.resolver.error(self.at, cause)
    }

    fn read<T>(self, keyword: &str, expected: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<Option<T>> {
        let wrong = || self.error(format_args!("`{keyword}` must be {expected}"));
        self.get(keyword).map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    pub(super) fn text(self, keyword: &str) -> Result<Option<&'a str>> {
        self.read(keyword, "a string", Value::as_str)
    }

    pub(super) fn flag(self, keyword: &str) -> Result<bool> {
        Ok(self.read(keyword, "true or false", Value::as_bool)?.unwrap_or(false))
    }

    pub(super) fn array(self, keyword: &str) -> Result<Option<&'a [Value]>> {
        self.read(keyword, "an array", Value::as_array)
    }

    pub(super) fn members(self, keyword: &str) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>> {
        Ok(self.read(keyword, "an object", Value::as_object)?.into_iter().flat_map(Object::iter))
    }

    pub(super) fn names(self, keyword: &str, value: &Value) -> Result<IndexSet<String>> {
        let names =
            value.as_array().and_then(|items| items.iter().map(|name| Some(name.as_str()?.to_owned())).collect());
        names.ok_or_else(|| self.error(format_args!("`{keyword}` must list names in an array of strings")))
    }

    pub(super) fn number(self, keyword: &str) -> Result<Option<BigDecimal>> {
        self.read(keyword, "a number with an exponent between -2000 and 2000", |value| {
            let number: BigDecimal = value.as_number()?.as_str().parse().ok()?;
            (-MAX_EXPONENT..=MAX_EXPONENT).contains(&number.fractional_digit_count()).then_some(number)
        })
    }

    pub(super) fn limits(self, bounds: &'static [Bound]) -> Result<Limits> {
        let mut limits = Vec::new();
        for bound in bounds {
            // In draft 4 these only qualify `minimum` and `maximum`.
            if self.draft == Draft::Draft4 && bound.keyword.starts_with("exclusive") {
                self.flag(bound.keyword)?;
            } else {
                limits.extend(self.number(bound.keyword)?.map(|limit| (bound, limit)));
            }
        }
        Ok(limits)
    }

    pub(super) fn counts(self, bounds: &'static [Bound]) -> Result<Limits> {
        let limits = self.limits(bounds)?;
        match limits.iter().find(|(_, count)| !count.is_integer()) {
            Some((bound, _)) => Err(self.error(format_args!("`{}` must be a whole number", bound.keyword))),
            None => Ok(limits),
        }
    }

    pub(super) fn check_positive(self, keyword: &str) -> Result<()> {
        match self.number(keyword)? {
            Some(number) if !number.is_positive() => Err(self.error(format_args!("`{keyword}` must be above zero"))),
            _ => Ok(()),
        }
    }
}

/// A spelling that equal values share, whatever their order of keys and their way of writing numbers.
pub(super) fn canonical(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_keys();
    value.for_each_mut(|part| {
        if let Value::Number(number) = part {
            *number = number.shortest();
        }
    });
    value.to_string()
}
