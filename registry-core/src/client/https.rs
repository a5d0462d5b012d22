//! The client's side of TLS.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Error, Result, TlsMaterial};

/// The provider that the program has installed as rustls's default, or else AWS-LC.
pub fn crypto_provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
}

/// The rustls configuration for reqwest's `tls_backend_preconfigured`.
///
/// Without `uses_https` the system's certificates are not loaded, which takes time and fails where there are none.
///
/// # Errors
/// A `Config` error if a certificate or key is unusable.
pub fn https_config(material: &TlsMaterial, uses_https: bool, check_host_name: bool) -> Result<ClientConfig> {
    let provider = crypto_provider();
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let mut roots = RootCertStore::empty();
    if !uses_https {
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    }
    let verifier: Arc<dyn ServerCertVerifier> = if material.trusted.is_empty() {
        if !check_host_name {
            return Err(Error::config("the host name check can be turned off only with a trust store of your own"));
        }
        Arc::new(rustls_platform_verifier::Verifier::new(provider).map_err(unusable)?)
    } else {
        material.trusted.iter().try_for_each(|certificate| roots.add(certificate.clone())).map_err(unusable)?;
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().map_err(unusable)?;
        if check_host_name { verifier } else { Arc::new(AnyHostName(verifier)) }
    };
    let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
    match material.identity.clone() {
        Some(identity) => builder.with_client_auth_cert(identity.chain, identity.key).map_err(unusable),
        None => Ok(builder.with_no_client_auth()),
    }
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::config(format_args!("cannot set up TLS: {cause}"))
}

/// Forgives a wrong name. The inner verifier checks the name last, so the chain has passed by then.
#[derive(Debug)]
struct AnyHostName(Arc<WebPkiServerVerifier>);

impl ServerCertVerifier for AnyHostName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.0.verify_server_cert(certificate, issuers, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.0.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
