//! Protobuf schemas, serializer and deserializer for Schemawire.
