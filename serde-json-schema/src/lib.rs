//! JSON Schema rules, serializer and deserializer for Schemawire.
