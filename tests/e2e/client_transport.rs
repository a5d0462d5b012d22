//! Failover, retries, credentials, proxies and TLS.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use rustls::server::WebPkiClientVerifier;
use schemawire::model::VersionRef;
use schemawire::{Client, ClientBuilder, Identity, Listing, Properties, TlsMaterial, Token, TokenProvider};
use schemawire_registry_core::crypto_provider;

use crate::certificates::Authority;
use crate::gateway::{Action, BASE_PATH, Gateway};

const SHORT: Duration = Duration::from_millis(1);

fn authorizations(gateway: &Gateway) -> Vec<String> {
    let header =
        |seen: crate::gateway::Seen| seen.headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
    gateway.take_seen().into_iter().map(|seen| header(seen).unwrap_or_default()).collect()
}

fn from_properties(url: &str, entries: &[(&str, &str)]) -> ClientBuilder {
    let properties: Properties =
        [("schema.registry.url", url), ("max.retries", "0")].iter().chain(entries).copied().collect();
    ClientBuilder::from_properties(&properties).unwrap()
}

#[tokio::test]
async fn an_address_that_hangs_is_left_for_the_next_which_then_stays_first() {
    let (hanging, working) = (Gateway::start().await, Gateway::start().await);
    hanging.script(|_| Action::hang());
    let urls = format!("{}, {}{BASE_PATH}/", hanging.url(), working.url());
    let client = Client::builder(&urls).timeout(Duration::from_secs(2)).max_retries(0).build().unwrap();
    for _ in 0..3 {
        client.subjects(&Listing::default()).await.unwrap();
    }
    assert_eq!(hanging.take_lines().len(), 1);
    assert_eq!(working.take_lines(), vec![format!("GET {BASE_PATH}/subjects"); 3]);
}

#[tokio::test]
async fn passing_failures_are_retried_a_bounded_number_of_times() {
    let gateway = Gateway::start().await;
    let client = gateway.builder().max_retries(3).retry_waits(SHORT, SHORT).build().unwrap();
    gateway.next([Action::error(50001), Action::text(502, "<html>"), Action::error(429)]);
    client.ping().await.unwrap();
    assert_eq!(gateway.take_lines().len(), 4);

    gateway.script(|_| Action::error(503));
    assert!(client.ping().await.unwrap_err().is_outage());
    assert_eq!(gateway.take_lines().len(), 4);

    gateway.script(|_| Action::error(40901));
    assert!(!client.ping().await.unwrap_err().is_outage());
    assert_eq!(gateway.take_lines().len(), 1);
}

#[tokio::test]
async fn a_delete_that_may_have_happened_is_not_sent_again() {
    let gateway = Gateway::start().await;
    let client = gateway.builder().max_retries(3).retry_waits(SHORT, SHORT).build().unwrap();
    gateway.next([Action::error(429), Action::error(50002)]);
    assert!(client.delete_version("orders", VersionRef::Latest, false).await.unwrap_err().is_outage());
    assert_eq!(gateway.take_lines().len(), 2);
}

#[tokio::test]
async fn retry_after_is_waited_out_unless_it_is_too_long() {
    let gateway = Gateway::start().await;
    let client = gateway.builder().max_retries(1).retry_waits(SHORT, Duration::from_secs(5)).build().unwrap();
    let busy_for = |seconds: &'static str| {
        [Action::Reply((StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)]).into_response())]
    };
    gateway.next(busy_for("1"));
    let started = Instant::now();
    client.ping().await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));

    gateway.next(busy_for("3600"));
    assert_eq!(client.ping().await.unwrap_err().status(), Some(429));
}

#[tokio::test]
async fn each_source_of_fixed_credentials_sends_its_header() {
    let gateway = Gateway::start().await;
    let url = gateway.url();
    let jaas = r#"PlainLoginModule required username="ann" password="p@ss";"#;
    for builder in [
        from_properties(&format!("http://ann:p%40ss@{}", gateway.address), &[]),
        from_properties(&url, &[("basic.auth.user.info", "ann:p@ss")]),
        from_properties(
            &url,
            &[("schema.registry.basic.auth.user.info", "ann:p@ss"), ("basic.auth.credentials.source", "USER_INFO")],
        ),
        from_properties(&url, &[("basic.auth.credentials.source", "SASL_INHERIT"), ("sasl.jaas.config", jaas)]),
    ] {
        builder.build().unwrap().ping().await.unwrap();
        assert_eq!(authorizations(&gateway), ["Basic YW5uOnBAc3M="]);
    }
    let bearer =
        [("bearer.auth.token", "t"), ("bearer.auth.logical.cluster", "c"), ("request.header.X-Team", "billing")];
    from_properties(&url, &bearer).build().unwrap().ping().await.unwrap();
    let headers = &gateway.take_seen()[0].headers;
    assert_eq!(
        ["authorization", "target-sr-cluster", "x-team"].map(|name| &headers[name]),
        ["Bearer t", "c", "billing"]
    );
}

