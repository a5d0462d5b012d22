//! What an authenticated caller may do and see.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemawire_registry_core::Properties;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::{Server, referrer, user};
use crate::http_client::Http;

/// Files for a server's settings to name.
pub struct Files(TempDir);

impl Files {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, text: impl ToString) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, text.to_string()).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

pub fn log_in(http: &Http, name: &str, password: &str) -> Http {
    http.with_header("authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}"))))
}

/// A server on which `root` may do anything, and each of `users` what is given.
fn server_with(users: &[(&str, &[&str], &[&str])]) -> Server {
    let root = ("root", &["admin"][..], &["*"][..]);
    let users = || users.iter().chain([&root]);
    let hash = bcrypt::hash("secret", 4).unwrap();
    let rule = |(name, allow, subjects): &(&str, &[&str], &[&str])| json!({ "who": [format!("user:{name}")], "allow": allow, "subjects": subjects });
    let files = Files::new();
    Server::with(Properties::from([
        (
            "authentication.users.file",
            files.write("users", users().map(|(name, ..)| format!("{name}:{hash}\n")).collect::<String>()),
        ),
        ("authorization.permissions.file", files.write("permissions", users().map(rule).collect::<Value>())),
    ]))
}

fn as_user(server: &Server, name: &str) -> Http {
    log_in(server, name, "secret")
}

#[test]
fn every_route_is_refused_without_its_permission() {
    let server = server_with(&[
        ("without-read", &[], &["*"]),
        ("without-create", &["read", "delete", "configure"], &["*"]),
        ("without-delete", &["read", "create", "configure"], &["*"]),
        ("without-configure", &["read", "create", "delete"], &["*"]),
        ("without-admin", &["read", "create", "delete", "configure"], &["*"]),
        ("elsewhere", &["admin"], &["other-*"]),
        ("read", &["read"], &["*"]),
        ("create", &["create"], &["*"]),
        ("delete", &["delete"], &["*"]),
        ("configure", &["configure"], &["*"]),
        ("admin", &["admin"], &["*"]),
    ]);
    let root = as_user(&server, "root");
    let guid = root.try_register("s", user(1)).ok()["guid"].take();
    let document = root.get("/openapi.json").ok();
    let mut routes = 0;
    for (template, operations) in document["paths"].as_object().unwrap() {
        let values = [
            ("{subject}", "s"),
            ("{version}", "1"),
            ("{id}", "1"),
            ("{guid}", guid.as_str().unwrap()),
            ("{context}", "eu"),
        ];
        let path = values.iter().fold(template.clone(), |path, (name, value)| path.replace(name, value));
        for (method, operation) in operations.as_object().unwrap() {
            let (method, permission) = (method.to_uppercase(), operation["x-permission"].as_str().unwrap());
            assert!(permission != "read" || method == "GET" || method == "POST", "{method} {path}");
            let send = |http: &Http| http.send(&method, &path, &json!({ "schema": user(1), "context": ".", "id": 1 }));
            let before = server.records();
            send(&server).refused(401);
            send(&as_user(&server, &format!("without-{permission}"))).refused(40301);
            if template.contains("{subject}") && !template.starts_with("/associations") {
                send(&as_user(&server, "elsewhere")).refused(40301);
            }
            assert_eq!(server.records(), before);
            assert_ne!(send(&as_user(&server, permission)).status, 403, "{method} {path}");
            routes += 1;
        }
    }
    assert!(routes > 50);
}

