//! The parts that need no broker. Producers and consumers are tested end to end, in the workspace's `tests/`.

mod config;
mod connect;
mod plain;
