//! The client's typed settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::auth::{self, Credentials, FetchToken};
use super::cache::{CacheSettings, Caches};
use super::transport::{Address, Retries, Transport};
use super::{Client, OAuthClientCredentials, TokenProvider, https_config};
use crate::{Error, Result, TlsMaterial};

/// The settings of a [`Client`]. Of several kinds of credentials, the last one set counts.
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    urls: String,
    pub(super) random_first_url: bool,
    pub(super) auth: Auth,
    headers: Vec<(String, String)>,
    proxy: Option<String>,
    pub(super) tls: TlsMaterial,
    pub(super) check_host_name: bool,
    pub(super) connect_timeout: Duration,
    pub(super) timeout: Duration,
    pub(super) retries: Retries,
    pub(super) caches: CacheSettings,
}

#[derive(Clone)]
pub(super) enum Auth {
    FromUrl,
    Fixed(HeaderValue),
    ClientCredentials(OAuthClientCredentials),
    Provider(FetchToken),
    /// Reported by `build`, unless other credentials are set before.
    Unusable(Error),
}

impl ClientBuilder {
    pub(super) fn new(urls: &str) -> Self {
        Self {
            urls: urls.to_owned(),
            random_first_url: false,
            auth: Auth::FromUrl,
            headers: Vec::new(),
            proxy: None,
            tls: TlsMaterial::default(),
            check_host_name: true,
            connect_timeout: Duration::from_secs(5),
            timeout: Duration::from_secs(20),
            retries: Retries { count: 3, first_wait: Duration::from_secs(1), longest_wait: Duration::from_secs(20) },
            caches: CacheSettings::default(),
        }
    }

    /// Starts at a random address, to spread many programs over the nodes.
    pub fn random_first_url(mut self, on: bool) -> Self {
        self.random_first_url = on;
        self
    }

    /// Authenticates with a user name and a password.
    pub fn basic_auth(mut self, user: &str, password: &str) -> Self {
        self.auth = Auth::Fixed(auth::basic(user, password));
        self
    }

    /// Authenticates with a bearer token that never changes.
    pub fn bearer_token(mut self, token: &str) -> Self {
        self.auth = auth::bearer(token).map_or_else(Auth::Unusable, Auth::Fixed);
        self
    }

    /// Authenticates with tokens from an OAuth provider, which is reached with this client's TLS and proxy settings.
    pub fn oauth(mut self, credentials: OAuthClientCredentials) -> Self {
        self.auth = Auth::ClientCredentials(credentials);
        self
    }

    /// Authenticates with tokens from `provider`.
    pub fn token_provider(mut self, provider: impl TokenProvider) -> Self {
        self.auth = Auth::Provider(auth::erase(provider));
        self
    }

    /// Adds a header to every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Goes through this proxy, in place of the one that `HTTP_PROXY` or `HTTPS_PROXY` names.
    pub fn proxy(mut self, url: impl Into<String>) -> Self {
        self.proxy = Some(url.into());
        self
    }

    /// Trusts these authorities in place of the system's, and presents this client certificate.
    pub fn tls(mut self, material: TlsMaterial) -> Self {
        self.tls = material;
        self
    }

    /// Whether the server's certificate must name its host. On by default.
    pub fn check_host_name(mut self, on: bool) -> Self {
        self.check_host_name = on;
        self
    }

