//! Tests of the Protobuf format.

mod compatibility;
mod descriptors;
mod support;
mod tags;
mod texts;
mod validation;
