//! Avro schemas, codec, serializer and deserializer for Schemawire.
