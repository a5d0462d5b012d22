//! Connect-style pipelines on a real broker.

use std::future::pending;
use std::time::Duration;

use schemawire::kafka::connect::{Converter, Data, Message, Pipeline, Summary, Type, Value};
use schemawire::kafka::rdkafka::consumer::Consumer as _;
use schemawire::kafka::rdkafka::{Offset, Timestamp, TopicPartitionList};
use schemawire::kafka::{ByteArray, Consumer, Producer, RawRecord, Record, RecvError};
use schemawire::model::{SchemaRequest, SchemaType};
use schemawire::{Error, ErrorKind, Properties, Result, Side};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::gateway::{Action, Gateway};
use crate::orders::{Order, register, request};
use crate::support::{client_properties, create_topic, eventually, fresh_name, in_time};

/// Avro orders with string keys on their way to JSON.
struct Job {
    gateway: Gateway,
    input: String,
    output: String,
    dead: String,
    source: Properties,
    sink: Properties,
}

struct Running {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<Summary>>,
}

impl Running {
    /// How many records were written, filtered, dead-lettered and skipped.
    async fn stop(self) -> [u64; 4] {
        drop(self.stop);
        let summary = in_time(self.task).await.unwrap().unwrap();
        [summary.written, summary.filtered, summary.dead_lettered, summary.skipped]
    }
}

fn order(id: u8) -> Vec<u8> {
    vec![0, 0, 0, 0, 1, id * 2]
}

fn pass(message: Message) -> Result<Option<Message>> {
    Ok(Some(message))
}

fn bodies(records: &[RawRecord]) -> Vec<&str> {
    records.iter().map(|record| str::from_utf8(&record.value.as_ref().unwrap()[5..]).unwrap()).collect()
}

fn context<'a>(record: &'a RawRecord, name: &str) -> &'a str {
    str::from_utf8(record.header(&format!("__connect.errors.{name}")).unwrap()).unwrap()
}

impl Job {
    async fn new() -> Self {
        let gateway = Gateway::start().await;
        let (input, output) = (create_topic("in", 1, &[]).await, create_topic("out", 1, &[]).await);
        register(&gateway.client(), &format!("{input}-value"), request::<Order>()).await;
        let mut shared =
            client_properties(&gateway.url()).with("key.converter", "StringConverter").with("max.retries", "0");
        shared.remove("group.id");
        shared.remove("auto.offset.reset");
        let dead = fresh_name("dead");
        let source = (shared.clone().with("name", fresh_name("job")).with("topics", &input))
            .with("value.converter", "io.confluent.connect.avro.AvroConverter")
            .with("errors.tolerance", "all")
            .with("errors.deadletterqueue.topic.name", &dead);
        let sink =
            shared.with("topic", &output).with("value.converter", "io.confluent.connect.json.JsonSchemaConverter");
        Self { gateway, input, output, dead, source, sink }
    }

    fn producer(&self) -> Producer<ByteArray, ByteArray> {
        Producer::from_properties(&client_properties("")).unwrap()
    }

    async fn feed(&self, values: impl IntoIterator<Item = Vec<u8>>) {
        let producer = self.producer();
        for value in values {
            producer.send_record(Record::to(&self.input).value(&value[..])).await.unwrap();
        }
        producer.flush().await.unwrap();
    }

    fn start(&self, transform: impl FnMut(Message) -> Result<Option<Message>> + Send + 'static) -> Running {
        let (stop, stopped) = oneshot::channel();
        let run = Pipeline::new(&self.source, &self.sink).unwrap().run(transform, async { drop(stopped.await) });
        Running { stop, task: tokio::spawn(run) }
    }

    async fn failure(&self) -> Error {
        in_time(Pipeline::new(&self.source, &self.sink).unwrap().run(pass, pending())).await.unwrap_err()
    }

    async fn take(&self, topic: &str, count: usize) -> Vec<RawRecord> {
        let mut consumer = Consumer::<ByteArray, ByteArray>::from_properties(&client_properties("")).unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_offset(topic, 0, Offset::Beginning).unwrap();
        consumer.raw().assign(&partitions).unwrap();
        let mut records = Vec::new();
        while records.len() < count {
            match in_time(consumer.recv()).await {
                Err(RecvError::Kafka(_)) => {}
                received => records.push(received.unwrap()),
            }
        }
        records
    }

    /// Where the pipeline's next run would start.
    fn committed(&self) -> Offset {
        let group = format!("connect-{}", self.source.get("name").unwrap());
        let properties = client_properties("").with("group.id", group);
        let consumer = Consumer::<ByteArray, ByteArray>::from_properties(&properties).unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition(&self.input, 0);
        consumer.raw().committed_offsets(partitions, Duration::from_secs(30)).unwrap().elements()[0].offset()
    }

    /// Fails every request with this method.
    fn outage(&self, method: &'static str, status: u16) {
        self.gateway.script(
            move |seen| if seen.line.starts_with(method) { Action::text(status, "down") } else { Action::Pass },
        );
        self.gateway.take_seen();
    }

