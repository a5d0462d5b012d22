//! `encode`, `decode`, `produce` and `consume`: records as JSON lines.

mod consume;
mod envelope;
mod hex;
mod kafka;
mod lines;
mod plain;
mod produce;
mod reader;
mod writer;

pub use consume::Consume;
pub use hex::{Decode, Encode};
pub use produce::Produce;
