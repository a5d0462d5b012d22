//! What handlers return, and how it becomes bytes.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use schemawire_registry_core::model::{
    Guid, Metadata, QualifiedSubject, Reference, RegisteredSchema, RuleSet, SchemaId, SchemaTags, SchemaType, Version,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::openapi::{Describe, describe};
use super::query::{FIND_TAGS, FORMAT, REFERENCE_FORMAT, REGISTERED_AT};
use super::request::Request;
use crate::operations::Result;
use crate::state::Entry;

/// A list with more text than this is written as it is sent. A thousand subjects can share one large schema.
const MAX_BUFFERED_TEXT: usize = 8 << 20;

/// A successful reply's body.
pub(super) enum Reply {
    Empty,
    Whole(Vec<u8>),
    LongList(Vec<SchemaView>),
}

impl Reply {
    pub fn into_response(self) -> Response {
        match self {
            Self::Empty => StatusCode::NO_CONTENT.into_response(),
            Self::Whole(body) => Response::new(body.into()),
            Self::LongList(views) => {
                let count = views.len();
                let chunks = views.into_iter().enumerate().map(move |(position, view)| {
                    let mut chunk = Vec::new();
                    view.write_as_item(position, count, &mut chunk);
                    Ok::<_, Infallible>(chunk)
                });
                Response::new(Body::from_stream(stream::iter(chunks)))
            }
        }
    }
}

/// A handler's result.
pub(super) trait Answer {
    /// `None` if there is no body.
    const DESCRIPTION: Option<Describe>;

    fn into_reply(self) -> Reply;
}

impl Answer for () {
    const DESCRIPTION: Option<Describe> = None;

    fn into_reply(self) -> Reply {
        Reply::Empty
    }
}

pub(super) struct Json<T>(pub T);

impl<T: Serialize + ToSchema> Answer for Json<T> {
    const DESCRIPTION: Option<Describe> = Some(describe::<T>);

    fn into_reply(self) -> Reply {
        let mut body = Vec::new();
        write_json(&mut body, &self.0);
        Reply::Whole(body)
    }
}

/// A schema's text with nothing around it.
pub(super) struct BareText(pub SchemaView);

impl Answer for BareText {
    const DESCRIPTION: Option<Describe> = Some(describe::<String>);

    fn into_reply(self) -> Reply {
        Reply::Whole(self.0.text().into())
    }
}

/// Which of the fields that vary by route a schema is shown with.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    subject: bool,
    version: bool,
    id: bool,
    /// `ts` and `deleted`.
    status: bool,
}

impl Shape {
    pub const VERSION: Self = Self { subject: true, version: true, id: true, status: true };
    pub const EXACT_MATCH: Self = Self { status: false, ..Self::VERSION };
    pub const REGISTERED: Self = Self { subject: false, ..Self::EXACT_MATCH };
    pub const BY_ID: Self = Self { id: false, ..Self::VERSION };
    pub const BY_GUID: Self = Self { subject: false, version: false, id: false, status: false };
}

/// A version as a [`RegisteredSchema`], written straight from the state with no copy in between.
pub(super) struct SchemaView {
    entry: Arc<Entry>,
    shape: Shape,
    formatted: Option<String>,
    qualified_references: Option<Vec<Reference>>,
    tags: Vec<SchemaTags>,
    registered_at: Option<i64>,
    pub aliases: Vec<String>,
    pub max_id: Option<SchemaId>,
}

/// Every field but the text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    subject: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<SchemaId>,
    guid: Guid,
    schema_type: SchemaType,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    references: &'a [Reference],
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<&'a Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_set: Option<&'a RuleSet>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    schema_tags: &'a [SchemaTags],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    aliases: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    max_id: Option<SchemaId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ts: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    registered_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted: Option<bool>,
}

impl Request<'_> {
    /// Shows a version as the query asks.
    pub fn view(&self, entry: &Arc<Entry>, shape: Shape) -> Result<SchemaView> {
        let formatted = self.query.non_empty(FORMAT).map(|format| self.registry.formatted_text(entry, format));
        let wanted_tags: Vec<_> = self.query.all(FIND_TAGS).collect();
        let qualifies =
            self.query.text(REFERENCE_FORMAT).is_some_and(|format| format.eq_ignore_ascii_case("qualified"));
        let qualified = |reference: &Reference| Reference {
            subject: QualifiedSubject::parse_in(entry.key.context(), &reference.subject).to_string(),
            ..reference.clone()
        };
        let mut view = self.stored_view(entry, shape);
        view.formatted = formatted.transpose()?.flatten();
        view.qualified_references =
            qualifies.then(|| entry.content.extras().references.iter().map(qualified).collect());
        if !wanted_tags.is_empty() {
            view.tags = self.registry.find_tags(entry, &wanted_tags)?;
        }
        Ok(view)
    }

    /// Shows a version as it is stored.
    pub fn stored_view(&self, entry: &Arc<Entry>, shape: Shape) -> SchemaView {
        SchemaView {
            entry: entry.clone(),
            shape,
            formatted: None,
            qualified_references: None,
            tags: Vec::new(),
            registered_at: self.query.flag(REGISTERED_AT).then_some(entry.registered_at),
            aliases: Vec::new(),
            max_id: None,
        }
    }
}

