//! The typed consumer.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::Stream;
use rdkafka::Message;
use rdkafka::consumer::{Consumer as _, ConsumerContext, DefaultConsumerContext, StreamConsumer};
use rdkafka::message::{BorrowedMessage, Headers};
use schemawire_registry_core::{Error, Properties, Result, Side, runtime};
use tokio::task::JoinSet;

use crate::formats::check_side;
use crate::offsets::Run;
use crate::record::last_header;
use crate::{
    Header, Offsets, Position, RawRecord, ReadFormat, ReadFormatFromProperties, Received, consumer_config, kafka_error,
};

const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(2);

/// The rdkafka consumer beneath a [`Consumer`].
pub type RawConsumer<C = DefaultConsumerContext> = StreamConsumer<C, BackgroundRuntime>;

/// Runs rdkafka's housekeeping on the SDK's own thread, so that a consumer needs no tokio runtime around it.
#[derive(Debug)]
pub struct BackgroundRuntime;

impl rdkafka::util::AsyncRuntime for BackgroundRuntime {
    type Delay = Pin<Box<dyn Future<Output = ()> + Send>>;

    fn spawn<T: Future<Output = ()> + Send + 'static>(task: T) {
        runtime::handle().spawn(task);
    }

    fn delay_for(duration: Duration) -> Self::Delay {
        Box::pin(runtime::sleep(duration))
    }
}

/// Why [`Consumer::recv`] gave no record. The consumer can go on after each.
#[derive(Debug, thiserror::Error)]
pub enum RecvError {
    /// Nobody could read this record. The next call moves past it.
    #[error("bad record: {0}")]
    BadRecord(#[source] Box<Unread>),
    /// The record cannot be read for now, as in a registry outage. The next call pauses, then tries it again.
    #[error("held back: {0}")]
    HeldBack(#[source] Box<Unread>),
    /// The Kafka client reported an error, from which it usually recovers unaided.
    #[error(transparent)]
    Kafka(Error),
}

/// A record that was not read, and why.
#[derive(thiserror::Error)]
#[error("the {side} at {}: {cause}", record.position)]
#[non_exhaustive]
pub struct Unread {
    /// Its position, bytes and headers.
    pub record: RawRecord,
    /// The side that failed.
    pub side: Side,
    /// The deserializer's error.
    #[source]
    pub cause: Error,
}

// The bytes stay out of panics and logs: they can be large, and private.
impl fmt::Debug for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

type Parts<K, V> = Result<(Option<<K as ReadFormat>::Output>, Option<<V as ReadFormat>::Output>), (Side, Error)>;

/// Receives records whose keys have the format `K` and whose values have the format `V`, at least once.
///
/// A record counts as done, and its offset is stored for the next commit, when the program acknowledges it or asks for
/// the next. With `enable.auto.offset.store=false` only acknowledging does, which suits work on several records at once.
pub struct Consumer<K: ReadFormat, V: ReadFormat, C: ConsumerContext + 'static = DefaultConsumerContext> {
    key: K::Deserializer,
    value: V::Deserializer,
    /// Dropped before `offsets`, because librdkafka does not close while a list holds one of its partitions.
    run: Run,
    offsets: Offsets<C>,
    acknowledges_on_recv: bool,
    /// The partition and offset of the record that the program has now, which is of `last_topic`.
    lent: Option<(i32, i64)>,
    held: Option<Held<K, V>>,
    last_topic: Arc<str>,
}

/// A record that Kafka has given us and the program has not yet had.
struct Held<K: ReadFormat, V: ReadFormat> {
    record: Arc<RawRecord>,
    /// At most one task. It outlives a cancelled `recv`, or a program that polls with short timeouts would never finish.
    attempt: JoinSet<Parts<K, V>>,
    pause: Duration,
}

impl<K: ReadFormat, V: ReadFormat> Consumer<K, V> {
    /// A consumer whose Kafka client, registry client and deserializers are all configured by `properties`.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties) -> Result<Self>
    where
        K: ReadFormatFromProperties,
        V: ReadFormatFromProperties,
    {
        Self::from_properties_with_context(properties, DefaultConsumerContext)
    }

