//! JSON Schemas and JSON values, through the public interface.

mod compatibility;
mod loading;
mod support;
mod text;
