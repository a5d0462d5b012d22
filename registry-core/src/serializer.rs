//! Writing values of any format.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::selection::{WriteSelection, WriteTarget};
use crate::snapshot::{Entry, Snapshot};
use crate::{
    Client, Encode, Error, Format, MessagePath, Properties, Result, SchemaKey, SchemaSource, SerializerBuilder, Side,
    TypeSchema,
};

const SMALLEST_BUFFER: usize = 64;

/// Turns values into framed bytes. Clones share everything.
///
/// The first call for a topic talks to the registry; later ones do not wait. Every call may be cancelled.
///
/// # Errors
/// A call fails with [`Data`](crate::ErrorKind::Data) and the path if the value does not fit the schema, with
/// [`Rejected`](crate::ErrorKind::Rejected) if the registry refuses the schema, and with
/// [`Unavailable`](crate::ErrorKind::Unavailable) in an outage.
pub struct Serializer<F: Format>(Arc<Shared<F>>);

struct Shared<F: Format> {
    targets: Snapshot<WriteSelection<F>>,
    side: Side,
    /// The capacity that a fresh buffer starts with, so that it seldom grows.
    usual_size: AtomicUsize,
}

/// One side of a Kafka record, serialized.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Serialized {
    /// The bytes, or `None` for a tombstone.
    pub payload: Option<Vec<u8>>,
    /// The header to send with them, if the id goes there.
    pub header: Option<IdHeader>,
}

/// The record header that names a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdHeader {
    /// `__key_schema_id` or `__value_schema_id`.
    pub name: &'static str,
    /// The magic byte, the GUID and any message indexes.
    pub value: Vec<u8>,
}

impl<F: Format> Serializer<F> {
    /// A serializer of values with default settings, which registers the schema of the Rust type.
    pub fn new(client: &Client) -> Result<Self>
    where
        F: TypeSchema,
    {
        Self::builder(client).build()
    }

    /// A serializer of values with default settings, which registers `schema`.
    pub fn with_schema(client: &Client, schema: impl Into<SchemaSource>) -> Result<Self> {
        Self::builder(client).build_with_schema(schema)
    }

    /// A serializer and its client, both configured by Confluent's keys.
    pub fn from_properties(properties: &Properties, side: Side) -> Result<Self>
    where
        F: TypeSchema,
    {
        SerializerBuilder::from_properties(properties, side)?.build()
    }

    /// Starts a serializer with other settings.
    pub fn builder(client: &Client) -> SerializerBuilder<F> {
        SerializerBuilder::new(client)
    }

    pub(crate) fn from_selection(selection: WriteSelection<F>) -> Self {
        let (side, capacity) = (selection.settings.side, selection.client.cache_capacity());
        Self(Arc::new(Shared { targets: Snapshot::new(selection, capacity), side, usual_size: SMALLEST_BUFFER.into() }))
    }

    /// The side of the record that it writes.
    pub fn side(&self) -> Side {
        self.0.side
    }

    /// The client that it uses.
    pub fn client(&self) -> &Client {
        &self.0.targets.resolver.client
    }

    /// Resolves the schema for a topic once, and gives a writer that never waits.
    pub async fn for_topic(&self, topic: &str) -> Result<TopicWriter<F>> {
        let entry = match self.0.targets.peek(topic, (), Arc::clone) {
            Some(entry) => entry,
            None => self.load(topic).await?,
        };
        entry.with(|_| Ok(()))?;
        Ok(TopicWriter { entry, side: self.0.side })
    }

    /// Boxed, so that the futures of warm calls stay small.
    #[cold]
    fn load<'a>(
        &'a self,
        topic: &'a str,
    ) -> futures_util::future::BoxFuture<'a, Result<Arc<Entry<WriteSelection<F>>>>> {
        Box::pin(self.0.targets.load(topic, (), MessagePath::new(&[0])))
    }

    #[inline]
    async fn with_target<T>(
        &self,
        topic: &str,
        mut work: impl FnMut(&WriteTarget<F::WritePlan>) -> Result<T>,
    ) -> Result<T> {
        if let Some(done) = self.0.targets.peek(topic, (), |entry| entry.with(&mut work)) {
            return done;
        }
        self.load(topic).await?.with(work)
    }

    /// Follows the size of messages, but writes the shared counter only when it is far off.
    #[inline]
    fn with_fresh_buffer<T>(&self, fill: impl FnOnce(&mut Vec<u8>) -> Result<T>) -> Result<(Vec<u8>, T)> {
        let usual = self.0.usual_size.load(Relaxed);
        let mut out = Vec::with_capacity(usual);
        let result = fill(&mut out)?;
        let fitting = (out.len() + out.len() / 4).max(SMALLEST_BUFFER);
        if out.len() > usual || fitting < usual / 8 {
            self.0.usual_size.store(fitting, Relaxed);
            out.shrink_to(fitting);
        }
        Ok((out, result))
    }
}

