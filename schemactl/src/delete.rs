//! `delete` and `cleanup`. Both show what will go and ask first.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{CleanupReport, CleanupRule, RegisteredSchema, VersionRef};
use schemawire_registry_core::{Cleanup, Client, Deleted, Listing};
use serde_json::json;

use crate::browse::version_table;
use crate::input::confirm;
use crate::output::{Table, count, note};
use crate::registry::{self, if_supported};
use crate::session::Session;

const UNREADABLE: &str = "Messages written with an id that no version holds can never be read again.";

#[derive(Args)]
struct Consent {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Only show what would go
    #[arg(long)]
    dry_run: bool,
}

impl Consent {
    /// Asks about `plan`. The registry may change while the user reads, so `is_current` is checked afterwards.
    fn obtain(&self, plan: impl Display, question: &str, is_current: impl FnOnce() -> Result<bool>) -> Result<()> {
        if !self.yes {
            note(plan);
            confirm(question)?;
            ensure!(is_current()?, "nothing was deleted, because the registry has changed meanwhile; run it again");
        }
        Ok(())
    }

    fn outcome(&self, versions: usize, verb: &str) -> String {
        format!("{} {}{verb}", count(versions, "version"), if self.dry_run { "would be " } else { "" })
    }
}

#[derive(Args)]
pub struct Delete {
    subject: String,
    /// A number, or latest. Every version by default
    version: Option<VersionRef>,
    /// Delete for good. Otherwise the ids go on working
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let doomed = self.doomed(client)?;
        self.refuse_referenced(client, &doomed)?;
        let table = version_table(&doomed);
        if !self.consent.dry_run {
            let question = match (self.permanent, count(doomed.len(), "version")) {
                (true, versions) => format!("{UNREADABLE}\nDelete {versions} for good?"),
                (false, versions) => format!("Soft-delete {versions}?"),
            };
            self.consent.obtain(&table, &question, || Ok(self.doomed(client)? == doomed))?;
            // A registry deletes for good only what is already soft-deleted.
            let steps = [(doomed.iter().any(is_live), false), (self.permanent, true)];
            for (_, permanent) in steps.into_iter().filter(|(is_needed, _)| *is_needed) {
                match self.version.and(doomed.first()).and_then(|only| only.version) {
                    Some(number) => wait(client.delete_version(&self.subject, number, permanent)).map(drop),
                    None => wait(client.delete_subject(&self.subject, permanent)).map(drop),
                }?;
            }
        }
        let entry = |it: &RegisteredSchema| json!({"subject": it.subject, "version": it.version, "id": it.id});
        let report = json!({"deleted": Vec::from_iter(doomed.iter().map(entry)), "permanent": self.permanent});
        let outcome =
            self.consent.outcome(doomed.len(), if self.permanent { "deleted for good" } else { "soft-deleted" });
        session
            .show(&report, if self.consent.dry_run || self.consent.yes { format!("{table}{outcome}") } else { outcome })
    }

    /// The registry would refuse too, but only after the plan has been shown.
    fn refuse_referenced(&self, client: &Client, doomed: &[RegisteredSchema]) -> Result<()> {
        let live = doomed.iter().filter(|it| is_live(it)).filter_map(|it| it.version);
        let check = |version| async move {
            let users = if_supported(client.referenced_by(&self.subject, version, &Listing::default()).await)?;
            match users.unwrap_or_default().first() {
                Some(id) => {
                    bail!("version {version} of {:?} is referenced by the schema with the id {id}", self.subject)
                }
                None => Ok(()),
            }
        };
        registry::concurrently(live, check).map(drop)
    }

    fn doomed(&self, client: &Client) -> Result<Vec<RegisteredSchema>> {
        let deleted = if self.permanent { Deleted::Include } else { Deleted::Exclude };
        let versions = wait(registry::versions(client, &self.subject, deleted))?;
        let Some(wanted) = self.version else { return Ok(versions) };
        let found = versions.into_iter().rfind(|version| match wanted {
            VersionRef::Latest => is_live(version),
            VersionRef::Number(number) => version.version == Some(number),
        });
        let state = if self.permanent { "" } else { "live " };
        Ok(vec![found.with_context(|| format!("{:?} has no {state}version {wanted}", self.subject))?])
    }
}

fn is_live(version: &RegisteredSchema) -> bool {
    version.deleted != Some(true)
}

#[derive(Args)]
#[command(group(ArgGroup::new("rule").required(true)))]
pub struct CleanupCommand {
    /// Versions registered longer ago than this, such as 90d
    #[arg(long, group = "rule", value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Versions registered before a date or time in UTC, such as 2026-01-31 or 2026-01-31T12:00:00Z
    #[arg(long, group = "rule", value_name = "TIME", value_parser = instant)]
    before: Option<SystemTime>,
    /// All but each subject's latest live version
    #[arg(long, group = "rule")]
    keep_latest: bool,
    /// Only subjects that start with this
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    prefix: Option<String>,
    #[command(flatten)]
    consent: Consent,
}

fn instant(text: &str) -> Result<SystemTime, humantime::TimestampError> {
    humantime::parse_rfc3339_weak(&if text.contains(':') { text.to_owned() } else { format!("{text}T00:00:00Z") })
}

impl CleanupCommand {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let rule = self.older_than.map(CleanupRule::OlderThan).or(self.before.map(CleanupRule::Before));
        let rule = rule.unwrap_or(CleanupRule::AllButLatest);
        let clean_up = |dry_run| {
            let mut cleanup = Cleanup::new(rule);
            (cleanup.subject_prefix, cleanup.dry_run) = (self.prefix.clone(), dry_run);
            if_supported(wait(client.clean_up(&cleanup)))?.context("only Schemawire's server has cleanup")
        };
        let mut report = clean_up(true)?;
        if !self.consent.dry_run && !report.deleted.is_empty() {
            let question = format!("{UNREADABLE}\nDelete {} for good?", count(report.deleted.len(), "version"));
            self.consent.obtain(cleanup_table(&report), &question, || Ok(clean_up(true)?.deleted == report.deleted))?;
            report = clean_up(false)?;
        }
        let outcome = self.consent.outcome(report.deleted.len(), "deleted for good");
        session.show(&report, format!("{}{outcome}", cleanup_table(&report)))
    }
}

fn cleanup_table(report: &CleanupReport) -> Table {
    let mut table = Table::with_headings(&["SUBJECT", "VERSION", "ID", "ACTION"]);
    for gone in &report.deleted {
        table.row(&[&gone.subject, &gone.version, &gone.id, &"delete"]);
    }
    for kept in &report.kept {
        table.row(&[&kept.subject, &kept.version, &kept.id, &format!("keep ({})", kept.reason)]);
    }
    table
}
