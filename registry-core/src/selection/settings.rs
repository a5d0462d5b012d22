//! The settings that all formats share, and the names that follow from them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::rules::RuleSwitches;
use crate::client::Selector;
use crate::model::{DEFAULT_CONTEXT, QualifiedSubject, VersionRef};
use crate::{
    Client, ContextStrategy, DefaultReferenceSubjectStrategy, Error, MessagePath, ReferenceSubjectStrategy, Result,
    SchemaKey, Side, SubjectStrategy, TopicNameStrategy,
};

/// Where a serializer puts the name of the schema. Deserializers read both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdPlacement {
    /// The id, in front of the body.
    #[default]
    Prefix,
    /// The GUID, in a record header. The payload is the bare body.
    Header,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub side: Side,
    /// `None` until the user says, since only an explicit `true` contradicts the other choices.
    pub auto_register: Option<bool>,
    pub fixed_schema: Option<SchemaKey>,
    pub latest_with_metadata: Option<BTreeMap<String, String>>,
    pub use_latest: bool,
    pub pins: HashMap<String, VersionRef>,
    pub id_strict: bool,
    pub latest_strict: bool,
    pub normalize: bool,
    pub propagate_tags: bool,
    pub look_up_imports_only: bool,
    pub placement: IdPlacement,
    /// Set where payloads are bare bodies of `fixed_schema`.
    pub bare_bodies: Option<MessagePath>,
    pub strategy: Arc<dyn SubjectStrategy>,
    pub topic_strategies: HashMap<String, Arc<dyn SubjectStrategy>>,
    /// The Kafka cluster whose associations come before `strategy`.
    pub associations: Option<String>,
    pub context_strategy: Option<Arc<dyn ContextStrategy>>,
    pub reference_strategy: Arc<dyn ReferenceSubjectStrategy>,
    pub rules: RuleSwitches,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            side: Side::Value,
            auto_register: None,
            fixed_schema: None,
            latest_with_metadata: None,
            use_latest: false,
            pins: HashMap::new(),
            id_strict: true,
            latest_strict: true,
            normalize: false,
            propagate_tags: false,
            look_up_imports_only: false,
            placement: IdPlacement::Prefix,
            bare_bodies: None,
            strategy: Arc::new(TopicNameStrategy),
            topic_strategies: HashMap::new(),
            associations: None,
            context_strategy: None,
            reference_strategy: Arc::new(DefaultReferenceSubjectStrategy),
            rules: RuleSwitches::default(),
        }
    }
}

impl Settings {
    /// The topic's context, with its leading dot.
    pub fn context(&self, topic: &str) -> String {
        let named = self.context_strategy.as_ref().and_then(|strategy| strategy.context(topic));
        format!(".{}", named.as_deref().unwrap_or("").trim_matches(':').trim_start_matches('.'))
    }

    /// The qualified subject, if it can be named.
    pub async fn subject(&self, client: &Client, topic: &str, record_name: Option<&str>) -> Result<Option<String>> {
        let associated = match &self.associations {
            Some(cluster) if !self.topic_strategies.contains_key(topic) => {
                client.associated_subject(cluster, topic, self.side).await?
            }
            _ => None,
        };
        let subject = associated.or_else(|| self.strategy_for(topic).subject(topic, self.side, record_name));
        Ok(subject.map(|subject| QualifiedSubject::parse_in(&self.context(topic), &subject).to_string()))
    }

    /// What to send as `?subject=` with an id: the subject, or failing that its context.
    pub fn id_scope(&self, topic: &str, subject: Option<&str>) -> Option<String> {
        subject.map(str::to_owned).or_else(|| {
            let context = self.context(topic);
            (context != DEFAULT_CONTEXT).then(|| format!(":{context}:"))
        })
    }

    pub fn unnamed_subject(&self, topic: &str) -> Error {
        Error::config(format_args!(
            "the subject strategy names no subject for the {} of {topic:?}; the record strategies need a schema with a \
             name (an Avro record, a JSON title or a Protobuf message)",
            self.side
        ))
    }

    /// The version that `<name>.version` pins. The fuller name wins.
    pub fn pin(&self, topic: &str, subject: &str) -> Option<Selector> {
        let custom = self.strategy_for(topic).version_key(topic, self.side, subject);
        let spellings = [subject, QualifiedSubject::parse(subject).name];
        let short = spellings.map(|name| name.strip_suffix("-value").filter(|_| self.side == Side::Value));
        let mut names = custom.as_deref().into_iter().chain(spellings).chain(short.into_iter().flatten());
        names.find_map(|name| self.pins.get(name)).map(|version| Selector::Version(*version))
    }

    pub fn latest(&self) -> Option<Selector> {
        let by_metadata = self.latest_with_metadata.clone().map(Selector::Metadata);
        by_metadata.or(self.use_latest.then_some(Selector::Version(VersionRef::Latest)))
    }

    fn strategy_for(&self, topic: &str) -> &dyn SubjectStrategy {
        &**self.topic_strategies.get(topic).unwrap_or(&self.strategy)
    }
}
