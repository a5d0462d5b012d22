//! Accepts HTTP and HTTPS connections.

use std::sync::Arc;

/// The verified certificate of a request's caller, as a request extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ClientCertificate {
    /// The distinguished name as RFC 4514 writes it, such as `CN=alice,O=Acme`.
    pub subject: Arc<str>,
    pub common_name: Option<Arc<str>>,
}
