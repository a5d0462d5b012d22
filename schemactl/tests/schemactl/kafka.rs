//! `produce` and `consume`.

use std::io::{BufRead, BufReader};

use schemawire_registry_core::blocking::wait;
use schemawire_serde_kafka::{ByteArray, Producer, Record};
use serde_json::{Value, json};
use test_support::{brokers, fresh_name};

use crate::support::{Shell, finish, has, order};

/// A new topic. The commands find its broker in the same variable as we do.
fn create_topic(partitions: i32, config: &[(&str, &str)]) -> String {
    let name = fresh_name("schemactl");
    wait(test_support::create_topic(&brokers(), &name, partitions, config)).unwrap();
    name
}

fn orders(partitions: i32) -> (Shell, String) {
    let (shell, topic) = (Shell::new(), create_topic(partitions, &[]));
    shell.register(&format!("{topic}-value"), "order.avsc", &order(""));
    (shell, topic)
}

fn ids(range: std::ops::Range<u32>) -> String {
    range.map(|id| format!("{{\"id\":{id}}}\n")).collect()
}

#[test]
#[ignore = "needs Kafka"]
fn keys_and_values_go_there_and_back_in_all_three_formats() {
    let formats = [
        ("avsc", "\"long\"", order(""), "9007199254740993", r#"{"id":9223372036854775807}"#),
        ("json", r#"{"type":"number"}"#, r#"{"type":"object"}"#.into(), "1.10", r#"{"id":9223372036854775807}"#),
        (
            "proto",
            "syntax = \"proto3\"; message Key { string name = 1; }",
            "syntax = \"proto3\"; message Order { int64 id = 1; }".into(),
            r#"{"name":"Åsa"}"#,
            r#"{"id":"9223372036854775807"}"#,
        ),
    ];
    for (extension, key_schema, value_schema, key, value) in formats {
        let (shell, topic) = (Shell::new(), create_topic(1, &[]));
        shell.write(&format!("{topic}-key.{extension}"), key_schema);
        shell.write(&format!("{topic}-value.{extension}"), value_schema).run("register .").ok();
        let lines = [(key, value), ("null", value), (key, "null")];
        let lines = lines.map(|(key, value)| format!("{{\"key\":{key},\"value\":{value}}}\n")).concat();
        has(&shell.pipe(&format!("produce {topic} --keys"), &lines).ok(), &["3 records produced"]);

        let in_headers =
            "key.schema.id.serializer=HeaderSchemaIdSerializer\nvalue.schema.id.serializer=HeaderSchemaIdSerializer";
        shell.write("headers.properties", in_headers);
        shell.pipe(&format!("produce --topic {topic} --keys --config headers.properties"), &lines).ok();
        let consumed = shell.run(&format!("consume {topic} --keys --from-beginning --until-end"));
        assert!(!consumed.err.contains("PartitionEOF"), "{}", consumed.err);
        assert_eq!(consumed.ok(), lines.repeat(2));
    }
}

#[test]
#[ignore = "needs Kafka"]
fn plain_keys_have_the_bytes_of_javas_serializers() {
    let (shell, topic) = orders(1);
    let keys = [
        ("--keys", r#""é""#, "c3a9"),
        ("--key-format long", "-2", "fffffffffffffffe"),
        ("--key-format int", "7", "00000007"),
        ("--key-format hex", r#""00ff""#, "00ff"),
    ];
    for (offset, (option, key, bytes)) in keys.into_iter().enumerate() {
        let line = |key| format!("{{\"key\":{key},\"value\":{{\"id\":1}}}}\n");
        shell.pipe(&format!("produce {topic} {option}"), line(key.to_owned())).ok();
        let consume =
            |option| shell.run(&format!("consume {topic} --partition 0 --offset {offset} --max-messages 1 {option}"));
        assert_eq!(consume(option).ok(), line(key.to_owned()));
        assert_eq!(consume("--key-format hex").ok(), line(format!("\"{bytes}\"")));
    }
    shell.run(&format!("consume {topic} --keys --from-beginning --until-end")).fails(&["offset 1", "--key-format"]);
}

#[test]
#[ignore = "needs Kafka"]
fn what_consume_prints_produce_takes() {
    let (shell, topic) = orders(2);
    let headers = json!([{"name": "a", "value": "é"}, {"name": "a", "hex": "ff"}, {"name": "b"}]);
    let mut record = json!({"key": "k", "value": {"id": 1}, "partition": 1, "headers": headers});
    record["timestamp"] = json!(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() * 1000);
    shell.pipe(&format!("produce {topic} --keys"), record.to_string()).ok();
    let consume = || shell.run(&format!("consume {topic} --metadata --from-beginning --until-end")).ok();
    shell.pipe(&format!("produce {topic} --keys"), consume()).ok();
    let found: Vec<Value> = consume().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let expected = [0, 1].map(|offset| {
        record["offset"] = json!(offset);
        record.clone()
    });
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs Kafka"]
fn bad_lines_and_bad_records_are_named_and_the_rest_go_on() {
    let (shell, topic) = orders(1);
    let lines = "{\"id\":0}\n{\"id\":\"x\"}\n{\"id\":1}\n";
    has(&shell.pipe(&format!("produce {topic}"), lines).fails(&["line 2: Order.id"]), &["2 records produced"]);
    let slips = "{\"key\":\"k\"}\n{\"id\":1}\n{\"key\":1,\"value\":null}\n";
    let causes = ["line 1: missing field `value`", "line 2: unknown field `id`", "line 3: in the key"];
    shell.pipe(&format!("produce {topic} --keys"), slips).fails(&causes);
    let producer =
        Producer::<ByteArray, ByteArray>::from_properties(&[("bootstrap.servers", brokers())].into()).unwrap();
    wait(wait(producer.send_record(Record::to(&topic).value(&b"plain"[..]))).unwrap()).unwrap();
    shell.pipe(&format!("produce {topic}"), ids(2..3)).ok();

    let consume = |option| shell.run(&format!("consume {topic} --from-beginning --until-end {option}"));
    assert_eq!(consume("").fails(&["partition 0, offset 2", "magic byte", "1 record failed"]), ids(0..3));
    assert_eq!(consume("--fail-fast").fails(&["offset 2", "Stopped there"]), ids(0..2));
    shell.run(&format!("consume {} --until-end", fresh_name("schemactl"))).fails(&["cannot read the topic"]);
    shell.run(&format!("consume {topic} --partition 0 --offset 99")).fails(&["offset"]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_record_that_kafka_refuses_is_named_by_its_line() {
    let (shell, topic) = (Shell::new(), create_topic(1, &[("max.message.bytes", "1000")]));
    shell.register("texts", "text.avsc", "\"string\"");
    // The first is too large for the client, and the second for the topic.
    let lines = format!("\"{}\"\n\"{}\"\n", "x".repeat(2_000_000), "x".repeat(2_000));
    let outcome = shell.pipe(&format!("produce {topic} --subject texts"), lines);
    has(&outcome.fails(&["line 1:", "line 2:", "too large", "2 lines failed"]), &["0 records produced"]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_group_commits_only_what_was_printed() {
    let (mut shell, topic) = orders(1);
    shell.pipe(&format!("produce {topic}"), ids(0..5)).ok();
    let group = fresh_name("schemactl");
    let consume = format!("consume {topic} --group {group} --from-beginning");
    assert_eq!(shell.run(&format!("{consume} --max-messages 2")).ok(), ids(0..2));

    // Neither an application's own settings, nor a closed pipe, nor an outage moves the group.
    shell.write("app.properties", format!("group.id={group}\nenable.auto.commit=true"));
    assert_eq!(
        shell.run(&format!("consume {topic} --config app.properties --from-beginning --until-end")).ok(),
        ids(0..5)
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    finish(shell.command(&consume).stdout(writer), b"").ok();
    shell.url += "/not/a/registry";
    shell.run(&consume).fails(&["offset 2", "Stopped there"]);
    shell.url = shell.registry.url().to_owned();

    assert_eq!(shell.run(&format!("{consume} --until-end")).ok(), ids(2..5));
    assert_eq!(shell.run(&format!("{consume} --until-end")).ok(), "");
}

#[test]
#[ignore = "needs Kafka"]
fn a_running_consumer_prints_each_record_as_it_comes() {
    let (shell, topic) = orders(3);
    assert_eq!(shell.run(&format!("consume {topic} --timeout 200ms")).ok(), "");
    let mut child =
        shell.command(&format!("consume {topic} --from-beginning --max-messages 2 --timeout 2m")).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for id in 0..2 {
        shell.pipe(&format!("produce {topic}"), ids(id..id + 1)).ok();
        assert_eq!(output.next().unwrap().unwrap() + "\n", ids(id..id + 1));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
#[ignore = "needs Kafka"]
fn a_secret_that_is_parsed_as_a_key_is_named_only_by_its_line() {
    let (shell, topic) = orders(1);
    shell.write("client.properties", "sasl.password=\nhunter2\nssl.key.passwordhunter2\nmetric.reporters=a.B");
    for command in [format!("produce {topic}"), format!("consume {topic} --until-end")] {
        let outcome = shell.run(&format!("{command} --config client.properties"));
        has(&outcome.err, &["line 2", "line 3", "metric.reporters"]);
        assert!(!outcome.err.contains("hunter2"), "{}", outcome.err);
    }
}
