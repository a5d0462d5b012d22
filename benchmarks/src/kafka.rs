//! Typed producers and consumers of Avro records on a real broker, beside rdkafka moving the same bytes ready-made.
//!
//! Both sides have the same librdkafka settings. rdkafka gets its cheapest clients, which make no future for a record.

use std::hint::black_box;
use std::time::{Duration, Instant};

use schemawire_registry_core::Properties;
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::{Avro, AvroSchema, AvroSerializer};
use schemawire_serde_kafka::rdkafka::consumer::{BaseConsumer, Consumer as _};
use schemawire_serde_kafka::rdkafka::error::RDKafkaErrorCode;
use schemawire_serde_kafka::rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer as _, ThreadedProducer};
use schemawire_serde_kafka::rdkafka::{Message, Offset, TopicPartitionList};
use schemawire_serde_kafka::{Consumer, Long, Producer, consumer_config, producer_config};
use tokio::runtime::Runtime;

use crate::broker::{Broker, fresh_name};
use crate::records::{Change, Order, Payment, Record};
use crate::report::{Figure, Report, Target};
use crate::{Result, agree};

const ROUNDS: usize = 5;
/// The records that one contender moves in one round.
const COUNT: usize = 150_000;
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(1);

/// A topic of one partition, and the records that fill it in turn.
struct Case<'b, R> {
    runtime: &'b Runtime,
    properties: &'b Properties,
    topic: &'b str,
    values: Vec<R>,
    frames: Vec<Vec<u8>>,
}

impl<R: Record + AvroSchema> Case<'_, R> {
    /// Records a second, ours and rdkafka's: produced, then consumed.
    fn measure(runtime: &Runtime, broker: &Broker, registry: &TestRegistry) -> Result<[[f64; 2]; 2]> {
        let topic = broker.topic(R::NAME, 1, &[])?;
        let properties =
            Properties::from([("bootstrap.servers", broker.address()), ("schema.registry.url", registry.url())]);
        let (values, serializer) = (R::samples(), AvroSerializer::<R>::new(&registry.client())?.blocking());
        let frames = values.iter().map(|value| serializer.serialize(topic.name(), value)).collect::<Result<_, _>>()?;
        let case = Case { runtime, properties: &properties, topic: topic.name(), values, frames };
        let produced = case.produce()?;
        Ok([produced, best_rates(|| case.consume(), || case.consume_bytes())?])
    }

    fn produce(&self) -> Result<[f64; 2]> {
        let typed = Producer::<Long, Avro<R>>::from_properties(self.properties)?;
        let bare: ThreadedProducer<DefaultProducerContext> = producer_config(self.properties)?.create()?;
        let ours = async || -> Result<_> {
            let start = Instant::now();
            for (key, value) in (0..).zip(self.values.iter().cycle().take(COUNT)) {
                typed.send(self.topic, &key, value).await?;
            }
            typed.flush().await?;
            Ok(start.elapsed())
        };
        let theirs = || {
            let start = Instant::now();
            for (key, frame) in (0_i64..).zip(self.frames.iter().cycle().take(COUNT)) {
                while let Err((error, _)) = bare.send(BaseRecord::to(self.topic).key(&key.to_be_bytes()).payload(frame))
                {
                    if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
                        return Err(error.into());
                    }
                    std::thread::sleep(PAUSE);
                }
            }
            // Its own wait goes in steps of 100 ms.
            while bare.flush(Duration::ZERO).is_err() {
                std::thread::sleep(PAUSE);
            }
            Ok(start.elapsed())
        };
        let rates = best_rates(|| self.runtime.block_on(ours()), theirs)?;
        let (_, end) = bare.client().fetch_watermarks(self.topic, 0, PATIENCE)?;
        agree("the count of records delivered", usize::try_from(end)? == 2 * ROUNDS * COUNT)?;
        Ok(rates)
    }

    /// The settings of a new consumer, and the place where the rounds of one producer begin.
    fn reading(&self, offset: usize) -> Result<(Properties, TopicPartitionList)> {
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_offset(self.topic, 0, Offset::Offset(offset.try_into()?))?;
        Ok((self.properties.clone().with("group.id", fresh_name("benchmark")), partitions))
    }

    /// Reads what rdkafka wrote. The first records, which wait for connections, are compared and not timed.
    fn consume(&self) -> Result<Duration> {
        let (properties, partitions) = self.reading(COUNT)?;
        let mut consumer = Consumer::<Long, Avro<R>>::from_properties(&properties)?;
        consumer.raw().assign(&partitions)?;
        let read = async {
            for (key, value) in (0..).zip(&self.values) {
                let record = consumer.recv().await?;
                agree("Schemawire", record.key == Some(key) && record.value.as_ref() == Some(value))?;
            }
            let start = Instant::now();
            for _ in 0..COUNT {
                black_box(&consumer.recv().await?);
            }
            Ok(start.elapsed())
        };
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, read).await? })
    }

    /// The same for what we wrote.
    fn consume_bytes(&self) -> Result<Duration> {
        let (properties, partitions) = self.reading(0)?;
        let consumer: BaseConsumer = consumer_config(&properties)?.create()?;
        consumer.assign(&partitions)?;
        let next = || -> Result<_> { Ok(consumer.poll(PATIENCE).ok_or("no record came")??) };
        for (key, frame) in (0_i64..).zip(&self.frames) {
            let message = next()?;
            agree("rdkafka", message.key() == Some(&key.to_be_bytes()[..]) && message.payload() == Some(&frame[..]))?;
        }
        let start = Instant::now();
        for _ in 0..COUNT {
            black_box(next()?.payload());
        }
        Ok(start.elapsed())
    }
}

/// The contenders take turns, and each is judged by its best round.
fn best_rates(
    mut ours: impl FnMut() -> Result<Duration>,
    mut theirs: impl FnMut() -> Result<Duration>,
) -> Result<[f64; 2]> {
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        best = [best[0].min(ours()?), best[1].min(theirs()?)];
    }
    Ok(best.map(|time| COUNT as f64 / time.as_secs_f64()))
}

pub fn run(report: &mut Report) -> Result<()> {
    let (broker, registry) = (&Broker::start()?, &TestRegistry::start());
    let runtime = &tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let all = [
        (<Payment>::NAME, Case::<Payment>::measure(runtime, broker, registry)?),
        (<Order>::NAME, Case::<Order>::measure(runtime, broker, registry)?),
        (<Change>::NAME, Case::<Change>::measure(runtime, broker, registry)?),
    ];
    for (side, verb) in ["produce", "consume"].into_iter().enumerate() {
        for (name, rates) in &all {
            let [ours, peer] = rates[side].map(Figure::PerSecond);
            report.compare(
                &format!("{verb}, typed / rdkafka with ready-made bytes: {name}"),
                ours,
                peer,
                Target::Times(0.9),
            );
        }
    }
    Ok(())
}
