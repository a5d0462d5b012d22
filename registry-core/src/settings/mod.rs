//! Confluent's and Java's settings, read from text.

mod classes;
mod jaas;
mod keys;
mod properties;
mod tls;

pub use classes::FormatName;
pub(crate) use classes::simple_name;
pub use jaas::Jaas;
pub use keys::{Role, is_registry_key};
pub(crate) use keys::{check_keys, pinned_subject};
pub use properties::Properties;
pub(crate) use properties::invalid_value;
pub use tls::{Identity, TlsMaterial};
