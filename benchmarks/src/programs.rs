//! Building our binaries.

use std::process::{Command, Stdio};

use serde_json::Value;
use test_support::output;

use crate::Result;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The path of a release build. TLS plays no part here, and building OpenSSL for it takes minutes.
pub fn build(binary: &str) -> Result<String> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--release", "--no-default-features", "--bin", binary]);
    // Naming this package too gives the dependencies the features that they are already built with.
    for package in ["schemawire-registry-server", "schemawire-schemactl", "benchmarks"] {
        cargo.args(["--package", package]);
    }
    let (messages, _) =
        output(cargo.arg("--message-format=json-render-diagnostics").current_dir(ROOT).stderr(Stdio::inherit()))?;
    let executable = |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.to_owned());
    Ok(messages.lines().rev().find_map(executable).ok_or("cargo built no executable")?)
}