impl<F: Encode<<F as Format>::Value>> Serializer<F> {
    /// Gives the schema id and the encoded value.
    #[inline]
    pub async fn serialize(&self, topic: &str, value: &F::Value) -> Result<Vec<u8>> {
        self.with_target(topic, |target| {
            self.with_fresh_buffer(|out| target.write::<F, _>(value, out)).map(|(out, ())| out)
        })
        .await
    }

    /// Appends the schema id and the encoded value. After an error `out` is as it was.
    #[inline]
    pub async fn serialize_into(&self, topic: &str, value: &F::Value, out: &mut Vec<u8>) -> Result<()> {
        self.with_target(topic, |target| target.write::<F, _>(value, out)).await
    }

    /// The full form: `None` is a tombstone, which needs no registry, and the id may go in a header.
    pub async fn serialize_record(&self, topic: &str, value: Option<&F::Value>) -> Result<Serialized> {
        let Some(value) = value else { return Ok(Serialized::default()) };
        let write = |target: &WriteTarget<F::WritePlan>| {
            self.with_fresh_buffer(|out| target.write_record::<F, _>(self.0.side, value, out))
        };
        let (payload, header) = self.with_target(topic, write).await?;
        Ok(Serialized { payload: Some(payload), header })
    }

    /// [`serialize_record`](Self::serialize_record) into a buffer that the caller reuses.
    #[inline]
    #[doc(hidden)]
    pub async fn serialize_record_into(
        &self,
        topic: &str,
        value: &F::Value,
        out: &mut Vec<u8>,
    ) -> Result<Option<IdHeader>> {
        self.with_target(topic, |target| target.write_record::<F, _>(self.0.side, value, out)).await
    }
}

/// Writes to one topic with no await, lock or allocation. It still follows the latest version, if that was chosen.
pub struct TopicWriter<F: Format> {
    entry: Arc<Entry<WriteSelection<F>>>,
    side: Side,
}

impl<F: Format> TopicWriter<F> {
    /// Appends the schema id and the encoded value.
    ///
    /// # Errors
    /// A `Data` error with the path if the value does not fit the schema. `out` is then as it was.
    #[inline]
    pub fn write<T: ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()>
    where
        F: Encode<T>,
    {
        self.entry.with(|target| target.write::<F, _>(value, out))
    }

    /// Like [`write`](Self::write), and returns the header if the id goes there.
    #[inline]
    pub fn write_record<T: ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<Option<IdHeader>>
    where
        F: Encode<T>,
    {
        self.entry.with(|target| target.write_record::<F, _>(self.side, value, out))
    }

    /// The id or GUID that it writes now.
    ///
    /// # Errors
    /// The one that [`write`](Self::write) would give, if the latest version has become unusable.
    pub fn schema(&self) -> Result<SchemaKey> {
        self.entry.with(|target| Ok(target.key))
    }
}

impl<P> WriteTarget<P> {
    #[inline]
    fn write<F, T: ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()>
    where
        F: Encode<T, WritePlan = P>,
    {
        if let SchemaKey::Guid(_) = self.key {
            return Err(Error::config("the schema id goes in a header, so use serialize_record or write_record"));
        }
        let start = out.len();
        self.write_id::<F, T>(value, out)
            .and_then(|()| F::encode(&self.plan, value, out))
            .inspect_err(|_| out.truncate(start))
    }

    #[inline]
    fn write_record<F, T: ?Sized>(&self, side: Side, value: &T, out: &mut Vec<u8>) -> Result<Option<IdHeader>>
    where
        F: Encode<T, WritePlan = P>,
    {
        if let SchemaKey::Id(_) = self.key {
            return self.write::<F, T>(value, out).map(|()| None);
        }
        let mut header = IdHeader { name: side.header_name(), value: Vec::with_capacity(24) };
        self.write_id::<F, T>(value, &mut header.value)?;
        let start = out.len();
        F::encode(&self.plan, value, out).inspect_err(|_| out.truncate(start))?;
        Ok(Some(header))
    }

    #[inline]
    fn write_id<F, T: ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()>
    where
        F: Encode<T, WritePlan = P>,
    {
        self.key.write(out);
        if let Some(path) = F::message_path(&self.plan, value)? {
            out.extend_from_slice(path.as_bytes());
        }
        Ok(())
    }
}

impl<F: Format> Clone for Serializer<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: Format> Clone for TopicWriter<F> {
    fn clone(&self) -> Self {
        Self { entry: Arc::clone(&self.entry), side: self.side }
    }
}

impl<F: Format> fmt::Debug for Serializer<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serializer").field("side", &self.side()).field("client", self.client()).finish_non_exhaustive()
    }
}

impl<F: Format> fmt::Debug for TopicWriter<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TopicWriter")
            .field("topic", &self.entry.topic)
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
