//! The typed producer.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use rdkafka::ClientContext;
use rdkafka::client::DefaultClientContext;
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::OwnedHeaders;
use rdkafka::producer::{BaseRecord, Producer as _, ThreadedProducer};
use schemawire_registry_core::{IdHeader, Properties, Result, Side, runtime};

use crate::delivery::{DeliveryContext, Epoch, Ticket};
use crate::formats::check_side;
use crate::{Delivery, Record, WriteFormat, WriteFormatFromProperties, kafka_error, producer_config};

const DEFAULT_MAX_BLOCK: Duration = Duration::from_secs(60);
const FLUSH_ON_DROP: Duration = Duration::from_secs(10);
const POLL_PAUSE: Duration = Duration::from_millis(1);
const LARGEST_SPARE_BUFFER: usize = 64 << 10;

thread_local! {
    /// librdkafka copies each record, so the next can use the same buffer.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// The rdkafka producer beneath a [`Producer`].
pub type RawProducer<C = DefaultClientContext> = ThreadedProducer<DeliveryContext<C>>;

/// Sends records whose keys have the format `K` and whose values have the format `V`. Clones share one connection.
///
/// Call [`flush`](Self::flush) before the program ends. Dropping the last clone waits up to 10 s for queued records.
pub struct Producer<K: WriteFormat, V: WriteFormat, C: ClientContext + 'static = DefaultClientContext> {
    key: K::Serializer,
    value: V::Serializer,
    shared: Arc<Shared<C>>,
}

struct Shared<C: ClientContext + 'static> {
    raw: RawProducer<C>,
    epoch: ArcSwap<Epoch>,
    max_block: Duration,
}

impl<K: WriteFormat, V: WriteFormat> Producer<K, V> {
    /// A producer whose Kafka client, registry client and serializers are all configured by `properties`.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties) -> Result<Self>
    where
        K: WriteFormatFromProperties,
        V: WriteFormatFromProperties,
    {
        Self::from_properties_with_context(properties, DefaultClientContext)
    }

    /// A producer with serializers that the program has built. Only Kafka's keys in `properties` count.
    pub fn new(properties: &Properties, key: K::Serializer, value: V::Serializer) -> Result<Self> {
        Self::with_context(properties, key, value, DefaultClientContext)
    }
}

