//! Making a registry hold what a backup does.
//!
//! Each run compares the two and writes only what is missing, so it needs no memory of an earlier one. Modes come
//! last: until then the registry is in IMPORT mode, and cannot give an id of the backup to someone else's schema.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{
    Config, ContextId, Mode, QualifiedSubject, SchemaRequest, ScopeSettings, Version,
};
use schemawire_registry_core::{Client, WriteOptions};

use super::order::{self, Stage};
use super::{Backup, Entry, read};
use crate::output::{count, note};
use crate::progress::Progress;
use crate::registry::{concurrently, if_found, if_held, if_supported};
use crate::settings::fields;

const CONFLICTS_SHOWN: usize = 10;

/// A subject or a context, or `None` for the registry.
type Scope = Option<String>;
type Held<'a> = HashMap<(&'a str, Version), &'a Entry>;

/// Returns how many versions were missing.
pub fn restore(client: &Client, backup: &Backup, dry_run: bool) -> Result<usize> {
    let stages = order::stages(&backup.versions).context("the backup cannot be restored")?;
    let target = Backup::read(client)?;
    let plan = Plan::new(client, backup, &target);
    plan.check_conflicts()?;
    plan.check_retired_ids()?;
    plan.check_writable()?;
    let missing = backup.versions.iter().filter(|entry| plan.is_missing(entry)).count();
    if !dry_run {
        let advice = "the import stopped, and may have left the registry in IMPORT mode; run it again to go on";
        plan.write(&stages).and_then(|()| plan.restore_modes()).context(advice)?;
        match plan.steps {
            0 => verify(backup, &target.versions)?,
            _ => verify(backup, &read::versions(client, false)?.0)?,
        }
    }
    Ok(missing)
}

struct Plan<'a> {
    client: &'a Client,
    backup: &'a Backup,
    target: &'a Backup,
    held: Held<'a>,
    /// How many registrations and deletions there are to do.
    steps: usize,
    /// The registry, and each context and subject that the backup has anything for.
    scopes: BTreeSet<Scope>,
    wanted: BTreeMap<&'a Scope, &'a ScopeSettings>,
    found: BTreeMap<&'a Scope, &'a ScopeSettings>,
}

impl<'a> Plan<'a> {
    fn new(client: &'a Client, backup: &'a Backup, target: &'a Backup) -> Self {
        let by_scope = |of: &'a Backup| of.scopes.iter().map(|settings| (&settings.subject, settings)).collect();
        let subjects = backup.versions.iter().map(|entry| &entry.subject);
        let subjects = subjects.chain(backup.scopes.iter().flat_map(|settings| &settings.subject));
        let scopes = subjects.flat_map(|it| [Some(it.clone()), context_scope(QualifiedSubject::parse(it).context)]);
        let contexts = backup.highest_ids.iter().map(|highest| context_scope(&highest.context));
        let (held, scopes) = (by_key(&target.versions), scopes.chain(contexts).chain([None]).collect());
        let mut plan =
            Self { client, backup, target, held, steps: 0, scopes, wanted: by_scope(backup), found: by_scope(target) };
        let steps = |entry| usize::from(plan.is_missing(entry)) + usize::from(plan.needs_deleting(entry));
        plan.steps = backup.versions.iter().map(steps).sum();
        plan
    }

    /// Registering also brings back a version that was soft-deleted after the backup was taken.
    fn is_missing(&self, entry: &Entry) -> bool {
        self.held.get(&entry.key()).is_none_or(|held| held.deleted && !entry.deleted)
    }

    fn needs_deleting(&self, entry: &Entry) -> bool {
        entry.deleted && self.held.get(&entry.key()).is_none_or(|held| !held.deleted)
    }

    fn low_ids(&self) -> impl Iterator<Item = &ContextId> {
        let is_reached = |wanted: &ContextId| {
            self.target.highest_ids.iter().any(|found| found.context == wanted.context && found.id >= wanted.id)
        };
        self.backup.highest_ids.iter().filter(move |wanted| !is_reached(wanted))
    }

    fn found_config(&self, scope: &Scope) -> Option<&Config> {
        self.found.get(scope)?.config.as_ref()
    }

    fn found_mode(&self, scope: &Scope) -> Option<Mode> {
        self.found.get(scope)?.mode
    }

    fn wanted_mode(&self, scope: &Scope) -> Option<Mode> {
        self.wanted.get(scope)?.mode
    }

    fn has_work(&self) -> bool {
        let differs = |it: &ScopeSettings| it.config.is_some() && it.config.as_ref() != self.found_config(&it.subject);
        self.steps > 0 || self.low_ids().next().is_some() || self.backup.scopes.iter().any(differs)
    }

    /// The scopes to put in IMPORT mode. Confluent's contexts do not inherit the registry's mode, so each is one.
    fn opened(&self) -> impl Iterator<Item = &Scope> {
        let has_work = self.has_work();
        self.scopes.iter().filter(move |scope| has_work && (is_wide(scope) || self.found_mode(scope).is_some()))
    }

