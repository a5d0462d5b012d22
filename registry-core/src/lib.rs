//! Schema registry client, framing and schema selection for Schemawire's formats.