#[test]
fn lists_and_look_ups_show_only_readable_subjects() {
    let server = server_with(&[("shop", &["read"], &["shop-*", ":.eu:shop-*"])]);
    let (root, shop) = (as_user(&server, "root"), as_user(&server, "shop"));
    let shared = root.try_register("hr-people", user(1)).ok();
    root.register("shop-people", user(1));
    let secret = root.try_register("hr-pay", referrer("Pay", "shop-people", 1)).ok();
    root.register(":.eu:shop-people", user(1));
    root.register(":.hr:people", user(1));
    root.put("/config/hr-pay", json!({ "compatibility": "FULL" })).ok();
    let guid_path = |schema: &Value| format!("/schemas/guids/{}", schema["guid"].as_str().unwrap());

    assert_eq!(shop.get("/subjects").ok(), json!([":.eu:shop-people", "shop-people"]));
    assert_eq!(shop.get("/schemas?subjectPrefix=:*:").ok().as_array().unwrap().len(), 2);
    assert_eq!(shop.get("/contexts").ok(), json!([".", ".eu"]));
    assert_eq!(shop.get("/schemas/ids/1").ok()["subject"], "shop-people");
    assert_eq!(shop.get("/schemas/ids/1/subjects").ok(), json!(["shop-people"]));
    assert_eq!(
        shop.get(&format!("{}/ids", guid_path(&shared))).ok(),
        json!([{ "context": ".", "id": 1 }, { "context": ".eu", "id": 1 }])
    );
    for path in [
        "/subjects/shop-people/versions/1/referencedby",
        "/v1/scopes",
        "/v1/highest-ids",
        &format!("{}/ids", guid_path(&secret)),
    ] {
        assert_eq!(shop.get(path).ok(), json!([]));
    }
    // A consumer would skip its records if it were told that their schema does not exist.
    for path in ["/schemas/ids/2", "/schemas/ids/2/versions", "/schemas/ids/1?subject=people", &guid_path(&secret)] {
        assert!(!shop.get(path).refused(40301).contains("hr"));
    }
}

#[test]
fn references_reveal_nothing_of_unreadable_subjects() {
    let server = server_with(&[("shop", &["create", "delete"], &["shop-*"])]);
    let (root, shop) = (as_user(&server, "root"), as_user(&server, "shop"));
    root.register("hr-people", user(1));
    root.register("shop-visit", referrer("Visit", "hr-people", 1));
    shop.register("shop-people", user(2));
    root.register("hr-pay", referrer("Pay", "shop-people", 1));

    let indirect =
        json!({ "schema": r#"["Visit"]"#, "references": [{ "name": "Visit", "subject": "shop-visit", "version": 1 }] });
    let changed =
        json!({ "type": "record", "name": "Visit", "fields": [{ "name": "user", "type": "int" }] }).to_string();
    for message in [
        shop.try_register("shop-copy", referrer("Copy", "hr-people", 1)).refused(40301),
        shop.try_register("shop-copy", referrer("Copy", "hr-nothing", 1)).refused(40301),
        shop.try_register("shop-copy", indirect).refused(40301),
        shop.get("/subjects/shop-visit/versions/1?format=resolved").refused(40301),
        shop.try_register("shop-visit", changed).refused(40901),
        shop.delete("/subjects/shop-people").refused(42206),
    ] {
        assert!(!["hr-", "User", "field1"].iter().any(|secret| message.contains(secret)), "{message}");
    }
}

#[test]
fn an_alias_grants_nothing_on_its_target() {
    let server = server_with(&[("shop", &["admin"], &["shop-*"])]);
    let (root, shop) = (as_user(&server, "root"), as_user(&server, "shop"));
    root.register("hr-people", user(1));
    root.put("/config/shop-door", json!({ "alias": "hr-people" })).ok();
    let answers = [
        shop.get("/subjects/shop-door/versions/1"),
        shop.try_register("shop-door", user(2)),
        shop.delete("/subjects/shop-door"),
    ];
    for answer in answers {
        assert!(!answer.refused(40301).contains("hr-people"));
    }
    assert_eq!(shop.get("/config/shop-door").ok().get("alias"), None);
}

#[test]
fn administering_some_subjects_reaches_no_others() {
    let server = server_with(&[("shop", &["admin"], &["shop-*", ":.eu:*"])]);
    let (root, shop) = (as_user(&server, "root"), as_user(&server, "shop"));
    for (subject, number) in [("hr", 1), ("hr", 2), ("shop-a", 1), ("shop-a", 2)] {
        root.register(subject, user(number));
    }
    let report = shop.delete("/cleanup/by/latest/version").ok();
    assert_eq!(report, json!({ "deleted": [{ "subject": "shop-a", "version": 1, "id": 1 }], "kept": [] }));
    for path in ["/mode", "/mode/:.__GLOBAL:", "/mode/:.us:", "/mode/shop-b"] {
        shop.put(path, json!({ "mode": "IMPORT" })).refused(40301);
    }
    shop.put("/contexts/eu/mode", json!({ "mode": "IMPORT" })).ok();
    shop.delete("/contexts/us").refused(40301);
    shop.get("/v1/usage").refused(40301);
    shop.get("/metrics").refused(40301);
    shop.put("/v1/highest-ids", json!({ "context": ".", "id": 9 })).refused(40301);
}
