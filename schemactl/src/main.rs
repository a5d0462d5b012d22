//! `schemactl`: a command line for schema registries and for the records that use them.

mod backup;
mod browse;
mod check;
mod codegen;
mod delete;
mod diff;
mod files;
mod input;
mod output;
mod progress;
mod records;
mod register;
mod registry;
mod session;
mod settings;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use tracing_subscriber::filter::LevelFilter;

use crate::session::{Options, Session};

/// A command line for schema registries and for the records that use them.
#[derive(Parser)]
#[command(name = "schemactl", version)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List subjects
    Subjects(browse::Subjects),
    /// List the versions of a subject
    Versions(browse::Versions),
    /// Print a schema
    Get(browse::Get),
    /// Show or set the config of the registry, a context or a subject
    Config(settings::ConfigCommand),
    /// Show or set the mode of the registry, a context or a subject
    Mode(settings::ModeCommand),
    /// Register schema files, each after those that it references
    Register(register::Register),
    /// Say whether schema files would register, and explain each break
    Check(check::Check),
    /// List the changes between two versions or files, and which direction each breaks
    Diff(diff::Diff),
    /// Delete a subject or one version
    Delete(delete::Delete),
    /// Remove old versions for good
    Cleanup(delete::CleanupCommand),
    /// Show the cluster id, used and available schemas, compatibility and mode
    Describe,
    /// Write a backup of the whole registry
    Export(backup::Export),
    /// Restore a backup, keeping ids and versions. Safe to run again
    Import(backup::Import),
    /// Turn JSON lines into frames in hex
    Encode(records::Encode),
    /// Turn frames in hex into JSON lines
    Decode(records::Decode),
    /// Send JSON lines to a Kafka topic
    Produce(records::Produce),
    /// Print the records of a Kafka topic as JSON lines
    Consume(records::Consume),
    /// Generate Rust types from an Avro subject, file or folder
    Codegen(codegen::CodegenCommand),
    /// Print the completion script for a shell
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let log = tracing_subscriber::fmt().with_max_level(LevelFilter::WARN).with_writer(io::stderr);
    log.without_time().with_target(false).with_ansi(false).log_internal_errors(false).init();
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {}", output::explain(&error)));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { options, command }: Cli) -> Result<()> {
    let session = &Session::new(options)?;
    match command {
        Command::Subjects(command) => command.run(session),
        Command::Versions(command) => command.run(session),
        Command::Get(command) => command.run(session),
        Command::Config(command) => command.run(session),
        Command::Mode(command) => command.run(session),
        Command::Register(command) => command.run(session),
        Command::Check(command) => command.run(session),
        Command::Diff(command) => command.run(session),
        Command::Delete(command) => command.run(session),
        Command::Cleanup(command) => command.run(session),
        Command::Describe => browse::describe(session),
        Command::Export(command) => command.run(session),
        Command::Import(command) => command.run(session),
        Command::Encode(command) => command.run(session),
        Command::Decode(command) => command.run(session),
        Command::Produce(command) => command.run(session),
        Command::Consume(command) => command.run(session),
        Command::Codegen(command) => command.run(session),
        Command::Completions { shell } => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "schemactl", &mut script);
            output::print(String::from_utf8(script)?.trim_end())
        }
    }
}