    /// How long one attempt may take to connect. 5 s by default.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.connect_timeout = timeout;
        self
    }

    /// How long one attempt may take in all. 20 s by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// How many more times to try every address after all have failed. 3 by default.
    pub fn max_retries(mut self, count: u32) -> Self {
        self.retries.count = count;
        self
    }

    /// The wait between retries is random, below a ceiling that doubles from `first` (1 s) to `longest` (20 s).
    /// `Retry-After` lengthens it, and ends the call if it asks for more than `longest`.
    pub fn retry_waits(mut self, first: Duration, longest: Duration) -> Self {
        self.retries = Retries { first_wait: first, longest_wait: longest, ..self.retries };
        self
    }

    /// How many entries each cache of schemas, ids and plans holds. 10,000 by default.
    pub fn cache_capacity(mut self, entries: usize) -> Self {
        self.caches.capacity = entries;
        self
    }

    /// How many latest versions are kept (10,000), and how often each is refreshed (60 s, or never with `None`).
    pub fn latest_cache(mut self, entries: usize, refresh: Option<Duration>) -> Self {
        self.caches.latest_capacity = entries;
        self.caches.latest_refresh = refresh;
        self
    }

    /// How long an unknown id is remembered, so that a run of such records is not a run of requests. 2 s by default.
    pub fn remember_missing_ids(mut self, duration: Duration) -> Self {
        self.caches.missing_id = duration;
        self
    }

    /// How long a missing version, and a failed look-up, are remembered. By default they are not.
    pub fn remember_missing_versions(mut self, versions: Duration, lookups: Duration) -> Self {
        self.caches.missing_version = versions;
        self.caches.missing_schema = lookups;
        self
    }

    /// Makes the client, without contacting the registry.
    ///
    /// # Errors
    /// A `Config` error if an address, header, proxy, certificate or credential is unusable.
    pub fn build(self) -> Result<Client> {
        let urls = self.urls.split(',').map(str::trim).filter(|url| !url.is_empty());
        let mut addresses = urls.map(parse_address).collect::<Result<Vec<_>>>()?;
        if addresses.is_empty() {
            return Err(Error::config("no registry URL is given"));
        }
        if self.random_first_url {
            fastrand::shuffle(&mut addresses);
        }
        let http = self.http_client(&addresses)?;
        let headers = self.header_map()?;
        let credentials = match self.auth {
            Auth::FromUrl => Credentials::None,
            Auth::Fixed(header) => Credentials::Fixed(header),
            Auth::ClientCredentials(oauth) => {
                parse_url(&oauth.token_url, "the token endpoint")?;
                Credentials::renewed(oauth.into_fetch(), http.clone(), self.timeout)
            }
            Auth::Provider(fetch) => Credentials::renewed(fetch, http.clone(), self.timeout),
            Auth::Unusable(error) => return Err(error),
        };
        let transport = Transport::new(http, addresses, headers, credentials, self.retries);
        Ok(Client { transport: Arc::new(transport), caches: Arc::new(Caches::new(&self.caches)) })
    }

    fn http_client(&self, addresses: &[Address]) -> Result<reqwest::Client> {
        let token_url = if let Auth::ClientCredentials(oauth) = &self.auth { Some(&oauth.token_url) } else { None };
        let mut urls = addresses.iter().map(|address| &address.base).chain(&self.proxy).chain(token_url);
        let uses_https = urls.any(|url| Url::parse(url).is_ok_and(|url| url.scheme() == "https"));
        let mut builder = reqwest::Client::builder()
            .tls_backend_preconfigured(https_config(&self.tls, uses_https, self.check_host_name)?)
            .user_agent(concat!("schemawire/", env!("CARGO_PKG_VERSION")))
            // A redirect would turn a POST into a GET, or carry headers to another host.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(self.connect_timeout)
            .timeout(self.timeout);
        if let Some(proxy) = &self.proxy {
            let proxy = reqwest::Proxy::all(parse_url(proxy, "the proxy")?);
            builder = builder.proxy(proxy.map_err(|cause| Error::config(cause.without_url()))?);
        }
        builder.build().map_err(|cause| Error::config("cannot set up the HTTP client").with_source(cause))
    }

    fn header_map(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.schemaregistry.v1+json, application/json"));
        // Without it Confluent leaves out newer fields, such as the rules that we must not overlook.
        headers.insert("confluent-accept-unknown-properties", HeaderValue::from_static("true"));
        for (name, value) in &self.headers {
            let header = HeaderName::try_from(name).ok().zip(auth::secret_header(value));
            let invalid = || Error::config(format_args!("the header {name:?} has a character that HTTP forbids"));
            let (name, value) = header.ok_or_else(invalid)?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

/// The error does not quote the URL, which may hold a password.
fn parse_url(text: &str, what: &str) -> Result<Url> {
    let invalid = |cause: &dyn fmt::Display| {
        Error::config(format_args!("{what} must be a URL such as http://localhost:8081 ({cause})"))
    };
    let url = Url::parse(text).map_err(|cause| invalid(&cause))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        "mock" => Err(invalid(&"in place of mock://, start a TestRegistry")),
        _ => Err(invalid(&"it does not start with http:// or https://")),
    }
}

fn parse_address(text: &str) -> Result<Address> {
    let url = parse_url(text, "the registry's address")?;
    // An unescaped `/`, `?` or `#` in a password ends the host early, and would leave the password in the base.
    if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
        return Err(Error::config(
            "the registry's address cannot have a query or fragment; percent-encode its password",
        ));
    }
    let decode = |part| percent_decode_str(part).decode_utf8_lossy();
    let authorization = (!url.username().is_empty())
        .then(|| auth::basic(&decode(url.username()), &decode(url.password().unwrap_or(""))));
    let base = format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
    Ok(Address { base, authorization })
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("timeout", &self.timeout)
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}
