//! Messages for tests and documentation, generated as a user's would be.

schemawire_serde_protobuf::include_protos!();
