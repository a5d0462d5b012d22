//! How subjects and contexts get their names.

use crate::Side;

/// Names the subject under which a topic's schema is registered.
///
/// It runs once for each topic and schema, not for each message. A closure with the arguments of
/// [`subject`](Self::subject) is one too.
pub trait SubjectStrategy: Send + Sync + 'static {
    /// The subject, or `None` if it cannot be named without a `record_name`.
    ///
    /// `record_name` is the Avro full name, the JSON `title` or the Protobuf message's full name. A deserializer first
    /// asks without one, since it has yet to fetch the schema.
    fn subject(&self, topic: &str, side: Side, record_name: Option<&str>) -> Option<String>;

    /// The name `N` whose setting `N.version` pins this subject's version, if that is not just the subject.
    fn version_key(&self, _topic: &str, _side: Side, _subject: &str) -> Option<String> {
        None
    }
}

impl<F: Fn(&str, Side, Option<&str>) -> Option<String> + Send + Sync + 'static> SubjectStrategy for F {
    fn subject(&self, topic: &str, side: Side, record_name: Option<&str>) -> Option<String> {
        self(topic, side, record_name)
    }
}

/// `<topic>-key` and `<topic>-value`: one type for each topic. The default.
#[derive(Clone, Copy, Debug, Default)]
pub struct TopicNameStrategy;

impl SubjectStrategy for TopicNameStrategy {
    fn subject(&self, topic: &str, side: Side, _record_name: Option<&str>) -> Option<String> {
        Some(format!("{topic}-{side}"))
    }
}

/// The record's name: several types on a topic, each evolving alike on all topics.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordNameStrategy;

impl SubjectStrategy for RecordNameStrategy {
    fn subject(&self, _topic: &str, _side: Side, record_name: Option<&str>) -> Option<String> {
        record_name.map(str::to_owned)
    }
}

/// `<topic>-<record name>`: several types on a topic, each evolving for that topic alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct TopicRecordNameStrategy;

impl SubjectStrategy for TopicRecordNameStrategy {
    fn subject(&self, topic: &str, _side: Side, record_name: Option<&str>) -> Option<String> {
        record_name.map(|name| format!("{topic}-{name}"))
    }
}

/// Names the context of a topic's subjects. A closure from the topic is one too.
pub trait ContextStrategy: Send + Sync + 'static {
    /// The context, with or without its leading dot, or `None` for the default one.
    fn context(&self, topic: &str) -> Option<String>;
}

impl<F: Fn(&str) -> Option<String> + Send + Sync + 'static> ContextStrategy for F {
    fn context(&self, topic: &str) -> Option<String> {
        self(topic)
    }
}

/// Names the subject under which an import is registered. A closure with the same arguments is one too.
pub trait ReferenceSubjectStrategy: Send + Sync + 'static {
    /// The subject for the import that the schema calls `name`.
    fn subject(&self, name: &str, topic: &str, side: Side) -> String;
}

impl<F: Fn(&str, &str, Side) -> String + Send + Sync + 'static> ReferenceSubjectStrategy for F {
    fn subject(&self, name: &str, topic: &str, side: Side) -> String {
        self(name, topic, side)
    }
}

/// The import's name as it is: `shop/address.proto`. The default.
#[derive(Clone, Copy, Debug, Default)]
pub struct DefaultReferenceSubjectStrategy;

impl ReferenceSubjectStrategy for DefaultReferenceSubjectStrategy {
    fn subject(&self, name: &str, _topic: &str, _side: Side) -> String {
        name.to_owned()
    }
}

/// The import's path as a dotted name: `shop.address`.
#[derive(Clone, Copy, Debug, Default)]
pub struct QualifiedReferenceSubjectStrategy;

impl ReferenceSubjectStrategy for QualifiedReferenceSubjectStrategy {
    fn subject(&self, name: &str, _topic: &str, _side: Side) -> String {
        name.strip_suffix(".proto").unwrap_or(name).replace('/', ".")
    }
}