    async fn wait_for_attempts(&self, method: &str) {
        let mut attempts = 0;
        eventually(async || {
            attempts += self.gateway.take_lines().iter().filter(|line| line.starts_with(method)).count();
            attempts >= 3
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn keys_headers_times_and_tombstones_cross_and_stale_id_headers_do_not() {
    let (job, now) = (Job::new().await, 1_700_000_000_000);
    let (producer, keyed) = (job.producer(), || Record::to(&job.input).key(&b"ann"[..]));
    let by_header = keyed().value(&[14][..]).header("trace", "t1").header("__value_schema_id", &[0, 0, 0, 0, 1]);
    producer.send_record(by_header.timestamp(now)).await.unwrap();
    producer.send_record(keyed().value(&order(0)[..])).await.unwrap();
    producer.send_record(keyed()).await.unwrap();
    producer.flush().await.unwrap();

    let is_order_zero =
        |message: &Message| message.value.as_ref().is_some_and(|data| data.value.get("id") == Some(&0.into()));
    let running = job.start(move |message| Ok((!is_order_zero(&message)).then_some(message)));
    let records = job.take(&job.output, 2).await;
    assert_eq!(running.stop().await, [2, 1, 0, 0]);
    assert_eq!(bodies(&records[..1]), [r#"{"id":7}"#]);
    assert_eq!(records[0].headers.iter().map(|header| &header.name).collect::<Vec<_>>(), ["trace"]);
    assert_eq!(records[0].timestamp, Timestamp::CreateTime(now));
    assert_eq!((records[1].key.as_deref(), &records[1].value), (Some(&b"ann"[..]), &None));
    assert_eq!(job.committed(), Offset::Offset(3));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn bad_records_go_to_the_dead_letter_topic_whole_and_with_their_cause() {
    let job = Job::new().await;
    let bad = [b"not framed".to_vec(), vec![0, 0, 0, 0, 99, 2], vec![0, 0, 0, 0, 1, 0x80], order(13), order(14)];
    job.feed([order(1)].into_iter().chain(bad.clone())).await;
    let bad_key = Record::to(&job.input).key(&[0xFF][..]).header("trace", "t1");
    job.producer().send_record(bad_key).await.unwrap().await.unwrap();
    job.feed([order(2)]).await;

    let running = job.start(|mut message| {
        let id = message.value.as_mut().unwrap().value.get_mut("id").unwrap();
        match id.as_i64() {
            Some(13) => return Err(Error::data("unlucky")),
            Some(14) => *id = "fourteen".into(),
            _ => {}
        }
        Ok(Some(message))
    });
    assert_eq!(bodies(&job.take(&job.output, 2).await), [r#"{"id":1}"#, r#"{"id":2}"#]);
    assert_eq!(running.stop().await, [2, 0, 6, 0]);

    let letters = job.take(&job.dead, 6).await;
    assert_eq!(letters.iter().filter_map(|letter| letter.value.clone()).collect::<Vec<_>>(), bad);
    let column = |name| letters.iter().map(|letter| context(letter, name)).collect::<Vec<_>>();
    assert_eq!(column("offset"), ["1", "2", "3", "4", "5", "6"]);
    assert_eq!(column("stage")[2..], ["VALUE_CONVERTER", "TRANSFORMATION", "VALUE_CONVERTER", "KEY_CONVERTER"]);
    assert_eq!(column("exception.message")[3..5], ["unlucky", "$.id: expected int64, found a string"]);
    assert_eq!(column("exception.class.name")[1], "schemawire::ErrorKind::UnknownSchema");
    assert_eq!([column("topic")[0], column("partition")[0]], [&job.input, "0"]);
    assert_eq!(column("class.name")[0], "io.confluent.connect.avro.AvroConverter");
    assert_eq!((letters[5].key.as_deref(), letters[5].header("trace")), (Some(&[0xFF][..]), Some(&b"t1"[..])));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn by_default_a_bad_record_stops_the_pipeline_just_before_it() {
    let mut job = Job::new().await;
    job.feed([order(1), b"bad".to_vec(), order(2)]).await;
    job.source.remove("errors.tolerance");
    job.source.remove("errors.deadletterqueue.topic.name");
    let error = job.failure().await;
    assert!(error.is_bad_record() && error.to_string().contains("partition 0, offset 1"), "{error}");
    assert_eq!(job.committed(), Offset::Offset(1));

    job.source.set("errors.tolerance", "all");
    let running = job.start(pass);
    assert_eq!(bodies(&job.take(&job.output, 2).await), [r#"{"id":1}"#, r#"{"id":2}"#]);
    assert_eq!(running.stop().await, [1, 0, 0, 1]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn an_outage_is_waited_out_when_reading_and_writing_and_stopping_in_it_commits_nothing() {
    let job = Job::new().await;
    job.feed([order(1), order(2)]).await;
    job.outage("GET", 404);
    let running = job.start(pass);
    job.wait_for_attempts("GET").await;
    assert_eq!(running.stop().await, [0; 4]);
    assert_eq!(job.committed(), Offset::Invalid);

    job.outage("GET", 503);
    let running = job.start(pass);
    job.wait_for_attempts("GET").await;
    job.outage("POST", 401);
    job.wait_for_attempts("POST").await;
    job.gateway.recover();
    assert_eq!(bodies(&job.take(&job.output, 2).await), [r#"{"id":1}"#, r#"{"id":2}"#]);
    assert_eq!(running.stop().await, [2, 0, 0, 0]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn a_long_outage_or_a_refused_schema_stops_it_and_makes_no_dead_letter() {
    let mut job = Job::new().await;
    job.feed([order(1)]).await;
    job.source.set("errors.retry.timeout", "200");
    job.outage("GET", 503);
    assert!(job.failure().await.is_outage());

    job.gateway.recover();
    let strings = SchemaRequest::new(SchemaType::Json, r#"{"type":"string"}"#);
    register(&job.gateway.client(), &format!("{}-value", job.output), strings).await;
    assert_eq!(job.failure().await.kind(), ErrorKind::Rejected);
    assert_eq!(job.committed(), Offset::Invalid);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn nothing_is_committed_past_a_record_that_the_broker_refuses() {
    let job = Job::new().await;
    job.feed([order(1), order(2), order(3)]).await;
    let tiny = create_topic("tiny", 1, &[("max.message.bytes", "200")]).await;
    let misroute = move |mut message: Message| {
        if message.source.offset == 1 {
            (message.topic, message.key) = (tiny.clone(), Some(Data::new(Type::String, "k".repeat(500))));
        }
        Ok(Some(message))
    };
    let run = Pipeline::new(&job.source, &job.sink).unwrap().run(misroute, pending());
    let error = in_time(run).await.unwrap_err();
    assert!(error.to_string().contains("offset 1 was not delivered"), "{error}");
    assert_eq!(job.committed(), Offset::Offset(1));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Kafka: run scripts/test"]
async fn a_crash_with_records_in_flight_loses_none() {
    const RECORDS: usize = 2_000;
    let mut job = Job::new().await;
    job.feed((0..RECORDS).map(|_| order(1))).await;
    job.source.set("consumer.override.auto.commit.interval.ms", "10");
    let numbered = |mut message: Message| {
        message.key = Some(Data::new(Type::String, message.source.offset.to_string()));
        Ok(Some(message))
    };
    let first = job.start(move |message| {
        assert!(message.source.offset < 1_200, "a staged crash");
        numbered(message)
    });
    assert!(in_time(first.task).await.unwrap_err().is_panic());
    let resumes_at = job.committed().to_raw().unwrap().max(0) as usize;
    assert!(resumes_at <= 1_200);

    let second = job.start(numbered);
    let records = job.take(&job.output, 1_200 + RECORDS - resumes_at).await;
    second.stop().await;
    let keys = records.iter().map(|record| str::from_utf8(record.key.as_ref().unwrap()).unwrap().parse().unwrap());
    assert_eq!(keys.collect::<Vec<usize>>(), (0..1_200).chain(resumes_at..RECORDS).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_known_schema_is_shared_and_needs_no_request() {
    let gateway = Gateway::start().await;
    for class in ["AvroConverter", "JsonSchemaConverter", "ProtobufConverter"] {
        let properties = Properties::from([("value.converter", class), ("schema.registry.url", &gateway.url())]);
        let converter = Converter::from_properties(&properties, Side::Value).unwrap();
        let there_and_back = async |data: Data| {
            let frame = converter.to_bytes(class, Some(&data)).await.unwrap().payload;
            converter.to_data(class, frame.as_deref(), &[]).await.unwrap().unwrap()
        };
        let first = there_and_back(there_and_back(Data::new(Type::Int64, 7)).await).await;
        gateway.take_seen();
        let later = there_and_back(Data { value: Value::Integer(8), ..first.clone() }).await;
        assert_eq!((later.value, gateway.take_lines()), (8.into(), Vec::new()));
        assert!(
            std::ptr::eq(later.schema.annotations(), first.schema.annotations()),
            "{class} mapped the schema again"
        );
    }
}

#[test]
fn settings_that_would_lose_or_loop_records_are_refused() {
    let shared = [("key.converter", "StringConverter"), ("value.converter", "StringConverter")];
    let (source, sink) = (Properties::from(shared).with("topics", "a, b"), Properties::from(shared).with("topic", "c"));
    for (source, sink, words) in [
        (source.clone().with("errors.deadletterqueue.topic", "d"), sink.clone(), "errors.deadletterqueue.topic"),
        (source.clone().with("transforms", "mask"), sink.clone(), "transforms"),
        (source.clone(), sink.clone().with("errors.tolerance", "all"), "belongs in the source's"),
        (source.clone(), sink.clone().with("topic", "b"), "would read what it writes"),
        (source, Properties::from(shared), "topic is required"),
    ] {
        let error = Pipeline::new(&source, &sink).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error:?}");
    }
}
