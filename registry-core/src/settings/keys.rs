//! Which keys are ours. A properties file also holds Kafka's, so an unknown key is not always a mistake.

use super::Properties;
use crate::{Error, Result, Side};

/// Which kind of Java class a prefix such as `value.serializer.` addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// `key.serializer` and `value.serializer`.
    Serializer,
    /// `key.deserializer` and `value.deserializer`.
    Deserializer,
    /// `key.converter` and `value.converter`.
    Converter,
}

impl Role {
    /// The key that names the class: `value.serializer`.
    pub fn class_key(self, side: Side) -> String {
        let role = match self {
            Self::Serializer => "serializer",
            Self::Deserializer => "deserializer",
            Self::Converter => "converter",
        };
        format!("{side}.{role}")
    }
}

impl Properties {
    /// The settings as one side sees them: its converter's keys over the plain ones, and its `role`'s over those.
    #[must_use]
    #[doc(hidden)]
    pub fn for_side(&self, side: Side, role: Role) -> Self {
        let mut merged = self.clone();
        for role in [Role::Converter, role] {
            merged.extend(self.below(&format!("{}.", role.class_key(side))).iter());
        }
        merged
    }
}

/// The client's keys. Each may also follow `schema.registry.`.
const CLIENT: &str = "
    basic.auth.credentials.source basic.auth.user.info bearer.auth.credentials.source bearer.auth.token
    bearer.auth.issuer.endpoint.url bearer.auth.client.id bearer.auth.client.secret bearer.auth.scope
    bearer.auth.scope.claim.name bearer.auth.sub.claim.name bearer.auth.cache.expiry.buffer.seconds
    bearer.auth.custom.provider.class bearer.auth.logical.cluster bearer.auth.identity.pool.id
    bearer.auth.uami.endpoint.url bearer.auth.uami.endpoint.query proxy.host proxy.port
    http.connect.timeout.ms http.read.timeout.ms max.retries retries.wait.ms retries.max.wait.ms
    max.schemas.per.subject latest.cache.size latest.cache.ttl.sec missing.cache.size
    missing.id.cache.ttl.sec missing.version.cache.ttl.sec missing.schema.cache.ttl.sec";

/// The client's keys that must follow `schema.registry.`, since the plain ones are Kafka's.
const PREFIXED_CLIENT: &str = "
    url url.randomize sasl.jaas.config ssl.protocol ssl.enabled.protocols ssl.endpoint.identification.algorithm
    ssl.truststore.location ssl.truststore.password ssl.truststore.type ssl.truststore.certificates
    ssl.keystore.location ssl.keystore.password ssl.keystore.type ssl.keystore.key ssl.keystore.certificate.chain
    ssl.key.password ssl.ca.location ssl.certificate.location ssl.key.location";

const SERIALIZER: &str = "
    key.serializer value.serializer key.deserializer value.deserializer key.converter value.converter
    auto.register.schemas use.schema.id use.schema.guid use.latest.version use.latest.with.metadata
    use.message.indexes id.compatibility.strict latest.compatibility.strict normalize.schemas propagate.schema.tags
    key.schema.id.serializer value.schema.id.serializer key.schema.id.deserializer value.schema.id.deserializer
    key.subject.name.strategy value.subject.name.strategy context.name.strategy reference.subject.name.strategy
    subject.name.strategy.fallback.type subject.name.strategy.kafka.cluster.id reference.lookup.only
    avro.max.depth avro.max.empty.values
    avro.remove.java.properties avro.fail.on.trailing.data json.fail.invalid.schema json.fail.unknown.properties
    json.indent.output json.default.property.inclusion json.schema.spec.version json.oneof.for.nullables
    json.envelope.detection json.write.dates.iso8601 skip.known.types schema.format protobuf.message.name
    key.serializer.encoding value.serializer.encoding key.deserializer.encoding value.deserializer.encoding
    serializer.encoding deserializer.encoding
    errors.tolerance errors.deadletterqueue.topic.name errors.deadletterqueue.context.headers.enable
    errors.deadletterqueue.topic.replication.factor errors.log.enable errors.log.include.messages
    errors.retry.timeout errors.retry.delay.max.ms decimal.format ignore.default.for.nullables";

/// Keys that steer class binding or other machinery of the JVM, and so have no effect here.
const JVM_ONLY: &str = "
    specific.avro.reader specific.avro.key.type specific.avro.value.type specific.protobuf.key.type
    specific.protobuf.value.type schema.reflection avro.reflection.allow.null avro.use.logical.type.converters
    derive.type json.key.type json.value.type type.property json.type.allowed.packages json.schema.scan.packages
    json.validate.before.domain.rules subject.name.strategy.cache.size subject.name.strategy.cache.expiry.secs
    rule.executors rule.actions rule.service.loader.enable execution.environment validation.rules.execution
    validation.rules.fail.fast schemas.enable schemas.cache.size schemas.cache.config connect.meta.data
    enhanced.avro.schema.support enhanced.protobuf.schema.support scrub.invalid.names allow.optional.map.keys
    object.additional.properties use.optional.for.nonrequired generalized.sum.type.support int.for.enums
    optional.for.nullables wrapper.for.nullables wrapper.for.raw.primitives generate.struct.for.nulls
    generate.index.for.unions flatten.unions flatten.singleton.unions discard.type.doc.default";

/// Prefixes below which any key is ours.
const OPEN_PREFIXES: [&str; 4] =
    ["request.header.", "schema.registry.request.header.", "rule.executors.", "rule.actions."];
