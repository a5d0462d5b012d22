//! The `registry-server` binary as operators run it: its settings, its logs, clusters, and what goes wrong with them.

#[path = "../../../../tests/e2e/certificates.rs"]
mod certificates;
mod cluster;
mod embedded_log;
mod faults;
mod https;
mod kafka;
mod kafka_log;
mod limits;
mod named_registries;
mod node;
mod observability;
mod outages;
mod settings;
mod takeover;
