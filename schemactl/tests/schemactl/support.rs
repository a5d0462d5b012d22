//! Running `schemactl` in a folder of its own, and the schemas that several tests use.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use schemawire_registry_server::TestRegistry;
use serde_json::Value;
use tempfile::TempDir;

pub const ADDRESS: &str =
    r#"{"type": "record", "name": "Address", "namespace": "shop", "fields": [{"name": "city", "type": "string"}]}"#;
pub const CUSTOMER: &str =
    r#"{"type": "record", "name": "Customer", "namespace": "shop", "fields": [{"name": "home", "type": "Address"}]}"#;

/// A record `Order` with an `id` and these further fields.
pub fn order(fields: &str) -> String {
    let comma = if fields.is_empty() { "" } else { "," };
    format!(r#"{{"type":"record","name":"Order","fields":[{{"name":"id","type":"long"}}{comma}{fields}]}}"#)
}

/// A field that may be added to a record.
pub fn optional(name: &str) -> String {
    format!(r#"{{"name":"{name}","type":["null","string"],"default":null}}"#)
}

pub struct Shell {
    pub registry: TestRegistry,
    /// Where commands go: the registry, unless a test puts something in front of it.
    pub url: String,
    folder: TempDir,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Shell {
    pub fn new() -> Self {
        Self::with(TestRegistry::start())
    }

    pub fn with(registry: TestRegistry) -> Self {
        Self { url: registry.url().to_owned(), registry, folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schemactl"));
        command.args(arguments.split_whitespace()).current_dir(&self.folder).env("SCHEMA_REGISTRY_URL", &self.url);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        finish(&mut self.command(arguments), input.as_ref())
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).ok()).unwrap()
    }

    /// Registers a text as the file `name`, whose extension gives the language.
    #[track_caller]
    pub fn register(&self, subject: &str, name: &str, text: &str) {
        self.write(name, text).run(&format!("register {name} --subject {subject}")).ok();
    }
}

pub fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may end without reading.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

impl Outcome {
    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    /// The output of a command that must have failed, with each of `causes` on standard error.
    #[track_caller]
    pub fn fails(self, causes: &[&str]) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.out, self.err);
        has(&self.err, causes);
        self.out
    }
}

#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// One member of each object in an array, as text.
pub fn column(rows: &Value, name: &str) -> Vec<String> {
    let text = |row: &Value| row[name].as_str().map_or_else(|| row[name].to_string(), str::to_owned);
    rows.as_array().unwrap().iter().map(text).collect()
}
