//! The AvroSchema derive macro of Schemawire.
