//! Bearer tokens: JWTs signed by a key of a JWKS.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use arc_swap::ArcSwap;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header, Validation};
use schemawire_registry_core::{Error, Properties, Result, TlsMaterial, https_config};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use url::{Host, Url};

use super::{Proof, list, read_file, unauthenticated};
use crate::error::ApiError;

pub(super) const JWKS_URL: &str = "oauthbearer.jwks.endpoint.url";

/// How long keys are used before they are fetched again. A key that is withdrawn stops working after this.
pub(super) const KEY_LIFETIME: Duration = Duration::from_secs(300);
/// The least time between two fetches, however many tokens name unknown keys.
const FETCH_PAUSE: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_JWKS_BYTES: usize = 1 << 20;
const CLOCK_SKEW_SECONDS: u64 = 30;

pub(super) struct Tokens {
    source: Source,
    issuer: Option<String>,
    audiences: Vec<String>,
    subject_claim: String,
    groups_claim: String,
    keys: ArcSwap<Keys>,
    /// When the last fetch ended, and whether it worked. Held during a fetch.
    last_fetch: Mutex<Option<(Instant, bool)>>,
}

enum Source {
    File(PathBuf),
    Web(reqwest::Client, Url),
}

#[derive(Default)]
struct Keys {
    usable: Vec<(Jwk, DecodingKey)>,
    fetched: Option<Instant>,
}

impl Tokens {
    pub fn from_properties(properties: &Properties) -> Result<Option<Self>> {
        let Some(url) = properties.non_empty(JWKS_URL) else {
            return match properties.below("oauthbearer.").iter().find(|(_, value)| !value.is_empty()) {
                Some((key, _)) => {
                    let key = format!("oauthbearer.{key}");
                    Err(Error::config(format_args!("{} has no effect without {JWKS_URL}", properties.printable(&key))))
                }
                None => Ok(None),
            };
        };
        let source = Source::parse(url).map_err(|error| error.context(JWKS_URL))?;
        let keys = match &source {
            Source::File(path) => read_file(JWKS_URL, path, |text| Keys::parse(text.as_bytes()))?,
            Source::Web(..) => Keys::default(),
        };
        let text = |key| properties.non_empty(key).map(str::to_owned);
        Ok(Some(Self {
            source,
            issuer: text("oauthbearer.expected.issuer"),
            audiences: list(properties, "oauthbearer.expected.audience"),
            subject_claim: text("oauthbearer.sub.claim.name").unwrap_or_else(|| "sub".to_owned()),
            groups_claim: text("oauthbearer.groups.claim.name").unwrap_or_else(|| "groups".to_owned()),
            keys: ArcSwap::from_pointee(keys),
            last_fetch: Mutex::default(),
        }))
    }

    pub async fn verify(&self, token: &str) -> Result<Proof, ApiError> {
        let invalid = |cause: &dyn std::fmt::Display| unauthenticated(format_args!("The token is not valid: {cause}"));
        let header = jsonwebtoken::decode_header(token).map_err(|_| invalid(&"it is not a signed JWT"))?;
        if header.crit.is_some() {
            return Err(invalid(&"it has critical extensions"));
        }
        let keys = self.keys_for(&header).await?;
        let validation = self.validation(&header);
        let attempts = keys.matching(&header).map(|key| jsonwebtoken::decode::<Value>(token, key, &validation));
        let attempt = attempts.reduce(|first, second| first.or(second));
        let claims =
            attempt.ok_or_else(|| invalid(&"no key of the JWKS fits it"))?.map_err(|cause| invalid(&cause))?.claims;

        let subject = claims[&self.subject_claim].as_str().filter(|subject| !subject.is_empty());
        let subject = subject.ok_or_else(|| invalid(&format_args!("it has no {:?} claim", self.subject_claim)))?;
        let roles = match &claims[&self.groups_claim] {
            Value::Array(groups) => groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            Value::String(group) => vec![group.clone()],
            _ => Vec::new(),
        };
        let seconds = claims["exp"].as_f64().unwrap_or_default() as u64;
        let expires = UNIX_EPOCH.checked_add(Duration::from_secs(seconds.saturating_add(CLOCK_SKEW_SECONDS)));
        Ok(Proof { names: vec![format!("token:{subject}")], roles, expires: expires.or(Some(SystemTime::now())) })
    }

