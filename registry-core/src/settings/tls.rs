//! Certificates and keys from Java's `ssl.*` settings, for the REST client, Kafka and the server alike.

use std::fmt::{self, Display};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};

use super::Properties;
use crate::{Error, Result};

/// Whom one end of a TLS connection trusts, and who it is.
#[derive(Clone, Debug, Default)]
pub struct TlsMaterial {
    /// The trusted authorities. If there is none, a client trusts those of the system.
    pub trusted: Vec<CertificateDer<'static>>,
    /// The own certificate and its key.
    pub identity: Option<Identity>,
}

/// A certificate chain and its private key.
pub struct Identity {
    /// The own certificate, then its issuers.
    pub chain: Vec<CertificateDer<'static>>,
    /// The key, not encrypted.
    pub key: PrivateKeyDer<'static>,
}

impl TlsMaterial {
    /// Reads `ssl.truststore.*`, `ssl.keystore.*` and `ssl.key.password`, with PEM or PKCS#12 stores.
    ///
    /// As in Java, a store whose type is JKS or not given may be a PKCS#12 file.
    ///
    /// # Errors
    /// A `Config` error naming the key. For a JKS file it gives the command that converts it.
    pub fn from_properties(properties: &Properties) -> Result<Self> {
        Ok(Self { trusted: read_trusted(properties)?, identity: read_identity(properties)? })
    }

    /// Adds every certificate in a PEM text to the trusted ones.
    ///
    /// # Errors
    /// A `Config` error if there is none.
    pub fn trust_pem(&mut self, pem: &[u8]) -> Result<()> {
        self.trusted.extend(pem_certificates(&String::from_utf8_lossy(pem))?);
        Ok(())
    }

    /// The trusted certificates as PEM text.
    #[doc(hidden)]
    pub fn trusted_pem(&self) -> String {
        certificates_to_pem(&self.trusted)
    }
}

impl Identity {
    /// Reads a chain and a key from PEM texts, which may be the same one. `password` opens an encrypted PKCS#8 key.
    ///
    /// # Errors
    /// A `Config` error if either is missing or the password is wrong.
    pub fn from_pem(chain: &[u8], key: &[u8], password: Option<&str>) -> Result<Self> {
        let chain = pem_certificates(&String::from_utf8_lossy(chain))?;
        Ok(Self { chain, key: pem_key(&String::from_utf8_lossy(key), password)? })
    }

    /// The chain as PEM text.
    #[doc(hidden)]
    pub fn chain_pem(&self) -> String {
        certificates_to_pem(&self.chain)
    }

    /// The key as PEM text, not encrypted.
    #[doc(hidden)]
    pub fn key_pem(&self) -> String {
        let label = match self.key {
            PrivateKeyDer::Pkcs1(_) => "RSA PRIVATE KEY",
            PrivateKeyDer::Sec1(_) => "EC PRIVATE KEY",
            _ => "PRIVATE KEY",
        };
        to_pem(label, self.key.secret_der())
    }
}

impl Clone for Identity {
    fn clone(&self) -> Self {
        Self { chain: self.chain.clone(), key: self.key.clone_key() }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("certificates", &self.chain.len()).finish_non_exhaustive()
    }
}

fn read_trusted(properties: &Properties) -> Result<Vec<CertificateDer<'static>>> {
    if let Some(pem) = properties.non_empty("ssl.truststore.certificates") {
        return pem_certificates(pem).map_err(|error| error.context("ssl.truststore.certificates"));
    }
    let trusted = read_store(properties, "ssl.truststore", Pkcs12ImportPolicy::Raw, |store| match store {
        Store::Pem(pem) => pem_certificates(&String::from_utf8_lossy(&pem)),
        Store::Pkcs12(store) => {
            let certificates = store.entries().filter_map(|(_, entry)| match entry {
                KeyStoreEntry::Certificate(certificate) => Some(certificate.as_der().to_vec().into()),
                _ => None,
            });
            at_least_one(certificates.collect())
        }
    });
    trusted.map(Option::unwrap_or_default)
}

fn read_identity(properties: &Properties) -> Result<Option<Identity>> {
    let password = properties.non_empty("ssl.key.password");
    match (properties.non_empty("ssl.keystore.certificate.chain"), properties.non_empty("ssl.keystore.key")) {
        (Some(chain), Some(key)) => Identity::from_pem(chain.as_bytes(), key.as_bytes(), password)
            .map(Some)
            .map_err(|error| error.context("ssl.keystore.certificate.chain and ssl.keystore.key")),
        (None, None) => read_store(properties, "ssl.keystore", Pkcs12ImportPolicy::Strict, |store| match store {
            Store::Pem(pem) => Identity::from_pem(&pem, &pem, password),
            Store::Pkcs12(store) => {
                let (_, entry) = store.private_key_chain().ok_or_else(|| Error::config("it holds no private key"))?;
                let chain = entry.certs().iter().map(|certificate| certificate.as_der().to_vec().into()).collect();
                Ok(Identity { chain, key: PrivatePkcs8KeyDer::from(entry.key().as_der().to_vec()).into() })
            }
        }),
        _ => Err(Error::config("ssl.keystore.certificate.chain and ssl.keystore.key must be set together")),
    }
}

