//! End-to-end tests: the SDK, our server and a real broker together.

mod python;
mod support;