    fn validation(&self, header: &Header) -> Validation {
        let mut validation = Validation::new(header.alg);
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.validate_nbf = true;
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".to_owned());
        }
        if !self.audiences.is_empty() {
            validation.set_audience(&self.audiences);
            validation.required_spec_claims.insert("aud".to_owned());
        }
        validation
    }

    /// The keys, fetched again if they are old or lack the token's. The last good ones serve during an outage.
    async fn keys_for(&self, header: &Header) -> Result<Arc<Keys>, ApiError> {
        let held = self.keys.load_full();
        let has_key = held.matching(header).next().is_some();
        if has_key && held.fetched.is_some_and(|at| at.elapsed() < KEY_LIFETIME) {
            return Ok(held);
        }
        let mut last_fetch = match self.last_fetch.try_lock() {
            Ok(last_fetch) => last_fetch,
            Err(_) if has_key => return Ok(held),
            Err(_) => self.last_fetch.lock().await,
        };
        if last_fetch.is_none_or(|(at, _)| at.elapsed() >= FETCH_PAUSE) {
            let fetched = self.source.fetch().await.map(|keys| self.keys.store(Arc::new(keys)));
            *last_fetch = Some((Instant::now(), fetched.is_ok()));
            fetched.unwrap_or_else(|cause| tracing::warn!(%cause, "cannot fetch the keys at {JWKS_URL}"));
        }
        match *last_fetch {
            Some((_, false)) if !has_key => Err(ApiError::unavailable("The keys that sign tokens cannot be fetched")),
            _ => Ok(self.keys.load_full()),
        }
    }
}

impl Source {
    fn parse(text: &str) -> Result<Self> {
        let url =
            Url::parse(text).map_err(|cause| Error::config(format_args!("{cause}; use an https: or file: URL")))?;
        let is_local = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        match url.scheme() {
            "file" => url.to_file_path().map(Self::File).map_err(|()| Error::config("it names no local file")),
            "https" => Ok(Self::Web(web_client(true)?, url)),
            "http" if is_local => Ok(Self::Web(web_client(false)?, url)),
            _ => Err(Error::config("use an https: or file: URL; keys fetched over plain HTTP could be anyone's")),
        }
    }

    async fn fetch(&self) -> Result<Keys> {
        let (client, url) = match self {
            Self::File(path) => return Keys::parse(&tokio::fs::read(path).await.map_err(Error::config)?),
            Self::Web(client, url) => (client, url),
        };
        let failed = |cause: reqwest::Error| Error::config(format_args!("{:?}", cause.without_url()));
        let mut response =
            client.get(url.clone()).send().await.and_then(|reply| reply.error_for_status()).map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_JWKS_BYTES {
                return Err(Error::config(format_args!("the reply has more than {MAX_JWKS_BYTES} bytes")));
            }
        }
        Keys::parse(&body)
    }
}

/// Trusts the system's certificate authorities.
fn web_client(https: bool) -> Result<reqwest::Client> {
    let builder =
        reqwest::Client::builder().tls_backend_preconfigured(https_config(&TlsMaterial::default(), https, true)?);
    let builder = if https { builder } else { builder.no_proxy() };
    builder.redirect(reqwest::redirect::Policy::none()).timeout(FETCH_TIMEOUT).build().map_err(Error::config)
}

impl Keys {
    /// Leaves out keys of unknown kinds, those for encryption, and shared secrets, which a published set gives away.
    fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let set: KeySet =
            serde_json::from_slice(json).map_err(|cause| Error::config(format_args!("not a JWKS: {cause}")))?;
        let keys = set.keys.into_iter().filter_map(|key| Jwk::deserialize(key).ok()).filter(|key| {
            !matches!(key.algorithm, AlgorithmParameters::OctetKey(_))
                && matches!(key.common.public_key_use, None | Some(PublicKeyUse::Signature))
        });
        let usable: Vec<_> =
            keys.filter_map(|key| DecodingKey::from_jwk(&key).ok().map(|decoding| (key, decoding))).collect();
        if usable.is_empty() {
            return Err(Error::config("the JWKS has no RSA, EC or Ed25519 key for signatures"));
        }
        Ok(Self { usable, fetched: Some(Instant::now()) })
    }

    fn matching<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = &'a DecodingKey> {
        let fits = |(key, decoding): &&(Jwk, DecodingKey)| {
            decoding.family() == header.alg.family()
                && (header.kid.is_none() || header.kid == key.common.key_id)
                && key.common.key_algorithm.is_none_or(|only| only.to_string().parse().ok() == Some(header.alg))
        };
        self.usable.iter().filter(fits).map(|(_, decoding)| decoding)
    }
}
