//! Converters and pipelines in the manner of Kafka Connect, for programs that learn their types at run time.
//!
//! A [`Converter`] turns a record's key or value into a [`Schema`] and a [`Value`], and back, in any format. A
//! [`Pipeline`] runs converters and a transform between topics.

mod annotations;
mod avro;
mod converter;
mod dead_letters;
mod decimal;
mod defaults;
mod dialect;
mod export;
mod json;
mod options;
mod pipeline;
mod plain;
mod protobuf;
mod schema;
mod value;
mod view;

pub use bigdecimal::BigDecimal;
pub use converter::Converter;
pub use pipeline::{Message, Pipeline, Summary};
pub use schema::{Annotations, Field, Schema, TimeUnit, Type};
pub use value::{Data, Value};
