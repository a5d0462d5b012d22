//! Confluent's serializer keys, turned into the typed settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::settings::{IdPlacement, Settings};
use crate::model::SchemaId;
use crate::settings::{invalid_value, pinned_subject, simple_name};
use crate::{
    DefaultReferenceSubjectStrategy, MessagePath, Properties, QualifiedReferenceSubjectStrategy, RecordNameStrategy,
    ReferenceSubjectStrategy, Result, SchemaKey, Side, SubjectStrategy, TopicNameStrategy, TopicRecordNameStrategy,
};

impl Settings {
    /// `keys` are those of this side, without prefixes.
    pub(super) fn read(&mut self, keys: &Properties) -> Result<()> {
        self.auto_register = keys.flag("auto.register.schemas")?.or(self.auto_register);
        for (setting, key) in [
            (&mut self.use_latest, "use.latest.version"),
            (&mut self.id_strict, "id.compatibility.strict"),
            (&mut self.latest_strict, "latest.compatibility.strict"),
            (&mut self.normalize, "normalize.schemas"),
            (&mut self.propagate_tags, "propagate.schema.tags"),
            (&mut self.look_up_imports_only, "reference.lookup.only"),
        ] {
            *setting = keys.flag(key)?.unwrap_or(*setting);
        }
        self.read_schema_choice(keys)?;
        self.read_placement(keys)?;
        self.read_strategies(keys)?;
        self.rules.read(keys)
    }

    fn read_schema_choice(&mut self, keys: &Properties) -> Result<()> {
        // Java's default, -1, means none.
        let id = keys.parsed::<i32>("use.schema.id")?.and_then(|id| id.try_into().ok()).map(SchemaId);
        let guid = keys.parsed("use.schema.guid")?;
        self.fixed_schema = id.map(SchemaKey::Id).or(guid.map(SchemaKey::Guid)).or(self.fixed_schema);
        if let Some(text) = keys.non_empty("use.latest.with.metadata") {
            let malformed = || invalid_value("use.latest.with.metadata", text, "write it as key=value,key2='a,b'");
            self.latest_with_metadata = Some(parse_pairs(text).ok_or_else(malformed)?);
        }
        for (key, subject) in keys.iter().filter_map(|(key, _)| Some((key, pinned_subject(key)?))) {
            self.pins.extend(keys.parsed(key)?.map(|version| (subject.to_owned(), version)));
        }
        Ok(())
    }

    fn read_placement(&mut self, keys: &Properties) -> Result<()> {
        let placements =
            [("PrefixSchemaIdSerializer", IdPlacement::Prefix), ("HeaderSchemaIdSerializer", IdPlacement::Header)];
        self.placement =
            class(keys, &format!("{}.schema.id.serializer", self.side), placements)?.unwrap_or(self.placement);

        let readers = [
            ("DualSchemaIdDeserializer", false),
            ("PrefixSchemaIdDeserializer", false),
            ("ConfigSchemaIdDeserializer", true),
        ];
        if class(keys, &format!("{}.schema.id.deserializer", self.side), readers)? == Some(true) {
            let text = keys.non_empty("use.message.indexes").unwrap_or("0");
            let positions = text.split(',').map(|position| position.trim().parse()).collect::<Result<Vec<_>, _>>();
            let positions = positions.map_err(|cause| invalid_value("use.message.indexes", text, cause))?;
            self.bare_bodies = Some(MessagePath::new(&positions));
        }
        Ok(())
    }

    fn read_strategies(&mut self, keys: &Properties) -> Result<()> {
        let [topic, record, topic_record, none]: [Arc<dyn SubjectStrategy>; 4] = [
            Arc::new(TopicNameStrategy),
            Arc::new(RecordNameStrategy),
            Arc::new(TopicRecordNameStrategy),
            Arc::new(|_: &str, _: Side, _: Option<&str>| None),
        ];
        let classes = [
            ("TopicNameStrategy", Some(&topic)),
            ("RecordNameStrategy", Some(&record)),
            ("TopicRecordNameStrategy", Some(&topic_record)),
            ("AssociatedNameStrategy", None),
        ];
        match class(keys, &format!("{}.subject.name.strategy", self.side), classes)? {
            None => {}
            Some(Some(strategy)) => self.strategy = Arc::clone(strategy),
            Some(None) => {
                let cluster = keys.non_empty("subject.name.strategy.kafka.cluster.id").unwrap_or("-");
                self.associations = Some(cluster.to_owned());
            }
        }
        // Java's default strategy is the associated one, so its fallback counts where no class is named, too.
        if self.associations.is_some() || keys.non_empty(&format!("{}.subject.name.strategy", self.side)).is_none() {
            let fallbacks = [("TOPIC", topic), ("RECORD", record), ("TOPIC_RECORD", topic_record), ("NONE", none)];
            if let Some(fallback) = class(keys, "subject.name.strategy.fallback.type", fallbacks)? {
                self.strategy = fallback;
            }
        }

        class(keys, "context.name.strategy", [("NullContextNameStrategy", ())])?;
        let references: [(_, Arc<dyn ReferenceSubjectStrategy>); 2] = [
            ("DefaultReferenceSubjectNameStrategy", Arc::new(DefaultReferenceSubjectStrategy)),
            ("QualifiedReferenceSubjectNameStrategy", Arc::new(QualifiedReferenceSubjectStrategy)),
        ];
        if let Some(strategy) = class(keys, "reference.subject.name.strategy", references)? {
            self.reference_strategy = strategy;
        }
        Ok(())
    }
}

/// The choice that the key's Java class stands for.
fn class<T, const N: usize>(keys: &Properties, key: &str, choices: [(&str, T); N]) -> Result<Option<T>> {
    let Some(class) = keys.non_empty(key) else { return Ok(None) };
    let names = choices.each_ref().map(|(name, _)| *name).join(", ");
    match choices.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(simple_name(class))) {
        Some((_, choice)) => Ok(Some(choice)),
        None => Err(invalid_value(
            key,
            class,
            format_args!("use one of {names}, or remove the key and give the builder your own"),
        )),
    }
}

/// Parses `a=1,b='x,y'`. Within quotes, a doubled quote is one quote.
fn parse_pairs(text: &str) -> Option<BTreeMap<String, String>> {
    let mut pairs = BTreeMap::new();
    let (mut key, mut word, mut quoted) = (None, String::new(), false);
    let mut chars = text.chars().chain([',']).peekable();
    while let Some(next) = chars.next() {
        match next {
            '\'' if quoted && chars.next_if_eq(&'\'').is_some() => word.push('\''),
            '\'' => quoted = !quoted,
            '=' if !quoted && key.is_none() => key = Some(std::mem::take(&mut word)),
            ',' if !quoted => {
                drop(pairs.insert(key.take()?.trim().to_owned(), std::mem::take(&mut word).trim().to_owned()))
            }
            other => word.push(other),
        }
    }
    (!quoted).then_some(pairs)
}
