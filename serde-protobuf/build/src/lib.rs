//! Compiles `.proto` files in a build script to prost messages that know their schemas. It needs no `protoc`.
//!
//! ```no_run
//! // build.rs
//! fn main() -> std::io::Result<()> {
//!     schemawire_protobuf_build::compile("proto")
//! }
//! ```
//!
//! `schemawire::protobuf::include_protos!()` then declares a module for each package.

#[doc(hidden)]
pub mod built_in;
#[cfg(feature = "compile")]
mod generate;
#[cfg(feature = "compile")]
mod protos;

#[cfg(feature = "compile")]
pub use {
    prost_build,
    protos::{Protos, compile},
};
