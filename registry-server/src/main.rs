//! The `registry-server` command.

use std::error::Error;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use schemawire_registry_core::Properties;
use schemawire_registry_server::{Server, Settings, hash_password};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const VARIABLE_PREFIX: &str = "SCHEMA_REGISTRY_";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A schema registry that is compatible with Confluent's.
///
/// Flags win over SCHEMA_REGISTRY_* variables, which win over the file. RUST_LOG sets the level of the log.
#[derive(Parser)]
#[command(name = "registry-server", version)]
struct Arguments {
    /// Settings, with the keys of Confluent's registry
    #[arg(value_name = "FILE.properties")]
    file: Option<PathBuf>,
    /// Where to serve HTTP [default: 127.0.0.1:8081]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// The folder of the embedded log [default: schemawire in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<String>,
    /// Keep the log on these Kafka brokers
    #[arg(long, value_name = "HOST:PORT")]
    bootstrap_servers: Option<String>,
    /// The log's topic [default: _schemas]
    #[arg(long)]
    topic: Option<String>,
    /// The group in which the nodes elect their leader [default: schema-registry]
    #[arg(long)]
    group_id: Option<String>,
    /// How to write the server's own log, on standard error
    #[arg(long, value_enum, default_value = "text", env = "LOG_FORMAT")]
    log_format: LogFormat,
    /// Read a password from standard input, print its hash for authentication.users.file, and exit
    #[arg(long, exclusive = true)]
    hash_password: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match if arguments.hash_password { print_password_hash() } else { serve(&arguments) } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("registry-server: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print_password_hash() -> Result<()> {
    let password = io::stdin().lines().next().transpose()?.unwrap_or_default();
    println!("{}", hash_password(&password)?);
    Ok(())
}

#[tokio::main]
async fn serve(arguments: &Arguments) -> Result<()> {
    start_logging(arguments.log_format)?;
    let settings = Settings::from_properties(&arguments.properties()?);
    #[cfg(unix)]
    survive_file_size_limit()?;
    let mut stop = std::pin::pin!(stop_signal()?);
    let server = tokio::select! {
        server = Server::start(settings) => server?,
        () = &mut stop => return Ok(()),
    };
    stop.await;
    tracing::info!("shutting down");
    server.shutdown().await;
    Ok(())
}

impl Arguments {
    fn properties(&self) -> Result<Properties> {
        let mut properties = self.file.as_ref().map(Properties::load).transpose()?.unwrap_or_default();
        for (name, value) in std::env::vars_os() {
            if let Some(name) = name.to_str().and_then(|name| name.strip_prefix(VARIABLE_PREFIX)) {
                let value = value.to_str().ok_or_else(|| format!("{VARIABLE_PREFIX}{name} is not UTF-8"))?;
                properties.set(key_of_variable(name), value);
            }
        }
        let listeners =
            self.listen.as_ref().map(|at| if at.contains("://") { at.clone() } else { format!("http://{at}") });
        let flags = [
            ("listeners", &listeners),
            ("data.dir", &self.data_dir),
            ("kafkastore.bootstrap.servers", &self.bootstrap_servers),
            ("kafkastore.topic", &self.topic),
            ("schema.registry.group.id", &self.group_id),
        ];
        for (key, value) in flags.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
            // An unset shell variable must not quietly select the default log.
            if value.trim().is_empty() {
                return Err(format!("the flag for {key} is empty").into());
            }
            properties.set(key, value);
        }
        Ok(properties)
    }
}

/// As in Confluent's image: one underscore is a dot, two are an underscore and three are a dash.
fn key_of_variable(name: &str) -> String {
    let dashed = name.to_ascii_lowercase().replace("___", "-");
    dashed.split("__").map(|part| part.replace('_', ".")).collect::<Vec<_>>().join("_")
}

fn start_logging(format: LogFormat) -> Result<()> {
    let filter = match std::env::var("RUST_LOG") {
        Ok(filter) if !filter.is_empty() => filter.parse().map_err(|cause| format!("RUST_LOG is invalid: {cause}"))?,
        _ => Targets::new().with_default(LevelFilter::INFO),
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    Ok(tracing_subscriber::registry().with(lines).with(filter).try_init()?)
}

/// Under `ulimit -f` a write then fails as it does on a full disk. By default SIGXFSZ would end the process.
#[cfg(unix)]
fn survive_file_size_limit() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    const SIGXFSZ: i32 = 25;
    // tokio's handler stays for the life of the process.
    signal(SignalKind::from_raw(SIGXFSZ)).map(drop)
}

/// Listens from this call on, and not only once the future is polled.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
