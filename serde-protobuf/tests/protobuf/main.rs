//! Tests of the Protobuf format.

mod build_script;
mod compatibility;
mod descriptors;
mod dynamic;
mod frames;
mod support;
mod tags;
mod texts;
mod typed;
mod validation;