/// Prefixes below which no key is Kafka's.
const OWN_PREFIXES: [&str; 3] = ["schema.registry.", "basic.auth.", "bearer.auth."];
/// Kafka's keys that look like a pinned version.
const KAFKA_VERSIONS: [&str; 2] = ["client.software.version", "inter.broker.protocol.version"];
/// The keys without a dot that Kafka, Connect and the server have.
const SINGLE_WORDS: [&str; 10] =
    ["acks", "debug", "listeners", "name", "partitioner", "port", "registries", "retries", "topics", "transforms"];
/// Longer than the words of real keys, and shorter than the parts of a signed token.
const LONGEST_WORD: usize = 40;

fn known_keys() -> impl Iterator<Item = String> {
    let plain = [CLIENT, SERIALIZER, JVM_ONLY].into_iter().flat_map(str::split_whitespace).map(str::to_owned);
    let prefixed = [CLIENT, PREFIXED_CLIENT].into_iter().flat_map(str::split_whitespace);
    plain.chain(prefixed.map(|key| format!("schema.registry.{key}")))
}

fn is_known(key: &str) -> bool {
    static KNOWN: std::sync::LazyLock<std::collections::HashSet<String>> =
        std::sync::LazyLock::new(|| known_keys().collect());
    KNOWN.contains(key) || OPEN_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Splits off a prefix such as `value.serializer.`.
fn split_side_prefix(key: &str) -> (&str, &str) {
    let mut words = key.splitn(3, '.');
    match (words.next(), words.next(), words.next()) {
        (Some("key" | "value"), Some("serializer" | "deserializer" | "converter"), Some(rest)) => {
            key.split_at(key.len() - rest.len())
        }
        _ => ("", key),
    }
}

/// The subject in a key of the form `<subject>.version`.
pub(crate) fn pinned_subject(key: &str) -> Option<&str> {
    let is_other = is_known(key) || KAFKA_VERSIONS.contains(&key) || !split_side_prefix(key).0.is_empty();
    key.strip_suffix(".version").filter(|_| !is_other)
}

/// Whether a key belongs to the registry client or a serializer, and so must not be passed to Kafka.
pub fn is_registry_key(key: &str) -> bool {
    is_known(key) || is_surely_ours(key) || pinned_subject(key).is_some()
}

fn is_surely_ours(key: &str) -> bool {
    !split_side_prefix(key).0.is_empty() || OWN_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether a key is safe to print: one that is known, or else plain words with dots between them that have a value.
pub(super) fn looks_like_a_setting(key: &str, value: &str) -> bool {
    let is_pin = pinned_subject(key).is_some() && value.parse::<i64>().is_ok();
    // The server has the registry client's `ssl.*` keys, and Kafka most of them.
    if is_pin || SINGLE_WORDS.contains(&key) || is_known(key) || is_known(&format!("schema.registry.{key}")) {
        return true;
    }
    let is_word = |word: &str| {
        (1..=LONGEST_WORD).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let words_needed = if key.contains(|c: char| c.is_ascii_uppercase()) { 3 } else { 2 };
    // The padding of base64 is parsed as a separator and a value.
    let has_value = !value.trim_matches('=').is_empty();
    has_value && key.split('.').count() >= words_needed && key.split('.').all(is_word)
}

/// Refuses each key that is unknown and either lies under a prefix of ours or is nearly one of ours.
pub(crate) fn check_keys(properties: &Properties) -> Result<()> {
    for (key, value) in properties.iter() {
        let (prefix, rest) = split_side_prefix(key);
        if is_known(key) || is_known(rest) || (pinned_subject(rest).is_some() && value.parse::<i64>().is_ok()) {
            continue;
        }
        let mended = nearest(rest).or_else(|| with_side(prefix, rest)).or_else(|| nearest_pin(rest, value));
        let suggestion = mended.map(|known| format!("{prefix}{known}")).or_else(|| nearest_with_prefix(key));
        match suggestion {
            Some(known) => return Err(Error::config(format_args!("unknown setting {key:?}; did you mean {known:?}?"))),
            None if is_surely_ours(key) => {
                let key = properties.printable(key);
                return Err(Error::config(format_args!("the setting {key:?} is unknown or not supported; remove it")));
            }
            None => {}
        }
    }
    Ok(())
}

fn nearest(key: &str) -> Option<String> {
    let typed = key.to_ascii_lowercase().replace(['_', '-'], ".");
    let slips_allowed = if typed.len() < 20 { 2 } else { 3 };
    let candidates = known_keys().filter(|known| known.len().abs_diff(typed.len()) <= slips_allowed);
    let (slips, known) = candidates.map(|known| (strsim::osa_distance(&typed, &known), known)).min()?;
    (slips <= slips_allowed).then_some(known)
}

/// Mends `subject.name.strategy`, which Java passes over for lack of a side.
fn with_side(prefix: &str, key: &str) -> Option<String> {
    let side = if prefix.starts_with("key.") { Side::Key } else { Side::Value };
    Some(format!("{side}.{key}")).filter(|sided| is_known(sided))
}

/// Mends `accounts.verison=2`.
fn nearest_pin(key: &str, value: &str) -> Option<String> {
    let (subject, word) = key.rsplit_once('.')?;
    let is_near = word != "version" && strsim::osa_distance(&word.to_ascii_lowercase(), "version") <= 1;
    (is_near && value.parse::<u32>().is_ok()).then(|| format!("{subject}.version"))
}

/// Mends a slip in the prefix itself: `value.serialiser.use.latest.version`.
fn nearest_with_prefix(key: &str) -> Option<String> {
    let (second_dot, _) = key.match_indices('.').nth(1)?;
    let (prefix, rest) = key.split_at(second_dot);
    let mended = format!("{}{rest}", nearest(prefix)?);
    (is_known(&rest[1..]) && !split_side_prefix(&mended).0.is_empty()).then_some(mended)
}
