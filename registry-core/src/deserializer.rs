//! Reading values of any format.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::framing::MessageIndexes;
use crate::model::SchemaType;
use crate::selection::ReadSelection;
use crate::snapshot::{Entry, Snapshot};
use crate::{
    Client, Decode, DeserializerBuilder, Error, Format, Frame, MessagePath, ParsedSchema, Properties, Result,
    SchemaKey, SchemaSource, Side, TypeSchema,
};

/// Turns framed bytes into values. Clones share everything.
///
/// The first record of each topic and schema talks to the registry; later ones do not wait. Every call may be cancelled.
///
/// # Errors
/// [`Error::is_bad_record`] tells a record that nobody could read from a failure that says nothing about the record.
pub struct Deserializer<F: Format>(Arc<Shared<F>>);

struct Shared<F: Format> {
    plans: Snapshot<ReadSelection<F>>,
    side: Side,
    /// What payloads hold, where they name nothing themselves.
    bare_bodies: Option<(SchemaKey, MessagePath)>,
}

impl<F: Format> Deserializer<F> {
    /// A deserializer of values with default settings, which reads with the schema of the Rust type.
    pub fn new(client: &Client) -> Result<Self>
    where
        F: TypeSchema,
    {
        Self::builder(client).build()
    }

    /// A deserializer of values with default settings, which reads with `schema`.
    pub fn with_schema(client: &Client, schema: impl Into<SchemaSource>) -> Result<Self> {
        Self::builder(client).build_with_schema(schema)
    }

    /// A deserializer and its client, both configured by Confluent's keys.
    pub fn from_properties(properties: &Properties, side: Side) -> Result<Self>
    where
        F: TypeSchema,
    {
        DeserializerBuilder::from_properties(properties, side)?.build()
    }

    /// Starts a deserializer with other settings.
    pub fn builder(client: &Client) -> DeserializerBuilder<F> {
        DeserializerBuilder::new(client)
    }

    pub(crate) fn from_selection(selection: ReadSelection<F>) -> Result<Self> {
        let settings = &selection.settings;
        let bare_bodies = match (&settings.bare_bodies, settings.fixed_schema) {
            (None, _) => None,
            (Some(path), Some(key)) => Some((key, path.clone())),
            (Some(_), None) => {
                return Err(Error::config("ConfigSchemaIdDeserializer needs use.schema.id or use.schema.guid"));
            }
        };
        let (side, capacity) = (settings.side, selection.client.cache_capacity());
        Ok(Self(Arc::new(Shared { plans: Snapshot::new(selection, capacity), side, bare_bodies })))
    }

    /// The side of the record that it reads.
    pub fn side(&self) -> Side {
        self.0.side
    }

    /// The client that it uses.
    pub fn client(&self) -> &Client {
        &self.0.plans.resolver.client
    }

