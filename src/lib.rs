//! Schemawire.
