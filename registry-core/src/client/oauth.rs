//! OAuth 2.0's client credentials grant.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use serde_json::Value;
use url::form_urlencoded;

use super::auth::{FetchToken, Token, basic};
use super::transport::{read_body, unreachable_error};
use crate::{Error, ErrorKind, Result};

/// What an identity provider needs to issue tokens to this program.
#[derive(Clone)]
pub struct OAuthClientCredentials {
    pub(super) token_url: String,
    client_id: String,
    client_secret: String,
    scope: Option<String>,
}

impl OAuthClientCredentials {
    /// Credentials for the token endpoint at `token_url`.
    pub fn new(token_url: impl Into<String>, client_id: impl Into<String>, client_secret: impl Into<String>) -> Self {
        Self {
            token_url: token_url.into(),
            client_id: client_id.into(),
            client_secret: client_secret.into(),
            scope: None,
        }
    }

    /// Asks for this scope.
    #[must_use]
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    pub(super) fn into_fetch(self) -> FetchToken {
        Arc::new(move |http| Box::pin(self.clone().request_token(http)))
    }

    async fn request_token(self, http: reqwest::Client) -> Result<Token> {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .extend_pairs(self.scope.iter().map(|scope| ("scope", scope)))
            .finish();
        let request = http
            .post(&self.token_url)
            .header(AUTHORIZATION, basic(&self.client_id, &self.client_secret))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ACCEPT, "application/json");
        let response = request.body(form).send().await.map_err(unreachable_error)?;
        let status = response.status();
        let reply: Value = serde_json::from_slice(&read_body(response).await?).unwrap_or_default();
        let Some(token) = reply["access_token"].as_str().filter(|_| status.is_success()) else {
            let cause = reply["error"].as_str().unwrap_or("no access_token");
            return Err(Error::new(
                ErrorKind::Unavailable,
                format_args!("the token endpoint gave HTTP {status}, {cause:?}"),
            ));
        };
        // Some providers write the number as a string.
        let seconds = reply["expires_in"].as_u64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
        let lifetime = seconds.map(Duration::from_secs).or_else(|| jwt_lifetime(token));
        Ok(lifetime.into_iter().fold(Token::new(token), Token::expires_in))
    }
}

fn jwt_lifetime(token: &str) -> Option<Duration> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let expiry = Duration::from_secs(serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_u64()?);
    Some(expiry.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
}

impl fmt::Debug for OAuthClientCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthClientCredentials").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}
