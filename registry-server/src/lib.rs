//! A schema registry server that is compatible with Confluent's.

mod listener;
mod log;
