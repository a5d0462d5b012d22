//! A schema registry server that is compatible with Confluent's.

mod error;
mod listener;
mod log;
mod record;
mod state;
