//! One schema file, and the names that it defines and needs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use schemawire_registry_core::files::{folder_of, identity};
use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_registry_core::model::SchemaType;
use schemawire_serde_avro::schema::Names;
use schemawire_serde_json_schema::MAX_SCHEMA_DEPTH;

use crate::input::read_file;

pub struct Text {
    /// As the user would write it.
    pub path: PathBuf,
    /// Absolute and without links, so that a file reached in two ways is one file.
    pub identity: PathBuf,
    pub schema_type: SchemaType,
    pub text: String,
    /// The full name of the top-level Avro type, or the `$id`.
    pub name: Option<String>,
    /// Every Avro type that it defines.
    pub defined: Vec<String>,
    /// Avro full names, `$ref` addresses or import paths.
    pub needed: Vec<String>,
}

pub fn type_of(path: &Path) -> Option<SchemaType> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "avsc" => Some(SchemaType::Avro),
        "json" => Some(SchemaType::Json),
        "proto" => Some(SchemaType::Protobuf),
        _ => None,
    }
}

impl Text {
    pub fn read(path: &Path, schema_type: SchemaType) -> Result<Self> {
        let text = read_file(path)?;
        let identity = identity(path);
        let mut file =
            Self { path: path.to_owned(), identity, schema_type, text, name: None, defined: vec![], needed: vec![] };
        file.find_names().with_context(|| path.display().to_string())?;
        Ok(file)
    }

    fn find_names(&mut self) -> Result<()> {
        // A registry takes an empty text to mean that of the latest version.
        ensure!(!self.text.trim().is_empty(), "the file is empty");
        match self.schema_type {
            SchemaType::Avro => {
                let names = Names::of(&self.text)?;
                self.name = names.root.map(|name| name.to_string());
                self.defined = names.defined.iter().map(ToString::to_string).collect();
                self.needed = names.needed.iter().map(ToString::to_string).collect();
            }
            SchemaType::Protobuf => self.needed = schemawire_serde_protobuf::imports(&self.text)?,
            SchemaType::Json => self.find_json_names()?,
        }
        Ok(())
    }

    fn find_json_names(&mut self) -> Result<()> {
        let mut root = json::parse(&self.text, Syntax { relaxed: false, max_depth: MAX_SCHEMA_DEPTH })?;
        if matches!(root.get("type").and_then(Value::as_str), Some("record" | "enum" | "fixed")) {
            bail!("this is an Avro schema; name the file .avsc, or add --type avro");
        }
        let address = |schema: &Value, keyword| {
            let address = schema.get(keyword)?.as_str()?.split('#').next()?;
            (!address.is_empty()).then(|| address.to_owned())
        };
        let id = |schema: &Value| address(schema, "$id").or_else(|| address(schema, "id"));
        self.name = id(&root);
        let (mut own, mut used) = (IndexSet::new(), IndexSet::new());
        root.for_each_mut(|part| {
            own.extend(id(part));
            used.extend(address(part, "$ref"));
        });
        self.needed = used.difference(&own).cloned().collect();
        // The order of references is part of a schema's identity.
        self.needed.sort();
        Ok(())
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }
}
