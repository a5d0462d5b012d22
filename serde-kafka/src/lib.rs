//! Typed Kafka producers and consumers for Schemawire.