enum Store {
    Pem(Vec<u8>),
    Pkcs12(KeyStore),
}

fn read_store<T>(
    properties: &Properties,
    prefix: &str,
    policy: Pkcs12ImportPolicy,
    extract: impl FnOnce(Store) -> Result<T>,
) -> Result<Option<T>> {
    const JKS_MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];

    let keys = properties.below(&format!("{prefix}."));
    let Some(path) = keys.non_empty("location") else { return Ok(None) };
    let open = || {
        let bytes = std::fs::read(path).map_err(Error::config)?;
        match keys.non_empty("type").unwrap_or("JKS").to_ascii_uppercase().as_str() {
            "PEM" => Ok(Store::Pem(bytes)),
            _ if bytes.starts_with(&JKS_MAGIC) => Err(Error::config(
                "JKS files are not supported; convert it with \
                 `keytool -importkeystore -srckeystore OLD.jks -destkeystore NEW.p12 -deststoretype PKCS12`",
            )),
            "JKS" | "PKCS12" => KeyStore::from_pkcs12(&bytes, keys.get("password").unwrap_or(""), policy)
                .map(Store::Pkcs12)
                .map_err(|cause| {
                    Error::config(format_args!(
                        "it does not open as PKCS#12 ({cause}); check {prefix}.password, or set {prefix}.type=PEM"
                    ))
                }),
            other => Err(Error::config(format_args!("the store type {other:?} is not supported; use PEM or PKCS12"))),
        }
    };
    open().and_then(extract).map(Some).map_err(|error| error.context(format_args!("{prefix}.location {path:?}")))
}

/// The label and bytes of each block. Line breaks do not count, since a properties file's continuation lines lose them.
fn pem_blocks(text: &str) -> impl Iterator<Item = Result<(&str, Vec<u8>)>> {
    text.split("-----BEGIN ").skip(1).map(|block| {
        let decode = || {
            let (label, rest) = block.split_once("-----")?;
            let (body, _) = rest.split_once("-----END ")?;
            Some((label, BASE64_STANDARD.decode(body.split_whitespace().collect::<String>()).ok()?))
        };
        decode().ok_or_else(|| Error::config("a PEM block is malformed, or encrypted in another way than PKCS#8"))
    })
}

fn pem_certificates(text: &str) -> Result<Vec<CertificateDer<'static>>> {
    let blocks = pem_blocks(text).collect::<Result<Vec<_>>>()?;
    at_least_one(blocks.into_iter().filter(|(label, _)| *label == "CERTIFICATE").map(|(_, der)| der.into()).collect())
}

fn pem_key(text: &str, password: Option<&str>) -> Result<PrivateKeyDer<'static>> {
    let unusable = |cause: &dyn Display| Error::config(format_args!("the private key cannot be read: {cause}"));
    let blocks = pem_blocks(text).collect::<Result<Vec<_>>>()?;
    match blocks.into_iter().find(|(label, _)| label.ends_with("PRIVATE KEY")) {
        None => Err(Error::config("it holds no private key in PEM form")),
        Some(("ENCRYPTED PRIVATE KEY", der)) => {
            let password = password.ok_or_else(|| unusable(&"it is encrypted, and ssl.key.password is not set"))?;
            let key = pkcs8::EncryptedPrivateKeyInfoRef::try_from(der.as_slice())
                .and_then(|key| key.decrypt(password))
                .map_err(|_| unusable(&"ssl.key.password is wrong, or the key is not encrypted with PBES2 and AES"))?;
            Ok(PrivatePkcs8KeyDer::from(key.as_bytes().to_vec()).into())
        }
        Some(("PRIVATE KEY", der)) => Ok(PrivateKeyDer::Pkcs8(der.into())),
        Some(("RSA PRIVATE KEY", der)) => Ok(PrivateKeyDer::Pkcs1(der.into())),
        Some(("EC PRIVATE KEY", der)) => Ok(PrivateKeyDer::Sec1(der.into())),
        Some((label, _)) => Err(unusable(&format_args!("its kind, {label:?}, is not supported"))),
    }
}

fn at_least_one(certificates: Vec<CertificateDer<'static>>) -> Result<Vec<CertificateDer<'static>>> {
    if certificates.is_empty() { Err(Error::config("it holds no certificate")) } else { Ok(certificates) }
}

fn certificates_to_pem(certificates: &[CertificateDer<'_>]) -> String {
    certificates.iter().map(|certificate| to_pem("CERTIFICATE", certificate)).collect()
}

fn to_pem(label: &str, der: &[u8]) -> String {
    pkcs8::der::pem::encode_string(label, pkcs8::LineEnding::LF, der).expect("the label is one of PEM's own")
}
