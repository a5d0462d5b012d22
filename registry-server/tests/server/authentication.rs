//! Passwords, tokens, and the settings that turn them on.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use schemawire_registry_core::Properties;
use serde_json::{Value, json};

use crate::fixtures::{Server, user};
use crate::http_client::Http;
use crate::permissions::{Files, log_in};

const USERS: &str = "authentication.users.file";
const PERMISSIONS: &str = "authorization.permissions.file";
const JWKS: &str = "oauthbearer.jwks.endpoint.url";

struct Issuer {
    key_id: &'static str,
    key: EncodingKey,
}

impl Issuer {
    fn new(key_id: &'static str) -> Self {
        Self {
            key_id,
            key: EncodingKey::from_ec_der(
                &rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap().serialize_der(),
            ),
        }
    }

    fn jwks(&self) -> Value {
        let mut key = json!(Jwk::from_encoding_key(&self.key, Algorithm::ES384).unwrap());
        key["kid"] = json!(self.key_id);
        json!({ "keys": [{ "kty": "future" }, { "kty": "oct", "kid": "shared", "k": "c2VjcmV0" }, key] })
    }

    fn token(&self, claims: &Value) -> String {
        let header = Header { kid: Some(self.key_id.to_owned()), ..Header::new(Algorithm::ES384) };
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }
}

fn claims() -> Value {
    json!({ "sub": "orders", "iss": "idp", "aud": ["registry"], "groups": ["writers"], "exp": get_current_timestamp() + 600 })
}

fn token_server(files: &Files, url: &str) -> Server {
    let rules = json!([
        { "who": ["token:orders"], "allow": ["read"], "subjects": ["*"] },
        { "who": ["role:writers"], "allow": ["create"], "subjects": ["orders-*"] },
        { "who": ["user:orders"], "allow": ["admin"], "subjects": ["*"] },
    ]);
    let settings = Properties::from([
        (JWKS, url),
        ("oauthbearer.expected.issuer", "idp"),
        ("oauthbearer.expected.audience", "registry"),
    ]);
    Server::with(settings.with(PERMISSIONS, files.write("permissions", rules)))
}

fn bearing(server: &Server, token: &str) -> Http {
    server.with_header("authorization", &format!("Bearer {token}"))
}

#[test]
fn confluents_basic_settings_admit_the_users_with_a_listed_role() {
    let files = Files::new();
    let hash = bcrypt::hash("pass:wörd", 4).unwrap();
    let users = files.write("users", format!("\u{feff}# staff\r\n\r\nalice: {hash}, dev, ops\rbob:{hash},guest\r\n"));
    let server = Server::with([
        ("authentication.method", "BASIC"),
        ("authentication.realm", "Shop"),
        ("authentication.roles", "ops"),
        (USERS, &users),
    ]);

    let challenge = server.get("/subjects");
    assert_eq!(
        (challenge.status, challenge.headers["www-authenticate"].as_bytes()),
        (401, &b"Basic realm=\"Shop\""[..])
    );
    log_in(&server, "alice", "pass:wörd").register("s", user(1));
    log_in(&server, "alice", "wrong").get("/subjects").refused(401);
    log_in(&server, "mallory", "pass:wörd").get("/subjects").refused(401);
    log_in(&server, "bob", "pass:wörd").get("/subjects").refused(40301);
    for header in ["Basic", "Basic !", "Basic YWxpY2U=", "Bearer x"] {
        server.with_header("authorization", header).get("/subjects").refused(401);
    }
}

