use schemawire_registry_core::Properties;
use schemawire_serde_kafka::{client_config, consumer_config, producer_config};

const PLAIN: &str =
    r#"org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password="hunter2 ";"#;

fn with(entries: &[(&str, &str)]) -> Properties {
    [("bootstrap.servers", "127.0.0.1:1"), ("group.id", "g")].iter().chain(entries).copied().collect()
}

#[test]
fn a_producer_gets_javas_defaults_unless_a_setting_rules_them_out() {
    let config = producer_config(&with(&[])).unwrap();
    assert_eq!((config.get("partitioner"), config.get("enable.idempotence")), (Some("murmur2_random"), Some("true")));
    let config = producer_config(&with(&[("acks", "1"), ("partitioner", "random")])).unwrap();
    assert_eq!((config.get("partitioner"), config.get("enable.idempotence")), (Some("random"), None));
}

#[test]
fn javas_keys_are_renamed_and_foreign_ones_left_out() {
    let assignors =
        "org.apache.kafka.clients.consumer.RangeAssignor, org.apache.kafka.clients.consumer.CooperativeStickyAssignor";
    let config = consumer_config(&with(&[
        ("fetch.max.wait.ms", "7"),
        ("buffer.memory", "33554432"),
        ("auto.offset.reset", "none"),
        ("partition.assignment.strategy", assignors),
        ("metric.reporters", "org.example.Reporter"),
        ("schema.registry.url", "http://127.0.0.1:1"),
        ("value.deserializer", "io.confluent.kafka.serializers.KafkaAvroDeserializer"),
        ("accounts.version", "2"),
    ]));
    let expected = [
        ("auto.offset.reset", "error"),
        ("bootstrap.servers", "127.0.0.1:1"),
        ("check.crcs", "true"),
        ("fetch.queue.backoff.ms", "10"),
        ("fetch.wait.max.ms", "7"),
        ("group.id", "g"),
        ("partition.assignment.strategy", "range"),
        ("queue.buffering.max.kbytes", "32768"),
    ];
    assert_eq!(config.unwrap().config_map(), expected.into());
}

#[test]
fn jaas_gives_the_user_and_the_exact_password() {
    let sasl = [("security.protocol", "SASL_PLAINTEXT"), ("sasl.mechanism", "PLAIN"), ("sasl.jaas.config", PLAIN)];
    let config = client_config(&with(&sasl)).unwrap();
    assert_eq!((config.get("sasl.username"), config.get("sasl.password")), (Some("ann"), Some("hunter2 ")));
}

#[test]
fn a_setting_that_cannot_be_honoured_is_an_error_with_the_remedy() {
    let jks = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("store.jks");
    std::fs::write(&jks, [0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 2]).unwrap();
    let sasl = ("security.protocol", "SASL_PLAINTEXT");
    let plain = ("sasl.mechanism", "PLAIN");
    for (entries, remedy) in [
        (&[("sasl.jaas.config", PLAIN)][..], "without security.protocol"),
        (&[sasl, ("sasl.jaas.config", PLAIN)], "set it to PLAIN"),
        (&[sasl, plain, ("sasl.jaas.config", "Krb5LoginModule required keyTab=hunter2;")], "needs the JVM"),
        (&[sasl, plain, ("sasl.client.callback.handler.class", "hunter2")], "cannot be honoured"),
        (&[("security.protocl", "SSL")], "cannot be honoured"),
        (
            &[("security.protocol", "SSL"), ("ssl.truststore.location", jks.to_str().unwrap())],
            "keytool -importkeystore",
        ),
        (&[("partitioner.class", "org.example.ByRegion")], "give each record its partition"),
        (&[("linger.ms", "soon")], "linger.ms"),
    ] {
        let error = client_config(&with(entries)).unwrap_err().to_string();
        assert!(error.contains(remedy) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_slip_in_a_key_that_guards_secrecy_or_delivery_is_an_error() {
    for (typed, meant) in
        [("securty.protocol", "security.protocol"), ("Enable.Auto.Offset.Stor", "enable.auto.offset.store")]
    {
        let error = consumer_config(&with(&[(typed, "x")])).unwrap_err().to_string();
        assert!(error.ends_with(&format!("did you mean {meant:?}?")), "{error}");
    }
}

#[test]
fn a_secret_that_is_parsed_as_a_key_is_named_only_by_its_line() {
    for stray in ["security.hunter2", "hunter2\\u0000"] {
        let error = client_config(&format!("acks=all\n{stray}").parse().unwrap()).unwrap_err().to_string();
        assert!(error.contains("line 2") && !error.contains("hunter2"), "{error}");
    }
}
