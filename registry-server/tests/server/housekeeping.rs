//! Deletion, cleanup, the quota, and what a backup needs.

use schemawire_registry_server::Record;
use serde_json::{Value, json};

use crate::fixtures::{Server, referrer, schema_record, user};

/// The entries of a cleanup's list as `subject/version`, with the reason if there is one.
fn entries(list: &Value) -> Vec<String> {
    let describe = |entry: &Value| {
        let reason = entry["reason"].as_str().map(|reason| format!(" {reason}")).unwrap_or_default();
        format!("{}/{}{reason}", entry["subject"].as_str().unwrap(), entry["version"])
    };
    list.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_target_is_protected_for_as_long_as_any_version_references_it() {
    let server = Server::start();
    server.register("user", user(1));
    assert_eq!(["a", "b"].map(|subject| server.register(subject, referrer("Visit", "user", 1))), [2, 2]);
    server.purge("/subjects/a");
    assert!(server.delete("/subjects/user").refused(42206).contains("subject 'b'"));
    server.delete("/subjects/b/versions/1").ok();
    server.delete("/subjects/user").ok();
    server.after_compaction().delete("/subjects/user?permanent=true").refused(42206);
    server.try_register("c", referrer("Visit", "user", 1)).refused(42201);
}

#[test]
fn an_id_that_a_subject_holds_twice_outlives_either_version() {
    let server = Server::on_log(vec![schema_record("s", 1, 1, &user(1)), schema_record("s", 2, 1, &user(1))]);
    assert_eq!(server.get("/schemas/ids/1/versions").ok(), json!([{ "subject": "s", "version": 2 }]));
    server.purge("/subjects/s/versions/2");
    assert_eq!(server.get("/schemas/ids/1").ok()["version"], 1);
}

#[test]
fn deleting_a_subject_without_a_name_leaves_its_contexts_config() {
    let server = Server::start();
    server.put("/config/:.eu:", json!({ "compatibility": "NONE" })).ok();
    server.register(":.eu:", user(1));
    server.purge("/subjects/:.eu:");
    assert_eq!(server.get("/contexts/eu/config").ok()["compatibilityLevel"], "NONE");
}

#[test]
fn age_counts_from_registration_through_soft_deletes_and_compaction() {
    let registered_at =
        |timestamp, version| Record { timestamp, ..schema_record("s", version, version, &user(version)) };
    let server = Server::on_log(vec![registered_at(1_000, 1), registered_at(2_000, 2), registered_at(-1, 3)]);
    server.register("s", user(4));
    server.delete("/subjects/s/versions/1").ok();
    server.delete("/subjects/s").ok();
    let server = server.after_compaction();
    let deleted = |path, body| entries(&server.send("DELETE", path, &body).ok()["deleted"]);
    assert_eq!(deleted("/cleanup/by/timestamp?dryRun=true", json!({ "timestamp": 2_000 })), ["s/1"]);
    assert_eq!(deleted("/cleanup/by/retention", json!({ "retention.ms": 3_600_000 })), ["s/1", "s/2"]);
    assert_eq!(server.after_compaction().get("/subjects/s/versions?deleted=true").ok(), json!([3, 4]));
}

#[test]
fn cleanup_keeps_a_whole_chain_of_references_below_a_survivor() {
    let server = Server::start();
    server.register("a", user(1));
    server.register("b", referrer("Visit", "a", 1));
    let top = json!({ "schema": r#"["null","Visit"]"#, "references": [{ "name": "Visit", "subject": ":.:b", "version": 1 }] });
    server.register(":.eu:top", top);
    server.register("c", referrer("Call", "a", 1));
    server.put("/mode/:.eu:", json!({ "mode": "READONLY" })).ok();
    let report = server.send("DELETE", "/cleanup/by/timestamp", &json!({ "timestamp": i64::MAX })).ok();
    assert_eq!(entries(&report["deleted"]), ["c/1"]);
    assert_eq!(entries(&report["kept"]), [":.eu:top/1 readonly", "a/1 referenced", "b/1 referenced"]);
}

#[test]
fn cleanup_deletes_nothing_unless_it_understands_the_whole_request() {
    let server = Server::start();
    server.register("s", user(1));
    server.register("s", user(2));
    let before = server.records();
    for (path, body) in [
        ("/cleanup/by/latest/version?dryRun=yes", Value::Null),
        ("/cleanup/by/latest/version?dryRun", Value::Null),
        ("/cleanup/by/latest/version?dryRun=false&dryRun=true", Value::Null),
        ("/cleanup/by/latest/version?prefix=t", Value::Null),
        ("/cleanup/by/latest/version", json!({ "dryRun": true })),
        ("/cleanup/by/retention", json!({ "retention.ms": 0, "dryRun": true })),
        ("/cleanup/by/retention", json!({ "retention.ms": null })),
        ("/cleanup/by/retention", json!({ "retention.ms": 0.5 })),
        ("/cleanup/by/retention", json!([0])),
        ("/cleanup/by/timestamp", json!("timestamp=99999999999999")),
    ] {
        server.send("DELETE", path, &body).refused(422);
    }
    assert_eq!(server.records(), before);
}

#[test]
fn only_a_hard_delete_frees_room_under_the_quota() {
    let server = Server::with([("max.schemas", "2")]);
    assert_eq!([1, 2, 2].map(|number| server.register("s", user(number))), [1, 2, 2]);
    assert!(server.try_register("s", user(3)).refused(42205).contains("max.schemas"));
    server.delete("/subjects/s/versions/1").ok();
    assert_eq!(server.get("/v1/usage").ok(), json!({ "live": 1, "softDeleted": 1, "used": 2, "available": 0 }));
    server.try_register("s", user(3)).refused(42205);
    server.delete("/subjects/s/versions/1?permanent=true").ok();
    assert_eq!(server.register("s", user(3)), 3);
}

#[test]
fn an_import_keeps_registration_times_and_the_highest_id() {
    let server = Server::start();
    let version = json!({ "schema": user(1), "id": 7, "version": 3, "registeredAt": 1_234 });
    let highest = |id| json!({ "context": ".", "id": id });
    server.try_register("s", json!({ "schema": user(1), "registeredAt": 1_234 })).refused(42205);
    server.put("/v1/highest-ids", highest(90)).refused(42205);

    server.put("/mode", json!({ "mode": "IMPORT" })).ok();
    for _ in 0..2 {
        server.register("s", version.clone());
        server.delete("/subjects/s/versions/3").ok();
    }
    assert_eq!([90, 20].map(|id| server.put("/v1/highest-ids", highest(id)).ok()), [highest(90), highest(90)]);
    server.delete("/mode").ok();

    let server = server.after_compaction();
    assert_eq!(server.get("/schemas?deleted=true&registeredAt=true").ok()[0]["registeredAt"], 1_234);
    assert_eq!(server.get("/v1/highest-ids").ok(), json!([highest(90)]));
    assert_eq!(server.register("s", user(2)), 91);
}