#[test]
fn a_token_counts_only_with_the_right_signature_and_claims() {
    let (files, issuer) = (Files::new(), Issuer::new("one"));
    let server = token_server(&files, &format!("file:{}", files.write("jwks", issuer.jwks())));
    let orders = bearing(&server, &issuer.token(&claims()));
    orders.register("orders-value", user(1));
    orders.delete("/subjects/orders-value").refused(40301);

    let now = get_current_timestamp();
    let changes =
        [("exp", json!(now - 120)), ("nbf", json!(now + 120)), ("iss", json!("other")), ("aud", json!("other"))];
    let changed = changes.map(|(name, value)| {
        let mut claims = claims();
        claims[name] = value;
        issuer.token(&claims)
    });
    let lacking = ["exp", "iss", "aud", "sub"].map(|name| {
        let mut claims = claims();
        claims.as_object_mut().unwrap().remove(name);
        issuer.token(&claims)
    });
    let shared_secret =
        jsonwebtoken::encode(&Header::default(), &claims(), &EncodingKey::from_secret(b"secret").unwrap()).unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", shared_secret.split('.').nth(1).unwrap());
    for token in changed.iter().chain(&lacking).chain([&Issuer::new("one").token(&claims()), &shared_secret, &unsigned])
    {
        assert!(!bearing(&server, token).get("/subjects").refused(401).contains(token));
    }
}

#[test]
fn keys_are_fetched_again_for_a_token_signed_with_a_new_one() {
    let (old, new) = (Issuer::new("old"), Issuer::new("new"));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/jwks", listener.local_addr().unwrap());
    let replies = [old.jwks(), new.jwks()];
    let provider = std::thread::spawn(move || {
        for jwks in replies {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{jwks}").unwrap();
        }
    });
    let server = token_server(&Files::new(), &url);
    let after_the_pause_between_fetches = |issuer: &Issuer| {
        std::thread::sleep(std::time::Duration::from_millis(1_100));
        bearing(&server, &issuer.token(&claims())).get("/subjects")
    };
    bearing(&server, &old.token(&claims())).get("/subjects").ok();
    after_the_pause_between_fetches(&new).ok();
    provider.join().unwrap();
    after_the_pause_between_fetches(&Issuer::new("newer")).refused(503);
    bearing(&server, &new.token(&claims())).get("/subjects").ok();
}

#[test]
fn a_setting_that_cannot_be_honoured_stops_start_up_with_the_remedy() {
    let files = Files::new();
    let users = files.write("users", format!("alice:{}", bcrypt::hash("secret", 4).unwrap()));
    let plain = files.write("plain", "\nalice: hunter2,admin");
    let no_rules = files.write("none", "[]");
    let no_kind = files.write("kind", r#"[{"who":["alice"],"allow":["read"],"subjects":["*"]}]"#);
    let misspelt = files.write("misspelt", r#"[{"who":["*"],"allow":["read"],"subjects":["*"],"registry":["a"]}]"#);
    let cases: [(&[(&str, &str)], &str); 11] = [
        (&[("authentication.method", "BASIC"), ("authentication.realm", "Props")], "--hash-password"),
        (&[("authentication.method", "DIGEST")], "BASIC, BEARER and CERTIFICATE"),
        (&[("authentication.method", "NONE"), (USERS, &users)], "does not name BASIC"),
        (&[("authentication.roles", "admin")], "no effect without authentication"),
        (&[(PERMISSIONS, &no_rules)], "no effect without authentication"),
        (&[(USERS, &users)], PERMISSIONS),
        (&[(USERS, &plain)], "line 2 has no bcrypt hash"),
        (&[(USERS, &users), (PERMISSIONS, &no_kind)], "user:NAME"),
        (&[(USERS, &users), (PERMISSIONS, &misspelt)], "unknown field `registry`"),
        (
            &[(USERS, &users), (PERMISSIONS, &no_rules), ("authentication.skip.paths", "/subjects")],
            "cannot open /subjects",
        ),
        (&[("oauthbearer.expected.issuer", "idp")], JWKS),
    ];
    for (settings, remedy) in cases {
        let error =
            Server::try_with(Properties::from_iter(settings.iter().copied()), Vec::new()).err().unwrap().to_string();
        assert!(error.contains(remedy) && !error.contains("hunter2"), "{settings:?} gave {error}");
    }
}