impl<K: WriteFormat, V: WriteFormat, C: ClientContext + 'static> Producer<K, V, C> {
    /// [`from_properties`](Producer::from_properties) with a context for logs, statistics, errors and OAuth tokens.
    pub fn from_properties_with_context(properties: &Properties, context: C) -> Result<Self>
    where
        K: WriteFormatFromProperties,
        V: WriteFormatFromProperties,
    {
        Self::with_context(
            properties,
            K::serializer(properties, Side::Key)?,
            V::serializer(properties, Side::Value)?,
            context,
        )
    }

    /// [`new`](Producer::new) with a context for logs, statistics, errors and OAuth tokens.
    pub fn with_context(properties: &Properties, key: K::Serializer, value: V::Serializer, context: C) -> Result<Self> {
        let max_block = properties.millis("max.block.ms")?.unwrap_or(DEFAULT_MAX_BLOCK);
        let raw =
            producer_config(properties)?.create_with_context(DeliveryContext::new(context)).map_err(kafka_error)?;
        Self::over(Arc::new(Shared { raw, epoch: ArcSwap::default(), max_block }), key, value)
    }

    /// A producer of other formats over the same connection, queue and transaction.
    ///
    /// Records of several types keep their order on a topic this way.
    pub fn with_formats<K2: WriteFormat, V2: WriteFormat>(
        &self,
        key: K2::Serializer,
        value: V2::Serializer,
    ) -> Result<Producer<K2, V2, C>> {
        Producer::over(Arc::clone(&self.shared), key, value)
    }

    fn over(shared: Arc<Shared<C>>, key: K::Serializer, value: V::Serializer) -> Result<Self> {
        check_side(K::side(&key), Side::Key)?;
        check_side(V::side(&value), Side::Value)?;
        Ok(Self { key, value, shared })
    }

    /// The rdkafka producer, for transactions and metadata.
    pub fn raw(&self) -> &RawProducer<C> {
        &self.shared.raw
    }

    /// Serializes a record and queues it. Await the [`Delivery`] too, or [`flush`](Self::flush), to know that it arrived.
    ///
    /// It waits only for a schema's first use, and up to `max.block.ms` for room in a full queue. If it fails or is
    /// cancelled, nothing was queued.
    ///
    /// # Errors
    /// Those of the serializers, and a `Kafka` error if the queue stays full or the record is too large.
    #[inline]
    pub fn send<'a>(
        &'a self,
        topic: &'a str,
        key: &'a K::Input,
        value: &'a V::Input,
    ) -> impl Future<Output = Result<Delivery>> + Send {
        self.send_record(Record::to(topic).key(key).value(value))
    }

    /// [`send`](Self::send) for a record with headers, a partition, a timestamp, no key or no value.
    pub async fn send_record(&self, record: Record<'_, K::Input, V::Input>) -> Result<Delivery> {
        let mut bytes = SPARE_BUFFER.take();
        let mut id_headers = [None, None];
        if let Some(key) = record.key {
            let written = K::write(&self.key, record.topic, key, &mut bytes).await;
            id_headers[0] = written.map_err(|error| error.context("in the key"))?;
        }
        let key_length = bytes.len();
        if let Some(value) = record.value {
            id_headers[1] = V::write(&self.value, record.topic, value, &mut bytes).await?;
        }
        let (key, value) = bytes.split_at(key_length);
        let (ticket, delivery) = Ticket::issue(self.shared.epoch.load_full());
        let queued = BaseRecord {
            topic: record.topic,
            partition: record.partition,
            key: record.key.map(|_| key),
            payload: record.value.map(|_| value),
            timestamp: record.timestamp,
            headers: self.headers(&record.headers, &id_headers),
            delivery_opaque: ticket,
        };
        if let Err((_, refused)) = self.shared.raw.send(queued) {
            Box::pin(self.wait_for_room(refused)).await?;
        }
        if bytes.capacity() <= LARGEST_SPARE_BUFFER {
            bytes.clear();
            SPARE_BUFFER.set(bytes);
        }
        Ok(delivery)
    }

    /// Readers trust an id header over the prefix, so one copied from a consumed record must not go out with new bytes.
    fn headers(&self, given: &[(&str, Option<&[u8]>)], ids: &[Option<IdHeader>; 2]) -> Option<OwnedHeaders> {
        let rewritten = [K::side(&self.key), V::side(&self.value)];
        let is_stale = |name: &str| rewritten.iter().flatten().any(|side| side.header_name() == name);
        let kept = given.iter().copied().filter(|(name, _)| !is_stale(name));
        let all = kept.chain(ids.iter().flatten().map(|id| (id.name, Some(id.value.as_slice()))));
        all.fold(None, |headers, (key, value)| {
            Some(headers.unwrap_or_default().insert(rdkafka::message::Header { key, value }))
        })
    }

    async fn wait_for_room(&self, mut record: BaseRecord<'_, [u8], [u8], Arc<Ticket>>) -> Result<()> {
        let started = Instant::now();
        while let Err((cause, refused)) = self.shared.raw.send(record) {
            if cause.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull)
                || started.elapsed() >= self.shared.max_block
            {
                return Err(kafka_error(cause).context(format_args!("topic {:?}", refused.topic)));
            }
            record = refused;
            runtime::sleep(POLL_PAUSE).await;
        }
        Ok(())
    }

    /// Waits until every record queued before this call is delivered or has failed, which `delivery.timeout.ms` bounds.
    ///
    /// # Errors
    /// A `Kafka` error if any record failed whose [`Delivery`] was dropped. Each failure is reported once.
    pub async fn flush(&self) -> Result<()> {
        let earlier = {
            let next = Arc::new(Epoch::default());
            let ended = self.shared.epoch.swap(Arc::clone(&next));
            ended.next.get_or_init(|| next);
            Arc::downgrade(&ended)
        };
        while earlier.strong_count() > 0 {
            // This only prods librdkafka to stop lingering. Its own wait would block, in steps of 100 ms.
            let _ = self.shared.raw.flush(Duration::ZERO);
            runtime::sleep(POLL_PAUSE).await;
        }
        self.shared.raw.context().take_unseen_failures()
    }
}

impl<C: ClientContext + 'static> Drop for Shared<C> {
    // rdkafka would discard what is still queued.
    fn drop(&mut self) {
        if let Err(error) = self.raw.flush(FLUSH_ON_DROP) {
            tracing::error!(%error, records = self.raw.in_flight_count(), "a producer was dropped with undelivered records");
        }
    }
}

impl<K: WriteFormat, V: WriteFormat, C: ClientContext + 'static> Clone for Producer<K, V, C> {
    fn clone(&self) -> Self {
        Self { key: self.key.clone(), value: self.value.clone(), shared: Arc::clone(&self.shared) }
    }
}

impl<K: WriteFormat, V: WriteFormat, C: ClientContext + 'static> fmt::Debug for Producer<K, V, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").field("in_flight", &self.shared.raw.in_flight_count()).finish_non_exhaustive()
    }
}
