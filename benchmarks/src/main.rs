//! Schemawire beside its peers, measured in one run: `cargo run --release -p benchmarks [-- PART...]`.

mod avro;
mod broker;
mod connect;
mod extremes;
mod json;
mod kafka;
mod programs;
mod protobuf;
mod records;
mod report;
mod schemactl;
mod server;
mod timing;

use std::process::ExitCode;

use report::Report;

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

type Part = fn(&mut Report) -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("avro", avro::run),
    ("json", json::run),
    ("protobuf", protobuf::run),
    ("connect", connect::run),
    ("kafka", kafka::run),
    ("server", server::run),
    ("schemactl", schemactl::run),
];

/// Fails unless a contender gave what it should.
fn agree(contender: &str, is_same: bool) -> Result<()> {
    if is_same { Ok(()) } else { Err(format!("{contender} gives another value").into()) }
}

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(status) = server::run_if_floor(&wanted) {
        return status;
    }
    if let Some(unknown) = wanted.iter().find(|wanted| PARTS.iter().all(|(name, _)| name != wanted)) {
        let names: Vec<_> = PARTS.iter().map(|(name, _)| *name).collect();
        eprintln!("there is no part {unknown:?}; choose among {}", names.join(", "));
        return ExitCode::from(2);
    }
    if cfg!(debug_assertions) {
        eprintln!("this is a debug build, whose figures mean nothing; add --release");
    }
    let mut report = Report::default();
    let mut status = ExitCode::SUCCESS;
    for (name, run) in PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        report.heading(name);
        if let Err(error) = run(&mut report) {
            eprintln!("the part {name} failed: {error}");
            report.unmeasured(name);
            status = ExitCode::FAILURE;
        }
    }
    println!("\n{report}");
    status
}
