//! Questions to a registry that take more than one call, or whose "no" is not a failure.

use std::collections::HashSet;
use std::convert::Infallible;
use std::str::FromStr;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{
    QualifiedSubject, RegisteredSchema, SchemaRequest, SchemaType, Version, VersionRef,
};
use schemawire_registry_core::{
    AnySchema, Checks, Client, Deleted, Error, Listing, ReadOptions, ResolvedReference, ResolvedSchema, WriteOptions,
};

/// Enough to hide latency, and to let a server share commits among writes.
const REQUESTS_IN_FLIGHT: usize = 16;

/// `SUBJECT[:VERSION]`.
#[derive(Clone)]
pub struct Location {
    pub subject: String,
    pub version: VersionRef,
}

impl FromStr for Location {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        // The colons around a context are part of the subject.
        let suffix = QualifiedSubject::parse(text).name.rsplit_once(':').map(|(_, suffix)| suffix);
        let (subject, version) = match suffix.and_then(|suffix| Some((suffix.len(), suffix.parse().ok()?))) {
            Some((length, version)) => (&text[..text.len() - length - 1], version),
            None => (text, VersionRef::Latest),
        };
        Ok(Self { subject: subject.to_owned(), version })
    }
}

/// A context as the registry spells it, with one leading dot.
pub fn context_name(text: &str) -> Result<String, Infallible> {
    Ok(format!(".{}", text.trim_matches(':').trim_start_matches('.')))
}

/// Runs `task` on several items at a time. The results keep the order of the items.
pub fn concurrently<I, T, F: Future<Output = Result<T>>>(
    items: impl IntoIterator<Item = I>,
    task: impl FnMut(I) -> F,
) -> Result<Vec<T>> {
    wait(stream::iter(items).map(task).buffered(REQUESTS_IN_FLIGHT).try_collect())
}

/// `None` if the registry says that there is no such thing. A 404 from anything else is still an error.
pub fn if_found<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(error) if error.code().is_some_and(|code| code.0 / 100 == 404) => Ok(None),
        reply => reply.map(Some),
    }
}

/// `None` if the registry lacks the route, as Confluent's lacks those that only Schemawire has.
pub fn if_supported<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(error) if matches!(error.status(), Some(404 | 405 | 501)) => Ok(None),
        reply => reply.map(Some),
    }
}

/// The namesake of `subject` in another context to which a miss fell through, if that is where `found` comes from.
fn namesake<'a>(subject: &str, found: &'a RegisteredSchema) -> Option<&'a str> {
    let context = QualifiedSubject::parse(subject).context;
    found.subject.as_deref().filter(|holder| QualifiedSubject::parse_in(context, holder).context != context)
}

/// Like [`if_found`], but without namesakes in other contexts.
pub fn if_held(subject: &str, reply: Result<RegisteredSchema, Error>) -> Result<Option<RegisteredSchema>, Error> {
    Ok(if_found(reply)?.filter(|found| namesake(subject, found).is_none()))
}

/// One version of this very subject. A namesake's id would mean another schema here.
pub fn version(
    client: &Client,
    subject: &str,
    version: VersionRef,
    options: &ReadOptions,
) -> Result<RegisteredSchema, Error> {
    let found = wait(client.version(subject, version, options))?;
    match namesake(subject, &found) {
        Some(other) => {
            Err(Error::config(format_args!("{subject:?} has no version {version}; did you mean {other:?}?")))
        }
        None => Ok(found),
    }
}

/// The live version of `subject` that holds this schema.
pub fn look_up(
    client: &Client,
    subject: &str,
    schema: &SchemaRequest,
    options: &WriteOptions,
) -> Result<Option<RegisteredSchema>, Error> {
    if_held(subject, wait(client.look_up(subject, schema, options)))
}

/// A whole list of names or numbers. A registry may be set to cut any list short, and does not say when it has.
pub async fn whole_list<T: PartialEq, F: Future<Output = Result<Vec<T>, Error>>>(
    listing: Listing,
    fetch: impl Fn(Listing) -> F,
) -> Result<Vec<T>, Error> {
    let mut all = fetch(listing.clone()).await?;
    while !all.is_empty() {
        let page = fetch(Listing { offset: Some(all.len() as u32), ..listing.clone() }).await?;
        // An older registry ignores the offset.
        if page.is_empty() || page.first() == all.first() {
            break;
        }
        all.extend(page);
    }
    Ok(all)
}

pub fn subjects(client: &Client, prefix: Option<String>, deleted: Deleted) -> Result<Vec<String>, Error> {
    let listing = Listing { prefix, deleted, ..Listing::default() };
    wait(whole_list(listing, |listing| async move { client.subjects(&listing).await }))
}

pub async fn version_numbers(client: &Client, subject: &str, deleted: Deleted) -> Result<Vec<Version>, Error> {
    let listing = Listing { deleted, ..Listing::default() };
    whole_list(listing, |listing| async move { client.versions(subject, &listing).await }).await
}

/// Each version of a subject, with `deleted` filled in.
pub async fn versions(client: &Client, subject: &str, deleted: Deleted) -> Result<Vec<RegisteredSchema>, Error> {
    let numbers = version_numbers(client, subject, deleted).await?;
    let live: HashSet<_> = match deleted {
        Deleted::Exclude => numbers.iter().copied().collect(),
        _ => if_found(version_numbers(client, subject, Deleted::Exclude).await)?.into_iter().flatten().collect(),
    };
    let fetch = |number| {
        let deleted = !live.contains(&number);
        async move {
            let version = client.version(subject, number, &ReadOptions { deleted, ..ReadOptions::default() }).await?;
            Ok(RegisteredSchema { deleted: Some(deleted), ..version })
        }
    };
    stream::iter(numbers).map(fetch).buffered(REQUESTS_IN_FLIGHT).try_collect().await
}

/// One version, live or soft-deleted, with the texts that it references.
pub fn resolved(client: &Client, subject: &str, version: VersionRef) -> Result<ResolvedSchema, Error> {
    let registered = self::version(client, subject, version, &ReadOptions { deleted: true, ..ReadOptions::default() })?;
    let context = QualifiedSubject::parse(subject).context;
    let references = wait(client.fetch_references(registered.schema_type, context, &registered.references))?;
    Ok(ResolvedSchema { registered, references })
}

pub fn parse(
    schema_type: SchemaType,
    text: &str,
    references: &[ResolvedReference],
    checks: Checks,
) -> Result<AnySchema, Error> {
    let parse = match schema_type {
        SchemaType::Avro => AnySchema::parse::<schemawire_serde_avro::Schema>,
        SchemaType::Json => AnySchema::parse::<schemawire_serde_json_schema::Schema>,
        SchemaType::Protobuf => AnySchema::parse::<schemawire_serde_protobuf::Schema>,
    };
    parse(text, references, checks)
}

pub fn parse_stored(ResolvedSchema { registered, references }: &ResolvedSchema) -> Result<AnySchema, Error> {
    parse(registered.schema_type, &registered.schema, references, Checks::STORED)
}
