//! Reading and changing the config and the mode of a subject, a context or the registry.

use schemawire_registry_core::model::{Config, ContextId, ErrorCode, Mode, QualifiedSubject, ScopeSettings};

use super::{Registry, Result, check_new_name, context_scope, is_wide, not_permitted, subject_not_found};
use crate::access::Permission;
use crate::error::ApiError;
use crate::record::{Key, MAX_NUMBER};
use crate::state::{Batch, GLOBAL_SCOPE, REGISTRY_SCOPE};

/// Whether a scope covers every context. Such a scope always has an answer, if only the server's default.
fn is_top(scope: &str) -> bool {
    matches!(scope, REGISTRY_SCOPE | GLOBAL_SCOPE)
}

fn describe(scope: &str) -> String {
    match (is_top(scope), is_wide(scope)) {
        (true, _) => "The registry".to_owned(),
        (false, true) => format!("Context '{}'", QualifiedSubject::parse(scope).context),
        (false, false) => format!("Subject '{scope}'"),
    }
}

impl Registry<'_> {
    /// The scope's config, with the level that applies there. With `inherited`, every field that applies there.
    pub fn config(&self, scope: &str, inherited: bool) -> Result<Config> {
        let mut config = match self.state.own_config(scope) {
            _ if inherited => self.state.config(scope),
            Some(own) => own.clone(),
            None if is_top(scope) => Config::default(),
            None => {
                let message = format!("{} has no config of its own; add defaultToGlobal=true", describe(scope));
                return Err(ApiError::new(ErrorCode::CONFIG_NOT_SET, message));
            }
        };
        config.compatibility_level = Some(self.state.level(scope, &self.settings.defaults));
        Ok(self.without_unreadable_alias(scope, config))
    }

    /// Replaces the scope's own config with what `edit` makes of it.
    pub fn update_config(
        &self,
        scope: &str,
        edit: impl FnOnce(Config) -> Result<Config>,
        batch: &mut Batch,
    ) -> Result<Config> {
        let config = edit(self.state.own_config(scope).cloned().unwrap_or_default())?;
        check_new_name(scope)?;
        config.alias.iter().try_for_each(|alias| check_new_name(&QualifiedSubject::parse(alias).to_text()))?;
        self.check_writable(scope)?;
        batch.set_config(scope, &config);
        Ok(self.without_unreadable_alias(scope, config))
    }

    pub fn delete_config(&self, scope: &str, batch: &mut Batch) -> Result<Config> {
        let old = self.config(scope, false).map_err(|_| subject_not_found(scope))?;
        self.check_writable(scope)?;
        batch.unset(&Key::Config(scope.into()));
        Ok(old)
    }

    fn without_unreadable_alias(&self, scope: &str, mut config: Config) -> Config {
        let context = QualifiedSubject::parse(scope).context;
        config.alias.take_if(|alias| !self.may_read(&QualifiedSubject::parse_in(context, alias).to_text()));
        config
    }

    pub fn mode(&self, scope: &str, inherited: bool) -> Result<Mode> {
        if !inherited && !is_top(scope) && self.state.own_mode(scope).is_none() {
            let message = format!("{} has no mode of its own; add defaultToGlobal=true", describe(scope));
            return Err(ApiError::new(ErrorCode::MODE_NOT_SET, message));
        }
        Ok(self.state.mode(scope))
    }

    pub fn set_mode(&self, scope: &str, mode: Option<Mode>, force: bool, batch: &mut Batch) -> Result<()> {
        check_new_name(scope)?;
        if mode == Some(Mode::Forward) && scope != GLOBAL_SCOPE {
            return Err(ApiError::new(
                ErrorCode::INVALID_MODE,
                format_args!("Only {GLOBAL_SCOPE} can be in FORWARD mode"),
            ));
        }
        self.check_modes_are_mutable()?;
        if mode == Some(Mode::Import) {
            // Whoever imports chooses ids, and those belong to the whole context.
            self.caller.require(Permission::Admin, &context_scope(QualifiedSubject::parse(scope).context))?;
            if !force && self.state.mode(scope) != Mode::Import && self.has_versions(scope) {
                let holder = describe(scope);
                return Err(not_permitted(format_args!(
                    "{holder} holds versions, live or soft-deleted; add force=true to import beside them"
                )));
            }
        }
        match mode {
            Some(mode) => batch.set_mode(scope, mode),
            None => batch.unset(&Key::Mode(scope.into())),
        }
        Ok(())
    }

    pub fn delete_mode(&self, scope: &str, recursive: bool, batch: &mut Batch) -> Result<Mode> {
        let recursive = recursive && is_wide(scope);
        let old = self.mode(scope, recursive).map_err(|_| subject_not_found(scope))?;
        self.check_modes_are_mutable()?;
        batch.unset(&Key::Mode(scope.into()));
        if recursive {
            let context = QualifiedSubject::parse(scope).context;
            let is_inside = |name: &str| name != scope && QualifiedSubject::parse(name).context == context;
            let inside = self.state.scopes(scope).into_iter().filter(|name| is_inside(name));
            inside.for_each(|name| batch.unset(&Key::Mode(name.clone())));
        }
        Ok(old)
    }

    /// Every readable config and mode, as stored.
    pub fn scopes(&self) -> Vec<ScopeSettings> {
        let readable = self.state.scopes("").into_iter().filter(|scope| self.may_read(scope));
        let settings = readable.map(|scope| ScopeSettings {
            subject: (!scope.is_empty()).then(|| scope.to_string()),
            config: self.state.own_config(scope).map(|config| self.without_unreadable_alias(scope, config.clone())),
            mode: self.state.own_mode(scope),
        });
        settings.collect()
    }

    /// The highest id of each readable context that has issued any, even if it has since been emptied or deleted.
    pub fn highest_ids(&self) -> Vec<ContextId> {
        let contexts = self.state.contexts();
        let used = contexts.filter(|(name, context)| context.highest_id().0 > 0 && self.may_read(&context_scope(name)));
        used.map(|(name, context)| ContextId { context: name.to_string(), id: context.highest_id() }).collect()
    }

    /// Makes a context issue only ids above the given one, and returns its highest id. It never goes down.
    pub fn raise_highest_id(&self, ContextId { context, id }: ContextId, batch: &mut Batch) -> Result<ContextId> {
        let scope = context_scope(&context);
        self.caller.require(Permission::Admin, &scope)?;
        check_new_name(&scope)?;
        if id.0 > MAX_NUMBER {
            return Err(not_permitted(format_args!("Id {id} is above {MAX_NUMBER}, the last")));
        }
        if !matches!(self.state.mode(&scope), Mode::Import | Mode::Forward) {
            return Err(not_permitted(format_args!("{} is not in import mode", describe(&scope))));
        }
        let id = self.state.context(&context).map_or(id, |known| known.highest_id().max(id));
        batch.set_highest_id(&context, id);
        Ok(ContextId { context, id })
    }

    pub(super) fn is_read_only(&self, scope: &str) -> bool {
        matches!(self.state.mode(scope), Mode::ReadOnly | Mode::ReadOnlyOverride)
    }

    pub(super) fn check_writable(&self, scope: &str) -> Result<()> {
        if self.is_read_only(scope) {
            return Err(not_permitted(format_args!("{} is in read-only mode", describe(scope))));
        }
        Ok(())
    }

    fn check_modes_are_mutable(&self) -> Result<()> {
        if !self.settings.modes_are_mutable {
            return Err(not_permitted("Modes cannot be changed, because the server has mode.mutability=false"));
        }
        Ok(())
    }

    fn has_versions(&self, scope: &str) -> bool {
        if !is_wide(scope) {
            return self.has_subject(scope, true);
        }
        self.state.subjects(if is_top(scope) { "" } else { scope }).next().is_some()
    }
}
