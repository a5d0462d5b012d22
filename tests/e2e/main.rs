//! End-to-end tests: the SDK, our server and a real broker together.

mod avro_frames;
mod blocking;
mod caching;
mod certificates;
mod client_routes;
mod client_transport;
mod docker;
mod examples;
mod gateway;
mod json_schema;
mod kafka_clients;
#[cfg(feature = "kafka-tls")]
mod kafka_security;
mod orders;
mod pipeline;
mod python;
mod schema_files;
mod selection;
mod support;
