//! A schema registry server that is compatible with Confluent's.
//!
//! The `registry-server` binary is a thin front for [`Server`]. [`TestRegistry`] runs the same server inside a test.

mod access;
mod cluster;
mod error;
mod fuzzing;
mod http;
mod listener;
mod log;
mod metrics;
mod operations;
mod record;
mod server;
mod service;
mod settings;
mod state;
mod store;
mod testing;

pub use access::hash_password;
#[doc(hidden)]
pub use fuzzing::replay;
#[doc(hidden)]
pub use log::Record;
pub use server::Server;
pub use settings::Settings;
pub use testing::TestRegistry;
