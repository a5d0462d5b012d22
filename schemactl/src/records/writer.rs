//! JSON text to frames, in the language of a subject.

use anyhow::Result;
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{QualifiedSubject, SchemaType, VersionRef};
use schemawire_registry_core::{
    Client, Error, Format, IdHeader, Properties, ReadOptions, Serializer, Side, TopicWriter,
};
use schemawire_serde_avro::{Avro, AvroJson, PlainJson};
use schemawire_serde_json_schema::Json;
use schemawire_serde_protobuf::Protobuf;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::registry;
use crate::session::Session;

#[derive(Args, Default)]
pub struct WriteOptions {
    /// The version to write with. The latest by default
    #[arg(long)]
    pub version: Option<VersionRef>,
    /// The Protobuf message to write. The schema's first by default
    #[arg(long, value_name = "NAME")]
    pub message: Option<String>,
    /// Read Avro's own JSON encoding, as Java's console tools write it
    #[arg(long)]
    pub avro_json: bool,
}

pub enum FrameWriter {
    PlainAvro(TopicWriter<Avro<PlainJson>>),
    AvroJson(TopicWriter<Avro<AvroJson>>),
    Json(TopicWriter<Json<Value>>),
    Protobuf(TopicWriter<Protobuf<Value>>),
}

impl FrameWriter {
    pub fn new(session: &Session, subject: &str, side: Side, options: &WriteOptions) -> Result<Self> {
        let client = session.client()?;
        let version = options.version.unwrap_or(VersionRef::Latest);
        let schema_type = registry::version(client, subject, version, &ReadOptions::default())?.schema_type;
        let mut properties = session.properties.clone();
        properties
            .extend(options.message.as_ref().map(|name| (format!("{side}.serializer.protobuf.message.name"), name)));
        let choice = Choice { client, properties, subject, side, version: options.version };
        Ok(match schema_type {
            SchemaType::Avro if options.avro_json => Self::AvroJson(choice.writer()?),
            SchemaType::Avro => Self::PlainAvro(choice.writer()?),
            SchemaType::Json => Self::Json(choice.writer()?),
            SchemaType::Protobuf => Self::Protobuf(choice.writer()?),
        })
    }

    /// Appends the frame, and returns the header if the settings put the id there.
    pub fn write(&self, json: &str, out: &mut Vec<u8>) -> Result<Option<IdHeader>, Error> {
        match self {
            Self::PlainAvro(writer) => writer.write_record(&PlainJson(json), out),
            Self::AvroJson(writer) => writer.write_record(&AvroJson(json), out),
            // As raw text, numbers keep all their digits.
            Self::Json(writer) => writer.write_record(parse::<&RawValue>(json)?, out),
            Self::Protobuf(writer) => writer.write_record(&parse::<Value>(json)?, out),
        }
        .map_err(without_line)
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|cause| without_line(Error::data(cause)))
}

/// A parser sees one line, so its "line 1" would contradict the line's real number.
#[cold]
fn without_line(error: Error) -> Error {
    let text = error.to_string();
    match text.rsplit_once(" at line 1, column ").or(text.rsplit_once(" at line 1 column ")) {
        Some((cause, column)) => Error::new(error.kind(), format_args!("{cause} at column {column}")),
        None => error,
    }
}

struct Choice<'a> {
    client: &'a Client,
    properties: Properties,
    subject: &'a str,
    side: Side,
    version: Option<VersionRef>,
}

impl Choice<'_> {
    fn writer<F: Format>(&self) -> Result<TopicWriter<F>, Error> {
        let subject = self.subject.to_owned();
        let mut builder = Serializer::builder(self.client)
            .properties(&self.properties, self.side)?
            .auto_register(false)
            .subject_strategy(move |_: &str, _: Side, _: Option<&str>| Some(subject.clone()));
        if let Some(version) = self.version {
            let subject = QualifiedSubject::parse(self.subject);
            builder = builder.pin_version(subject.to_string(), version);
        }
        wait(builder.build_without_schema()?.for_topic(self.subject))
    }
}
