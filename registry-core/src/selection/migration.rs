//! The versions whose migration rules stand between a writer's schema and a reader's.

use futures_util::future::{BoxFuture, try_join_all};

use crate::model::{ErrorCode, RegisteredSchema, VersionRef};
use crate::{Client, Deleted, Listing, ReadOptions, Result, WriteOptions};

/// The writer's and the reader's version, and all that lie between them. None if they are the same.
pub(super) fn steps<'a>(
    client: &'a Client,
    subject: &'a str,
    writer: &'a RegisteredSchema,
    reader: &'a RegisteredSchema,
) -> BoxFuture<'a, Result<Vec<RegisteredSchema>>> {
    Box::pin(async move {
        if (writer.id.is_some() && writer.id == reader.id) || (writer.guid.is_some() && writer.guid == reader.guid) {
            return Ok(Vec::new());
        }
        let mut steps = vec![writer.clone(), reader.clone()];
        // A new version inherits the rules of the last, so subjects that never had a contract are spared these requests.
        if steps.iter().any(|schema| schema.rule_set.is_some() || schema.metadata.is_some()) {
            steps.extend(between(client, subject, writer, reader).await?);
        }
        Ok(steps)
    })
}

async fn between(
    client: &Client,
    subject: &str,
    writer: &RegisteredSchema,
    reader: &RegisteredSchema,
) -> Result<Vec<RegisteredSchema>> {
    let deleted_too = WriteOptions { deleted: true, ..WriteOptions::default() };
    let written = match client.look_up(subject, &writer.to_request(), &deleted_too).await {
        Err(error) if error.code() == Some(ErrorCode::SCHEMA_NOT_FOUND) => None,
        found => found?.version,
    };
    let Some((written, read)) = written.zip(reader.version) else { return Ok(Vec::new()) };
    let all = client.versions(subject, &Listing { deleted: Deleted::Include, ..Listing::default() }).await?;
    let inner = all.into_iter().filter(|version| written.min(read) < *version && *version < written.max(read));
    let deleted_too = ReadOptions { deleted: true, ..ReadOptions::default() };
    try_join_all(inner.map(|version| client.version(subject, VersionRef::Number(version), &deleted_too))).await
}
