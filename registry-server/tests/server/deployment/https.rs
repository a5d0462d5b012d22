//! HTTPS and client certificates, on one node and across a cluster.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemawire_registry_core::{Identity, Properties, TlsMaterial};
use serde_json::{Value, json};

use super::certificates::{Authority, Issued};
use super::kafka::Topic;
use super::node::{Folder, Node, assert_mentions};
use crate::fixtures::user;
use crate::http_client::Http;
use crate::permissions::Files;

struct Site {
    files: Files,
    authority: Authority,
}

impl Site {
    fn new() -> Self {
        Self { files: Files::new(), authority: Authority::new() }
    }

    /// Adds HTTPS with a new certificate. `ann` may create the subjects that start with her name.
    fn secure(&self, mut settings: Properties, client_authentication: &str) -> Properties {
        let key_store = self.files.write(&format!("{}.p12", fastrand::u64(..)), "");
        std::fs::write(&key_store, self.authority.issue("127.0.0.1").key_store("opens")).unwrap();
        let rules = json!([{ "who": ["certificate:ann"], "allow": ["create"], "subjects": ["ann-*"] }]);
        settings.extend([
            ("listeners", "https://127.0.0.1:0"),
            ("ssl.keystore.location", &key_store),
            ("ssl.keystore.password", "opens"),
            ("ssl.truststore.type", "PEM"),
            ("ssl.truststore.location", &self.files.write("authority.pem", self.authority.pem())),
            ("ssl.client.authentication", client_authentication),
            ("authorization.permissions.file", &self.files.write("permissions.json", rules)),
        ]);
        settings
    }

    fn client(&self, node: &Node, certificate: Option<&Issued>) -> Http {
        let mut material = TlsMaterial { identity: certificate.map(identity), ..TlsMaterial::default() };
        material.trust_pem(self.authority.pem().as_bytes()).unwrap();
        Http::with_tls(&node.url, &material)
    }
}

fn identity(issued: &Issued) -> Identity {
    Identity::from_pem(issued.certificate.as_bytes(), issued.key.as_bytes(), None).unwrap()
}

#[test]
fn a_required_certificate_must_come_from_the_trusted_authority_and_names_the_caller() {
    let (site, folder) = (Site::new(), Folder::new());
    let node = Node::start(&site.secure(folder.settings(), "REQUIRED"));
    let ann = site.client(&node, Some(&site.authority.issue("ann")));
    assert_eq!(ann.register("ann-users", user(1)), 1);
    assert_mentions(&node.process.wait_for_line("changed the registry"), &["certificate:CN=ann"]);
    ann.try_register("bob-users", user(2)).refused(40301);
    site.client(&node, Some(&site.authority.issue("bob"))).get("/subjects/ann-users/versions").refused(40301);

    let plain = Http::new(&node.url.replace("https", "http"));
    for stranger in [site.client(&node, None), site.client(&node, Some(&Authority::new().issue("ann"))), plain] {
        assert!(stranger.try_send("GET", "/health/live", &Value::Null).is_err());
    }
}

#[test]
fn without_a_requested_certificate_only_health_is_open() {
    let (site, folder) = (Site::new(), Folder::new());
    let node = Node::start(&site.secure(folder.settings(), "REQUESTED"));
    let anonymous = site.client(&node, None);
    anonymous.get("/health/ready").ok();
    for path in ["/subjects", "/metrics", "/v1/projects/p/locations/l/schemaRegistries"] {
        anonymous.get(path).refused(401);
    }
}

#[test]
fn only_a_node_may_speak_for_another_certificate() {
    let (site, folder) = (Site::new(), Folder::new());
    let node = Node::start(&site.secure(folder.settings(), "REQUIRED"));
    let anns = BASE64_STANDARD.encode(&identity(&site.authority.issue("ann")).chain[0]);
    let bob =
        site.client(&node, Some(&site.authority.issue("bob"))).with_header("schemawire-caller-certificate", &anns);
    bob.try_register("ann-users", user(1)).refused(40301);
    let why = bob.with_header("schemawire-forwarded-by", "1").try_register("ann-users", user(1)).refused(403);
    assert_mentions(&why, &["inter.instance.principals"]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_follower_forwards_the_callers_certificate_over_https() {
    let (site, topic) = (Site::new(), Topic::fresh());
    let settings = || site.secure(topic.settings(), "REQUIRED").with("inter.instance.principals", "CN=127.0.0.1");
    let (leader, follower) = (Node::lead(&settings()), Node::start(&settings()));
    assert_eq!(site.client(&follower, Some(&site.authority.issue("ann"))).register("ann-users", user(1)), 1);
    assert_mentions(&leader.process.wait_for_line("changed the registry"), &["certificate:CN=ann"]);
}