    /// A consumer with deserializers that the program has built. Only Kafka's keys in `properties` count.
    pub fn new(properties: &Properties, key: K::Deserializer, value: V::Deserializer) -> Result<Self> {
        Self::with_context(properties, key, value, DefaultConsumerContext)
    }
}

impl<K: ReadFormat, V: ReadFormat, C: ConsumerContext + 'static> Consumer<K, V, C> {
    /// [`from_properties`](Consumer::from_properties) with a context for rebalances, logs, statistics and OAuth tokens.
    pub fn from_properties_with_context(properties: &Properties, context: C) -> Result<Self>
    where
        K: ReadFormatFromProperties,
        V: ReadFormatFromProperties,
    {
        Self::with_context(
            properties,
            K::deserializer(properties, Side::Key)?,
            V::deserializer(properties, Side::Value)?,
            context,
        )
    }

    /// [`new`](Consumer::new) with a context for rebalances, logs, statistics and OAuth tokens.
    pub fn with_context(
        properties: &Properties,
        key: K::Deserializer,
        value: V::Deserializer,
        context: C,
    ) -> Result<Self> {
        check_side(K::side(&key), Side::Key)?;
        check_side(V::side(&value), Side::Value)?;
        let acknowledges_on_recv = properties.flag("enable.auto.offset.store")?.unwrap_or(true);
        // librdkafka would store each offset as it hands the record over, before anyone has read it.
        let mut config = consumer_config(properties)?;
        let raw = config.set("enable.auto.offset.store", "false").create_with_context(context).map_err(kafka_error)?;
        let offsets = Offsets(Arc::new(raw));
        Ok(Self {
            key,
            value,
            run: Run::default(),
            offsets,
            acknowledges_on_recv,
            lent: None,
            held: None,
            last_topic: "".into(),
        })
    }

    /// Joins the group for these topics, in place of any earlier ones.
    pub fn subscribe(&self, topics: &[&str]) -> Result<()> {
        self.raw().subscribe(topics).map_err(kafka_error)
    }

    /// The rdkafka consumer, for assignment, seeking and transactions. Records must come only through this type.
    pub fn raw(&self) -> &RawConsumer<C> {
        &self.offsets.0
    }

    /// A handle for acknowledging and committing while a stream or another task has the consumer.
    pub fn offsets(&self) -> Offsets<C> {
        self.offsets.clone()
    }

    /// Marks a record, and so all before it in its partition, as done. See [`Offsets::acknowledge`].
    pub fn acknowledge(&self, position: &Position) -> Result<()> {
        self.offsets.acknowledge(position)
    }

    /// Commits what is done, and waits for the broker. See [`Offsets::commit`].
    pub async fn commit(&self) -> Result<()> {
        self.offsets.commit().await
    }

    /// Gives up on the record that is held back, and returns it. It then counts as received.
    pub fn skip_held(&mut self) -> Option<RawRecord> {
        let record = Arc::unwrap_or_clone(self.held.take()?.record);
        self.lend(&record.position);
        Some(record)
    }

    /// Waits for the next record. Cancelling it loses none.
    ///
    /// # Errors
    /// See [`RecvError`].
    pub async fn recv(&mut self) -> Result<Received<K::Output, V::Output>, RecvError> {
        if let Some((partition, offset)) = self.lent.take() {
            self.run.acknowledge(&self.offsets, &self.last_topic, partition, offset).map_err(RecvError::Kafka)?;
        }
        if self.held.is_none() {
            let message = self.offsets.0.recv().await.map_err(|cause| RecvError::Kafka(kafka_error(cause)))?;
            let topic = message.topic();
            if *self.last_topic != *topic {
                self.last_topic = topic.into();
            }
            let position = Position {
                topic: Arc::clone(&self.last_topic),
                partition: message.partition(),
                offset: message.offset(),
            };
            let (headers, timestamp) = (copy_headers(&message), message.timestamp());
            // Any failure takes the slow path too, so that it is judged in one place.
            if let Some(key) = read_now::<K>(&self.key, topic, message.key(), &headers, Side::Key)
                && let Some(value) = read_now::<V>(&self.value, topic, message.payload(), &headers, Side::Value)
            {
                self.lent = self.acknowledges_on_recv.then_some((position.partition, position.offset));
                return Ok(Received { key, value, headers, timestamp, position });
            }
            let (key, value) = (message.key().map(<[u8]>::to_vec), message.payload().map(<[u8]>::to_vec));
            let record = Arc::new(Received { key, value, headers, timestamp, position });
            self.held = Some(Held { record, attempt: JoinSet::new(), pause: Duration::ZERO });
        }
        Box::pin(self.read_held()).await
    }

