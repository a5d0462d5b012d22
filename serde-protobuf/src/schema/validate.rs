//! The checks that Confluent's registry applies to a parsed file, which are fewer than a compiler's.

use std::collections::HashSet;
use std::fmt::Display;

use schemawire_registry_core::{Checks, Error, Result};

use super::Unit;
use super::ast::*;
use super::symbols::{Symbol, Symbols};

pub(super) fn validate(root: &Unit, symbols: &Symbols<'_>, checks: Checks) -> Result<()> {
    let file = &root.file;
    // Confluent's registry stores such imports, so those already stored must go on working.
    if checks.new_schema
        && let Some(path) = file.all_imports().find(|path| symbols.imported(path).is_none())
    {
        return Err(Error::schema(format_args!(
            "the import {path:?} is not built in, and no reference has that name; register it and add a reference"
        )));
    }
    let validator = Validator { symbols, root, visible: checks.fields.then(|| symbols.visible_files(file)) };
    let scope = symbols.package(file);
    file.messages.iter().try_for_each(|message| validator.message(scope, message))?;
    validator.extends(scope, &file.extends)?;
    for rpc in file.services.iter().flat_map(|service| &service.rpcs) {
        [&rpc.request, &rpc.response].into_iter().try_for_each(|side| validator.name(scope, &rpc.name, &side.name))?;
    }
    Ok(())
}

struct Validator<'s, 'a> {
    symbols: &'s Symbols<'a>,
    root: &'a Unit,
    /// Present under `validateFields`.
    visible: Option<HashSet<&'a str>>,
}

impl Validator<'_, '_> {
    fn error(&self, scope: Symbol, member: &str, problem: impl Display) -> Error {
        let place = format!("{}.{member}", self.symbols.full_name(scope));
        Error::schema(format_args!("`{}`: {problem}", place.trim_start_matches('.')))
    }

    fn message(&self, outer: Symbol, message: &Message) -> Result<()> {
        let scope = self.symbols.inside(outer, &message.name);
        message.all_fields().try_for_each(|field| self.field(scope, field))?;
        if self.visible.is_some() {
            self.distinct_fields(scope, message)?;
        }
        self.extends(scope, &message.extends)?;
        message.inner_messages().try_for_each(|inner| self.message(scope, inner))
    }

    fn distinct_fields(&self, scope: Symbol, message: &Message) -> Result<()> {
        let (mut names, mut numbers) = (HashSet::new(), HashSet::new());
        let groups = message.all_groups().map(|group| (&group.body.name, group.number));
        for (name, number) in message.all_fields().map(|field| (&field.name, field.number)).chain(groups) {
            if !(1..=MAX_FIELD_NUMBER).contains(&number) {
                return Err(self.error(scope, name, format_args!("field numbers run from 1 to {MAX_FIELD_NUMBER}")));
            }
            if !numbers.insert(number) {
                return Err(self.error(scope, name, format_args!("another field has the number {number}")));
            }
            if !names.insert(name) {
                return Err(self.error(scope, name, "another field has the same name"));
            }
        }
        Ok(())
    }

    fn extends(&self, scope: Symbol, extends: &[Extend]) -> Result<()> {
        extends.iter().try_for_each(|extend| {
            self.name(scope, extend.fields.first().map_or("extend", |field| &field.name), &extend.target)?;
            extend.fields.iter().try_for_each(|field| self.field(scope, field))
        })
    }

    fn field(&self, scope: Symbol, field: &Field) -> Result<()> {
        let ty = match &field.ty {
            Type::Map(_, value) if self.visible.is_some() => value,
            ty => ty,
        };
        if let Type::Named(name) = ty { self.name(scope, &field.name, name) } else { Ok(()) }
    }

    fn name(&self, scope: Symbol, member: &str, name: &str) -> Result<()> {
        let Some((symbol, _)) = self.symbols.find_type(scope, name) else {
            let problem = format_args!("the type `{name}` is not defined here, in a reference or in a built-in import");
            return Err(self.error(scope, member, problem));
        };
        let unit = self.symbols.unit(symbol);
        match &self.visible {
            Some(visible) if !std::ptr::eq(unit, self.root) && !visible.contains(unit.name.as_str()) => {
                Err(self.error(scope, member, format_args!("the type `{name}` needs `import {:?};`", unit.name)))
            }
            _ => Ok(()),
        }
    }
}
