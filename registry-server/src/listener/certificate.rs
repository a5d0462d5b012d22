//! Who a client's certificate says it is.

use std::fmt::Write;
use std::sync::Arc;

use bytes::Bytes;
use x509_parser::objects::{oid_registry, oid2abbrev};
use x509_parser::parse_x509_certificate;
use x509_parser::x509::AttributeTypeAndValue;

/// The verified certificate of a request's caller, as a request extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ClientCertificate {
    /// The distinguished name as RFC 4514 writes it, such as `CN=alice,O=Acme`.
    pub subject: Arc<str>,
    pub common_name: Option<Arc<str>>,
    pub der: Bytes,
}

impl ClientCertificate {
    /// Reads the names. It verifies nothing.
    pub fn parse(der: &[u8]) -> Option<Self> {
        let (_, certificate) = parse_x509_certificate(der).ok()?;
        let name = certificate.subject();
        let mut parts: Vec<_> =
            name.iter().map(|part| part.iter().map(attribute).collect::<Vec<_>>().join("+")).collect();
        parts.reverse();
        let common_name = name.iter_common_name().last().and_then(|name| name.as_str().ok());
        Some(Self {
            subject: parts.join(",").into(),
            common_name: common_name.map(Arc::from),
            der: der.to_vec().into(),
        })
    }
}

/// x509-parser's own text escapes nothing, so a comma in one value could pass for the start of another.
fn attribute(attribute: &AttributeTypeAndValue<'_>) -> String {
    let kind = attribute.attr_type();
    let mut text = oid2abbrev(kind, oid_registry()).map_or_else(|_| kind.to_id_string(), str::to_owned) + "=";
    let Ok(value) = attribute.as_str() else {
        text.push('#');
        attribute.as_slice().iter().for_each(|byte| write!(text, "{byte:02x}").expect("writing to a string"));
        return text;
    };
    for (at, character) in value.char_indices() {
        let is_edge_space = character == ' ' && (at == 0 || at == value.len() - 1);
        if is_edge_space || ",+\"\\<>;".contains(character) || (at, character) == (0, '#') {
            text.push('\\');
        }
        text.push(character);
    }
    text
}