    /// Reads a payload that starts with its schema id.
    #[inline]
    pub fn deserialize<'de>(&self, topic: &str, payload: &'de [u8]) -> impl Future<Output = Result<F::Value>>
    where
        F: Decode<'de, <F as Format>::Value>,
    {
        self.deserialize_with_header(topic, payload, None)
    }

    /// Reads into another type than the deserializer's own, such as one that borrows from the payload.
    #[inline]
    pub fn deserialize_as<'de, T>(&self, topic: &str, payload: &'de [u8]) -> impl Future<Output = Result<T>>
    where
        F: Decode<'de, T>,
    {
        self.deserialize_with_header(topic, payload, None)
    }

    /// The full form: `None` is a tombstone, which needs no registry, and the id may be in one of the record's headers.
    pub fn deserialize_record<'de, 'h, H: IntoIterator<Item = (&'h str, &'h [u8])>>(
        &self,
        topic: &str,
        payload: Option<&'de [u8]>,
        headers: H,
    ) -> impl Future<Output = Result<Option<F::Value>>>
    where
        F: Decode<'de, <F as Format>::Value>,
    {
        // Of several such headers Java takes the last.
        let header = headers.into_iter().filter(|(name, _)| *name == self.0.side.header_name()).last();
        async move {
            let Some(payload) = payload else { return Ok(None) };
            self.deserialize_with_header(topic, payload, header.map(|(_, value)| value)).await.map(Some)
        }
    }

    /// Reads a payload whose schema is named by `id_header`, the value of [`Side::header_name`], or else by its prefix.
    #[inline]
    pub async fn deserialize_with_header<'de, T>(
        &self,
        topic: &str,
        payload: &'de [u8],
        id_header: Option<&[u8]>,
    ) -> Result<T>
    where
        F: Decode<'de, T>,
    {
        if let Some((plan, indexes, body)) = self.shortcut(topic, payload, id_header) {
            return F::decode(plan, indexes, body);
        }
        if let Some(done) = self.decode_cached(topic, payload, id_header) {
            return done;
        }
        let frame = self.frame(id_header, payload)?;
        self.load(topic, &frame).await?.with(|plan| F::decode(plan, frame.indexes, frame.body))
    }

    /// The usual case: an id in front, and a plan that needs no guard. With nothing to release afterwards, the value
    /// is not copied on its way out, which for a small record costs as much as decoding it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shortcut<'de>(
        &self,
        topic: &str,
        payload: &'de [u8],
        id_header: Option<&[u8]>,
    ) -> Option<(&F::ReadPlan, MessageIndexes<'de>, &'de [u8])> {
        match Frame::split(payload, F::Schema::TYPE == SchemaType::Protobuf) {
            Ok(Frame { schema: SchemaKey::Id(id), indexes, body })
                if id_header.is_none() && self.0.bare_bodies.is_none() =>
            {
                Some((&**self.0.plans.permanent(topic, SchemaKey::Id(id))?, indexes, body))
            }
            _ => None,
        }
    }

    /// [`deserialize_with_header`](Self::deserialize_with_header), or `None` where that would wait for the registry.
    #[inline]
    #[doc(hidden)]
    pub fn deserialize_if_cached<'de, T>(
        &self,
        topic: &str,
        payload: &'de [u8],
        id_header: Option<&[u8]>,
    ) -> Option<Result<T>>
    where
        F: Decode<'de, T>,
    {
        match self.shortcut(topic, payload, id_header) {
            Some((plan, indexes, body)) => Some(F::decode(plan, indexes, body)),
            None => self.decode_cached(topic, payload, id_header),
        }
    }

    #[inline(never)]
    fn decode_cached<'de, T>(&self, topic: &str, payload: &'de [u8], id_header: Option<&[u8]>) -> Option<Result<T>>
    where
        F: Decode<'de, T>,
    {
        match self.frame(id_header, payload) {
            Ok(frame) => self
                .0
                .plans
                .peek(topic, frame.schema, |entry| entry.with(|plan| F::decode(plan, frame.indexes, frame.body))),
            Err(error) => Some(Err(error)),
        }
    }

    /// Takes a payload apart as this deserializer would, without reading its body.
    #[inline]
    pub fn frame<'i, 'p: 'i>(&'i self, id_header: Option<&'i [u8]>, payload: &'p [u8]) -> Result<Frame<'i, 'p>> {
        match (&self.0.bare_bodies, id_header) {
            (Some((schema, path)), None) => Ok(Frame { schema: *schema, indexes: path.indexes(), body: payload }),
            _ => Frame::parse(id_header, payload, F::Schema::TYPE == SchemaType::Protobuf),
        }
    }

    /// Boxed, so that the futures of warm calls stay small.
    #[cold]
    fn load<'a>(
        &'a self,
        topic: &'a str,
        frame: &Frame<'_, '_>,
    ) -> BoxFuture<'a, Result<Arc<Entry<ReadSelection<F>>>>> {
        let path = MessagePath::new(&frame.indexes.iter().collect::<Vec<_>>());
        Box::pin(self.0.plans.load(topic, frame.schema, path))
    }
}

impl<F: Format> Clone for Deserializer<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: Format> fmt::Debug for Deserializer<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deserializer")
            .field("side", &self.side())
            .field("client", self.client())
            .finish_non_exhaustive()
    }
}
