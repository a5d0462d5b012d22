//! Java's Kafka settings, translated for librdkafka.

mod security;
mod tuning;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes;
use schemawire_registry_core::{Error, Properties, Result, is_registry_key};

/// Ignoring a misspelling of one of these would cost secrecy or records.
const VITAL_KEYS: [&str; 9] = [
    "security.protocol",
    "sasl.mechanism",
    "sasl.jaas.config",
    "auto.offset.reset",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.idempotence",
    "isolation.level",
    "transactional.id",
];

/// Translates the Kafka keys in `properties`. librdkafka's own keys pass through, and the registry's are left out.
///
/// JAAS, PEM and PKCS#12 settings become librdkafka's. Any other key that it lacks is logged and ignored, as Java does.
///
/// # Errors
/// A `Config` error naming the key, for an invalid value and for a security setting that cannot be honoured.
pub fn client_config(properties: &Properties) -> Result<ClientConfig> {
    let mut keys = properties.without(is_registry_key);
    security::translate(&mut keys)?;
    tuning::translate(&mut keys)?;
    let mut config = ClientConfig::new();
    for (key, value) in keys.iter() {
        if librdkafka_takes(key, value, &keys.printable(key))? {
            config.set(key, value);
        }
    }
    Ok(config)
}

/// [`client_config`] with Java's producer defaults: its partitioner, so that equal keys meet, and idempotence.
///
/// # Errors
/// Those of [`client_config`], and a missing `bootstrap.servers`.
pub fn producer_config(properties: &Properties) -> Result<ClientConfig> {
    let mut config = with_brokers(client_config(properties)?)?;
    set_default(&mut config, "partitioner", "murmur2_random");
    // Java too drops its default where another setting rules it out.
    let any_of = |keys: [&str; 2], test: fn(&str) -> bool| keys.iter().filter_map(|key| config.get(key)).any(test);
    let ruled_out = any_of(["acks", "request.required.acks"], |acks| matches!(acks, "0" | "1"))
        || any_of(["retries", "message.send.max.retries"], |retries| retries == "0")
        || any_of(["max.in.flight.requests.per.connection", "max.in.flight"], |count| {
            count.parse().is_ok_and(|count: u32| count > 5)
        });
    if !ruled_out {
        set_default(&mut config, "enable.idempotence", "true");
    }
    Ok(config)
}

/// [`client_config`] with Java's consumer default of checking each record's checksum.
///
/// # Errors
/// Those of [`client_config`], and a missing `bootstrap.servers` or `group.id`.
pub fn consumer_config(properties: &Properties) -> Result<ClientConfig> {
    let mut config = with_brokers(client_config(properties)?)?;
    set_default(&mut config, "check.crcs", "true");
    // librdkafka stops fetching for a second whenever its queue is full, which a quick reader empties in a tenth of that.
    set_default(&mut config, "fetch.queue.backoff.ms", "10");
    config.get("group.id").ok_or_else(|| Error::config("the setting group.id is required"))?;
    Ok(config)
}

fn with_brokers(config: ClientConfig) -> Result<ClientConfig> {
    match config.get("bootstrap.servers").or(config.get("metadata.broker.list")) {
        Some(brokers) if !brokers.is_empty() => Ok(config),
        _ => Err(Error::config("the setting bootstrap.servers is required")),
    }
}

fn set_default(config: &mut ClientConfig, key: &str, value: &str) {
    if config.get(key).is_none() {
        config.set(key, value);
    }
}

/// Tries each key alone, because rdkafka's own error would quote the value, which may be a secret.
fn librdkafka_takes(key: &str, value: &str, printable_key: &str) -> Result<bool> {
    match ClientConfig::new().set(key, value).create_native_config() {
        Ok(_) => Ok(true),
        Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) if security::is_security_key(key) => {
            Err(Error::config(format_args!(
                "the security setting {printable_key:?} cannot be honoured outside the JVM; remove it"
            )))
        }
        Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
            let typed = key.to_ascii_lowercase();
            if let Some(meant) = VITAL_KEYS.iter().find(|vital| strsim::osa_distance(&typed, vital) <= 2) {
                return Err(Error::config(format_args!("unknown setting {key:?}; did you mean {meant:?}?")));
            }
            tracing::warn!(key = printable_key, "ignoring a setting that librdkafka does not have");
            Ok(false)
        }
        Err(KafkaError::ClientConfig(_, cause, ..)) => {
            let lacks_openssl = cause.contains("OpenSSL") && !cfg!(feature = "tls");
            let remedy = if lacks_openssl { "; turn on the kafka-tls feature" } else { "" };
            Err(Error::config(format_args!("{key}: {cause}{remedy}")))
        }
        Err(_) => Err(Error::config(format_args!("the setting {printable_key:?} has a NUL character"))),
    }
}