    fn check_conflicts(&self) -> Result<()> {
        let holders: HashMap<_, _> =
            self.target.versions.iter().map(|held| ((held.context(), held.id), held)).collect();
        let mut conflicts = Vec::new();
        for entry in &self.backup.versions {
            let holder = || holders.get(&(entry.context(), entry.id));
            match self.held.get(&entry.key()).or_else(holder) {
                Some(held) if held.id != entry.id => {
                    conflicts.push(format!("{entry} has the id {} in the backup and {} here", entry.id, held.id));
                }
                Some(held) if !self.is_same_schema(entry, held)? => {
                    conflicts.push(format!("the id {} of {entry} names another schema here, in {held}", entry.id));
                }
                _ => {}
            }
        }
        ensure!(conflicts.is_empty(), "nothing was imported, because of {}", listed(&conflicts, "conflict"));
        Ok(())
    }

    /// A registry stores its own rendering of a text, which can differ from that of the registry that was exported.
    fn is_same_schema(&self, entry: &Entry, held: &Entry) -> Result<bool> {
        if has_same_content(entry, held) {
            return Ok(true);
        }
        let request = SchemaRequest { id: None, version: None, registered_at: None, ..request(entry) };
        let options = WriteOptions { deleted: true, ..WriteOptions::default() };
        match if_held(&held.subject, wait(self.client.look_up(&held.subject, &request, &options))) {
            Err(error) if error.is_outage() => Err(error.into()),
            found => Ok(found.ok().flatten().is_some_and(|found| found.id == Some(held.id))),
        }
    }

    /// Messages may still carry an id whose schema was deleted for good. Giving it to the backup's schema is right only
    /// if both come from one history, as a version in common or an unfinished import shows.
    fn check_retired_ids(&self) -> Result<()> {
        for ContextId { context, id: highest } in &self.target.highest_ids {
            let entries = || self.backup.versions.iter().filter(|entry| entry.context() == context);
            let is_importing =
                [context_scope(context), None].iter().any(|it| self.found_mode(it) == Some(Mode::Import));
            if is_importing || entries().any(|entry| self.held.contains_key(&entry.key())) {
                continue;
            }
            let held = self.target.versions.iter().filter(|held| held.context() == context);
            let held: BTreeSet<_> = held.map(|held| held.id).collect();
            if let Some(entry) = entries().find(|entry| entry.id <= *highest && !held.contains(&entry.id)) {
                bail!(
                    "nothing was imported, because this registry may once have given the id {} of {entry} to another \
                     schema; if it did not, run `schemactl mode --set IMPORT --force` first",
                    entry.id
                );
            }
        }
        Ok(())
    }

    /// Somebody locked such a scope on purpose, unless the mode came from this backup.
    fn check_writable(&self) -> Result<()> {
        let is_locked = |scope: &&Scope| {
            let mode = self.found_mode(scope);
            matches!(mode, Some(Mode::ReadOnly | Mode::ReadOnlyOverride)) && mode != self.wanted_mode(scope)
        };
        match self.opened().find(is_locked) {
            Some(Some(scope)) => bail!("nothing was imported, because {scope:?} is read-only; change its mode first"),
            Some(None) => bail!("nothing was imported, because the registry is read-only; change its mode first"),
            None => Ok(()),
        }
    }