#[tokio::test]
async fn a_refused_token_is_replaced_once() {
    struct Counter(AtomicU32);

    impl TokenProvider for Counter {
        async fn token(&self) -> Result<Token, Box<dyn std::error::Error + Send + Sync>> {
            Ok(Token::new(self.0.fetch_add(1, Relaxed).to_string()))
        }
    }

    let gateway = Gateway::start().await;
    let custom = from_properties(&gateway.url(), &[("bearer.auth.credentials.source", "CUSTOM")]);
    let client = custom.token_provider(Counter(1.into())).build().unwrap();
    gateway.next([Action::Pass, Action::error(401)]);
    for _ in 0..3 {
        client.ping().await.unwrap();
    }
    assert_eq!(authorizations(&gateway), ["Bearer 1", "Bearer 1", "Bearer 2", "Bearer 2"]);

    gateway.script(|_| Action::error(401));
    assert!(client.ping().await.unwrap_err().is_outage());
    assert_eq!(authorizations(&gateway), ["Bearer 2", "Bearer 3"]);
}

#[tokio::test]
async fn an_oauth_token_is_renewed_when_it_expires_and_not_before() {
    let (gateway, issuer) = (Gateway::start().await, Gateway::start().await);
    issuer.next(
        [r#"{"access_token":"a","expires_in":0}"#, r#"{"access_token":"b","expires_in":"3600"}"#]
            .map(|reply| Action::text(200, reply)),
    );
    let oauth = [
        ("bearer.auth.credentials.source", "OAUTHBEARER"),
        ("bearer.auth.issuer.endpoint.url", &format!("{}/token", issuer.url())),
        ("bearer.auth.client.id", "ann"),
        ("bearer.auth.client.secret", "p@ss"),
        ("bearer.auth.scope", "read write"),
    ];
    let client = from_properties(&gateway.url(), &oauth).build().unwrap();
    for _ in 0..3 {
        client.ping().await.unwrap();
    }
    assert_eq!(authorizations(&gateway), ["Bearer a", "Bearer b", "Bearer b"]);
    let asked = &issuer.take_seen()[0];
    assert_eq!(
        (asked.line.as_str(), asked.body.as_str()),
        ("POST /token", "grant_type=client_credentials&scope=read+write")
    );
    assert_eq!(asked.headers["authorization"], "Basic YW5uOnBAc3M=");
}

#[tokio::test]
async fn requests_go_through_the_proxy() {
    let (gateway, proxy) = (Gateway::start().await, Gateway::start().await);
    let port = proxy.address.port().to_string();
    from_properties(&gateway.url(), &[("proxy.host", "127.0.0.1"), ("proxy.port", &port)])
        .build()
        .unwrap()
        .ping()
        .await
        .unwrap();
    assert_eq!(proxy.take_lines(), [format!("GET {}/", gateway.url())]);
    assert!(gateway.take_lines().is_empty());
}

/// Serves the gateway over TLS as `name`, to clients with a certificate from `authority`.
async fn mutual_tls(gateway: &Gateway, authority: &Authority, name: &str) -> String {
    let issued = authority.issue(name);
    let identity = Identity::from_pem(issued.certificate.as_bytes(), issued.key.as_bytes(), None).unwrap();
    let (mut material, mut roots) = (TlsMaterial::default(), rustls::RootCertStore::empty());
    material.trust_pem(authority.pem().as_bytes()).unwrap();
    roots.add_parsable_certificates(material.trusted);
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), crypto_provider()).build().unwrap();
    let config =
        rustls::ServerConfig::builder_with_provider(crypto_provider()).with_safe_default_protocol_versions().unwrap();
    let config = config.with_client_cert_verifier(verifier).with_single_cert(identity.chain, identity.key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, upstream) = (format!("https://{}", listener.local_addr().unwrap()), gateway.address);
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let handshake = acceptor.accept(socket);
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(
                    &mut handshake.await?,
                    &mut tokio::net::TcpStream::connect(upstream).await?,
                )
                .await
            });
        }
    });
    url
}

#[tokio::test]
async fn tls_checks_the_authority_and_the_host_and_presents_the_clients_certificate() {
    let (gateway, authority, folder) = (Gateway::start().await, Authority::new(), tempfile::tempdir().unwrap());
    let (right_name, wrong_name) =
        (mutual_tls(&gateway, &authority, "127.0.0.1").await, mutual_tls(&gateway, &authority, "other").await);
    let own = authority.issue("ann");
    let store = folder.path().join("ann.p12");
    std::fs::write(&store, own.key_store("secret")).unwrap();
    // Continuation lines in a properties file leave a PEM text on one line.
    let (ours, theirs) = (authority.pem().replace('\n', " "), Authority::new().pem());

    let trust = ("schema.registry.ssl.truststore.certificates", ours.as_str());
    let distrust = (trust.0, theirs.as_str());
    let (chain, key) = (
        ("schema.registry.ssl.keystore.certificate.chain", &*own.certificate),
        ("schema.registry.ssl.keystore.key", &*own.key),
    );
    let (location, password) = (
        ("schema.registry.ssl.keystore.location", store.to_str().unwrap()),
        ("schema.registry.ssl.keystore.password", "secret"),
    );
    let any_name = ("schema.registry.ssl.endpoint.identification.algorithm", "");
    for (url, entries, accepted) in [
        (&right_name, &[trust, chain, key][..], true),
        (&right_name, &[trust, location, password], true),
        (&right_name, &[trust], false),
        (&right_name, &[distrust, chain, key], false),
        (&wrong_name, &[trust, chain, key], false),
        (&wrong_name, &[trust, chain, key, any_name], true),
        (&wrong_name, &[distrust, chain, key, any_name], false),
    ] {
        let outcome = from_properties(url, entries).build().unwrap().ping().await;
        assert_eq!(
            outcome.is_ok(),
            accepted,
            "{outcome:?} with {:?}",
            entries.iter().map(|entry| entry.0).collect::<Vec<_>>()
        );
    }
}
