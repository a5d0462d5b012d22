//! `check`: would these files register?

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{
    CompatibilityLevel, CompatibilityPolicy, Config, Mode, RegisteredSchema, SchemaRequest, Version, VersionRef,
};
use schemawire_registry_core::{AnySchema, Checks, Client, Conflict, Deleted, Difference, Direction, WriteOptions};
use serde::Serialize;

use crate::files::SchemaFile;
use crate::output::{Table, count, explain};
use crate::progress::Progress;
use crate::register::Candidates;
use crate::registry::{self, if_found, if_supported, look_up};
use crate::session::Session;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    candidates: Candidates,
    /// Check offline against older files or folders, oldest first
    #[arg(long, value_name = "PATH", num_args = 1..)]
    against: Vec<PathBuf>,
    /// The level to check at [default: the subject's, or offline BACKWARD_TRANSITIVE]
    #[arg(long, visible_alias = "compatibility")]
    level: Option<CompatibilityLevel>,
    /// STRICT or LENIENT, for JSON Schema [default: the subject's, or offline STRICT]
    #[arg(long)]
    policy: Option<CompatibilityPolicy>,
}

#[derive(Serialize)]
struct Finding<'a> {
    file: String,
    subject: &'a str,
    ok: bool,
    status: &'static str,
    problems: Vec<Problem>,
}

/// What became of one file: a word for the table, and each reason why it would not register.
type Verdict = (&'static str, Vec<Problem>);

#[derive(Serialize)]
#[serde(untagged)]
enum Problem {
    Break {
        against: String,
        #[serde(flatten)]
        cause: Break,
    },
    Other {
        description: String,
    },
}

/// A [`Conflict`] as it is shown.
#[derive(Clone, Serialize)]
pub struct Break {
    pub direction: &'static str,
    kind: &'static str,
    pub path: String,
    pub description: String,
    remedy: String,
}

impl From<Conflict> for Break {
    fn from(Conflict { direction, difference }: Conflict) -> Self {
        let direction = if direction == Direction::Backward { "backward" } else { "forward" };
        let Difference { kind, path, description, remedy } = difference;
        Self { direction, kind, path, description, remedy }
    }
}

impl Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reader = if self.direction == "backward" { "new" } else { "old" };
        let Self { direction, path, description, remedy, .. } = self;
        write!(f, "{direction} (the {reader} schema is the reader), at {path}: {description}; {remedy}")
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Break { against, cause } => write!(f, "against {against}, breaks {cause}"),
            Self::Other { description } => description.fmt(f),
        }
    }
}

fn failed(status: &'static str, description: String) -> Verdict {
    (status, vec![Problem::Other { description }])
}

fn judged(problems: Vec<Problem>) -> Verdict {
    (if problems.is_empty() { "compatible" } else { "incompatible" }, problems)
}

impl Check {
    pub fn run(self, session: &Session) -> Result<()> {
        let Candidates { paths, options, .. } = &self.candidates;
        let is_offline = !self.against.is_empty();
        ensure!(is_offline || session.has_registry(), "name a registry with --registry, or older files with --against");
        let client = (!is_offline || !options.reference.is_empty()).then(|| session.client()).transpose()?;
        let files = options.load_distinct(paths, client)?;
        files.iter().for_each(SchemaFile::warn_of_ignored_types);
        let verdicts = match client.filter(|_| !is_offline) {
            Some(client) => self.against_registry(client, &files, &self.candidates.write_options(session)?)?,
            None => self.against_files(client, &files)?,
        };

        let (mut findings, mut details) = (Vec::new(), String::new());
        let mut table = Table::with_headings(&["FILE", "SUBJECT", "STATUS"]);
        for (SchemaFile { path, subject, .. }, (status, problems)) in files.iter().zip(verdicts) {
            let file = path.display().to_string();
            table.row(&[&file, subject, &status]);
            if !problems.is_empty() {
                details += &format!("\n{file}:{}\n", list(&problems));
            }
            findings.push(Finding { file, subject, ok: problems.is_empty(), status, problems });
        }
        session.show(&findings, format!("{table}{details}"))?;
        let failures = findings.iter().filter(|finding| !finding.ok).count();
        ensure!(failures == 0, "{failures} of {} would not register", count(files.len(), "file"));
        Ok(())
    }

    fn against_files(&self, client: Option<&Client>, files: &[SchemaFile]) -> Result<Vec<Verdict>> {
        // One file is compared with the older files whatever their names, since a new name may be the very break.
        let single = matches!(&self.candidates.paths[..], [path] if !path.is_dir()).then(|| files.last()).flatten();
        let mut history: HashMap<String, Vec<SchemaFile>> = HashMap::new();
        for path in &self.against {
            let mut options = self.candidates.options.clone();
            if let Some(single) = single {
                options.subject = (!path.is_dir()).then(|| single.subject.clone());
            }
            for older in options.load_distinct(std::slice::from_ref(path), client)? {
                history.entry(older.subject.clone()).or_default().push(older);
            }
        }
        // Otherwise a wrong path would pass every file as new.
        ensure!(
            files.iter().any(|file| history.contains_key(&file.subject)),
            "no older file goes to the same subject as a new one, so there is nothing to compare"
        );
        let level = self.level.unwrap_or(CompatibilityLevel::BackwardTransitive);
        let judge = |file: &SchemaFile| match (file.parse(Checks::NEW), history.get(&file.subject)) {
            (Err(error), _) => Ok(failed("invalid", explain(&error))),
            (Ok(_), None) => Ok(("new", Vec::new())),
            (Ok(schema), Some(older)) => {
                let parse = |older: &SchemaFile| Ok((older.path.display().to_string(), older.parse(Checks::STORED)?));
                breaks(&schema, older.iter().rev().map(parse), level, self.policy.unwrap_or_default()).map(judged)
            }
        };
        files.iter().map(judge).collect()
    }