impl SchemaView {
    fn text(&self) -> &str {
        self.formatted.as_deref().unwrap_or(&self.entry.content.text)
    }

    /// Also writes what comes around the item at this position in a list of `count`.
    fn write_as_item(&self, position: usize, count: usize, out: &mut Vec<u8>) {
        out.push(if position == 0 { b'[' } else { b',' });
        self.write(out);
        out.extend((position + 1 == count).then_some(b']'));
    }

    fn write(&self, out: &mut Vec<u8>) {
        const USUAL_HEAD_SIZE: usize = 256;
        let (Self { entry, shape, .. }, extras) = (self, self.entry.content.extras());
        out.reserve(USUAL_HEAD_SIZE + 2 * self.text().len());
        let head = Head {
            subject: if shape.subject { &entry.key.subject } else { "" },
            version: shape.version.then_some(entry.key.version),
            id: shape.id.then_some(entry.id),
            guid: entry.content.guid,
            schema_type: entry.content.schema_type,
            references: self.qualified_references.as_ref().unwrap_or(&extras.references),
            metadata: extras.metadata.as_ref(),
            rule_set: extras.rule_set.as_ref(),
            schema_tags: &self.tags,
            aliases: &self.aliases,
            max_id: self.max_id,
            ts: shape.status.then_some(entry.written_at),
            registered_at: self.registered_at,
            deleted: shape.status.then_some(!entry.is_live()),
        };
        write_json(out, &head);
        // Reopens the object for its last field.
        out.pop();
        out.extend_from_slice(br#","schema":"#);
        write_text(out, self.text());
        out.push(b'}');
    }
}

impl Answer for SchemaView {
    const DESCRIPTION: Option<Describe> = Some(describe::<RegisteredSchema>);

    fn into_reply(self) -> Reply {
        let mut body = Vec::new();
        self.write(&mut body);
        Reply::Whole(body)
    }
}

impl Answer for Vec<SchemaView> {
    const DESCRIPTION: Option<Describe> = Some(describe::<Vec<RegisteredSchema>>);

    fn into_reply(self) -> Reply {
        let text: usize = self.iter().map(|view| view.text().len()).sum();
        if text > MAX_BUFFERED_TEXT {
            return Reply::LongList(self);
        }
        let mut body = if self.is_empty() { b"[]".to_vec() } else { Vec::new() };
        self.iter().enumerate().for_each(|(position, view)| view.write_as_item(position, self.len(), &mut body));
        Reply::Whole(body)
    }
}

fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("replies have only strings as keys");
}

/// Writes a JSON string. About every fifth byte of a schema is a quote, and serde_json's branch and two copies for
/// each would be most of the work in a fetch; this loop has no branch that depends on the text.
fn write_text(out: &mut Vec<u8>, text: &str) {
    const SPELLINGS: [([u8; 2], u8); 256] = {
        let mut table = [([0; 2], 1); 256];
        let mut byte = 0;
        while byte < table.len() {
            table[byte] = match byte as u8 {
                escaped @ (b'"' | b'\\') => ([b'\\', escaped], 2),
                b'\n' => (*b"\\n", 2),
                plain => ([plain, 0], 1),
            };
            byte += 1;
        }
        table
    };
    if text.bytes().fold(false, |found, byte| found | (byte < b' ' && byte != b'\n')) {
        return write_json(out, text);
    }
    out.push(b'"');
    // Indexed by a `u8`, this needs no bounds checks.
    let mut room = [0; 257];
    for chunk in text.as_bytes().chunks(usize::from(u8::MAX / 2)) {
        let mut used = 0_u8;
        for &byte in chunk {
            let (spelling, length) = SPELLINGS[usize::from(byte)];
            room[usize::from(used)..][..2].copy_from_slice(&spelling);
            used += length;
        }
        out.extend_from_slice(&room[..usize::from(used)]);
    }
    out.push(b'"');
}