    fn write(&self, stages: &[Stage<'_>]) -> Result<()> {
        let client = self.client;
        for scope in self.opened() {
            // Without `force`, Confluent's registry purges every soft-deleted version.
            wait(client.set_mode(scope.as_deref(), Mode::Import, true))?;
        }
        for highest @ ContextId { context, id } in self.low_ids() {
            let is_held = self.backup.versions.iter().any(|entry| entry.id == *id && entry.context() == context);
            if if_supported(wait(client.raise_highest_id(highest)))?.is_none() && !is_held {
                note(format_args!(
                    "warning: this registry cannot be told that the context {context:?} has issued ids up to {id}, \
                     so it may issue those of deleted schemas again"
                ));
            }
        }
        let progress = &Progress::new("Importing", Some(self.steps));
        for stage in stages {
            for layer in stage {
                let missing = layer.iter().filter(|entry| self.is_missing(entry));
                each_by_subject(missing, progress, async |entry| {
                    let reply = client.register(&entry.subject, &request(entry), &WriteOptions::default()).await?;
                    ensure!(reply.id == Some(entry.id), "the registry did not keep the id {}", entry.id);
                    Ok(())
                })?;
            }
            for layer in stage.iter().rev() {
                each_by_subject(layer.iter().filter(|entry| self.needs_deleting(entry)), progress, async |entry| {
                    Ok(client.delete_version(&entry.subject, entry.version, false).await.map(drop)?)
                })?;
            }
        }
        // Configs come after versions: they would normalize or redirect them, and a soft delete can remove one.
        concurrently(&self.backup.scopes, |settings| self.restore_config(settings)).map(drop)
    }

    async fn restore_config(&self, ScopeSettings { subject, config, .. }: &ScopeSettings) -> Result<()> {
        let found = self.found_config(subject);
        let Some(config) = config.as_ref().filter(|config| self.steps > 0 || found != Some(config)) else {
            return Ok(());
        };
        // Setting a config keeps the fields that it does not name.
        if found.is_some_and(|found| fields(found).keys().any(|name| !fields(config).contains_key(name))) {
            if_found(self.client.delete_config(subject.as_deref()).await)?;
        }
        Ok(self.client.set_config(subject.as_deref(), config).await.map(drop)?)
    }

    /// Each scope gets the backup's mode, or else keeps its own. An IMPORT left by an earlier run is not its own.
    fn restore_modes(&self) -> Result<()> {
        let (client, opened) = (self.client, self.opened().collect::<BTreeSet<_>>());
        let restore = |scope: &Scope| {
            let (found, name) = (self.found_mode(scope), scope.clone());
            let wanted = self.wanted_mode(scope).or(found.filter(|mode| *mode != Mode::Import));
            let current = if opened.contains(scope) { Some(Mode::Import) } else { found };
            async move {
                match wanted {
                    _ if wanted == current => {}
                    Some(mode) => drop(client.set_mode(name.as_deref(), mode, mode == Mode::Import).await?),
                    None => {
                        // An older registry cannot remove its top mode.
                        if if_supported(client.delete_mode(name.as_deref(), false).await)?.is_none() && name.is_none() {
                            client.set_mode(None, Mode::ReadWrite, false).await?;
                        }
                    }
                }
                Ok(())
            }
        };
        concurrently(self.scopes.iter().filter(|scope| scope.is_some()), restore)?;
        wait(restore(&None))
    }
}

/// A registry may drop what it does not support without a word, as Confluent's does with rules.
fn verify(backup: &Backup, versions: &[Entry]) -> Result<()> {
    let held = by_key(versions);
    let fault = |entry: &Entry| {
        let fault = match held.get(&entry.key()) {
            None => "is missing",
            Some(held) if held.id != entry.id => "has another id",
            Some(held) if held.deleted != entry.deleted => "differs in whether it is soft-deleted",
            Some(held) if held.metadata != entry.metadata => "has other metadata",
            Some(held) if held.rule_set != entry.rule_set => "has other rules",
            Some(_) => return None,
        };
        Some(format!("{entry} {fault}"))
    };
    let faults: Vec<_> = backup.versions.iter().filter_map(fault).collect();
    ensure!(faults.is_empty(), "the registry took the backup, but with {}", listed(&faults, "difference"));
    Ok(())
}

/// Works on several subjects at a time, and on each one's versions in order.
fn each_by_subject<'e>(
    entries: impl Iterator<Item = &'e &'e Entry>,
    progress: &Progress,
    task: impl AsyncFn(&Entry) -> Result<()>,
) -> Result<()> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|entry| entry.key());
    let task = &task;
    let done = concurrently(entries.chunk_by(|left, right| left.subject == right.subject), |versions| async move {
        for entry in versions {
            task(entry).await.with_context(|| entry.to_string())?;
            progress.advance(1);
        }
        Ok(())
    });
    done.map(drop)
}

fn by_key(entries: &[Entry]) -> Held<'_> {
    entries.iter().map(|entry| (entry.key(), entry)).collect()
}

fn context_scope(context: &str) -> Scope {
    Some(QualifiedSubject { context, name: "" }.to_string()).filter(|scope| !scope.is_empty())
}

fn is_wide(scope: &Scope) -> bool {
    scope.as_deref().is_none_or(|scope| QualifiedSubject::parse(scope).name.is_empty())
}

/// Rules are left out, so that a registry that dropped them can still be brought up to date.
fn has_same_content(left: &Entry, right: &Entry) -> bool {
    (left.schema_type, &left.schema, &left.references, &left.metadata)
        == (right.schema_type, &right.schema, &right.references, &right.metadata)
}

fn request(entry: &Entry) -> SchemaRequest {
    SchemaRequest {
        references: entry.references.clone(),
        metadata: entry.metadata.clone(),
        rule_set: entry.rule_set.clone(),
        id: Some(entry.id),
        version: Some(entry.version.into()),
        registered_at: entry.registered_at,
        ..SchemaRequest::new(entry.schema_type, &entry.schema)
    }
}

fn listed(items: &[String], noun: &str) -> String {
    let lines: String = items.iter().take(CONFLICTS_SHOWN).map(|item| format!("\n  - {item}")).collect();
    format!("{}:{lines}{}", count(items.len(), noun), if items.len() > CONFLICTS_SHOWN { "\n  …" } else { "" })
}
