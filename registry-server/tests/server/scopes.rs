//! Configs and modes, and how they are inherited.

use serde_json::json;

use crate::fixtures::{Server, user};

#[test]
fn each_field_comes_from_the_narrowest_scope_that_sets_it() {
    let server = Server::start();
    server.put("/config/:.__GLOBAL:", json!({ "compatibility": "NONE", "validateFields": true })).ok();
    server.put("/config", json!({ "compatibility": "FULL", "normalize": true })).ok();
    server.put("/config/:.eu:", json!({ "normalize": "False", "alias": "other" })).ok();
    server.put("/config/:.eu:s", json!({ "compatibilityGroup": "major" })).ok();
    let own = json!({ "compatibilityLevel": "FULL", "compatibilityGroup": "major" });
    assert_eq!(server.get("/config/:.eu:s").ok(), own);
    let all = json!({ "compatibilityLevel": "FULL", "compatibilityGroup": "major", "normalize": false, "validateFields": true });
    assert_eq!(server.get("/config/:.eu:s?defaultToGlobal=true").ok(), all);
    assert_eq!(
        server.get("/v1/scopes").ok()[3],
        json!({ "subject": ":.eu:s", "config": { "compatibilityGroup": "major" } })
    );
}

#[test]
fn an_update_merges_and_null_clears() {
    let server = Server::start();
    server.put("/config/s", json!({ "compatibility": "FULL", "normalize": true })).ok();
    let merged = server.put("/config/s", json!({ "normalize": null, "alias": "t" })).ok();
    assert_eq!(merged, json!({ "compatibility": "FULL", "alias": "t" }));
    server.put("/mode/s", json!({ "mode": "READONLY" })).ok();
    server.put("/mode/s", json!({ "mood": "READONLY" })).refused(42204);
    server.put("/mode/s", json!({ "mode": null })).ok();
    server.get("/mode/s").refused(40409);
}

#[test]
fn an_alias_stands_for_its_target_in_the_same_context() {
    let server = Server::start();
    server.register("long", user(1));
    server.register(":.eu:long", user(2));
    server.put("/contexts/eu/config/short", json!({ "alias": "long" })).ok();
    assert_eq!(server.get("/subjects/:.eu:short/versions/latest").ok()["subject"], ":.eu:long");
    assert_eq!(server.get("/schemas/ids/1?subject=:.eu:short").ok()["schema"], user(2));
    assert_eq!(server.get("/contexts/eu/schemas?aliases=true").ok()[0]["aliases"], json!([":.eu:short"]));
}

#[test]
fn a_recursive_delete_clears_the_modes_of_one_context() {
    let server = Server::start();
    for scope in [":.eu:", ":.eu:s", ":.europe:s", "s"] {
        server.put(&format!("/mode/{scope}"), json!({ "mode": "READONLY" })).ok();
    }
    assert_eq!(server.delete("/mode/:.eu:?recursive=true").ok(), json!({ "mode": "READONLY" }));
    let left = json!([{ "subject": ":.europe:s", "mode": "READONLY" }, { "subject": "s", "mode": "READONLY" }]);
    assert_eq!(server.get("/v1/scopes").ok(), left);
}

#[test]
fn server_settings_fix_modes_levels_and_page_sizes() {
    let server = Server::with([
        ("mode.mutability", "false"),
        ("avro.compatibility.level", "full"),
        ("subject.search.max.limit", "2"),
    ]);
    assert!(server.put("/mode", json!({ "mode": "READONLY" })).refused(42205).contains("mode.mutability"));
    assert_eq!(server.get("/config").ok(), json!({ "compatibilityLevel": "FULL" }));
    assert_eq!(["a", "b", "c"].map(|subject| server.register(subject, user(1))), [1, 1, 1]);
    assert_eq!(server.get("/subjects?limit=3").ok(), json!(["a", "b"]));
}

#[test]
fn a_context_in_the_path_is_a_whole_base_url() {
    let server = Server::start();
    assert_eq!(server.get("/contexts/.eu/").ok(), json!({}));
    assert_eq!(server.delete("/contexts/.eu/").status, 204);
}