    /// The records as a stream, which never ends. Asking it for the next item is asking [`recv`](Self::recv).
    pub fn stream(
        &mut self,
    ) -> impl Stream<Item = Result<Received<K::Output, V::Output>, RecvError>> + Send + Unpin + '_ {
        Box::pin(futures_util::stream::unfold(self, |consumer| async move { Some((consumer.recv().await, consumer)) }))
    }

    async fn read_held(&mut self) -> Result<Received<K::Output, V::Output>, RecvError> {
        let held = self.held.as_mut().expect("recv holds a record before it comes here");
        if held.attempt.is_empty() {
            let attempt =
                read_after::<K, V>(held.pause, self.key.clone(), self.value.clone(), Arc::clone(&held.record));
            held.attempt.spawn_on(attempt, runtime::handle());
        }
        let outcome = runtime::join(&mut held.attempt).await;
        let record = RawRecord::clone(&held.record);
        let outcome = match outcome {
            Err((side, cause)) if !cause.is_bad_record() => {
                held.pause = (held.pause * 2).clamp(FIRST_RETRY_PAUSE, LONGEST_RETRY_PAUSE);
                return Err(RecvError::HeldBack(Box::new(Unread { record, side, cause })));
            }
            settled => settled,
        };
        self.held = None;
        self.lend(&record.position);
        match outcome {
            Ok((key, value)) => Ok(Received {
                key,
                value,
                headers: record.headers,
                timestamp: record.timestamp,
                position: record.position,
            }),
            Err((side, cause)) => Err(RecvError::BadRecord(Box::new(Unread { record, side, cause }))),
        }
    }

    fn lend(&mut self, position: &Position) {
        self.lent = self.acknowledges_on_recv.then_some((position.partition, position.offset));
    }
}

/// `None` unless the side is null or reads at once.
#[inline]
fn read_now<F: ReadFormat>(
    deserializer: &F::Deserializer,
    topic: &str,
    payload: Option<&[u8]>,
    headers: &[Header],
    side: Side,
) -> Option<Option<F::Output>> {
    let Some(payload) = payload else { return Some(None) };
    F::read_now(deserializer, topic, payload, last_header(headers, side.header_name()))?.ok().map(Some)
}

async fn read_after<K: ReadFormat, V: ReadFormat>(
    pause: Duration,
    key: K::Deserializer,
    value: V::Deserializer,
    record: Arc<RawRecord>,
) -> Parts<K, V> {
    if !pause.is_zero() {
        runtime::sleep(pause).await;
    }
    let key = read_side::<K>(&key, &record, record.key.as_deref(), Side::Key).await?;
    Ok((key, read_side::<V>(&value, &record, record.value.as_deref(), Side::Value).await?))
}

async fn read_side<F: ReadFormat>(
    deserializer: &F::Deserializer,
    record: &RawRecord,
    payload: Option<&[u8]>,
    side: Side,
) -> Result<Option<F::Output>, (Side, Error)> {
    let Some(payload) = payload else { return Ok(None) };
    let read = F::read(deserializer, &record.position.topic, payload, record.header(side.header_name()));
    read.await.map(Some).map_err(|cause| (side, cause))
}

fn copy_headers(message: &BorrowedMessage<'_>) -> Vec<Header> {
    let Some(headers) = message.headers() else { return Vec::new() };
    // rdkafka panics on a name that is not UTF-8, which the protocol forbids but brokers let through. One such header
    // must not stop every consumer of the topic.
    let get = |index| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| headers.try_get(index))).ok().flatten();
    let copy = |header: rdkafka::message::Header<'_, &[u8]>| Header {
        name: header.key.to_owned(),
        value: header.value.map(<[u8]>::to_vec),
    };
    (0..headers.count()).filter_map(get).map(copy).collect()
}

impl<K: ReadFormat, V: ReadFormat, C: ConsumerContext + 'static> fmt::Debug for Consumer<K, V, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held = self.held.as_ref().map(|held| &held.record.position);
        f.debug_struct("Consumer").field("held", &held).finish_non_exhaustive()
    }
}