    fn against_registry(&self, client: &Client, files: &[SchemaFile], options: &WriteOptions) -> Result<Vec<Verdict>> {
        let progress = Progress::new("Checking", Some(files.len()));
        let (mut verdicts, mut versions) = (Vec::new(), Vec::new());
        for file in files {
            let request = file.request(files, &versions).filter(|_| file.parse(Checks::STORED).is_ok());
            let look_up = |request| look_up(client, &file.subject, request, options);
            let held = request.as_ref().map(look_up).transpose()?.flatten();
            verdicts.push(match held {
                Some(_) => ("registered", Vec::new()),
                None => self.as_new_version(client, file, request.as_ref(), options)?,
            });
            versions.push(held.and_then(|held| held.version));
            progress.advance(1);
        }
        Ok(verdicts)
    }

    /// The registry has the last word, but cannot be asked about a file whose references it does not hold yet.
    fn as_new_version(
        &self,
        client: &Client,
        file: &SchemaFile,
        request: Option<&SchemaRequest>,
        options: &WriteOptions,
    ) -> Result<Verdict> {
        let subject = &file.subject;
        let mut config = wait(client.config(Some(subject), true))?;
        config.compatibility_level = self.level.or(config.compatibility_level);
        config.compatibility_policy = self.policy.or(config.compatibility_policy);
        let checks = Checks {
            new_schema: config.validate_new_schemas.unwrap_or(true),
            fields: config.validate_fields.unwrap_or(false),
        };
        let schema = match file.parse(checks) {
            Ok(schema) => schema,
            Err(error) => return Ok(failed("invalid", explain(&error))),
        };
        let versions = live_versions(client, subject)?;
        let own_judgement = || breaks_in_registry(client, subject, &versions, &schema, &config);
        let problems = match request.filter(|_| self.level.is_none() && self.policy.is_none()) {
            None => own_judgement()?,
            Some(request) => match if_found(wait(client.check_compatibility(subject, None, request, options)))? {
                Some(refusal) if !refusal.is_compatible => match own_judgement()? {
                    explained if !explained.is_empty() => explained,
                    _ => {
                        let reasons = refusal.messages.unwrap_or_default().join(", ");
                        vec![Problem::Other { description: format!("the registry refuses it: {reasons}") }]
                    }
                },
                _ => Vec::new(),
            },
        };
        if !problems.is_empty() {
            return Ok(judged(problems));
        }
        Ok(match if_supported(wait(client.mode(Some(subject), true)))?.unwrap_or_default() {
            Mode::ReadWrite if versions.is_empty() => ("new", problems),
            Mode::ReadWrite => judged(problems),
            mode => failed("refused", format!("it is compatible, but the subject is in {mode} mode")),
        })
    }
}

/// Why the registry found `file` incompatible, in plainer words than its own.
pub fn explain_refusal(client: &Client, file: &SchemaFile) -> Option<anyhow::Error> {
    let config = wait(client.config(Some(&file.subject), true)).ok()?;
    let (versions, schema) = (live_versions(client, &file.subject).ok()?, file.parse(Checks::STORED).ok()?);
    let problems = breaks_in_registry(client, &file.subject, &versions, &schema, &config).ok()?;
    let level = config.compatibility_level.unwrap_or_default();
    (!problems.is_empty()).then(|| anyhow!("it is incompatible at the level {level}:{}", list(&problems)))
}

fn list(problems: &[Problem]) -> String {
    problems.iter().map(|problem| format!("\n  - {problem}")).collect()
}

fn live_versions(client: &Client, subject: &str) -> Result<Vec<Version>> {
    Ok(if_found(wait(registry::version_numbers(client, subject, Deleted::Exclude)))?.unwrap_or_default())
}

fn breaks_in_registry(
    client: &Client,
    subject: &str,
    versions: &[Version],
    schema: &AnySchema,
    config: &Config,
) -> Result<Vec<Problem>> {
    let group_of = |version: &RegisteredSchema| {
        version.metadata.as_ref()?.properties.get(config.compatibility_group.as_ref()?).cloned()
    };
    // A file has no metadata, so it inherits the group of the latest version.
    let mut group = None;
    let earlier = versions.iter().rev().filter_map(|&version| {
        let found = match registry::resolved(client, subject, VersionRef::Number(version)) {
            Ok(found) => found,
            Err(error) => return Some(Err(error.into())),
        };
        let is_in_group = *group.get_or_insert_with(|| group_of(&found.registered)) == group_of(&found.registered);
        is_in_group.then(|| Ok((format!("version {version}"), registry::parse_stored(&found)?)))
    });
    let (level, policy) = (config.compatibility_level, config.compatibility_policy);
    breaks(schema, earlier, level.unwrap_or_default(), policy.unwrap_or_default())
}

fn breaks(
    schema: &AnySchema,
    newest_first: impl Iterator<Item = Result<(String, AnySchema)>>,
    level: CompatibilityLevel,
    policy: CompatibilityPolicy,
) -> Result<Vec<Problem>> {
    let (against, conflicts) = schema.check(newest_first, level, policy)?.unwrap_or_default();
    Ok(conflicts.into_iter().map(|it| Problem::Break { against: against.clone(), cause: it.into() }).collect())
}
