//! HTTPS from Confluent's `ssl.*` settings.

use std::fmt::Display;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion, version};
use schemawire_registry_core::{Error, Properties, Result, TlsMaterial, crypto_provider};

/// The keys that a listener honours, alone or after `listener.name.NAME.`.
pub(crate) const TLS_KEYS: [&str; 16] = [
    "ssl.cipher.suites",
    "ssl.client.auth",
    "ssl.client.authentication",
    "ssl.enabled.protocols",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.password",
    "ssl.keystore.certificate.chain",
    "ssl.keystore.key",
    "ssl.keystore.location",
    "ssl.keystore.password",
    "ssl.keystore.type",
    "ssl.protocol",
    "ssl.truststore.certificates",
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.type",
];

pub(crate) enum Certificates {
    Requested,
    Required,
}

pub(crate) fn asks_for_certificates(properties: &Properties) -> Result<Option<Certificates>> {
    match properties.non_empty("ssl.client.authentication").map(str::to_ascii_uppercase).as_deref() {
        Some("REQUIRED") => Ok(Some(Certificates::Required)),
        Some("REQUESTED") => Ok(Some(Certificates::Requested)),
        Some("NONE") | None => {
            Ok((properties.flag("ssl.client.auth")? == Some(true)).then_some(Certificates::Required))
        }
        Some(other) => Err(Error::config(format_args!(
            "ssl.client.authentication cannot be {other:?}: use NONE, REQUESTED or REQUIRED"
        ))),
    }
}

pub(crate) fn server_config(properties: &Properties) -> Result<ServerConfig> {
    let TlsMaterial { trusted, identity } = TlsMaterial::from_properties(properties)?;
    let identity = identity.ok_or_else(|| Error::config("HTTPS needs a certificate; set ssl.keystore.location"))?;
    let provider = provider(properties)?;
    let verifier = match asks_for_certificates(properties)? {
        None => WebPkiClientVerifier::no_client_auth(),
        // The system's authorities would admit anyone who owns a domain.
        Some(_) if trusted.is_empty() => {
            return Err(Error::config("client certificates need an authority; set ssl.truststore.location"));
        }
        Some(certificates) => {
            let mut roots = RootCertStore::empty();
            trusted.into_iter().try_for_each(|certificate| roots.add(certificate)).map_err(unusable)?;
            let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
            match certificates {
                Certificates::Requested => builder.allow_unauthenticated().build().map_err(unusable)?,
                Certificates::Required => builder.build().map_err(unusable)?,
            }
        }
    };
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&versions(properties)?);
    let builder = builder.map_err(unusable)?.with_client_cert_verifier(verifier);
    let mut config = builder.with_single_cert(identity.chain, identity.key).map_err(unusable)?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// Whether a list of what is allowed has this name. No list allows everything.
fn allows(properties: &Properties, key: &str, name: &str) -> bool {
    properties.non_empty(key).is_none_or(|list| list.split(',').any(|item| item.trim().eq_ignore_ascii_case(name)))
}

fn versions(properties: &Properties) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let known = [("TLSv1.2", &version::TLS12), ("TLSv1.3", &version::TLS13)].into_iter();
    let enabled = known.filter(|(name, _)| allows(properties, "ssl.enabled.protocols", name));
    match enabled.map(|(_, version)| version).collect::<Vec<_>>() {
        none if none.is_empty() => Err(Error::config("ssl.enabled.protocols must include TLSv1.2 or TLSv1.3")),
        versions => Ok(versions),
    }
}

fn provider(properties: &Properties) -> Result<Arc<CryptoProvider>> {
    let mut provider = Arc::unwrap_or_clone(crypto_provider());
    // rustls has a prefix of its own for the suites of TLS 1.3.
    let name = |suite: &rustls::SupportedCipherSuite| format!("{:?}", suite.suite()).replace("TLS13_", "TLS_");
    let supported: Vec<_> = provider.cipher_suites.iter().map(name).collect();
    provider.cipher_suites.retain(|suite| allows(properties, "ssl.cipher.suites", &name(suite)));
    if provider.cipher_suites.is_empty() {
        return Err(Error::config(format_args!("ssl.cipher.suites must include one of {}", supported.join(", "))));
    }
    Ok(Arc::new(provider))
}

fn unusable(cause: impl Display) -> Error {
    Error::config(format_args!("cannot set up TLS: {cause}"))
}
