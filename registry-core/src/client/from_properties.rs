//! Confluent's client keys, turned into the typed settings.

use std::time::Duration;

use super::builder::Auth;
use super::{ClientBuilder, OAuthClientCredentials};
use crate::lru::LONGEST;
use crate::settings::{check_keys, invalid_value};
use crate::{Error, Identity, Jaas, Properties, Result, TlsMaterial};

const PREFIX: &str = "schema.registry.";

impl ClientBuilder {
    /// Starts from Confluent's keys, for a program that adds to them: a token provider, say.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties) -> Result<Self> {
        check_keys(properties)?;
        let prefixed = properties.below(PREFIX);
        let mut keys = properties.clone();
        keys.extend(prefixed.iter());

        let mut builder = Self::new(require(properties, "schema.registry.url")?);
        builder.random_first_url = properties.flag("schema.registry.url.randomize")?.unwrap_or(false);
        builder.read_timing(&keys)?;
        builder.read_caches(&keys)?;
        builder.read_tls(&prefixed).map_err(|error| error.context(format_args!("under {PREFIX}*")))?;
        builder.with_routing(&keys)?.with_credentials(&keys)
    }

    fn read_timing(&mut self, keys: &Properties) -> Result<()> {
        // Java takes 0 for no limit.
        let timeout =
            |key| Ok::<_, Error>(keys.millis(key)?.map(|limit| if limit.is_zero() { LONGEST } else { limit }));
        replace(&mut self.connect_timeout, timeout("http.connect.timeout.ms")?);
        replace(&mut self.timeout, timeout("http.read.timeout.ms")?);
        replace(&mut self.retries.count, keys.parsed("max.retries")?);
        replace(&mut self.retries.first_wait, keys.millis("retries.wait.ms")?);
        replace(&mut self.retries.longest_wait, keys.millis("retries.max.wait.ms")?);
        Ok(())
    }

    fn read_caches(&mut self, keys: &Properties) -> Result<()> {
        // A negative number of seconds gives `Some(None)`.
        let seconds = |key| {
            Ok::<_, Error>(keys.parsed::<i64>(key)?.map(|number| number.try_into().ok().map(Duration::from_secs)))
        };
        let caches = &mut self.caches;
        replace(&mut caches.capacity, keys.parsed("max.schemas.per.subject")?);
        replace(&mut caches.latest_capacity, keys.parsed("latest.cache.size")?);
        replace(&mut caches.latest_refresh, seconds("latest.cache.ttl.sec")?);
        replace(&mut caches.missing_capacity, keys.parsed("missing.cache.size")?);
        replace(&mut caches.missing_id, seconds("missing.id.cache.ttl.sec")?.flatten());
        replace(&mut caches.missing_version, seconds("missing.version.cache.ttl.sec")?.flatten());
        replace(&mut caches.missing_schema, seconds("missing.schema.cache.ttl.sec")?.flatten());
        Ok(())
    }

    fn read_tls(&mut self, keys: &Properties) -> Result<()> {
        self.tls = TlsMaterial::from_properties(keys)?;
        let file = |key| {
            let read = |path| std::fs::read(path).map_err(|cause| invalid_value(key, path, cause));
            keys.non_empty(key).map(read).transpose()
        };
        // The Python client's keys.
        if let Some(pem) = file("ssl.ca.location")? {
            self.tls.trust_pem(&pem).map_err(|error| error.context("ssl.ca.location"))?;
        }
        match (file("ssl.certificate.location")?, file("ssl.key.location")?) {
            (Some(chain), key) => {
                let identity =
                    Identity::from_pem(&chain, key.as_ref().unwrap_or(&chain), keys.non_empty("ssl.key.password"));
                self.tls.identity = Some(identity.map_err(|error| error.context("ssl.certificate.location"))?);
            }
            (None, Some(_)) => return Err(Error::config("ssl.key.location needs ssl.certificate.location")),
            (None, None) => {}
        }
        if let Some(protocols) = keys.non_empty("ssl.enabled.protocols").filter(|list| !list.contains("TLSv1.2")) {
            return Err(invalid_value("ssl.enabled.protocols", protocols, "TLSv1.2 and TLSv1.3 are always enabled"));
        }
        let algorithm = keys.get("ssl.endpoint.identification.algorithm");
        self.check_host_name = !algorithm.is_some_and(|name| name.is_empty() || name.eq_ignore_ascii_case("none"));
        Ok(())
    }

    fn with_routing(mut self, keys: &Properties) -> Result<Self> {
        if let Some(host) = keys.non_empty("proxy.host") {
            let port: u16 = keys.parsed("proxy.port")?.ok_or_else(|| Error::config("proxy.host needs proxy.port"))?;
            self = self.proxy(format!("http://{host}:{port}"));
        }
        let cloud_headers = [
            ("target-sr-cluster", "bearer.auth.logical.cluster"),
            ("Confluent-Identity-Pool-Id", "bearer.auth.identity.pool.id"),
        ];
        let cloud_headers = cloud_headers.into_iter().filter_map(|(name, key)| Some((name, keys.non_empty(key)?)));
        let headers = keys.below("request.header.");
        Ok(cloud_headers.chain(headers.iter()).fold(self, |builder, (name, value)| builder.header(name, value)))
    }

    fn with_credentials(mut self, keys: &Properties) -> Result<Self> {
        const BASIC: &str = "basic.auth.credentials.source";
        const BEARER: &str = "bearer.auth.credentials.source";

        // Credentials that name no source are still meant to be used.
        let implied = |key, source| keys.non_empty(key).map(|_| source);
        let (basic, bearer) = match (keys.non_empty(BASIC), keys.non_empty(BEARER)) {
            (None, None) => (
                implied("basic.auth.user.info", "USER_INFO"),
                implied("bearer.auth.token", "STATIC_TOKEN").or(implied("bearer.auth.client.id", "OAUTHBEARER")),
            ),
            named => named,
        };
        let jaas = || Jaas::from_properties(keys)?.ok_or_else(|| missing("sasl.jaas.config"));
        match (basic.map(str::to_ascii_uppercase).as_deref(), bearer.map(str::to_ascii_uppercase).as_deref()) {
            (Some(_), Some(_)) => Err(Error::config("both basic.auth.* and bearer.auth.* are set; keep one")),
            (None | Some("URL"), None) => Ok(self),
            (Some("USER_INFO"), _) => match require(keys, "basic.auth.user.info")?.split_once(':') {
                Some((user, password)) => Ok(self.basic_auth(user, password)),
                None => Err(Error::config("basic.auth.user.info must have the form user:password")),
            },
            (Some("SASL_INHERIT"), _) => {
                let jaas = jaas()?;
                Ok(self.basic_auth(jaas.require("username")?, jaas.require("password")?))
            }
            (Some(other), _) => Err(invalid_value(BASIC, other, "use URL, USER_INFO or SASL_INHERIT")),
            (_, Some("STATIC_TOKEN")) => Ok(self.bearer_token(require(keys, "bearer.auth.token")?)),
            (_, Some("OAUTHBEARER")) => Ok(self.oauth(oauth(keys, &Properties::new())?)),
            (_, Some("SASL_OAUTHBEARER_INHERIT")) => {
                let jaas = Jaas::from_properties(keys)?;
                let option = |name| jaas.as_ref()?.get(name);
                let inherited = [
                    ("issuer.endpoint.url", keys.get("sasl.oauthbearer.token.endpoint.url")),
                    ("client.id", option("clientId")),
                    ("client.secret", option("clientSecret")),
                    ("scope", option("scope")),
                ];
                let inherited =
                    inherited.into_iter().filter_map(|(key, value)| Some((format!("bearer.auth.{key}"), value?)));
                Ok(self.oauth(oauth(keys, &inherited.collect())?))
            }
            (_, Some(source @ ("CUSTOM" | "UAMI"))) => {
                let remedy = "that needs a Java class; give ClientBuilder::token_provider its Rust counterpart";
                self.auth = Auth::Unusable(invalid_value(BEARER, source, remedy));
                Ok(self)
            }
            (_, Some(other)) => {
                Err(invalid_value(BEARER, other, "use STATIC_TOKEN, OAUTHBEARER or SASL_OAUTHBEARER_INHERIT"))
            }
        }
    }
}

fn oauth(keys: &Properties, inherited: &Properties) -> Result<OAuthClientCredentials> {
    let get = |key| keys.non_empty(key).or(inherited.non_empty(key)).ok_or_else(|| missing(key));
    let credentials = OAuthClientCredentials::new(
        get("bearer.auth.issuer.endpoint.url")?,
        get("bearer.auth.client.id")?,
        get("bearer.auth.client.secret")?,
    );
    Ok(get("bearer.auth.scope").into_iter().fold(credentials, OAuthClientCredentials::scope))
}

fn replace<T>(setting: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *setting = given;
    }
}

fn require<'a>(keys: &'a Properties, key: &str) -> Result<&'a str> {
    keys.non_empty(key).ok_or_else(|| missing(key))
}

fn missing(key: &str) -> Error {
    Error::config(format_args!("the setting {key} is required"))
}
