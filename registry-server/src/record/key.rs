//! The keys of the log. Compaction compares their bytes, so they are written exactly as Confluent writes them.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::Arc;

use schemawire_registry_core::model::{QualifiedSubject, Version};
use serde::Deserialize;

/// A qualified subject or a context, shared by everything that mentions it.
pub(crate) type Name = Arc<str>;

/// One version of one qualified subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VersionKey {
    pub subject: Name,
    pub version: Version,
}

impl VersionKey {
    /// The key that sorts before every other.
    pub fn lowest() -> Self {
        Self { subject: Name::default(), version: Version(0) }
    }

    pub fn context(&self) -> &str {
        QualifiedSubject::parse(&self.subject).context
    }
}

impl fmt::Display for VersionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {} of subject '{}'", self.version, self.subject)
    }
}

/// What a record is about. A scope is a qualified subject, a context such as `:.eu:`, or empty for the registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Schema(VersionKey),
    Config(Name),
    Mode(Name),
    DeleteSubject(Name),
    ClearSubject(Name),
    Context(Name),
    /// Ours, like `Leader`. Both are written as NOOPs, because Confluent stops at a key type that it does not know.
    HighestId(Name),
    Leader,
    Noop,
    Association,
}

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow)]
    keytype: Cow<'a, str>,
    subject: Option<Name>,
    version: Option<i32>,
    magic: Option<i32>,
    context: Option<String>,
    schemawire: Option<String>,
}

impl Key {
    /// Reads a key with its fields in any order.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let fields: Fields = serde_json::from_slice(bytes).map_err(|cause| format!("its key is malformed: {cause}"))?;
        let scope = || {
            let given = fields.subject.clone().unwrap_or_default();
            let usual = QualifiedSubject::parse(&given).to_text();
            if *usual == *given { given.clone() } else { usual.into() }
        };
        let context = || fields.context.as_deref().map(Name::from).ok_or("its key names no context");
        Ok(match (&*fields.keytype, fields.schemawire.as_deref()) {
            ("SCHEMA", _) => match (&fields.subject, fields.version, fields.magic.unwrap_or(0)) {
                (Some(_), Some(version @ 1..), 0 | 1) => {
                    Self::Schema(VersionKey { subject: scope(), version: Version(version.unsigned_abs()) })
                }
                _ => return Err("its key needs a subject, a positive version and magic 0 or 1".into()),
            },
            ("CONFIG", _) => Self::Config(scope()),
            ("MODE", _) => Self::Mode(scope()),
            ("DELETE_SUBJECT", _) => Self::DeleteSubject(scope()),
            ("CLEAR_SUBJECT", _) => Self::ClearSubject(scope()),
            ("CONTEXT", _) => Self::Context(context()?),
            ("NOOP", Some("highest-id")) => Self::HighestId(context()?),
            ("NOOP", Some("leader")) => Self::Leader,
            ("NOOP", _) => Self::Noop,
            ("ASSOC", _) => Self::Association,
            (other, _) => return Err(format!("its key type {other:?} is unknown")),
        })
    }

    pub fn is_noop(&self) -> bool {
        matches!(self, Self::HighestId(_) | Self::Leader | Self::Noop)
    }

    pub fn encode(&self) -> Vec<u8> {
        let about = |keytype: &str, subject: &str| {
            format!(r#"{{"keytype":"{keytype}","subject":{},"magic":0}}"#, Quoted(subject))
        };
        let scoped = |keytype: &str, scope: &str| match scope {
            "" => format!(r#"{{"keytype":"{keytype}","magic":0}}"#),
            subject => about(keytype, subject),
        };
        let text = match self {
            Self::Schema(VersionKey { subject, version }) => {
                format!(r#"{{"keytype":"SCHEMA","subject":{},"version":{version},"magic":1}}"#, Quoted(subject))
            }
            Self::Config(scope) => scoped("CONFIG", scope),
            Self::Mode(scope) => scoped("MODE", scope),
            Self::DeleteSubject(subject) => about("DELETE_SUBJECT", subject),
            Self::ClearSubject(scope) => scoped("CLEAR_SUBJECT", scope),
            Self::Context(context) => {
                format!(r#"{{"keytype":"CONTEXT","tenant":"default","context":{},"magic":0}}"#, Quoted(context))
            }
            Self::HighestId(context) => {
                format!(r#"{{"keytype":"NOOP","magic":0,"schemawire":"highest-id","context":{}}}"#, Quoted(context))
            }
            Self::Leader => r#"{"keytype":"NOOP","magic":0,"schemawire":"leader"}"#.to_owned(),
            Self::Noop => scoped("NOOP", ""),
            Self::Association => scoped("ASSOC", ""),
        };
        text.into_bytes()
    }
}

/// A JSON string as Jackson writes it: hex in upper case, and surrogate pairs for characters above U+FFFF.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
            return write!(f, "\"{}\"", self.0);
        }
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\u{8}' => f.write_str("\\b")?,
                '\t' => f.write_str("\\t")?,
                '\n' => f.write_str("\\n")?,
                '\u{c}' => f.write_str("\\f")?,
                '\r' => f.write_str("\\r")?,
                ' '..='\u{ffff}' => f.write_char(character)?,
                _ => character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(f, "\\u{unit:04X}"))?,
            }
        }
        f.write_char('"')
    }
}
