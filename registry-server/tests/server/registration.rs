//! Which schemas count as the same, and what a new version inherits.

use serde_json::{Value, json};

use crate::fixtures::{Server, referrer, user};

fn with_field(field: Value) -> String {
    json!({ "type": "record", "name": "R", "namespace": "shop", "fields": [field] }).to_string()
}

fn rules(names: &[&str]) -> Value {
    let rule = |name| json!({ "name": name, "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "disabled": false });
    json!({ "domainRules": names.iter().map(rule).collect::<Vec<_>>() })
}

#[test]
fn spellings_of_one_schema_share_an_id_and_are_found_again() {
    let server = Server::start();
    let spellings = [
        r#"{"type":"record","name":"shop.R","fields":[{"name":"a","type":"long"},{"name":"e","type":{"type":"enum","name":"E","symbols":["X"]}}]}"#,
        r#"{ "name": "R", "namespace": "shop", "type": "record", "fields": [ {"type": {"type": "long"}, "name": "a"},
             {"name": "e", "type": {"type": "enum", "name": "E", "namespace": "shop", "symbols": ["X"]}} ] }"#,
    ];
    // The second round is answered from what the server remembers of the first.
    for spelling in spellings.iter().chain(&spellings) {
        assert_eq!(server.register("s", *spelling), 1);
    }
    server.register("json", json!({ "schemaType": "JSON", "schema": r#"{"type": "object", "title": "T"}"# }));
    server.register(
        "proto",
        json!({ "schemaType": "PROTOBUF", "schema": "syntax='proto3'; message M { M b = 2; int32 a = 1; }" }),
    );
    for stored in server.get("/schemas").ok().as_array().unwrap() {
        for normalize in [false, true] {
            let path = format!("/subjects/{}?normalize={normalize}", stored["subject"].as_str().unwrap());
            let body = json!({ "schemaType": stored["schemaType"], "schema": stored["schema"] });
            assert_eq!(server.post(&path, body).ok()["id"], stored["id"]);
        }
    }
}

#[test]
fn a_default_a_logical_type_or_a_references_version_makes_another_schema() {
    let server = Server::start();
    let fields = [
        json!({ "name": "a", "type": "int", "default": 1 }),
        json!({ "name": "a", "type": "int", "default": 2 }),
        json!({ "name": "a", "type": { "type": "int", "logicalType": "date" }, "default": 2 }),
    ];
    assert_eq!(fields.map(|field| server.register("s", with_field(field))), [1, 2, 3]);
    assert_eq!([1, 2].map(|number| server.register("user", user(number))), [4, 5]);
    assert_eq!([1, 2].map(|version| server.register("visit", referrer("Visit", "user", version))), [6, 7]);
}

#[test]
fn avro_properties_in_another_order_and_inlined_references_find_the_same_version() {
    let server = Server::start();
    let id = server.register("s", r#"{"type":"string","a":1,"b":2}"#);
    assert_eq!(server.register("s", r#"{"type":"string","b":2,"a":1}"#), id);
    server.register("user", user(1));
    let id = server.register("visit", referrer("Visit", "user", 1));
    let inlined = server.get("/subjects/visit/versions/1?format=resolved").ok()["schema"].take();
    assert!(inlined.as_str().unwrap().contains("field1"));
    assert_eq!(server.post("/subjects/visit", json!({ "schema": inlined })).ok()["id"], id);
}

#[test]
fn guids_follow_confluents_recipe() {
    let server = Server::start();
    let body = json!({ "schema": "\"string\"", "metadata": { "properties": { "owner": "a" } } });
    assert_eq!(server.try_register("s", body).ok()["guid"], "46046676-4614-6889-dc22-1086e51ccc4f");
    assert_eq!(server.get("/schemas/guids/4604667646146889dc221086e51ccc4f").ok()["schema"], "\"string\"");
}

#[test]
fn different_contents_with_one_guid_get_different_ids() {
    let server = Server::start();
    let body = |properties| json!({ "schema": "\"int\"", "metadata": { "properties": properties } });
    let first = server.try_register("a", body(json!({ "ab": "c" }))).ok();
    let second = server.try_register("b", body(json!({ "a": "bc" }))).ok();
    assert_eq!(first["guid"], second["guid"]);
    assert_ne!(first["id"], second["id"]);
}

#[test]
fn an_id_never_changes_its_language() {
    let server = Server::start();
    let text = r#"{"type":"string","title":"T"}"#;
    server.register("avro", text);
    server.try_register("json", json!({ "schemaType": "JSON", "schema": text })).refused(42205);
}

#[test]
fn an_explicit_version_must_be_the_next_and_is_recorded_from_then_on() {
    let server = Server::start();
    let recorded =
        |body: Value| server.try_register("s", body).ok()["metadata"]["properties"]["confluent:version"].take();
    server.try_register("s", json!({ "schema": user(1), "version": 2 })).refused(42201);
    assert_eq!(recorded(json!({ "schema": user(1), "version": 1 })), "1");
    assert_eq!(recorded(json!({ "schema": user(2) })), "2");
    assert_eq!(recorded(json!({ "schema": user(1), "id": -1, "version": 0 })), "1");
    assert_eq!(recorded(json!({ "schema": user(1), "version": -1 })), "3");
    assert_eq!(recorded(json!({ "schema": user(1), "version": -1 })), "3");
}

#[test]
fn an_empty_schema_copies_the_latest_one() {
    let server = Server::start();
    server.register("user", user(1));
    server.register("s", referrer("Visit", "user", 1));
    let copy = server.try_register("s", json!({ "metadata": { "properties": { "tier": 1 } } })).ok();
    assert_eq!((&copy["version"], &copy["references"][0]["subject"]), (&json!(2), &json!("user")));
    assert_eq!(copy["metadata"], json!({ "properties": { "tier": "1" } }));
}

#[test]
fn rules_are_inherited_and_merged_with_the_configs() {
    let server = Server::start();
    server.put("/config", json!({ "overrideRuleSet": rules(&["last"]) })).ok();
    server.register("s", json!({ "schema": user(1), "ruleSet": rules(&["own"]) }));
    for _ in 0..2 {
        let inherited = server.try_register("s", user(2)).ok();
        assert_eq!((&inherited["version"], &inherited["ruleSet"]), (&json!(2), &rules(&["own", "last"])));
    }
    assert_eq!(server.get("/schemas?ruleType=CEL").ok().as_array().unwrap().len(), 2);
    assert_eq!(server.get("/schemas?ruleType=ENCRYPT").ok(), json!([]));
}

#[test]
fn the_tags_route_registers_an_edited_copy() {
    let server = Server::start();
    server.register("s", json!({ "schema": user(1), "ruleSet": rules(&["old", "kept"]) }));
    let tags = json!([{ "schemaEntity": { "entityPath": "User.field1", "entityType": "sr_field" }, "tags": ["PII"] }]);
    let edits =
        json!({ "newVersion": 2, "tagsToAdd": tags, "rulesToMerge": rules(&["new"]), "rulesToRemove": ["old"] });
    assert_eq!(server.post("/subjects/s/versions/1/tags", edits).ok()["ruleSet"], rules(&["kept", "new"]));
    assert_eq!(server.get("/subjects/s/versions/2?findTags=*").ok()["schemaTags"], tags);
    assert_eq!(server.get("/subjects/s/versions/2?findTags=OTHER").ok().get("schemaTags"), None);
    server.post("/subjects/s/versions/2/tags", json!({ "rulesToMerge": rules(&["twice", "twice"]) })).refused(42210);

    let documented = user(1).replace(r#""fields""#, r#""doc":"d","fields""#);
    server.register("s", json!({ "schema": documented, "propagateSchemaTags": true }));
    assert_eq!(server.get("/subjects/s/versions/3?findTags=PII").ok()["schemaTags"], tags);
}

#[test]
fn a_refusal_names_each_difference_its_version_and_its_remedy() {
    let server = Server::start();
    server.register("s", user(1));
    let fields = json!([{ "name": "field1", "type": "boolean" }, { "name": "email", "type": "string" }]);
    let message = server
        .try_register("s", json!({ "type": "record", "name": "User", "fields": fields }).to_string())
        .refused(40901);
    for part in [
        "TYPE_MISMATCH",
        "/fields/0",
        "READER_FIELD_MISSING_DEFAULT_VALUE",
        "give `email` a default",
        "oldSchemaVersion: 1",
    ] {
        assert!(message.contains(part), "{part} is not in {message}");
    }
}

#[test]
fn reserved_names_stay_reserved_and_unused() {
    let server = Server::with([("schema.validate.fields", "true"), ("schema.compatibility.level", "none")]);
    let body = |number, names| json!({ "schema": user(number), "metadata": { "properties": { "confluent:reserved": names } } });
    server.register("s", body(1, "field2, field3"));
    assert!(server.try_register("s", user(2)).refused(40901).contains("'field2' has a reserved name"));
    assert!(
        server
            .try_register("s", body(4, "field2"))
            .refused(40901)
            .contains("no longer reserves the field name 'field3'")
    );
}

#[test]
fn racing_registrations_cannot_both_pass_against_the_same_latest_version() {
    let server = Server::start();
    let kinds = ["int", "string", "boolean", "null"];
    for round in 0..20 {
        let subject = format!("s{round}");
        let http = &*server;
        let statuses = std::thread::scope(|scope| {
            kinds
                .map(|kind| {
                    scope.spawn({
                        let subject = &subject;
                        move || http.try_register(subject, format!("\"{kind}\"")).status
                    })
                })
                .map(|writer| writer.join().unwrap())
        });
        assert_eq!(statuses.iter().filter(|&&status| status == 200).count(), 1, "{statuses:?}");
    }
}

#[test]
fn a_subject_is_decoded_once() {
    let server = Server::start();
    server.register("billing%2Fv2%2Fline%20item.proto", user(1));
    server.register("once%252F", user(1));
    assert_eq!(server.get("/subjects").ok(), json!(["billing/v2/line item.proto", "once%2F"]));
    assert_eq!(server.get("/subjects?subjectPrefix=billing%2Fv2%2Fline+").ok(), json!(["billing/v2/line item.proto"]));
}
