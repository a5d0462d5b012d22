//! Frames of any language to JSON text.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{QualifiedSubject, SchemaType};
use schemawire_registry_core::{
    Checks, Client, Decode, Deserializer, Error, Format, Frame, Properties, SchemaKey, SchemaSource, Side,
};
use schemawire_serde_avro::{Avro, AvroJson, PlainJson};
use schemawire_serde_json_schema::Json;
use schemawire_serde_protobuf::{DynamicMessage, Protobuf, to_json};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::files::load_one;
use crate::registry::context_name;
use crate::session::Session;

#[derive(Args, Clone, Default)]
pub struct ReadOptions {
    /// Read each value as this schema has it, and not as it was written
    #[arg(long, value_name = "FILE")]
    reader_schema: Option<PathBuf>,
    /// Print Avro's own JSON encoding, as Java's console tools do
    #[arg(long)]
    avro_json: bool,
    /// The subject of the values, which says in which context their ids are
    #[arg(long)]
    subject: Option<String>,
    /// The context of the ids
    #[arg(long, value_parser = context_name)]
    context: Option<String>,
}

impl ReadOptions {
    /// The options that hold for keys too.
    pub fn for_keys(&self) -> Self {
        let of_subject = self.subject.as_deref().map(|subject| QualifiedSubject::parse(subject).context.to_owned());
        Self { avro_json: self.avro_json, context: self.context.clone().or(of_subject), ..Self::default() }
    }
}

/// Each language's deserializer is built when a record first needs it, since settings may rule the others out.
pub struct FrameReader {
    setup: Setup,
    avro_json: bool,
    languages: HashMap<SchemaKey, SchemaType>,
    /// Most records have the schema of the one before.
    last: Option<(SchemaKey, SchemaType)>,
    avro: Option<Deserializer<Avro<PlainJson>>>,
    json: Option<Deserializer<Json<Value>>>,
    protobuf: Option<Deserializer<Protobuf<DynamicMessage>>>,
}

struct Setup {
    client: Client,
    properties: Properties,
    topic: String,
    side: Side,
    /// The subject or bare context with which ids are fetched.
    scope: Option<String>,
    /// Whether the settings name the subject, from the topic.
    follows_strategy: bool,
    reader: Option<(SchemaType, SchemaSource)>,
}

impl FrameReader {
    pub fn new(session: &Session, topic: Option<&str>, side: Side, options: &ReadOptions) -> Result<Self> {
        let client = session.client()?.clone();
        let reader = options.reader_schema.as_deref().map(|path| load_one(path, Some(&client))).transpose()?;
        reader.as_ref().map(|file| file.parse(Checks::STORED)).transpose()?;
        let subject = options.subject.clone().or(topic.map(|topic| format!("{topic}-{side}")));
        let scope = match options.context.as_deref() {
            // A bare context finds an id under any of its subjects.
            Some(context) => {
                Some(QualifiedSubject::parse_in(context, options.subject.as_deref().unwrap_or("")).to_string())
            }
            None => subject,
        };
        let setup = Setup {
            client,
            properties: session.properties.clone(),
            topic: topic.unwrap_or_default().to_owned(),
            side,
            scope: scope.filter(|scope| !scope.is_empty()),
            follows_strategy: topic.is_some() && options.subject.is_none() && options.context.is_none(),
            reader: reader.map(|file| (file.schema_type, file.source())),
        };
        let (avro_json, languages) = (options.avro_json, HashMap::new());
        Ok(Self { setup, avro_json, languages, last: None, avro: None, json: None, protobuf: None })
    }

    /// Appends the value as JSON on one line.
    pub fn read(&mut self, payload: &[u8], id_header: Option<&[u8]>, out: &mut Vec<u8>) -> Result<(), Error> {
        let language = self.language(Frame::parse(id_header, payload, false)?.schema)?;
        let setup = &self.setup;
        let text = match language {
            SchemaType::Avro if self.avro_json => setup.read::<_, AvroJson>(&mut self.avro, payload, id_header)?.0,
            SchemaType::Avro => setup.read::<_, PlainJson>(&mut self.avro, payload, id_header)?.0,
            SchemaType::Protobuf => {
                to_json(&setup.read::<_, DynamicMessage>(&mut self.protobuf, payload, id_header)?)?
            }
            SchemaType::Json => {
                // As raw text, numbers keep all their digits. A line break can only be space between tokens.
                let raw: &RawValue = setup.read(&mut self.json, payload, id_header)?;
                for line in raw.get().split('\n').flat_map(|line| line.split('\r')) {
                    out.extend_from_slice(line.trim_ascii().as_bytes());
                }
                return Ok(());
            }
        };
        out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    #[inline]
    fn language(&mut self, key: SchemaKey) -> Result<SchemaType, Error> {
        if let Some((_, language)) = self.last.filter(|(last, _)| *last == key) {
            return Ok(language);
        }
        let Setup { client, scope, reader, .. } = &self.setup;
        let language = match (reader, self.languages.get(&key)) {
            (Some((language, _)), _) | (None, Some(language)) => *language,
            (None, None) => wait(client.resolve(key, scope.as_deref()))?.registered.schema_type,
        };
        if reader.is_none() {
            self.languages.insert(key, language);
        }
        self.last = Some((key, language));
        Ok(language)
    }
}

impl Setup {
    #[inline]
    fn read<'de, F: Decode<'de, T>, T>(
        &self,
        slot: &mut Option<Deserializer<F>>,
        payload: &'de [u8],
        id_header: Option<&[u8]>,
    ) -> Result<T, Error> {
        let deserializer = match slot {
            Some(deserializer) => deserializer,
            None => slot.insert(self.deserializer()?),
        };
        let warm = deserializer.deserialize_if_cached(&self.topic, payload, id_header);
        warm.unwrap_or_else(|| wait(deserializer.deserialize_with_header(&self.topic, payload, id_header)))
    }

    #[cold]
    fn deserializer<F: Format>(&self) -> Result<Deserializer<F>, Error> {
        let mut builder = Deserializer::builder(&self.client).properties(&self.properties, self.side)?;
        if !self.follows_strategy {
            let scope = self.scope.clone();
            // Without a subject there is no latest version, whatever an application's settings ask for.
            if scope.as_deref().is_none_or(|scope| QualifiedSubject::parse(scope).name.is_empty()) {
                builder = builder.use_latest_version(false);
            }
            builder = builder.subject_strategy(move |_: &str, _: Side, _: Option<&str>| scope.clone());
        }
        match &self.reader {
            Some((_, source)) => builder.build_with_schema(source.clone()),
            None => builder.build_without_schema(),
        }
    }
}
