//! JSON Schemas and JSON values, through the public interface.

mod compatibility;
mod derived;
mod events;
mod loading;
mod support;
mod text;
mod validation;
mod values;
